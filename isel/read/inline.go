package read

// The back end copies inline PTX as it is. For the reference interpreter, straight-line PTX of the
// common sorts is also restated in ssa's operations. The PTX reader judges whether it is valid.

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/volsim/volsim/isel/ssa"
)

// A restater reads one piece of inline PTX, and holds the statement in hand.
type restater struct {
	*translator
	registers map[string]*ssa.Value
	words     []string // of the mnemonic, without its type
	kind      byte     // of that type: b, u, s or f
	width     ssa.Type
	operands  []string // with the lists in braces flattened
}

// meaning returns a function that does what f's Assembly does, or nil.
func (t *translator) meaning(f *ssa.Func) *ssa.Func {
	body, results, known := &ssa.Func{Name: f.Name, Pos: f.Pos, Signature: f.Signature}, f.Signature.Result.Parts, len(t.Funcs)
	r := &restater{translator: t.translator(&function{Func: body}), registers: map[string]*ssa.Value{}}
	r.Block = body.NewBlock("")
	for i, part := range f.Signature.Parts() {
		r.registers[ssa.AssemblyOperand(len(results)+i)] = body.Param(part.Bits, i)
	}
	refused := attempt(func() {
		for statement := range strings.SplitSeq(f.Assembly, ";") {
			r.statement(strings.TrimLeft(statement, "{} \t\r\n"))
		}
		values := make([]*ssa.Value, len(results))
		for i, part := range results {
			values[i] = r.value(ssa.AssemblyOperand(i), part.Bits)
		}
		r.Emit(ssa.OpReturn, ssa.Void, values...)
		r.need(len(t.Funcs) == known) // an intrinsic may itself be only PTX
	})
	if t.Funcs = t.Funcs[:known]; refused != nil {
		return nil
	}
	return body
}

func (r *restater) need(holds bool) {
	if !holds {
		r.refusef("this PTX cannot be restated")
	}
}

func (r *restater) statement(text string) {
	fields := strings.Fields(text)
	if len(fields) == 0 || fields[0] == ".reg" {
		return
	}
	r.words, r.kind, r.width = strings.Split(strings.ReplaceAll(fields[0], "::cta", ""), "."), 0, ssa.I32
	r.operands = strings.FieldsFunc(strings.Join(fields[1:], ""), func(c rune) bool { return c == ',' || c == '{' || c == '}' })
	if last := len(r.words) - 1; last > 0 && regexp.MustCompile(`^[busf](8|16|32|64)$`).MatchString(r.words[last]) {
		bits, _ := strconv.Atoi(r.words[last][1:])
		r.words, r.kind, r.width = r.words[:last], r.words[last][0], ssa.Type(bits)
	}
	name := strings.Join(r.words, ".")
	operation, isArithmetic := map[string]ssa.Op{"add": ssa.OpAdd, "sub": ssa.OpSub, "mul.lo": ssa.OpMul, "and": ssa.OpAnd, "or": ssa.OpOr, "xor": ssa.OpXor}[name]
	switch first := r.words[0]; {
	case first == "membar" || first == "fence" || first == "nanosleep": // the interpreter's memory is always in order
	case first == "ld" || first == "st" || first == "atom" || first == "red":
		r.access()
	case name == "mov":
		r.set(0, r.sources(1)[0])
	case isArithmetic && r.kind != 'f':
		r.set(0, r.Op(operation, r.sources(2)...))
	case first == "cvta" && r.has("to"):
		r.set(0, r.cast(r.sources(1)[0], ssa.Flat, r.space()))
	case first == "cvta":
		r.set(0, r.cast(r.sources(1)[0], r.space(), ssa.Flat))
	case name == "activemask":
		r.set(0, r.named(name, ssa.I32, r.sources(0)...))
	case strings.HasPrefix(name, "shfl.sync.") && r.width == ssa.I32:
		x := r.sources(4)
		r.set(0, r.named(name, ssa.I32, x[3], x[0], x[1], x[2]))
	default:
		r.need((name == "bar.sync" || name == "barrier.sync" || name == "bar.warp.sync") && len(r.operands) == 1)
		r.named(name, ssa.Void, r.value(r.operands[0], ssa.I32))
	}
}

func (r *restater) has(word string) bool { return slices.Contains(r.words, word) }

// named is the intrinsic that has an instruction's or a special register's name.
func (r *restater) named(name string, result ssa.Type, args ...*ssa.Value) *ssa.Value {
	row, c := r.rowNamed("nvvm", nvidiaIntrinsics, name), &call{name: name, result: r.integerShape(max(result, ssa.I1))}
	r.need(row.translate != nil)
	for _, arg := range args {
		c.args = append(c.args, single(r.integerShape(arg.Type), arg))
	}
	if parts := row.translate(r.translator, c); result != ssa.Void {
		return parts[0]
	}
	return nil
}

func (r *restater) value(operand string, width ssa.Type) *ssa.Value {
	if v := r.registers[operand]; v != nil {
		return r.Resize(ssa.OpZExt, width, v)
	} else if n, err := strconv.ParseInt(operand, 0, 64); err == nil {
		return r.Int(width, n)
	}
	special, isSpecial := strings.CutPrefix(operand, "%")
	r.need(isSpecial)
	return r.Resize(ssa.OpZExt, width, r.named("read.ptx.sreg."+strings.ReplaceAll(special, "_", "."), width))
}

// sources are the operands after the first, of which there must be so many.
func (r *restater) sources(count int) (values []*ssa.Value) {
	r.need(len(r.operands) == 1+count && r.kind != 0)
	for _, operand := range r.operands[1:] {
		values = append(values, r.value(operand, r.width))
	}
	return values
}

// set writes an operand, whose register may be wider than the instruction's type.
func (r *restater) set(operand int, v *ssa.Value) {
	r.need(!strings.Contains(r.operands[operand], "|"))
	if r.kind == 's' {
		v = r.Resize(ssa.OpSExt, ssa.I64, v)
	}
	r.registers[r.operands[operand]] = v
}

func (r *restater) space() ssa.Space {
	r.need(!slices.ContainsFunc(r.words, func(word string) bool { return strings.HasPrefix(word, "param") || strings.HasPrefix(word, "shared::") }))
	for _, word := range r.words {
		if space, named := map[string]ssa.Space{"global": ssa.Global, "shared": ssa.Shared, "const": ssa.Constant, "local": ssa.Private}[word]; named {
			return space
		}
	}
	return ssa.Flat
}

// access is ld, st, atom or red. The address stands between the results and the sources.
func (r *restater) access() {
	at := slices.IndexFunc(r.operands, func(operand string) bool { return operand[0] == '[' })
	r.need(at >= 0 && r.kind != 0)
	base, offset, hasOffset := strings.Cut(strings.Trim(r.operands[at], "[]"), "+")
	address, elements := r.value(base, ssa.I64), 1
	if hasOffset {
		address = r.Op(ssa.OpAdd, address, r.value(offset, ssa.I64))
	}
	if r.has("v2") {
		elements = 2
	} else if r.has("v4") {
		elements = 4
	}
	size := elements * r.width.Bytes()
	how := ssa.Access{Space: r.space(), Size: size, Align: size, Vector: elements > 1, Volatile: r.has("volatile")}
	if r.has("atom") || r.has("red") || r.has("relaxed") || r.has("acquire") || r.has("release") {
		how.Ordering = ssa.Relaxed
	}
	results := r.operands[:at]
	r.operands = r.operands[at:]
	var old *ssa.Value
	switch {
	case r.has("st"):
		r.Store(how, address, r.Concat(r.sources(elements)...))
	case r.has("ld"):
		r.sources(0)
		old = r.Load(ssa.Type(8*size), how, address)
	case r.has("cas"):
		old = r.atomic(ssa.OpCmpXchg, place{how, address}, r.sources(2)...)
	default:
		how.Update = r.update()
		old = r.atomic(ssa.OpAtomic, place{how, address}, r.sources(1)...)
	}
	r.need(len(results) == 0 || old != nil && int(old.Type) == len(results)*int(r.width))
	r.operands = results
	for i := range results {
		r.set(i, r.Slice(r.width, old, i*int(r.width)))
	}
}

func (r *restater) update() ssa.Update {
	updates := map[string]ssa.Update{
		"exch": ssa.Exchange, "add": ssa.AtomicAdd, "and": ssa.AtomicAnd, "or": ssa.AtomicOr, "xor": ssa.AtomicXor,
		"min": ssa.AtomicUMin, "max": ssa.AtomicUMax, "inc": ssa.AtomicIncWrap, "dec": ssa.AtomicDecWrap,
	}
	if r.kind == 's' {
		updates["min"], updates["max"] = ssa.AtomicSMin, ssa.AtomicSMax
	} else if r.kind == 'f' {
		updates = map[string]ssa.Update{"add": ssa.AtomicFAdd}
	}
	at := slices.IndexFunc(r.words, func(word string) bool { _, known := updates[word]; return known })
	r.need(at >= 0 && r.width >= ssa.I32)
	return updates[r.words[at]]
}
