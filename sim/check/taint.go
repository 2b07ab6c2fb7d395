package check

import (
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// taint is the bits of a word that come from memory that nothing wrote. The rules that carry it
// through each operation are those of Valgrind's Memcheck.
type taint struct {
	bits    uint32
	padding bool // they were read along with written bits, and have only been moved since
	from    *UnwrittenRead
}

// only keeps where a taint came from, and gives it other bits.
func (t taint) only(bits uint32) taint {
	if bits == 0 {
		return taint{}
	}
	t.bits = bits
	return t
}

func (t taint) masked(bits uint32) taint { return t.only(t.bits & bits) }

func (t taint) merge(u taint) taint {
	if t.from == nil || t.padding && u.from != nil {
		return u.only(t.bits | u.bits)
	}
	return t.only(t.bits | u.bits)
}

// taints are those of a wave's registers. A scalar word's is in lane 0.
type taints struct {
	lanes  []uint64 // that have any, by register
	values []*[64]taint
	count  int // of the registers that have any
}

func (t *taints) reset() {
	if t.count > 0 {
		clear(t.lanes)
	}
	t.count = 0
}

func (t *taints) in(span micro.Span) bool {
	return slices.ContainsFunc(t.lanes[span.First:span.End], func(lanes uint64) bool { return lanes != 0 })
}

func (t *taints) get(r micro.Register, laneID int) taint {
	if t.count == 0 || t.lanes[r]>>laneID&1 == 0 {
		return taint{}
	}
	return t.values[r][laneID]
}

func (t *taints) set(r micro.Register, laneID int, to taint) {
	if t.lanes[r] != 0 {
		t.count--
	}
	if t.lanes[r] &^= 1 << laneID; to.bits != 0 {
		if t.values[r] == nil {
			t.values[r] = new([64]taint)
		}
		t.lanes[r], t.values[r][laneID] = t.lanes[r]|1<<laneID, to
	}
	if t.lanes[r] != 0 {
		t.count++
	}
}

// taintOf returns the taint of one word of an operand, as a lane sees it.
func (c *checker) taintOf(w *wave, o micro.Operand, laneID int) taint {
	switch r := c.Program.Registers(o, 1).First; o.Place {
	case micro.InRow:
		return w.taints.get(r, laneID)
	case micro.InWord:
		return w.taints.get(r, 0)
	case micro.InMask, micro.InBallot:
		t := w.taints.get(r+micro.Register(laneID/32), 0)
		return t.only(-(t.bits >> (laneID % 32) & 1))
	}
	return taint{}
}

func (c *checker) setTaint(w *wave, o micro.Operand, laneID int, t taint) {
	if o.Place <= micro.InConst || t.bits == 0 && w.taints.count == 0 {
		return
	}
	if registers := c.Program.Words + c.Program.Rows; w.taints.lanes == nil {
		w.taints.lanes, w.taints.values = make([]uint64, registers), make([]*[64]taint, registers)
	}
	switch r := c.Program.Registers(o, 1).First; o.Place {
	case micro.InRow:
		w.taints.set(r, laneID, t)
	case micro.InWord:
		w.taints.set(r, 0, t)
	default:
		r, bit := r+micro.Register(laneID/32), uint32(1)<<(laneID%32)
		w.taints.set(r, 0, w.taints.get(r, 0).masked(^bit).merge(t.only(min(t.bits, 1)*bit)))
	}
}

// propagate carries taint through the operation that is about to run.
func (c *checker) propagate(w *wave) {
	s, op, exec := c.site, c.site.op, w.Exec()
	if op.Code == micro.Return {
		c.forgetFrame(w)
	}
	if !w.taints.in(s.writes) && !slices.ContainsFunc(s.reads[:], w.taints.in) {
		return
	}
	// The xors of a swap cancel, which their taints would not: a dead register would taint a live one.
	if s.swap == 1 {
		for i := range sim.EachLane(exec) {
			a, b := c.taintOf(w, op.A, i), c.taintOf(w, op.B, i)
			c.setTaint(w, op.A, i, b)
			c.setTaint(w, op.B, i, a)
		}
	}
	if s.swap != 0 {
		return
	}
	lanes := exec
	if op.Dst.Place == micro.InWord || op.Code >= micro.Jump && op.Code <= micro.JumpIndirect {
		lanes = 1
	}
	useAll := func(o micro.Operand, words int, how Use) {
		for i := range sim.EachLane(lanes) {
			for word := range words {
				c.use(c.taintOf(w, o.Next(word), i), how)
			}
		}
	}
	var results [64][2]taint
	words, last := 1, c.Program.Lanes-1
	switch op.Code {
	case micro.Compute, micro.Custom:
		words = int(op.Shape()[0])
		for i := range sim.EachLane(lanes) {
			results[i] = c.computeTaint(w, op, i)
		}
	case micro.ReadLane, micro.Permute, micro.PermuteActive:
		for i := range sim.EachLane(lanes) {
			if from := int(w.Value(op.B, 1, i)) & last; op.Code != micro.PermuteActive || exec>>from&1 != 0 {
				results[i][0] = c.taintOf(w, op.A, from)
			}
		}
	case micro.WriteLane:
		c.setTaint(w, op.Dst, int(w.Scalar(op.B, 1))&last, c.taintOf(w, op.A, 0))
		return
	case micro.Load, micro.Store, micro.Atomic: // checkWritten sees to the data
		useAll(op.A, op.AddressWords(), AsAddress)
		if useAll(op.B, 1, AsAddress); op.Code == micro.Atomic && op.Update != micro.CompareExchange {
			useAll(op.C, op.DataWords(), AsResult)
		}
		return
	case micro.JumpIfZero, micro.JumpIfSet, micro.Branch, micro.BranchNot:
		useAll(op.A, 1, AsCondition)
	}
	if op.Dst.Place == micro.InBallot {
		lanes = ^uint64(0)
	}
	for i := range sim.EachLane(lanes) {
		for word, t := range results[i][:words] {
			if op.WritesExec() {
				c.use(t, AsCondition)
			} else {
				c.setTaint(w, op.Dst.Next(word), i, t)
			}
		}
	}
}

// forgetFrame drops the taint of the registers that a return from recursion restores.
func (c *checker) forgetFrame(w *wave) {
	for call := range w.CallSites() {
		if keep := c.Program.Ops[call].Keep; keep != nil {
			for i := range sim.EachLane(w.Exec()) {
				for row := range keep.Rows {
					c.setTaint(w, keep.FirstRow.Next(row), i, taint{})
				}
				for mask := range keep.Masks {
					c.setTaint(w, keep.FirstMask.Next(2*mask), i, taint{})
				}
			}
		}
		return
	}
}

func (c *checker) computeTaint(w *wave, op *micro.Op, laneID int) [2]taint {
	var values, unknown [3]uint64
	var source taint
	for i, o := range [...]micro.Operand{op.A, op.B, op.C} {
		words := int(op.Shape()[i+1])
		for word := range words {
			t := c.taintOf(w, o.Next(word), laneID)
			source, unknown[i] = source.merge(t), unknown[i]|uint64(t.bits)<<(32*word)
		}
		if words > 0 {
			values[i] = w.Value(o, words, laneID)
		}
	}
	if source.bits == 0 {
		return [2]taint{}
	}
	result, moved := ^uint64(0), false
	if op.Code == micro.Compute {
		result, moved = c.unknownBits(op.Lane, values, unknown)
	}
	source.padding = source.padding && moved
	return [2]taint{source.only(uint32(result)), source.only(uint32(result >> 32))}
}

// unknownBits returns the bits of a result that depend on unknown bits of its operands, and
// whether the operation only moves bits.
func (c *checker) unknownBits(op lane.Op, values, unknown [3]uint64) (result uint64, moved bool) {
	a, b, ua, ub := values[0], values[1], unknown[0], unknown[1]
	switch op {
	case lane.Mov, lane.Mov64, lane.Xor, lane.Xor64:
		return ua | ub, true
	case lane.And, lane.And64:
		return ua&ub | ua&b | a&ub, true
	case lane.AndNot, lane.AndNot64:
		return ua&ub | ua&^b | a&ub, true
	case lane.Or, lane.Or64:
		return ua&ub | ua&^b | ub&^a, true
	case lane.Select:
		return ua&(values[1]^values[2]|ub|unknown[2]) | a&ub | unknown[2]&^a, ua == 0
	case lane.Shl, lane.Shr, lane.Sar, lane.Shl64, lane.Shr64, lane.Sar64, lane.Reverse:
		if ub == 0 {
			return c.evaluator.Eval(op, ua, b, 0), true
		}
	case lane.Funnel:
		if unknown[2] == 0 {
			return c.evaluator.Eval(op, ua, ub, values[2]), true
		}
	case lane.Add, lane.Sub, lane.Mul, lane.Add64, lane.Sub64, lane.Mul64:
		return ua | ub | -(ua | ub), false // carries go only upwards
	case lane.Eq, lane.Ne, lane.Eq64, lane.Ne64:
		if (a^b)&^(ua|ub) != 0 {
			return 0, false
		}
	}
	return ^uint64(0), false
}
