package read

import (
	"slices"
	"strings"

	"github.com/llir/llvm/ir"

	"github.com/volsim/volsim/isel/read/parse"
	"github.com/volsim/volsim/isel/ssa"
)

// An intrinsic is a row of a table. Its signature has a letter for each argument:
//
//	i f      an integer or float, scalar or vector, of the same type wherever the letter recurs
//	I F P    any integer, float or pointer, scalar or vector
//	b h w l  i1, i16, i32, i64
//	s d      float, double
//	p        a pointer
//	#        a constant integer
//	?        anything
//	+        whatever else follows
//
// The result's type is checked against what the translation gives.
type intrinsic struct {
	names     string // without the table's prefix and the suffixes that spell types
	signature string
	translate translation
}

type translation func(t *translator, c *call) []*ssa.Value

// rowNamed looks in a table, which is built when a module first needs it.
func (m *module) rowNamed(prefix string, rows func() []intrinsic, name string) intrinsic {
	if m.tables[prefix] == nil {
		m.tables[prefix] = rows()
	}
	for _, row := range m.tables[prefix] {
		if strings.Contains(row.names, name) && slices.Contains(strings.Fields(row.names), name) {
			return row
		}
	}
	return intrinsic{}
}

func (t *translator) findIntrinsic(f *ir.Func) intrinsic {
	if t.inst.Flags&parse.DirectedRounding != 0 {
		t.refusef("only rounding to nearest is supported")
	} else if row, known := t.intrinsics[f]; known {
		return row
	}
	name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(f.GlobalName, "llvm."), "experimental."), "constrained.")
	prefix, rows, vendor := "", generalIntrinsics, t.Vendor
	switch family, _, _ := strings.Cut(name, "."); family {
	case "amdgcn", "r600":
		prefix, rows, vendor = family, amdIntrinsics, ssa.AMD
	case "nvvm":
		prefix, rows, vendor = family, nvidiaIntrinsics, ssa.NVIDIA
	}
	if vendor != t.Vendor && (t.file.Triple != "" || !meansTheSameEverywhere(name)) {
		t.refusef("%s is for %s GPUs, but the target is %s's", f.GlobalName, vendorNames[vendor], vendorNames[t.Vendor])
	}
	if name = strings.TrimPrefix(name, prefix+"."); vendor == ssa.NVIDIA {
		name = strings.Replace(name, ".ftz", "", 1) // see flushing
	}
	for {
		if row := t.rowNamed(prefix, rows, name); row.translate != nil {
			t.intrinsics[f] = row
			return row
		}
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 || !spellsType(name[dot+1:]) {
			t.refusef("the intrinsic %s is not supported", f.GlobalName)
		}
		name = name[:dot]
	}
}

// meansTheSameEverywhere reports whether IR with no triple may take a vendor's intrinsic to any target.
func meansTheSameEverywhere(name string) bool {
	return slices.Contains([]string{
		"amdgcn.workitem.id", "amdgcn.workgroup.id", "amdgcn.s.barrier",
		"nvvm.read.ptx.sreg.tid", "nvvm.read.ptx.sreg.ctaid", "nvvm.barrier0", "nvvm.bar.warp.sync",
	}, strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, ".x"), ".y"), ".z"))
}

// spellsType recognises suffixes such as i32, v4f32, bf16, p1 and p0i8.
func spellsType(suffix string) bool {
	rest := strings.TrimLeft(suffix, "ipvfba")
	return rest != suffix && rest != "" && rest[0] >= '0' && rest[0] <= '9'
}

func (t *translator) intrinsic(row intrinsic, c *call) typed {
	signature, open := strings.CutSuffix(row.signature, "+")
	fits := len(c.args) == len(signature) || open && len(c.args) > len(signature)
	for i := 0; fits && i < len(signature); i++ {
		arg := c.args[i]
		twin := c.args[strings.IndexByte(signature, signature[i])]
		switch letter := signature[i]; letter {
		case 'i', 'I':
			fits = arg.isInteger() && (letter == 'I' || arg.shape == twin.shape)
		case 'f', 'F':
			fits = arg.isFloat() && (letter == 'F' || arg.shape == twin.shape)
		case 'p', 'P':
			fits = arg.isPointer() && (letter == 'P' || arg.class == scalar)
		case '#':
			fits = arg.isInteger() && arg.class == scalar && arg.parts[0].Op == ssa.OpConst
		case '?':
			fits = arg.count > 0 && arg.class <= vector
		default:
			fits = arg.class == scalar && arg.name == [...]string{"i1", "i16", "i32", "i64", "float", "double"}[strings.IndexByte("bhwlsd", letter)]
		}
	}
	if !fits {
		t.invalidf("%s cannot take these arguments", c.name)
	}
	parts := row.translate(t, c)
	if !slices.EqualFunc(parts, c.result.parts(), func(v *ssa.Value, part ssa.Part) bool { return v.Type == part.Bits }) {
		t.invalidf("%s cannot give %s", c.name, c.result)
	}
	return typed{c.result, parts}
}

// x is a scalar argument.
func (c *call) x(i int) *ssa.Value { return c.args[i].parts[0] }

// each applies a formula to every element.
func each(compute formula) translation {
	return func(t *translator, c *call) []*ssa.Value {
		if strings.Contains(c.name, ".ftz") {
			return t.elementwise(c.result, flushing(compute, c), c.args...).parts
		}
		return t.elementwise(c.result, compute, c.args...).parts
	}
}

// eachTo is each for a formula that must know how wide its result is.
func eachTo(compute func(width ssa.Type) formula) translation {
	return func(t *translator, c *call) []*ssa.Value { return each(compute(c.result.part.Bits))(t, c) }
}

// eachPair is each for a result that is a struct of two.
func eachPair(compute func(t *translator, x []*ssa.Value) (first, second *ssa.Value)) translation {
	return func(t *translator, c *call) []*ssa.Value {
		var seconds []*ssa.Value
		firsts := t.elementwise(c.args[0].shape, func(t *translator, x []*ssa.Value) *ssa.Value {
			first, second := compute(t, x)
			seconds = append(seconds, second)
			return first
		}, c.args...)
		return append(firsts.parts, seconds...)
	}
}

// effect is a translation without a result.
func effect(emit func(t *translator, c *call)) translation {
	return func(t *translator, c *call) []*ssa.Value {
		emit(t, c)
		return nil
	}
}

// scalarResult is a translation that gives one value, widened or cut to the result's type.
func scalarResult(compute func(t *translator, c *call) *ssa.Value) translation {
	return func(t *translator, c *call) []*ssa.Value {
		t.expect(c.result.class == scalar, "this intrinsic gives a scalar")
		return []*ssa.Value{t.Resize(ssa.OpZExt, c.result.part.Bits, compute(t, c))}
	}
}

func firstArgument(_ *translator, c *call) []*ssa.Value { return c.args[0].parts }

func nothing(*translator, *call) []*ssa.Value { return nil }

func number(n int64) translation {
	return scalarResult(func(t *translator, c *call) *ssa.Value { return t.Int(c.result.part.Bits, n) })
}

func input(in ssa.Input) translation {
	return scalarResult(func(t *translator, _ *call) *ssa.Value { return t.Input(in) })
}

func bare(operation ssa.Op) translation {
	return effect(func(t *translator, _ *call) { t.Emit(operation, ssa.Void) })
}

func fence(ordering ssa.Ordering, scope ssa.Scope) translation {
	return effect(func(t *translator, _ *call) { t.fence(ordering, scope) })
}

func clock(t *translator, _ *call) *ssa.Value { return t.Emit(ssa.OpClock, ssa.I64) }

func isIn(space ssa.Space) translation {
	return scalarResult(func(t *translator, c *call) *ssa.Value {
		p := t.placeAt(c.args[0], 1)
		return t.Memory(ssa.OpIsSpace, ssa.I1, ssa.Access{Space: space}, t.cast(p.address, p.Space, ssa.Flat))
	})
}

// byWords moves a value of any type between lanes, 32 bits at a time.
func (t *translator) byWords(x typed, move func(word *ssa.Value) *ssa.Value) []*ssa.Value {
	words := make([]*ssa.Value, x.bits().Words())
	whole := t.Resize(ssa.OpZExt, ssa.Type(32*len(words)), t.Concat(x.parts...))
	for i := range words {
		words[i] = move(t.Slice(ssa.I32, whole, 32*i))
	}
	return t.reshape(x.shape, t.Slice(x.bits(), t.Concat(words...), 0)).parts
}

// atomicIntrinsic is an old spelling of atomicrmw: (pointer, operand).
func atomicIntrinsic(update string, scope ssa.Scope) translation {
	return func(t *translator, c *call) []*ssa.Value {
		x, to, name := c.args[1], t.placeAt(c.args[0], c.args[1].align), update
		t.expect(x.bits() >= ssa.I16 && x.bits().Bytes() == x.size, "this type cannot be atomic")
		if to.Ordering, to.Scope = ssa.Relaxed, scope; x.isFloat() && name == "add" {
			name = "fadd"
		}
		if len(c.args) == 5 { // AMD's (ordering, scope, volatile), of which LLVM ignored the scope
			orderings := map[uint64]ssa.Ordering{2: ssa.Relaxed, 4: ssa.Acquire, 5: ssa.Release, 6: ssa.AcquireRelease, 7: ssa.Sequential}
			to.Ordering, to.Volatile = max(orderings[t.Concat(c.args[2].parts...).Imm], ssa.Relaxed), t.Concat(c.args[4].parts...).IsConst(1)
		}
		return t.readModifyWrite(name, x, to).parts
	}
}
