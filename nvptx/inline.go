package nvptx

import (
	"slices"
	"strings"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/nvptx/isa"
)

// verbatim is a line of inline assembly.
type verbatim string

func (v verbatim) String() string { return string(v) }

func isAssembly(_ *function, call *ssa.Value) bool {
	return call.Args[0].Op == ssa.OpFunc && call.Args[0].Func.Assembly != ""
}

// inline copies assembly into braces of its own, with moves to and from the registers that it names.
func (f *function) inline(call *ssa.Value) {
	text, results := call.Args[0].Func.Assembly, call.Signature.Result.Parts
	first, _, _ := strings.Cut(text, " ")
	if m, err := isa.Lookup(first); err == nil && m.SM > f.chip.SM {
		f.failf("%s needs sm_%d or later", first, m.SM)
	}
	values := f.operands(call.Args[1:])
	register := func(n int, part ssa.Part) (mir.Operand, string) {
		return mir.Named(ssa.AssemblyOperand(n)), ssa.AssemblyType(part.Bits)
	}
	f.directive("{")
	for n, part := range append(slices.Clip(results), call.Signature.Parts()...) {
		to, t := register(n, part)
		switch f.directive(".reg .%s %s;", t, to.Name); {
		case n < len(results):
		case t == "pred":
			f.Instruction("setp.ne.b32", to, f.compute(mir.Vector, "and.b32", values[n-len(results)], mir.Number(1)), mir.Number(0))
		case t == "b16":
			f.Instruction("cvt.u16.u32", to, values[n-len(results)])
		default:
			f.Instruction("mov."+t, to, values[n-len(results)])
		}
	}
	if strings.Contains(text, ".reg") { // its names must not hide ours
		text = "{\n" + text + "\n}"
	}
	for line := range strings.Lines(text) {
		f.Append(mir.Machine, verbatim(strings.TrimSpace(line)))
	}
	for _, v := range f.results[call] {
		switch from, t := register(int(v.Imm), results[v.Imm]); t {
		case "pred":
			f.Instruction("selp.b32", f.Result(v), mir.Number(1), mir.Number(0), from)
		case "b16":
			f.Instruction("cvt.u32.u16", f.Result(v), from)
		default:
			f.Instruction("mov."+t, f.Result(v), from)
		}
	}
	f.directive("}")
}
