// Package lane defines what one lane computes: a small set of pure operations on 32- and 64-bit
// words, from which both vendors' instructions are composed. Each has one definition, in Go, that
// serves whole rows, single scalars and constant folding, and judges the vector kernels.
//
// Three conventions keep the set small and the results the same on every host. True is all ones
// and false is zero, so And, Or and Xor are also logic and Select is also bit-field insertion.
// Floats round to nearest even and keep denormals. Every NaN that is computed is the canonical one.
package lane

// Op is an operation on up to three words a, b and c.
type Op uint8

// True is what a comparison gives when it holds.
const True = 0xffffffff

// Operations on 32-bit integers.
const (
	Mov Op = iota
	Add
	Sub
	Mul
	MulHiU
	MulHiS
	DivU // all ones for b == 0
	DivS // all ones for b == 0; the least integer over -1 is itself
	RemU // a for b == 0
	RemS
	And
	Or
	Xor
	AndNot // a &^ b
	Select // a&b | ^a&c
	Shl    // shifts count modulo the width
	Shr
	Sar
	Funnel // the low word of a:b >> c%32
	MinU
	MinS
	MaxU
	MaxS
	PopCount
	LeadingZeros  // 32 for zero
	TrailingZeros // 32 for zero
	Reverse
	Eq
	Ne
	LtU
	LeU
	LtS
	LeS

	// 64-bit integers. Shift counts, bit counts and the results of comparisons are 32 bits wide.
	Mov64
	Add64
	Sub64
	Mul64
	MulWideU // 32 by 32 bits
	MulWideS
	MulHiU64
	MulHiS64
	DivU64
	DivS64
	RemU64
	RemS64
	And64
	Or64
	Xor64
	AndNot64
	Shl64
	Shr64
	Sar64
	PopCount64
	LeadingZeros64
	TrailingZeros64
	Eq64
	Ne64
	LtU64
	LeU64
	LtS64
	LeS64

	// 32-bit floats. Negate and take magnitudes with Xor and And.
	AddF32
	SubF32
	MulF32
	DivF32
	FmaF32
	SqrtF32
	MinF32 // the other operand if one is NaN; -0 is less than +0
	MaxF32
	FloorF32
	CeilF32
	TruncF32
	RoundEvenF32
	LdexpF32    // a * 2^b, for a signed integer b
	MantissaF32 // frexp's fraction; zeros and infinities pass through
	ExponentF32 // frexp's exponent; 0 for zeros, infinities and NaNs
	ClassF32    // whether a is in the set b, whose bits are those of llvm.is.fpclass
	FlushF32    // denormals become zeros of the same sign; all else is untouched
	Exp2F32
	Log2F32
	SinF32 // of radians
	CosF32
	EqF32
	NeF32 // true for NaNs, as in C; the other comparisons are false for them
	LtF32
	LeF32
	UnorderedF32

	// 64-bit floats. Exponents, class sets and the results of comparisons are 32 bits wide.
	AddF64
	SubF64
	MulF64
	DivF64
	FmaF64
	SqrtF64
	MinF64
	MaxF64
	FloorF64
	CeilF64
	TruncF64
	RoundEvenF64
	LdexpF64
	MantissaF64
	ExponentF64
	ClassF64
	EqF64
	NeF64
	LtF64
	LeF64
	UnorderedF64

	// Conversions. Those to integers truncate and saturate, and give 0 for NaN. A 16-bit float is
	// read from the low half of a word and written with the high half zero. Format has other roundings.
	I32ToF32
	U32ToF32
	I64ToF32
	U64ToF32
	I32ToF64
	U32ToF64
	I64ToF64
	U64ToF64
	F32ToI32
	F32ToU32
	F32ToI64
	F32ToU64
	F64ToI32
	F64ToU32
	F64ToI64
	F64ToU64
	F32ToF64
	F64ToF32
	F16ToF32
	F32ToF16
	F64ToF16
	F32ToBF16

	// Count is the number of operations.
	Count
)

// Shape gives the width in 32-bit words of an operation's result, then of a, b and c; 0 if unused.
type Shape [4]uint8

// Row holds one word for each lane of a wave.
type Row = [64]uint32

// Rows binds an operation to its result and its operands, in that order, each a low row and, if it
// is 64 bits wide, a high one. The result may be the very rows of an operand. No row is nil: unused
// operands may be any row, and a narrow result needs a high row that can be overwritten.
type Rows struct {
	Lo, Hi [4]*Row
	Lanes  int
}

// Kernel computes an operation for the first Lanes lanes: one, or a multiple of four.
type Kernel func(*Rows)

// Shape returns the widths of the operation's result and operands.
func (op Op) Shape() Shape { return table[op].shape }

// Kernel returns the operation's definition.
func (op Op) Kernel() Kernel { return table[op].kernel }

func (op Op) String() string { return table[op].name }

// Evaluator applies operations to single values. Its zero value is ready for one goroutine.
type Evaluator struct {
	rows    Rows
	storage [2*len(Shape{}) + len(Row{})]uint32 // overlapping rows, of which only lane 0 is used
}

// Eval returns op(a, b, c). A 32-bit operand is the low half of its argument.
func (e *Evaluator) Eval(op Op, a, b, c uint64) uint64 {
	s := &e.storage
	if e.rows.Lanes == 0 {
		e.rows.Lanes = 1
		for i := range e.rows.Lo {
			e.rows.Lo[i], e.rows.Hi[i] = (*Row)(s[2*i:]), (*Row)(s[2*i+1:])
		}
	}
	s[1], s[2], s[3], s[4], s[5], s[6], s[7] = 0, uint32(a), uint32(a>>32), uint32(b), uint32(b>>32), uint32(c), uint32(c>>32)
	table[op].kernel(&e.rows)
	return uint64(s[0]) | uint64(s[1])<<32
}
