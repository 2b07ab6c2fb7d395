package read

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llir/llvm/ir"

	"github.com/volsim/volsim/isel/ssa"
)

// native leaves PTX text for the back end, as a call to a function that is only that text.
func (t *translator) native(name, text string, results []*shape, args []typed) (parts []*ssa.Value) {
	f := &ssa.Func{Name: name, Pos: t.At, Linkage: ssa.Internal, Signature: &ssa.Signature{}}
	f.Assembly, t.Funcs = text, append(t.Funcs, f)
	register := func(s *shape) ssa.Type {
		if bits := s.bits(); !slices.Contains([]ssa.Type{ssa.I1, ssa.I8, ssa.I16, ssa.I32, ssa.I64}, bits) {
			t.refusef("%s cannot have an operand of type %s", name, s)
		}
		return s.bits()
	}
	var values []*ssa.Value
	for _, arg := range args {
		f.Signature.Params = append(f.Signature.Params, plainParameter(t.integerShape(register(arg.shape))))
		values = append(values, t.Concat(arg.parts...))
	}
	var types []ssa.Type
	for i, s := range results {
		types = append(types, register(s))
		f.Signature.Result.Parts = append(f.Signature.Result.Parts, ssa.Part{BitOffset: 64 * i, Bits: s.bits()})
	}
	for i, result := range t.Call(t.FuncAddress(f), f.Signature, values, types) {
		parts = append(parts, t.reshape(results[i], result).parts...)
	}
	return parts
}

func (c *call) results() (shapes []*shape) {
	switch c.result.class {
	case void:
	case structure:
		for i := range c.result.length {
			shapes = append(shapes, c.result.member(i).shape)
		}
	default:
		shapes = append(shapes, c.result)
	}
	return shapes
}

// inlinePTX follows LLVM's constraints: outputs come first, a number ties an input to an output,
// and n or i asks for a literal.
func (t *translator) inlinePTX(assembly *ir.InlineAsm, c *call) typed {
	results, ties := c.results(), ""
	constraints := slices.DeleteFunc(strings.Split(assembly.Constraint, ","), func(c string) bool { return c == "" || c[0] == '~' })
	if len(constraints) != len(results)+len(c.args) || strings.ContainsAny(assembly.Constraint, "*|") {
		t.refusef("inline assembly with the constraints %q is not supported", assembly.Constraint)
	}
	operands := make([]string, len(constraints))
	for i, constraint := range constraints {
		operands[i] = ssa.AssemblyOperand(i)
		if i < len(results) {
			continue
		}
		arg := t.Concat(c.args[i-len(results)].parts...)
		if tied, err := strconv.Atoi(constraint); err == nil {
			t.expect(tied >= 0 && tied < len(results) && results[tied].bits() == arg.Type, "an input is tied to no output of its width")
			ties += fmt.Sprintf("mov.%s %s, %s;\n", ssa.AssemblyType(arg.Type), operands[tied], operands[i])
			operands[i] = operands[tied]
		} else if constraint == "n" || constraint == "i" {
			t.expect(arg.Op == ssa.OpConst, "this operand of inline assembly must be a number")
			operands[i] = fmt.Sprint(arg.Type.Signed(arg.Imm))
		}
	}
	text := regexp.MustCompile(`\$(\$|\d+|\{\d+(:\w*)?\})`).ReplaceAllStringFunc(assembly.Asm, func(reference string) string {
		digits, _, _ := strings.Cut(strings.Trim(reference, "${}"), ":")
		if digits == "" {
			return "$"
		}
		i, err := strconv.Atoi(digits)
		t.expect(err == nil && i < len(operands), "inline assembly names an operand that it does not have")
		return operands[i]
	})
	parts := t.native("inline assembly", ties+text, results, c.args)
	made := t.Funcs[len(t.Funcs)-1]
	made.Meaning = t.meaning(made)
	return typed{c.result, parts}
}

// instruction is an intrinsic that is one PTX instruction, whose operands are the result and the
// arguments, then any that are given. FTZ stands for the name's .ftz, and TYPE for the result's type.
func instruction(mnemonic string, more ...string) translation {
	return func(t *translator, c *call) []*ssa.Value {
		var operands []string
		for i := range len(c.results()) + len(c.args) {
			operands = append(operands, ssa.AssemblyOperand(i))
		}
		flush, element := "", "f"+fmt.Sprint(c.result.part.Bits)
		if strings.Contains(c.name, ".ftz") {
			flush = ".ftz"
		}
		if c.result.part.Kind == ssa.BFloat {
			element = "b" + element
		}
		if c.result.class == vector {
			element += "x2"
		}
		text := strings.NewReplacer(".FTZ", flush, "TYPE", element).Replace(mnemonic) + " " + strings.Join(append(operands, more...), ", ") + ";"
		return t.native(c.name, text, c.results(), c.args)
	}
}

// byFlag is an instruction chosen by a constant i1 argument.
func byFlag(at int, unset, set string) translation {
	return func(t *translator, c *call) []*ssa.Value {
		mnemonic := [...]string{unset, set}[c.x(at).Imm&1]
		c.args = slices.Delete(c.args, at, at+1)
		return instruction(strings.Replace(mnemonic, "BITS", fmt.Sprint(c.x(0).Type), 1))(t, c)
	}
}

// nativeIntrinsics are the llvm.nvvm.* that no formula of ssa's operations would say as well.
func nativeIntrinsics() []intrinsic {
	rows := []intrinsic{
		{"exit", "", instruction("exit")},
		{"barrier barrier.sync.cnt barrier.cta.sync.aligned.count barrier.cta.sync.count", "ww", instruction("barrier.sync")},
		{"barrier.cta.arrive.aligned.count barrier.cta.arrive.count", "ww", instruction("barrier.arrive")},
		{"prefetch.L1 prefetch.L2 prefetch.global.L1 prefetch.global.L2 prefetch.local.L1 prefetch.local.L2 prefetchu.L1", "p", nothing},
		{"compiler.warn", "p", nothing},
		{"read.ptx.sreg.tid.w read.ptx.sreg.ntid.w read.ptx.sreg.ctaid.w read.ptx.sreg.nctaid.w", "", number(0)},
		{"read.ptx.sreg.globaltimer.lo", "", instruction("mov.u32", "%globaltimer_lo")},
		{"flo.u", "i#", byFlag(1, "bfind.uBITS", "bfind.shiftamt.uBITS")},
		{"flo.s", "i#", byFlag(1, "bfind.sBITS", "bfind.shiftamt.sBITS")},
		{"f2tf32.rna", "s", instruction("cvt.rna.tf32.f32")},
		{"neg", "f", each(op(ssa.OpFNeg))},
		{"abs", "f", each(op(ssa.OpFAbs))},
		{"fma.rn.sat", "fff", instruction("fma.rn.FTZ.sat.TYPE")},
		{"fma.rn.relu", "fff", instruction("fma.rn.FTZ.relu.TYPE")},
	}
	add := func(names, signature string, translate translation) {
		rows = append(rows, intrinsic{names, signature, translate})
	}
	registers := strings.Fields("smid nsmid nwarpid gridid pm0 pm1 pm2 pm3 dynamic_smem_size total_smem_size")
	for i := range 32 {
		registers = append(registers, fmt.Sprint("envreg", i))
	}
	for _, name := range registers {
		add("read.ptx.sreg."+name, "", instruction("mov.u32", "%"+name))
	}
	for _, mode := range []string{".rz", ".rm", ".rp"} {
		for _, o := range [][2]string{{"add", "ff"}, {"mul", "ff"}, {"div", "ff"}, {"fma", "fff"}, {"sqrt", "f"}, {"rcp", "f"}} {
			add(o[0]+mode+".f "+o[0]+mode+".d", o[1], instruction(o[0]+mode+".FTZ.TYPE"))
		}
		for _, from := range [][3]string{{"i", "w", "s32"}, {"ui", "w", "u32"}, {"ll", "l", "s64"}, {"ull", "l", "u64"}} {
			add(from[0]+"2f"+mode+" "+from[0]+"2d"+mode, from[1], instruction("cvt"+mode+".TYPE."+from[2]))
		}
		add("d2f"+mode, "d", instruction("cvt"+mode+".FTZ.f32.f64"))
	}
	for _, mode := range []string{".rn", ".rz", ".rn.relu", ".rz.relu"} {
		add("ff2f16x2"+mode+" ff2bf16x2"+mode, "ss", instruction("cvt"+mode+".TYPE.f32"))
		add("f2f16"+mode+" f2bf16"+mode, "s", instruction("cvt"+mode+".TYPE.f32"))
	}
	for _, mode := range []string{".clamp", ".wrap"} {
		add("bmsk"+mode, "ww", instruction("bmsk"+mode+".b32"))
		add("sext"+mode, "ww", instruction("szext"+mode+".s32"))
		add("zext"+mode, "ww", instruction("szext"+mode+".u32"))
	}
	for _, signs := range []string{".s.s", ".s.u", ".u.s", ".u.u"} {
		types := signs[:2] + "32" + signs[2:] + "32"
		add("idp2a"+signs, "ww#w", byFlag(2, "dp2a.lo"+types, "dp2a.hi"+types))
	}
	for _, mode := range []string{".f4e", ".b4e"} {
		add("prmt"+mode, "www", instruction("prmt.b32"+mode))
	}
	return rows
}
