package native

import (
	"unsafe"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// atomicForms gives the lane operation behind each update that compiled code makes, for one word and for two.
var atomicForms = map[micro.Update][2]lane.Op{
	micro.Exchange: {lane.Mov, lane.Mov}, micro.CompareExchange: {lane.Mov, lane.Mov},
	micro.AtomicAdd: {lane.Add, lane.Add}, micro.AtomicSub: {lane.Sub, lane.Sub},
	micro.AtomicAnd: {lane.And, lane.And}, micro.AtomicOr: {lane.Or, lane.Or}, micro.AtomicXor: {lane.Xor, lane.Xor},
	micro.AtomicMinS: {lane.MinS, lane.MinS}, micro.AtomicMaxS: {lane.MaxS, lane.MaxS},
	micro.AtomicMinU: {lane.MinU, lane.MinU}, micro.AtomicMaxU: {lane.MaxU, lane.MaxU},
	micro.AtomicAddFloat: {lane.AddF32, lane.AddF64}, micro.AtomicAddFlushed: {lane.AddF32, lane.AddF64},
	micro.AtomicMinFloat: {lane.MinF32, lane.MinF64}, micro.AtomicMaxFloat: {lane.MaxF32, lane.MaxF64},
}

func hasAtomicForm(op *micro.Op) bool {
	_, has := atomicForms[op.Update]
	return has && op.Size >= 4 && op.Space != micro.Private && op.D.Place < micro.InMask
}

// What an atomic operation keeps in scratch.
var (
	keptBiases = scratchBase.At(updateAt)
	keptOld    = keptBiases.At(vectorBytes)
	keptOther  = keptOld.At(8)
	keptResult = keptOther.At(8)
)

// update makes an atomic access whose lanes have been checked, from the lowest lane up.
func (c *compiler) update(a *access) {
	changes := privateBase // is free outside a run
	c.Do(x86.XOR, changes, changes)
	c.Do(x86.VMOVDQUTO, keptBiases, c.v(biases))
	c.eachVector(func(x86.Label) {
		c.Do(x86.VMOVDQU, c.v(biases), keptBiases)
		c.findOffsets(a)
		c.eachLane(func() { c.updateLane(a, changes) })
	})
	if a.Update <= micro.CompareExchange {
		done := c.NewLabel()
		c.Do(x86.TEST, changes, changes)
		c.Jump(x86.NotEqual, done)
		c.Emit(x86.I(x86.MOVI, field(unsafe.Offsetof(layout.Refused))).With(1))
		c.Emit(x86.I(x86.CMPI, field(unsafe.Offsetof(layout.Fuel))).With(RefusedFuel))
		c.Jump(x86.Less, done)
		c.Emit(x86.I(x86.MOVI, field(unsafe.Offsetof(layout.Fuel))).With(RefusedFuel))
		c.Bind(done)
	}
}

func (c *compiler) updateLane(a *access, changes x86.Operand) {
	memory, words := object.Plus(offset, 1), a.DataWords()
	old, operand, updated := general(rax, words), general(room, words), general(bias, words)
	fetch := func(o micro.Operand) {
		if words == 2 {
			c.fetchWide(operand, o, rdx, rax)
		} else {
			c.fetchLane(operand, o, rdx)
		}
	}
	if a.Update == micro.CompareExchange {
		fetch(a.D)
		c.Do(x86.MOVTO, keptOther, operand)
	}
	fetch(a.C)
	c.Do(x86.MOV, old, memory)
	retry := c.Here()
	c.Do(x86.MOV, updated, old)
	switch op := atomicForms[a.Update][words-1]; {
	case a.Update == micro.CompareExchange:
		c.Do(x86.CMP, old, keptOther)
		c.Emit(x86.I(x86.CMOV, updated, operand).If(x86.Equal))
	case a.Update < micro.AtomicAddFloat:
		c.combine(op, updated, operand)
	default:
		c.combineFloats(a, op, updated, operand)
	}
	if c.options.Threaded && a.space != micro.Shared {
		// A minimum or maximum seldom changes, and writing it back would take its cache line from the other threads.
		unchanged := c.NewLabel()
		if c.plan.Insts[a.Inst].Order <= micro.Relaxed { // stronger orders rely on the lock as a fence
			c.Do(x86.CMP, updated, old)
			c.Jump(x86.Equal, unchanged)
		}
		c.Lock()
		c.Do(x86.CMPXCHG, memory, updated)
		c.Jump(x86.NotEqual, retry)
		c.Bind(unchanged)
	} else {
		c.Do(x86.MOVTO, memory, updated)
	}
	if a.Update <= micro.CompareExchange {
		c.Do(x86.XOR, updated, old)
		c.Do(x86.OR, changes, updated.As(x86.R64))
	}
	for _, p := range a.pieces {
		if p.at != 0 {
			c.Emit(x86.I(x86.SHRI, rax).With(32))
		}
		c.Do(x86.MOVTO, p.spare.Plus(rdx, 4), eax)
	}
}

// combineFloats is combine for an operation that only has a vector recipe.
func (c *compiler) combineFloats(a *access, op lane.Op, x, y x86.Operand) {
	g := &c.run.single
	g.Reset()
	flush := func(p vector.Pair) vector.Pair {
		if a.Update == micro.AtomicAddFlushed {
			p[0] = g.Do(lane.FlushF32, p[0])
		}
		return p
	}
	spread := func(from, kept x86.Operand) vector.Pair {
		c.Do(x86.MOVTO, kept, from)
		return flush(vector.Pair{g.Word(kept), g.Word(kept.At(4))})
	}
	result, _ := g.Apply(op, spread(x, keptOld), spread(y, keptOther), vector.Pair{})
	for word := range a.DataWords() {
		g.StoreWord(keptResult.At(4*word), flush(result)[word])
	}
	g.Emit(c, false)
	c.Do(x86.MOV, x, keptResult)
}
