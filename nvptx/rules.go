package nvptx

import (
	"strings"
	"sync"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/rules"
	"github.com/volsim/volsim/isel/ssa"
)

type rule = rules.Rule[*function]

// table is every way that an operation becomes PTX; package rules explains the notation.
var table = sync.OnceValue(func() *rules.Table[*function] {
	return rules.NewTable(nil, forBothWidths(integerRules()), forBothWidths(floatRules()), otherRules())
})

// Prepare builds the table of rules. Lower would build it itself, but this can run beside the reader.
func Prepare() { table().Prepare() }

// forBothWidths writes out each rule that mentions the width N, for 32 bits and for 64.
func forBothWidths(general []rule) (specific []rule) {
	for _, r := range general {
		for _, width := range []string{"32", "64"} {
			one := r
			one.Match, one.Emit = strings.ReplaceAll(r.Match, "N", width), strings.ReplaceAll(r.Emit, "N", width)
			if specific = append(specific, one); one.Match == r.Match {
				break
			}
		}
	}
	return specific
}

func integerRules() []rule {
	return []rule{
		{Match: "add.N (mul a b) c", Emit: "mad.lo.sN d, a, b, c"},
		{Match: "add.N a b", Emit: "add.sN d, a, b"},
		{Match: "sub.N 0 a", Emit: "neg.sN d, a"},
		{Match: "sub.N a b", Emit: "sub.sN d, a, b"},
		{Match: "mul.64 (*zext a) (*zext b)", Emit: "mul.wide.u32 d, a, b"},
		{Match: "mul.64 (*sext a) (*sext b)", Emit: "mul.wide.s32 d, a, b"},
		{Match: "mul.64 (*zext a) #b", When: secondBelow(1 << 32), Emit: "mul.wide.u32 d, a, b"},
		{Match: "mul.64 (*sext a) #b", When: secondBelow(1 << 31), Emit: "mul.wide.s32 d, a, b"},
		{Match: "mul.N a b", Emit: "mul.lo.sN d, a, b"},
		{Match: "mulhiu.N a b", Emit: "mul.hi.uN d, a, b"},
		{Match: "mulhis.N a b", Emit: "mul.hi.sN d, a, b"},
		{Match: "udiv.N a b", Emit: "div.uN d, a, b"},
		{Match: "sdiv.N a b", Emit: "div.sN d, a, b"},
		{Match: "urem.N a b", Emit: "rem.uN d, a, b"},
		{Match: "srem.N a b", Emit: "rem.sN d, a, b"},
		{Match: "umin.N a b", Emit: "min.uN d, a, b"},
		{Match: "umax.N a b", Emit: "max.uN d, a, b"},
		{Match: "smin.N a b", Emit: "min.sN d, a, b"},
		{Match: "smax.N a b", Emit: "max.sN d, a, b"},

		{Match: "and.1 a b", Emit: "and.pred d, a, b"},
		{Match: "or.1 a b", Emit: "or.pred d, a, b"},
		{Match: "xor.1 a -1", Emit: "not.pred d, a"},
		{Match: "xor.1 a b", Emit: "xor.pred d, a, b"},
		{Match: "and.N a b", Emit: "and.bN d, a, b"},
		{Match: "or.N a b", Emit: "or.bN d, a, b"},
		{Match: "xor.N a -1", Emit: "not.bN d, a"},
		{Match: "xor.N a b", Emit: "xor.bN d, a, b"},
		{Match: "shl.64 (*zext a) #b", When: secondBelow(32), Do: scaleIndex("mul.wide.u32")},
		{Match: "shl.64 (*sext a) #b", When: secondBelow(31), Do: scaleIndex("mul.wide.s32")},
		{Match: "shl.N a b", Emit: "shl.bN d, a, b"},
		{Match: "lshr.N a b", Emit: "shr.uN d, a, b"},
		{Match: "ashr.N a b", Emit: "shr.sN d, a, b"},
		{Match: "fshl.32 a b c", Emit: "shf.l.wrap.b32 d, b, a, c"},
		{Match: "fshr.32 a b c", Emit: "shf.r.wrap.b32 d, b, a, c"},
		{Match: "bitreverse.N a", Emit: "brev.bN d, a"},
		{Match: "popcount.32 a", Emit: "popc.b32 d, a"},
		{Match: "popcount.64 a", Emit: "popc.b64 t1, a; cvt.u64.u32 d, t1"},
		{Match: "clz.32 a", Emit: "clz.b32 d, a"},
		{Match: "clz.64 a", Emit: "clz.b64 t1, a; cvt.u64.u32 d, t1"},
		{Match: "ctz.64 a", Emit: "brev.b64 T1, a; clz.b64 t1, T1; cvt.u64.u32 d, t1"},

		{Match: "eq.N a b", Emit: "setp.eq.bN d, a, b"},
		{Match: "ne.N a b", Emit: "setp.ne.bN d, a, b"},
		{Match: "ult.N a b", Emit: "setp.lt.uN d, a, b"},
		{Match: "ule.N a b", Emit: "setp.le.uN d, a, b"},
		{Match: "slt.N a b", Emit: "setp.lt.sN d, a, b"},
		{Match: "sle.N a b", Emit: "setp.le.sN d, a, b"},
		{Match: "select.N a b c", Emit: "selp.bN d, b, c, a"},

		{Match: "zext.64.32 a", Emit: "cvt.u64.u32 d, a"},
		{Match: "sext.64.32 a", Emit: "cvt.s64.s32 d, a"},
		{Match: "slice.32.64 a", When: isLowHalf, Emit: "cvt.u32.u64 d, a", Name: "low half"},
		{Match: "slice.32.64 a", Emit: "mov.b64 {t1, d}, a", Name: "high half"},
		{Match: "concat.64 a b", Emit: "mov.b64 d, {a, b}"},
		{Match: "slice", Do: (*function).elementOfVector},
		{Match: "concat", Do: (*function).vector},
	}
}

func floatRules() []rule {
	return []rule{
		{Match: "fadd.N (fmul a b) c", When: mayFuse, Emit: "fma.rn.fN d, a, b, c"},
		{Match: "fadd.N a b", Emit: "add.rn.fN d, a, b"}, // without .rn, ptxas would be free to fuse it
		{Match: "fsub.N a b", Emit: "sub.rn.fN d, a, b"},
		{Match: "fmul.N a b", Emit: "mul.rn.fN d, a, b"},
		{Match: "fma.N a b c", Emit: "fma.rn.fN d, a, b, c"},
		{Match: "fdiv.32 0x3f800000 a", Emit: "rcp.rn.f32 d, a"},
		{Match: "fdiv.32 a b", When: rules.IsApproximate[*function], Emit: "div.full.f32 d, a, b"},
		{Match: "fdiv.N a b", Emit: "div.rn.fN d, a, b"},
		{Match: "sqrt.32 a", When: rules.IsApproximate[*function], Emit: "sqrt.approx.f32 d, a"},
		{Match: "sqrt.N a", Emit: "sqrt.rn.fN d, a"},
		{Match: "fneg.N a", Emit: "neg.fN d, a"},
		{Match: "fabs.N a", Emit: "abs.fN d, a"},
		{Match: "fmin.N a b", Emit: "min.fN d, a, b"},
		{Match: "fmax.N a b", Emit: "max.fN d, a, b"},
		{Match: "floor.N a", Emit: "cvt.rmi.fN.fN d, a"},
		{Match: "ceil.N a", Emit: "cvt.rpi.fN.fN d, a"},
		{Match: "ftrunc.N a", Emit: "cvt.rzi.fN.fN d, a"},
		{Match: "roundeven.N a", Emit: "cvt.rni.fN.fN d, a"},
		{Match: "exp2.32 a", Emit: "ex2.approx.f32 d, a"},
		{Match: "log2.32 a", Emit: "lg2.approx.f32 d, a"},
		{Match: "sin.32 a", Emit: "sin.approx.f32 d, a"},
		{Match: "cos.32 a", Emit: "cos.approx.f32 d, a"},

		{Match: "foeq.N a b", Emit: "setp.eq.fN d, a, b"},
		{Match: "fone.N a b", Emit: "setp.ne.fN d, a, b"},
		{Match: "folt.N a b", Emit: "setp.lt.fN d, a, b"},
		{Match: "fole.N a b", Emit: "setp.le.fN d, a, b"},
		{Match: "ford.N a b", Emit: "setp.num.fN d, a, b"},
		{Match: "fueq.N a b", Emit: "setp.equ.fN d, a, b"},
		{Match: "fune.N a b", Emit: "setp.neu.fN d, a, b"},
		{Match: "fult.N a b", Emit: "setp.ltu.fN d, a, b"},
		{Match: "fule.N a b", Emit: "setp.leu.fN d, a, b"},
		{Match: "funo.N a b", Emit: "setp.nan.fN d, a, b"},

		{Match: "fconvert.64.32 a", Emit: "cvt.f64.f32 d, a"},
		{Match: "fconvert.32.64 a", Emit: "cvt.rn.f32.f64 d, a"},
		{Match: "halftofloat.32.32 a", Emit: "cvt.f32.f16 d, a"},
		{Match: "floattohalf.32.N a", Emit: "cvt.rn.f16.fN d, a"},
		{Match: "stof.32.N a", Emit: "cvt.rn.f32.sN d, a"},
		{Match: "stof.64.N a", Emit: "cvt.rn.f64.sN d, a"},
		{Match: "utof.32.N a", Emit: "cvt.rn.f32.uN d, a"},
		{Match: "utof.64.N a", Emit: "cvt.rn.f64.uN d, a"},
		{Match: "ftos.32.N a", Emit: "cvt.rzi.s32.fN d, a"},
		{Match: "ftos.64.N a", Emit: "cvt.rzi.s64.fN d, a"},
		{Match: "ftou.32.N a", Emit: "cvt.rzi.u32.fN d, a"},
		{Match: "ftou.64.N a", Emit: "cvt.rzi.u64.fN d, a"},
	}
}

func otherRules() []rule {
	return []rule{
		{Match: "param", Do: (*function).parameter},
		{Match: "input", Do: (*function).specialRegister},
		{Match: "variable", Do: (*function).addressOf},
		{Match: "func", Do: (*function).addressOf},
		{Match: "slot", Do: (*function).addressOf},
		{Match: "cast", Do: (*function).cast},
		{Match: "isspace", Do: (*function).isSpace},

		{Match: "load", Do: (*function).load},
		{Match: "store", Do: (*function).store},
		{Match: "orderedload", Name: "ordered load", Do: (*function).load},
		{Match: "orderedstore", Name: "ordered store", Do: (*function).store},
		{Match: "atomic", Do: (*function).atomic},
		{Match: "cmpxchg", Do: (*function).atomic},
		{Match: "fence", Do: func(f *function, v *ssa.Value) { f.fence(v.Access.Ordering, v.Access.Scope) }},
		{Match: "stackalloc", Do: func(f *function, v *ssa.Value) {
			f.Instruction("alloca.u64", f.Result(v), f.operand(v.Args[0]), mir.Number(max(int(v.Imm), 8)))
		}},
		{Match: "stacksave", Emit: "stacksave.u64 d"},
		{Match: "stackrestore a", Emit: "stackrestore.u64 a"},

		{Match: "barrier", Emit: "bar.sync 0"},
		{Match: "warpbarrier a", Emit: "bar.warp.sync a"},
		{Match: "ballot.32 a b", Emit: "vote.sync.ballot.b32 d, a, b"},
		{Match: "activemask", Emit: "activemask.b32 d"},
		{Match: "shuffle a b c", Emit: "shfl.sync.idx.b32 d, a, b, 31, c"},
		{Match: "clock.32", Emit: "mov.u32 d, %clock"},
		{Match: "clock.64", Emit: "mov.u64 d, %clock64"},
		{Match: "sleep", When: func(f *function, _ *ssa.Value) bool { return f.chip.IndependentLanes() }, Emit: "nanosleep.u32 32"},
		{Match: "sleep"},

		{Match: "call", When: isAssembly, Do: (*function).inline, Name: "inline assembly"},
		{Match: "call", Do: (*function).call},
		{Match: "return", Do: (*function).leave},
		{Match: "branch (*xor a -1)", Emit: "bra -a"}, // the printer adds the labels
		{Match: "branch a", Emit: "bra a"},
		{Match: "trap", Emit: "trap"},
		{Match: "unreachable", Emit: "trap"},
	}
}

func secondBelow(limit uint64) func(*function, *ssa.Value) bool {
	return func(_ *function, v *ssa.Value) bool { return v.Args[1].Op == ssa.OpConst && v.Args[1].Imm < limit }
}

func isLowHalf(_ *function, v *ssa.Value) bool { return v.Imm == 0 }

func mayFuse(_ *function, sum *ssa.Value) bool {
	allowed := sum.Flags
	for _, term := range sum.Args {
		if term.Op == ssa.OpFMul {
			allowed &= term.Flags
		}
	}
	return allowed&ssa.Contract != 0
}

// scaleIndex extends an index and shifts it with one product.
func scaleIndex(mnemonic string) func(*function, *ssa.Value) {
	return func(f *function, v *ssa.Value) {
		f.Instruction(mnemonic, f.Result(v), f.operand(v.Args[0].Args[0]), mir.Number(1<<v.Args[1].Imm))
	}
}

// elementOfVector reads from a 128-bit load, which is four words or, if it is used so, two pairs.
func (f *function) elementOfVector(v *ssa.Value) {
	elements := f.Words(v.Args[0])
	bits := uint64(128 / len(elements))
	word := func(bit uint64) mir.Word {
		halves := f.NewWords(mir.Vector, 2)
		f.Instruction("mov.b64", mir.Def(halves...), mir.Use(elements[bit/bits]))
		return halves[bit%bits/32]
	}
	switch {
	case uint64(v.Type) < bits:
		f.Define(v, word(v.Imm))
	case v.Imm%bits == 0:
		f.Define(v, elements[v.Imm/bits])
	default: // the middle two words, one from each pair
		middle := mir.Use(word(v.Imm), word(v.Imm+32))
		f.Instruction("mov.b64", f.Result(v), middle)
	}
}

func (f *function) vector(v *ssa.Value) {
	elements := make([]mir.Word, len(v.Args))
	for i, element := range v.Args {
		elements[i] = f.Words(element)[0]
	}
	f.Define(v, elements...)
}

func (f *function) specialRegister(v *ssa.Value) {
	names := [...]string{
		ssa.LocalIDX: "%tid.x", "%tid.y", "%tid.z", ssa.GroupIDX: "%ctaid.x", "%ctaid.y", "%ctaid.z", ssa.LaneID: "%laneid",
		ssa.GroupSizeX: "%ntid.x", "%ntid.y", "%ntid.z", ssa.GroupCountX: "%nctaid.x", "%nctaid.y", "%nctaid.z",
	}
	if int(v.Imm) >= len(names) {
		f.failf("NVIDIA chips have no %s", ssa.Input(v.Imm))
	}
	f.Instruction("mov.u32", f.Result(v), mir.Named(names[v.Imm]))
}
