package parse

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/types"
	"github.com/x448/float16"

	"github.com/volsim/volsim/internal/diag"
)

// BFloat is the kind that stands for bfloat, which llir lacks.
const BFloat = types.FloatKindPPC_FP128

// operandState is what the tokens of a statement have said so far.
type operandState struct {
	inst       Inst
	convention string
	stated     Stated
	length     int32 // of the last vector type
	stars      int   // in the last pointer type
	bfloat     bool
	indexing   bool // in a getelementptr
}

func (r *respeller) moveTo(line int32) {
	for ; r.outLine < line; r.outLine++ {
		r.out = append(r.out, '\n')
	}
}

func (r *respeller) put(text string) { r.out = append(append(r.out, text...), ' ') }

func (r *respeller) putName(text string) { r.out = append(appendName(r.out, text), ' ') }

func respeltName(text string) string { return string(appendName(nil, text)) }

func appendName(out []byte, text string) []byte {
	switch {
	case len(text) < 2 || !isDigit(text[1]):
		return append(out, text...)
	case text[0] == '@':
		return append(append(out, "@"+unnamedGlobal...), text[1:]...)
	}
	return append(append(out, "%"+unnamedLocal...), text[1:]...)
}

// operands writes any run of types, values and attributes.
func (r *respeller) operands(ts tokens) {
	for i := 0; i < len(ts); {
		r.moveTo(ts[i].line)
		switch t := ts[i]; t.kind {
		case word:
			i = r.keyword(ts, i)
		case punctuation:
			i = r.mark(ts, i)
		case metadata:
			i = r.attachment(ts, i)
		default:
			r.operand(t, ts.at(i+1).text == "(")
			i++
		}
	}
}

func (r *respeller) operand(t token, called bool) {
	if called { // the type before a callee is that of its result
		r.stated = Stated{}
	}
	switch {
	case t.kind == global:
		r.file.names.use(t, r.stated)
	case t.kind == local && r.fn != nil:
		r.fn.names.use(t, r.stated)
	case t.kind == local:
		r.types.use(t, Stated{})
	}
	switch r.stated = (Stated{}); t.kind {
	case local, global:
		r.putName(t.text)
	case float:
		r.put(r.floatLiteral(t))
	case hashed:
	default:
		r.put(t.text)
	}
	if strings.HasSuffix(t.text, `"`) {
		r.outLine += int32(strings.Count(t.text, "\n"))
	}
}

func (r *respeller) mark(ts tokens, i int) int {
	switch next := ts.at(i + 1); ts[i].text {
	case ",":
		r.stated = Stated{}
		if role := r.roles[next.text]; next.kind == metadata || next.text == "align" || role == valued || role == ignored {
			return i + 1
		}
	case "*":
		if r.stars++; r.stars > MaxNesting {
			diag.Failf(int(ts[i].line), "pointers nest more than %d deep", MaxNesting)
		}
		if r.stated = (Stated{Scalar: "ptr"}); ts.at(i-4).text == "addrspace" {
			r.stated.Space = int32(ts[i-2].number())
		}
	case "<":
		r.stated = Stated{}
		if next.kind == integer {
			r.length = int32(next.number())
		}
	case ">":
		if r.stated.Scalar != "" {
			r.stated.Length = r.length
		}
	default:
		r.stated = Stated{}
	}
	r.put(ts[i].text)
	return i + 1
}

// attachment takes note of "!kind !node", and writes nothing.
func (r *respeller) attachment(ts tokens, i int) int {
	end := skipNode(ts, i+1)
	node := r.source(ts[min(i+1, end):end])
	switch ts[i].text {
	case "!dbg":
		r.inst.Location = node
	case "!fpmath":
		r.inst.Accuracy = node
	case "!invariant.load", "!amdgpu.noclobber":
		r.inst.Flags |= Invariant
	case "!nontemporal":
		r.inst.Flags |= NonTemporal
	}
	return end
}

func skipNode(ts tokens, i int) int {
	if text := ts.at(i).text; text == "!" || strings.HasPrefix(text, "!DI") {
		i++
	}
	return ts.after(i)
}

func (r *respeller) keyword(ts tokens, i int) int {
	t, next := ts[i], ts.at(i+1)
	if isIntegerType(t.text) {
		if width := (token{text: t.text[1:]}).number(); width < 1 || width > MaxIntegerWidth {
			diag.Failf(int(t.line), "%s is outside the supported widths, 1 to %d bits", t.text, MaxIntegerWidth)
		}
		r.stated, r.stars = Stated{Scalar: t.text}, 0
		r.put(t.text)
		return i + 1
	}
	if end := r.specialKeyword(ts, i); end > i {
		return end
	}
	switch r.roles[t.text] {
	case floatType:
		r.stated, r.stars, r.bfloat = Stated{Scalar: t.text}, 0, r.bfloat || t.text == "bfloat"
		if t.text == "bfloat" {
			t.text = BFloat.String()
		}
	case ignored:
		if next.text == "(" && t.text != "exact" {
			return ts.after(i + 1)
		}
		return i + 1
	case valued:
		return i + 2
	case promise:
		r.promise(t.text)
		return i + 1
	case convention:
		r.convention = t.text
		return i + 1
	case parameter:
		return r.parameterAttribute(ts, i)
	default:
		r.stated = Stated{}
	}
	r.put(t.text)
	return i + 1
}

func (r *respeller) promise(flag string) {
	switch flag {
	case "nuw":
		r.inst.Flags |= NoUnsignedWrap
	case "nsw":
		r.inst.Flags |= NoSignedWrap
	case "disjoint":
		r.inst.Flags |= NoUnsignedWrap | NoSignedWrap
	case "inbounds":
		r.inst.Flags |= InBounds
	case "fast":
		r.inst.Flags |= Approximate | Contract | Inexact
	case "afn":
		r.inst.Flags |= Approximate | Inexact
	case "contract":
		r.inst.Flags |= Contract | Inexact
	default:
		r.inst.Flags |= Inexact
	}
}

func (r *respeller) parameterAttribute(ts tokens, i int) int {
	stated, end := r.stated, i+1
	r.put(ts[i].text)
	if ts.at(end).text == "(" {
		end = ts.after(end)
		r.operands(ts[i+1 : end])
	}
	r.stated = stated
	return end
}

// inBrackets reports whether a token is within the brackets of parameters or arguments.
func (r *respeller) inBrackets(t token) bool {
	return r.fn != nil && (t.depth > 1 || t.depth == 1 && r.inst.Line == 0)
}

// specialKeyword respells the words that llir lacks. For any other it returns i.
func (r *respeller) specialKeyword(ts tokens, i int) int {
	switch t, next := ts[i], ts.at(i+1); t.text {
	case "ptr":
		r.file.OpaquePointers, r.stated, r.stars = true, Stated{Scalar: "ptr"}, 0
		if next.text != "addrspace" {
			r.put("i8*")
			return i + 1
		}
		r.stated.Space = int32(ts.at(i + 3).number())
		r.out = append(append(append(r.out, "i8 addrspace("...), ts.at(i+3).text...), ")* "...)
		return ts.after(i + 2)
	case "align":
		end := i + 2
		if next.text == "(" {
			next, end = ts.at(i+2), ts.after(i+1)
		}
		align := next.number()
		if align <= 0 || align&(align-1) != 0 {
			diag.Failf(int(t.line), "an alignment must be a power of two")
		}
		if r.inBrackets(t) {
			r.put("align " + next.text)
		} else {
			r.inst.Align = align
		}
		return end
	case "cc":
		r.convention = map[string]string{"71": "ptx_kernel", "76": "spir_kernel", "91": "amdgpu_kernel"}[next.text]
		return i + 2
	case "splat": // a vector of one element, except where llir counts them
		end := ts.after(i + 1)
		r.put("<")
		start := len(r.out)
		r.operands(ts[min(i+2, end-1) : end-1])
		if element := string(r.out[start:]); r.indexing && len(element) < 32 && !strings.Contains(element, "\n") {
			r.put(strings.Repeat(","+element, min(max(int(r.length), 1), 64)-1))
		}
		r.put(">")
		return end
	case "getelementptr":
		return r.constantElementPointer(ts, i)
	case "ppc_fp128": // as unsupported as this
		r.put("x86_fp80")
		return i + 1
	case "singlethread":
		r.put(`syncscope("singlethread")`)
		return i + 1
	case "target": // a type that only its target understands
		r.put("x86_mmx")
		return ts.after(i + 1)
	case "metadata":
		r.put("token")
		if next.kind != metadata {
			return i + 1
		}
		if strings.HasPrefix(next.text, `!"round.`) && next.text != `!"round.tonearest"` && next.text != `!"round.dynamic"` {
			r.inst.Flags |= DirectedRounding
		}
		r.put("undef")
		return skipNode(ts, i+1)
	}
	return i
}

// constantElementPointer hides a getelementptr of an opaque pointer from llir's check of its type,
// as a bitcast of the struct {T undef, base, indices...}. See ElementPointer.
func (r *respeller) constantElementPointer(ts tokens, i int) int {
	open := ts.find(i, "(")
	if ts.at(open-1).text == "inrange" {
		open = ts.find(ts.after(open), "(")
	}
	end := ts.after(open)
	if end-open < 4 {
		return i
	}
	inner, flags := ts[open+1:end-1], r.inst.Flags
	comma := inner.find(0, ",")
	if base := inner[min(comma+1, len(inner)):]; base.at(0).text == "ptr" {
		r.put("bitcast ({} {")
		r.operands(inner[:comma])
		r.put("undef,")
		r.operands(slices.DeleteFunc(slices.Clone(base), func(t token) bool { return t.text == "inrange" && t.depth == base[0].depth }))
		r.put("} to")
		r.specialKeyword(base, 0)
	} else {
		r.put("getelementptr (")
		r.operands(inner[:comma])
		r.operands(slices.DeleteFunc(slices.Clone(inner[comma:]), func(t token) bool { return t.text == "inrange" && t.depth == inner[0].depth }))
	}
	r.put(")")
	r.inst.Flags, r.stated = flags, Stated{}
	return end
}

// ElementPointer recognises a constant getelementptr, and returns its type, base and indices.
func ElementPointer(c constant.Constant) (element types.Type, operands []constant.Constant, ok bool) {
	switch c := c.(type) {
	case *constant.ExprGetElementPtr:
		return c.ElemType, append([]constant.Constant{c.Src}, c.Indices...), true
	case *constant.ExprBitCast:
		if carrier, ok := c.From.(*constant.Struct); ok && len(carrier.Fields) > 1 {
			return carrier.Fields[0].Type(), carrier.Fields[1:], true
		}
	}
	return nil, nil, false
}

// ElementType is the type that the text gave a getelementptr instruction.
func ElementType(inst *ir.InstGetElementPtr) types.Type {
	element := inst.ElemType
	for range len(inst.Indices) - 1 {
		if wrapper, ok := element.(*types.ArrayType); ok {
			element = wrapper.ElemType
		}
	}
	return element
}

// floatLiteral writes a literal as the bits of a double. llir drops a NaN's payload and has no
// bfloat literals, so those become the 128-bit float 2^64 + bits. See Double.
func (r *respeller) floatLiteral(t token) string {
	var bits uint64
	var err error
	switch prefix := t.text[:min(3, len(t.text))]; {
	case prefix == "0xK" || prefix == "0xL" || prefix == "0xM":
		return "0xL0" // the constants of these types are refused
	case prefix == "0xH":
		bits, err = strconv.ParseUint(t.text[3:], 16, 16)
		if half := float16.Frombits(uint16(bits)); half.IsNaN() {
			bits = bits>>15<<63 | 0x7ff<<52 | bits&0x3ff<<42
		} else {
			bits = math.Float64bits(float64(half.Float32()))
		}
	case prefix == "0xR":
		bits, err = strconv.ParseUint(t.text[3:], 16, 16)
		if bits&0x7fff > 0x7f80 {
			bits = bits>>15<<63 | 0x7ff<<52 | bits&0x7f<<45
		} else {
			bits = math.Float64bits(float64(math.Float32frombits(uint32(bits) << 16)))
		}
	case strings.HasPrefix(prefix, "0x"):
		bits, err = strconv.ParseUint(t.text[2:], 16, 64)
	default:
		var x float64
		x, err = strconv.ParseFloat(t.text, 64)
		bits = math.Float64bits(x)
	}
	if err != nil {
		diag.Failf(int(t.line), "%s is not a floating-point number", t.text)
	}
	if r.bfloat || math.IsNaN(math.Float64frombits(bits)) {
		return fmt.Sprintf("0xL403F%016X%012X", bits, 0)
	}
	return "0x" + strings.ToUpper(strconv.FormatUint(bits, 16))
}

// Double returns a floating-point constant as the bits of a double.
func Double(c *constant.Float) uint64 {
	if c.X.Prec() > 64 {
		bits, _ := new(big.Float).Sub(c.X, big.NewFloat(0x1p64)).Uint64()
		return bits
	}
	x, _ := c.X.Float64()
	return math.Float64bits(x)
}
