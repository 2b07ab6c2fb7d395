package lane

import (
	"math"
	"math/bits"
)

type (
	u32 = uint32
	u64 = uint64
)

// table defines every operation. The loops below are small enough for the compiler to inline, and
// each row's function into them, so a row costs no call for each lane.
var table = [Count]struct {
	name   string
	shape  Shape
	kernel Kernel
}{
	Mov:           {"Mov", Shape{1, 1}, func(r *Rows) { copy(r.Lo[0][:r.Lanes], r.Lo[1][:]) }},
	PopCount:      {"PopCount", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(bits.OnesCount32(a)) }) }},
	LeadingZeros:  {"LeadingZeros", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(bits.LeadingZeros32(a)) }) }},
	TrailingZeros: {"TrailingZeros", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(bits.TrailingZeros32(a)) }) }},
	Reverse:       {"Reverse", Shape{1, 1}, func(r *Rows) { unary(r, bits.Reverse32) }},
	SqrtF32:       {"SqrtF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(math.Sqrt(widen(a)))) }) }},
	FloorF32:      {"FloorF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(math.Floor(widen(a)))) }) }},
	CeilF32:       {"CeilF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(math.Ceil(widen(a)))) }) }},
	TruncF32:      {"TruncF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(math.Trunc(widen(a)))) }) }},
	RoundEvenF32:  {"RoundEvenF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(math.RoundToEven(widen(a)))) }) }},
	MantissaF32:   {"MantissaF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(mantissa(widen(a)))) }) }},
	ExponentF32:   {"ExponentF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return exponent(widen(a)) }) }},
	FlushF32:      {"FlushF32", Shape{1, 1}, func(r *Rows) { unary(r, Flush32) }},
	Exp2F32:       {"Exp2F32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(exp2(widen(a)))) }) }},
	Log2F32:       {"Log2F32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(log2(widen(a)))) }) }},
	SinF32:        {"SinF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(sine(widen(a), 0))) }) }},
	CosF32:        {"CosF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(sine(widen(a), 1))) }) }},
	I32ToF32:      {"I32ToF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return math.Float32bits(float32(int32(a))) }) }},
	U32ToF32:      {"U32ToF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return math.Float32bits(float32(a)) }) }},
	F32ToI32:      {"F32ToI32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(toSigned(widen(a), 32)) }) }},
	F32ToU32:      {"F32ToU32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(toUnsigned(widen(a), 32)) }) }},
	F16ToF32:      {"F16ToF32", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return Bits32(float32(F16.Value(u64(a)))) }) }},
	F32ToF16:      {"F32ToF16", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(F16.FromFloat(widen(a), NearestEven)) }) }},
	F32ToBF16:     {"F32ToBF16", Shape{1, 1}, func(r *Rows) { unary(r, func(a u32) u32 { return u32(BF16.FromFloat(widen(a), NearestEven)) }) }},

	Add:          {"Add", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a + b }) }},
	Sub:          {"Sub", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a - b }) }},
	Mul:          {"Mul", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a * b }) }},
	MulHiU:       {"MulHiU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(u64(a) * u64(b) >> 32) }) }},
	MulHiS:       {"MulHiS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(int64(int32(a)) * int64(int32(b)) >> 32) }) }},
	DivU:         {"DivU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(quotient[u32]) }},
	DivS:         {"DivS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(quotient(int32(a), int32(b))) }) }},
	RemU:         {"RemU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(remainder[u32]) }},
	RemS:         {"RemS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(remainder(int32(a), int32(b))) }) }},
	And:          {"And", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a & b }) }},
	Or:           {"Or", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a | b }) }},
	Xor:          {"Xor", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a ^ b }) }},
	AndNot:       {"AndNot", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a &^ b }) }},
	Shl:          {"Shl", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a << (b & 31) }) }},
	Shr:          {"Shr", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return a >> (b & 31) }) }},
	Sar:          {"Sar", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(int32(a) >> (b & 31)) }) }},
	MinU:         {"MinU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return min(a, b) }) }},
	MinS:         {"MinS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(min(int32(a), int32(b))) }) }},
	MaxU:         {"MaxU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return max(a, b) }) }},
	MaxS:         {"MaxS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return u32(max(int32(a), int32(b))) }) }},
	Eq:           {"Eq", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(a == b) }) }},
	Ne:           {"Ne", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(a != b) }) }},
	LtU:          {"LtU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(a < b) }) }},
	LeU:          {"LeU", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(a <= b) }) }},
	LtS:          {"LtS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(int32(a) < int32(b)) }) }},
	LeS:          {"LeS", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(int32(a) <= int32(b)) }) }},
	AddF32:       {"AddF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(Add32) }},
	SubF32:       {"SubF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(f32(a) - f32(b)) }) }},
	MulF32:       {"MulF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(f32(a) * f32(b)) }) }},
	DivF32:       {"DivF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(f32(a) / f32(b)) }) }},
	MinF32:       {"MinF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(minNumber(f32(a), f32(b))) }) }},
	MaxF32:       {"MaxF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(-minNumber(-f32(a), -f32(b))) }) }},
	LdexpF32:     {"LdexpF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return Bits32(float32(ldexp(widen(a), b))) }) }},
	ClassF32:     {"ClassF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(F32.Class(u64(a))&b != 0) }) }},
	EqF32:        {"EqF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(f32(a) == f32(b)) }) }},
	NeF32:        {"NeF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(f32(a) != f32(b)) }) }},
	LtF32:        {"LtF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(f32(a) < f32(b)) }) }},
	LeF32:        {"LeF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(f32(a) <= f32(b)) }) }},
	UnorderedF32: {"UnorderedF32", Shape{1, 1, 1}, func(r *Rows) { binary(r)(func(a, b u32) u32 { return truth(isNaN(f32(a)) || isNaN(f32(b))) }) }},

	Select: {"Select", Shape{1, 1, 1, 1}, func(r *Rows) { ternary(r)(func(a, b, c u32) u32 { return a&b | ^a&c }) }},
	Funnel: {"Funnel", Shape{1, 1, 1, 1}, func(r *Rows) { ternary(r)(func(a, b, c u32) u32 { return u32((u64(a)<<32 | u64(b)) >> (c & 31)) }) }},
	FmaF32: {"FmaF32", Shape{1, 1, 1, 1}, fmaRows},

	Mov64:        {"Mov64", Shape{2, 2}, copyPairs},
	SqrtF64:      {"SqrtF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(math.Sqrt(f64(a))) }) }},
	FloorF64:     {"FloorF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(math.Floor(f64(a))) }) }},
	CeilF64:      {"CeilF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(math.Ceil(f64(a))) }) }},
	TruncF64:     {"TruncF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(math.Trunc(f64(a))) }) }},
	RoundEvenF64: {"RoundEvenF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(math.RoundToEven(f64(a))) }) }},
	MantissaF64:  {"MantissaF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(mantissa(f64(a))) }) }},
	I64ToF64:     {"I64ToF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(float64(int64(a))) }) }},
	U64ToF64:     {"U64ToF64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(float64(a)) }) }},
	F64ToI64:     {"F64ToI64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(toSigned(f64(a), 64)) }) }},
	F64ToU64:     {"F64ToU64", Shape{2, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return toUnsigned(f64(a), 64) }) }},

	Add64:    {"Add64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a + b }) }},
	Sub64:    {"Sub64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a - b }) }},
	Mul64:    {"Mul64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a * b }) }},
	MulHiU64: {"MulHiU64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return mulHigh(a, b) }) }},
	MulHiS64: {"MulHiS64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return mulHigh(a, b) - a>>63*b - b>>63*a }) }},
	DivU64:   {"DivU64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return quotient(a, b) }) }},
	DivS64:   {"DivS64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(quotient(int64(a), int64(b))) }) }},
	RemU64:   {"RemU64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return remainder(a, b) }) }},
	RemS64:   {"RemS64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(remainder(int64(a), int64(b))) }) }},
	And64:    {"And64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a & b }) }},
	Or64:     {"Or64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a | b }) }},
	Xor64:    {"Xor64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a ^ b }) }},
	AndNot64: {"AndNot64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a &^ b }) }},
	AddF64:   {"AddF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(f64(a) + f64(b)) }) }},
	SubF64:   {"SubF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(f64(a) - f64(b)) }) }},
	MulF64:   {"MulF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(f64(a) * f64(b)) }) }},
	DivF64:   {"DivF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(f64(a) / f64(b)) }) }},
	MinF64:   {"MinF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(minNumber(f64(a), f64(b))) }) }},
	MaxF64:   {"MaxF64", Shape{2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(-minNumber(-f64(a), -f64(b))) }) }},

	FmaF64: {"FmaF64", Shape{2, 2, 2, 2}, func(r *Rows) { wide(r)(func(a, b, c u64) u64 { return Bits64(math.FMA(f64(a), f64(b), f64(c))) }) }},

	Shl64:    {"Shl64", Shape{2, 2, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a << (b & 63) }) }},
	Shr64:    {"Shr64", Shape{2, 2, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return a >> (b & 63) }) }},
	Sar64:    {"Sar64", Shape{2, 2, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(int64(a) >> (b & 63)) }) }},
	LdexpF64: {"LdexpF64", Shape{2, 2, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return Bits64(ldexp(f64(a), u32(b))) }) }},

	MulWideU: {"MulWideU", Shape{2, 1, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(u32(a)) * u64(u32(b)) }) }},
	MulWideS: {"MulWideS", Shape{2, 1, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(int64(int32(a)) * int64(int32(b))) }) }},

	I32ToF64: {"I32ToF64", Shape{2, 1}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(float64(int32(a))) }) }},
	U32ToF64: {"U32ToF64", Shape{2, 1}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(float64(u32(a))) }) }},
	F32ToI64: {"F32ToI64", Shape{2, 1}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(toSigned(widen(u32(a)), 64)) }) }},
	F32ToU64: {"F32ToU64", Shape{2, 1}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return toUnsigned(widen(u32(a)), 64) }) }},
	F32ToF64: {"F32ToF64", Shape{2, 1}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return Bits64(widen(u32(a))) }) }},

	PopCount64:      {"PopCount64", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(bits.OnesCount64(a)) }) }},
	LeadingZeros64:  {"LeadingZeros64", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(bits.LeadingZeros64(a)) }) }},
	TrailingZeros64: {"TrailingZeros64", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(bits.TrailingZeros64(a)) }) }},
	ExponentF64:     {"ExponentF64", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(exponent(f64(a))) }) }},
	I64ToF32:        {"I64ToF32", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return F32.FromSigned(int64(a), NearestEven) }) }},
	U64ToF32:        {"U64ToF32", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return F32.FromUnsigned(a, NearestEven) }) }},
	F64ToI32:        {"F64ToI32", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(toSigned(f64(a), 32)) }) }},
	F64ToU32:        {"F64ToU32", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return toUnsigned(f64(a), 32) }) }},
	F64ToF32:        {"F64ToF32", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return u64(Bits32(float32(f64(a)))) }) }},
	F64ToF16:        {"F64ToF16", Shape{1, 2}, func(r *Rows) { wide(r)(func(a, _, _ u64) u64 { return F16.FromFloat(f64(a), NearestEven) }) }},

	ClassF64: {"ClassF64", Shape{1, 2, 1}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(F64.Class(a)&u32(b) != 0)) }) }},

	Eq64:         {"Eq64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(a == b)) }) }},
	Ne64:         {"Ne64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(a != b)) }) }},
	LtU64:        {"LtU64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(a < b)) }) }},
	LeU64:        {"LeU64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(a <= b)) }) }},
	LtS64:        {"LtS64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(int64(a) < int64(b))) }) }},
	LeS64:        {"LeS64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(int64(a) <= int64(b))) }) }},
	EqF64:        {"EqF64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(f64(a) == f64(b))) }) }},
	NeF64:        {"NeF64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(f64(a) != f64(b))) }) }},
	LtF64:        {"LtF64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(f64(a) < f64(b))) }) }},
	LeF64:        {"LeF64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(f64(a) <= f64(b))) }) }},
	UnorderedF64: {"UnorderedF64", Shape{1, 2, 2}, func(r *Rows) { wide(r)(func(a, b, _ u64) u64 { return u64(truth(isNaN(f64(a)) || isNaN(f64(b)))) }) }},
}

func unary(r *Rows, f func(a u32) u32) {
	d := r.Lo[0]
	for i, a := range r.Lo[1][:r.Lanes] {
		d[i] = f(a)
	}
}

// The loops from here on are too large to inline, but the compiler is more generous to a closure that is called once.

func binary(r *Rows) func(f func(a, b u32) u32) {
	return func(f func(a, b u32) u32) {
		d, a, b := r.Lo[0], r.Lo[1], r.Lo[2]
		if r.Lanes == 1 {
			d[0] = f(a[0], b[0])
			return
		}
		for i := uint(r.Lanes - 4); i <= 60; i -= 4 {
			d[i], d[i+1], d[i+2], d[i+3] = f(a[i], b[i]), f(a[i+1], b[i+1]), f(a[i+2], b[i+2]), f(a[i+3], b[i+3])
		}
	}
}

func ternary(r *Rows) func(f func(a, b, c u32) u32) {
	return func(f func(a, b, c u32) u32) {
		d, a, b, c := r.Lo[0], r.Lo[1], r.Lo[2], r.Lo[3]
		if r.Lanes == 1 {
			d[0] = f(a[0], b[0], c[0])
			return
		}
		for i := uint(r.Lanes - 4); i <= 60; i -= 4 {
			d[i], d[i+1], d[i+2], d[i+3] = f(a[i], b[i], c[i]), f(a[i+1], b[i+1], c[i+1]), f(a[i+2], b[i+2], c[i+2]), f(a[i+3], b[i+3], c[i+3])
		}
	}
}

func wide(r *Rows) func(f func(a, b, c u64) u64) {
	return func(f func(a, b, c u64) u64) {
		low, high, aHigh, bLow, bHigh, cLow, cHigh := r.Lo[0], r.Hi[0], r.Hi[1], r.Lo[2], r.Hi[2], r.Lo[3], r.Hi[3]
		for i, a := range r.Lo[1][:r.Lanes] {
			d := f(u64(a)|u64(aHigh[i])<<32, u64(bLow[i])|u64(bHigh[i])<<32, u64(cLow[i])|u64(cHigh[i])<<32)
			low[i], high[i] = u32(d), u32(d>>32)
		}
	}
}

// copyPairs goes eight lanes at a time. The result's low row may be the operand's high one.
func copyPairs(r *Rows) {
	for i := 0; i < r.Lanes; i += 8 {
		low, high := [8]u32(r.Lo[1][i:]), [8]u32(r.Hi[1][i:])
		*(*[8]u32)(r.Lo[0][i:]), *(*[8]u32)(r.Hi[0][i:]) = low, high
	}
}

// Each applies f to every lane, as if the result and all operands were 64 bits wide.
func Each(r *Rows, f func(a, b, c uint64) uint64) { wide(r)(f) }

func truth(holds bool) u32 {
	if holds {
		return True
	}
	return 0
}

type integer interface{ int32 | int64 | u32 | u64 }

func quotient[T integer](a, b T) T {
	if b == 0 {
		return ^b
	}
	return a / b
}

func remainder[T integer](a, b T) T {
	if b == 0 {
		return a
	}
	return a % b
}

func mulHigh(a, b u64) u64 {
	high, _ := bits.Mul64(a, b)
	return high
}
