package read

import (
	"strings"

	"github.com/volsim/volsim/isel/ssa"
)

// nvidiaIntrinsics are llvm.nvvm.*. Any of the floating-point ones may have .ftz in its name.
func nvidiaIntrinsics() []intrinsic {
	rows := []intrinsic{
		{"read.ptx.sreg.laneid", "", input(ssa.LaneID)},
		{"read.ptx.sreg.warpsize", "", number(32)},
		{"read.ptx.sreg.warpid", "", scalarResult(warpNumber)},
		{"read.ptx.sreg.lanemask.eq", "", laneMask(1, false)},
		{"read.ptx.sreg.lanemask.ge", "", laneMask(-1, false)},
		{"read.ptx.sreg.lanemask.gt", "", laneMask(-2, false)},
		{"read.ptx.sreg.lanemask.lt", "", laneMask(-1, true)},
		{"read.ptx.sreg.lanemask.le", "", laneMask(-2, true)},
		{"read.ptx.sreg.clock read.ptx.sreg.clock64 read.ptx.sreg.globaltimer", "", scalarResult(clock)},
		{"reflect", "p", number(0)},
		{"nanosleep", "w", bare(ssa.OpSleep)},

		{"barrier0 barrier.n bar.sync barrier.sync barrier.cta.sync.aligned.all barrier.cta.sync.all", "+", effect(orderingBarrier)},
		{"barrier0.popc barrier0.and barrier0.or", "w", scalarResult(groupVote)},
		{"barrier.cta.red.popc.aligned.all barrier.cta.red.and.aligned.all barrier.cta.red.or.aligned.all", "wb", scalarResult(groupVote)},
		{"barrier.cta.red.popc.all barrier.cta.red.and.all barrier.cta.red.or.all", "wb", scalarResult(groupVote)},
		{"bar.warp.sync", "w", effect(func(t *translator, c *call) { t.Emit(ssa.OpWarpBarrier, ssa.Void, c.x(0)) })},
		{"membar.cta", "", fence(ssa.Sequential, ssa.ScopeGroup)},
		{"membar.gl", "", fence(ssa.Sequential, ssa.ScopeDevice)},
		{"membar.sys", "", fence(ssa.Sequential, ssa.ScopeSystem)},
		{"fence.sc.cluster", "", fence(ssa.Sequential, ssa.ScopeCluster)},

		{"activemask", "", scalarResult(func(t *translator, _ *call) *ssa.Value { return t.Emit(ssa.OpActiveMask, ssa.I32) })},
		{"vote.ballot vote.all vote.any vote.uni", "b", scalarResult(vote)},
		{"vote.ballot.sync vote.all.sync vote.any.sync vote.uni.sync", "wb", scalarResult(vote)},
		{"shfl.idx shfl.up shfl.down shfl.bfly", "?ww", shuffle},
		{"shfl.sync.idx shfl.sync.up shfl.sync.down shfl.sync.bfly", "w?ww", shuffle},
		{"match.any.sync", "wi", scalarResult(matchAny)},
		{"match.all.sync", "wi", matchAll},

		{"ldg.global.i ldg.global.f ldg.global.p ldu.global.i ldu.global.f ldu.global.p", "p#", invariantLoad},
		{"atomic.load.add", "pf", atomicIntrinsic("add", ssa.ScopeSystem)},
		{"atomic.load.inc.32", "pw", atomicIntrinsic("uinc_wrap", ssa.ScopeSystem)},
		{"atomic.load.dec.32", "pw", atomicIntrinsic("udec_wrap", ssa.ScopeSystem)},
		{"atomic.cas.gen.i.cta", "pii", scalarResult(compareAndSwap(ssa.ScopeGroup))},
		{"atomic.cas.gen.i.sys", "pii", scalarResult(compareAndSwap(ssa.ScopeSystem))},
		{"isspacep.global", "p", isIn(ssa.Global)},
		{"isspacep.shared", "p", isIn(ssa.Shared)},
		{"isspacep.const", "p", isIn(ssa.Constant)},
		{"isspacep.local", "p", isIn(ssa.Private)},
		{"ptr.gen.to.global ptr.gen.to.shared ptr.gen.to.constant ptr.gen.to.local ptr.gen.to.param", "p", scalarResult(castPointer)},
		{"ptr.global.to.gen ptr.shared.to.gen ptr.constant.to.gen ptr.local.to.gen ptr.param.to.gen", "p", scalarResult(castPointer)},
		{"internal.addrspace.wrap", "p", scalarResult(castPointer)},
		{"move move.float move.double move.ptr bitcast.f2i bitcast.i2f bitcast.d2ll bitcast.ll2d", "?", firstArgument},

		{"abs.i abs.ll", "i", each(absolute)},
		{"min.s min.i min.ll", "ii", each(op(ssa.OpSMin))},
		{"max.s max.i max.ll", "ii", each(op(ssa.OpSMax))},
		{"min.us min.ui min.ull", "ii", each(op(ssa.OpUMin))},
		{"max.us max.ui max.ull", "ii", each(op(ssa.OpUMax))},
		{"mulhi.s mulhi.i mulhi.ll", "ii", each(op(ssa.OpMulHiS))},
		{"mulhi.us mulhi.ui mulhi.ull", "ii", each(op(ssa.OpMulHiU))},
		{"mul24.i", "ww", eachTo(multiply24(ssa.OpSExt, 0))},
		{"mul24.ui", "ww", eachTo(multiply24(ssa.OpZExt, 0))},
		{"sad.s sad.i sad.ll", "iii", each(sumOfDistances(0, ssa.OpSMax, ssa.OpSMin))},
		{"sad.us sad.ui sad.ull", "iii", each(sumOfDistances(0, ssa.OpUMax, ssa.OpUMin))},
		{"idp4a.s.s", "www", each(sumOfProducts(ssa.OpSExt, ssa.OpSExt))},
		{"idp4a.s.u", "www", each(sumOfProducts(ssa.OpSExt, ssa.OpZExt))},
		{"idp4a.u.s", "www", each(sumOfProducts(ssa.OpZExt, ssa.OpSExt))},
		{"idp4a.u.u", "www", each(sumOfProducts(ssa.OpZExt, ssa.OpZExt))},
		{"brev32 brev64", "i", each(op(ssa.OpBitReverse))},
		{"popc.i popc.ll", "i", scalarResult(func(t *translator, c *call) *ssa.Value { return t.Op(ssa.OpPopcount, c.x(0)) })},
		{"clz.i clz.ll", "i", scalarResult(func(t *translator, c *call) *ssa.Value { return t.Op(ssa.OpClz, c.x(0)) })},
		{"rotate.b32 rotate.b64", "iw", each(rotate(ssa.OpFunnelLeft))},
		{"rotate.right.b64", "iw", each(rotate(ssa.OpFunnelRight))},
		{"swap.lo.hi.b64", "l", each(func(t *translator, x []*ssa.Value) *ssa.Value {
			return t.Concat(t.Slice(ssa.I32, x[0], 32), t.Slice(ssa.I32, x[0], 0))
		})},
		{"fshl.clamp", "www", each(clampedFunnel(ssa.OpFunnelLeft, 1))},
		{"fshr.clamp", "www", each(clampedFunnel(ssa.OpFunnelRight, 0))},
		{"prmt", "www", each(permuteNibbles)},
		{"lohi.i2d", "ww", each(func(t *translator, x []*ssa.Value) *ssa.Value { return t.Concat(x...) })},
		{"d2i.lo", "d", each(func(t *translator, x []*ssa.Value) *ssa.Value { return t.Slice(ssa.I32, x[0], 0) })},
		{"d2i.hi", "d", each(func(t *translator, x []*ssa.Value) *ssa.Value { return t.Slice(ssa.I32, x[0], 32) })},

		{"fabs fabs.f fabs.d", "f", each(op(ssa.OpFAbs))},
		{"fmin fmin.f fmin.d", "ff", each(op(ssa.OpFMin))},
		{"fmax fmax.f fmax.d", "ff", each(op(ssa.OpFMax))},
		{"fmin.nan fmin.nan.f", "ff", each(extremum(ssa.OpFMin, true))},
		{"fmax.nan fmax.nan.f", "ff", each(extremum(ssa.OpFMax, true))},
		{"floor.f floor.d", "f", each(op(ssa.OpFloor))},
		{"ceil.f ceil.d", "f", each(op(ssa.OpCeil))},
		{"trunc.f trunc.d", "f", each(op(ssa.OpFTrunc))},
		{"round.f round.d", "f", each(op(ssa.OpRoundEven))},
		{"saturate.f saturate.d", "f", each(saturate)},
		{"add.rn.f add.rn.d", "ff", each(op(ssa.OpFAdd))},
		{"mul.rn.f mul.rn.d", "ff", each(op(ssa.OpFMul))},
		{"div.rn.f div.rn.d", "ff", each(op(ssa.OpFDiv))},
		{"fma.rn fma.rn.f fma.rn.d", "fff", each(op(ssa.OpFMA))},
		{"sqrt.f sqrt.rn.f sqrt.rn.d", "f", each(op(ssa.OpSqrt))},
		{"rcp.rn.f rcp.rn.d", "f", each(reciprocal(0))},
		{"div.approx.f div.full", "ss", each(withFlags(approximate, ssa.OpFDiv))},
		{"sqrt.approx.f", "s", each(withFlags(approximate, ssa.OpSqrt))},
		{"rcp.approx.f rcp.approx.d", "f", each(reciprocal(approximate))},
		{"rsqrt.approx.f rsqrt.approx.d", "f", each(reciprocalRoot)},
		{"ex2.approx ex2.approx.f", "f", each(inFloat(withFlags(ssa.Inexact, ssa.OpExp2)))},
		{"lg2.approx.f", "s", each(withFlags(ssa.Inexact, ssa.OpLog2))},
		{"sin.approx.f", "s", each(withFlags(ssa.Inexact, ssa.OpSin))},
		{"cos.approx.f", "s", each(withFlags(ssa.Inexact, ssa.OpCos))},
		{"d2f.rn f2h.rn", "f", eachTo(floatConversion)},
		{"h2f", "h", eachTo(floatConversion)},
		{"i2f.rn ll2f.rn i2d.rn ll2d.rn", "i", conversionBy(ssa.OpSToF)},
		{"ui2f.rn ull2f.rn ui2d.rn ull2d.rn", "i", conversionBy(ssa.OpUToF)},
	}
	for axis, letter := range []string{"x", "y", "z"} {
		for i, register := range []string{"tid.", "ctaid.", "ntid.", "nctaid."} {
			first := [...]ssa.Input{ssa.LocalIDX, ssa.GroupIDX, ssa.GroupSizeX, ssa.GroupCountX}[i]
			rows = append(rows, intrinsic{"read.ptx.sreg." + register + letter, "", input(first + ssa.Input(axis))})
		}
	}
	for i, mode := range []string{".rn ", ".rz ", ".rm ", ".rp "} {
		round := op([...]ssa.Op{ssa.OpRoundEven, ssa.OpFTrunc, ssa.OpFloor, ssa.OpCeil}[i])
		rows = append(rows,
			intrinsic{"f2i" + mode + "f2ll" + mode + "d2i" + mode + "d2ll" + mode, "f", eachTo(rounded(round, ssa.OpFToS))},
			intrinsic{"f2ui" + mode + "f2ull" + mode + "d2ui" + mode + "d2ull" + mode, "f", eachTo(rounded(round, ssa.OpFToU))})
	}
	for _, names := range [][2]string{
		{"add.gen.i", "add"}, {"add.gen.f", "add"}, {"exch.gen.i", "xchg"}, {"min.gen.i", "min"}, {"max.gen.i", "max"},
		{"inc.gen.i", "uinc_wrap"}, {"dec.gen.i", "udec_wrap"}, {"and.gen.i", "and"}, {"or.gen.i", "or"}, {"xor.gen.i", "xor"},
	} {
		rows = append(rows, intrinsic{"atomic." + names[0] + ".cta", "p?", atomicIntrinsic(names[1], ssa.ScopeGroup)},
			intrinsic{"atomic." + names[0] + ".sys", "p?", atomicIntrinsic(names[1], ssa.ScopeSystem)})
	}
	for name, combine := range map[string]ssa.Op{
		"add": ssa.OpAdd, "and": ssa.OpAnd, "or": ssa.OpOr, "xor": ssa.OpXor, "min": ssa.OpSMin, "max": ssa.OpSMax, "umin": ssa.OpUMin, "umax": ssa.OpUMax,
	} {
		rows = append(rows, intrinsic{"redux.sync." + name, "ww", each(acrossLanes(combine))})
	}
	return append(nativeIntrinsics(), rows...)
}

// orderingBarrier also orders memory, which takes fences if IR with no triple has gone to AMD.
func orderingBarrier(t *translator, _ *call) {
	if t.Vendor == ssa.AMD {
		t.fence(ssa.Release, ssa.ScopeGroup)
		defer t.fence(ssa.Acquire, ssa.ScopeGroup)
	}
	t.Emit(ssa.OpBarrier, ssa.Void)
}

func warpNumber(t *translator, _ *call) *ssa.Value {
	row := t.Op(ssa.OpAdd, t.Op(ssa.OpMul, t.Input(ssa.LocalIDZ), t.Input(ssa.GroupSizeY)), t.Input(ssa.LocalIDY))
	return t.OpInt(ssa.OpLShr, t.Op(ssa.OpAdd, t.Op(ssa.OpMul, row, t.Input(ssa.GroupSizeX)), t.Input(ssa.LocalIDX)), 5)
}

func laneMask(pattern int64, inverted bool) translation {
	return scalarResult(func(t *translator, _ *call) *ssa.Value {
		mask := t.Op(ssa.OpShl, t.Int(ssa.I32, pattern), t.Input(ssa.LaneID))
		if inverted {
			return t.Not(mask)
		}
		return mask
	})
}

// groupVote is __syncthreads_count, _and or _or. It counts in a word of shared memory.
func groupVote(t *translator, c *call) *ssa.Value {
	if t.voteCount == nil {
		t.voteCount = &ssa.Variable{Name: "__barrier_votes", Pos: t.At, Linkage: ssa.Internal, Space: ssa.Shared, Size: 4, Align: 4, Element: ssa.Part{Bits: ssa.I32}}
		t.Variables = append(t.Variables, t.voteCount)
	}
	counted, all := t.OpInt(ssa.OpNe, c.x(len(c.args)-1), 0), strings.Contains(c.name, ".and")
	if all {
		counted = t.Not(counted)
	}
	word := t.integerShape(ssa.I32)
	count := place{ssa.Access{Space: ssa.Shared, Align: 4, Ordering: ssa.Relaxed, Scope: ssa.ScopeGroup}, t.VariableAddress(ssa.I64, t.voteCount)}
	t.store(single(word, t.Int(ssa.I32, 0)), count)
	t.Emit(ssa.OpBarrier, ssa.Void)
	t.readModifyWrite("add", single(word, t.Pure(ssa.OpZExt, ssa.I32, counted)), count)
	t.Emit(ssa.OpBarrier, ssa.Void)
	total := t.load(word, count).parts[0]
	t.Emit(ssa.OpBarrier, ssa.Void)
	switch {
	case all:
		return t.OpInt(ssa.OpEq, total, 0)
	case strings.Contains(c.name, ".or"):
		return t.OpInt(ssa.OpNe, total, 0)
	}
	return total
}

// members splits off a .sync intrinsic's mask. The older ones take whoever is there.
func (t *translator) members(c *call) (mask *ssa.Value, rest []typed) {
	if strings.Contains(c.name, ".sync") {
		return c.x(0), c.args[1:]
	}
	return t.Emit(ssa.OpActiveMask, ssa.I32), c.args
}

func vote(t *translator, c *call) *ssa.Value {
	members, args := t.members(c)
	nobody := func(holds *ssa.Value) *ssa.Value { return t.OpInt(ssa.OpEq, t.ballot(holds, members), 0) }
	switch holds := args[0].parts[0]; {
	case strings.Contains(c.name, ".all"):
		return nobody(t.Not(holds))
	case strings.Contains(c.name, ".any"):
		return t.OpInt(ssa.OpNe, t.ballot(holds, members), 0)
	case strings.Contains(c.name, ".uni"):
		return t.Op(ssa.OpOr, nobody(holds), nobody(t.Not(holds)))
	default:
		return t.ballot(holds, members)
	}
}

// shuffle works out the source lane as PTX's shfl does. The last argument holds a bound, and from
// bit 8 the mask of the lane bits that number a segment.
func shuffle(t *translator, c *call) []*ssa.Value {
	members, args := t.members(c)
	lane, step, control := t.Input(ssa.LaneID), t.OpInt(ssa.OpAnd, args[1].parts[0], 31), args[2].parts[0]
	segmentMask := t.OpInt(ssa.OpAnd, t.OpInt(ssa.OpLShr, control, 8), 31)
	within := func(offset *ssa.Value) *ssa.Value {
		return t.Op(ssa.OpOr, t.Op(ssa.OpAnd, lane, segmentMask), t.Op(ssa.OpAnd, offset, t.Not(segmentMask)))
	}
	bound, source := within(t.OpInt(ssa.OpAnd, control, 31)), within(step)
	if strings.Contains(c.name, ".down") {
		source = t.Op(ssa.OpAdd, lane, step)
	} else if strings.Contains(c.name, ".bfly") {
		source = t.Op(ssa.OpXor, lane, step)
	}
	inRange := t.Op(ssa.OpSLe, source, bound)
	if strings.Contains(c.name, ".up") {
		source = t.Op(ssa.OpSub, lane, step)
		inRange = t.Op(ssa.OpSLe, bound, source)
	}
	source = t.Select(inRange, source, lane)
	parts := t.byWords(args[0], func(word *ssa.Value) *ssa.Value { return t.Emit(ssa.OpShuffle, ssa.I32, word, source, members) })
	if c.result.class == structure {
		return append(parts, inRange)
	}
	return parts
}

// overMembers folds, in every lane, what each member of a mask holds.
func (t *translator) overMembers(members *ssa.Value, x typed, start *ssa.Value, step func(total, theirs, bit *ssa.Value) *ssa.Value) *ssa.Value {
	var total *ssa.Value
	t.Loop([]*ssa.Value{start, t.ballot(t.Int(ssa.I1, 1), members)}, func(v []*ssa.Value) ([]*ssa.Value, *ssa.Value) {
		lane, left := t.Slice(ssa.I32, t.Op(ssa.OpCtz, v[1]), 0), t.Op(ssa.OpAnd, v[1], t.OpInt(ssa.OpAdd, v[1], -1))
		theirs := t.byWords(x, func(word *ssa.Value) *ssa.Value { return t.Emit(ssa.OpShuffle, ssa.I32, word, lane, members) })
		total = step(v[0], theirs[0], t.Op(ssa.OpXor, v[1], left))
		return []*ssa.Value{total, left}, t.OpInt(ssa.OpNe, left, 0)
	})
	return total
}

func matchAny(t *translator, c *call) *ssa.Value {
	return t.overMembers(c.x(0), c.args[1], t.Int(ssa.I32, 0), func(total, theirs, bit *ssa.Value) *ssa.Value {
		return t.Select(t.Op(ssa.OpEq, theirs, c.x(1)), t.Op(ssa.OpOr, total, bit), total)
	})
}

func matchAll(t *translator, c *call) []*ssa.Value {
	same := t.Op(ssa.OpEq, matchAny(t, c), t.ballot(t.Int(ssa.I1, 1), c.x(0)))
	return []*ssa.Value{t.Select(same, c.x(0), t.Int(ssa.I32, 0)), same}
}

// acrossLanes combines a word from each lane. NVIDIA's second argument says which; AMD's is a hint.
func acrossLanes(combine ssa.Op) formula {
	return func(t *translator, x []*ssa.Value) *ssa.Value {
		start := x[0] // taking a value twice changes only a sum or an exclusive or
		if combine == ssa.OpAdd || combine == ssa.OpXor {
			start = t.Int(ssa.I32, 0)
		}
		members := x[1]
		if t.Vendor == ssa.AMD {
			members = t.everyLane()
		}
		return t.overMembers(members, single(t.integerShape(ssa.I32), x[0]), start, func(total, theirs, _ *ssa.Value) *ssa.Value { return t.Op(combine, total, theirs) })
	}
}

func invariantLoad(t *translator, c *call) []*ssa.Value {
	from := t.placeAt(c.args[0], int(max(c.x(1).Imm&-c.x(1).Imm, 1)))
	from.address, from.Space, from.Invariant = t.cast(from.address, from.Space, ssa.Global), ssa.Global, true
	return t.load(c.result, from).parts
}

func compareAndSwap(scope ssa.Scope) func(*translator, *call) *ssa.Value {
	return func(t *translator, c *call) *ssa.Value {
		to := t.placeAt(c.args[0], c.args[1].align)
		t.expect(c.args[1].class == scalar && int(c.args[1].bits()) == 8*c.args[1].size, "this type cannot be atomic")
		to.Ordering, to.Scope = ssa.Relaxed, scope
		return t.atomic(ssa.OpCmpXchg, to, c.x(1), c.x(2))
	}
}

func rotate(funnel ssa.Op) formula {
	return func(t *translator, x []*ssa.Value) *ssa.Value {
		return t.Op(funnel, x[0], x[0], t.Resize(ssa.OpZExt, x[0].Type, x[1]))
	}
}

// clampedFunnel gives one of its two words whole when the count is 32 or more.
func clampedFunnel(funnel ssa.Op, whole int) formula {
	return func(t *translator, x []*ssa.Value) *ssa.Value {
		return t.Select(t.OpInt(ssa.OpULt, x[2], 32), t.Op(funnel, x...), x[whole])
	}
}

// permuteNibbles picks a byte for each of four nibbles; the nibble's top bit asks for that byte's sign instead.
func permuteNibbles(t *translator, x []*ssa.Value) *ssa.Value {
	var bytes [4]*ssa.Value
	for i := range bytes {
		selector := t.OpInt(ssa.OpLShr, x[2], int64(4*i))
		picked := t.byteOf(x[1], x[0], selector)
		bytes[i] = t.Select(t.Slice(ssa.I1, selector, 3), t.OpInt(ssa.OpAShr, picked, 7), picked)
	}
	return t.Concat(bytes[:]...)
}

func saturate(t *translator, x []*ssa.Value) *ssa.Value {
	return t.Select(t.Op(ssa.OpFOLt, t.float(x[0], 0), x[0]), t.opFloat(ssa.OpFMin, x[0], 1), t.float(x[0], 0))
}
