package native

import (
	"math/bits"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/x86"
)

// Private memory is laid out as rows. So a slot, a place in it that is known when compiling, needs
// no access at all: a run treats it as one more register, numbered after the program's rows. A
// spill and its reload then cost what a copy does, and often nothing.

// isSlot reports whether an access is to a slot that every wave has from the start.
func (c *compiler) isSlot(op *micro.Op) bool {
	offset := slotOffset(op)
	return op.Space == micro.Private && op.Code != micro.Atomic && max(op.A.Place, op.B.Place) <= micro.InConst &&
		offset%uint32(op.Size&-op.Size) == 0 && int(offset)+int(op.Size) <= c.options.PrivateBytes
}

func slotOffset(op *micro.Op) uint32 { return uint32(op.A.Value + op.B.Value + uint64(op.Offset)) }

// moveSlot adds a load or a store of a slot to the run.
func (c *compiler) moveSlot(op *micro.Op) {
	c.makeRoom(op, op.A, op.B, op.C)
	r, offset := &c.run, slotOffset(op)
	r.usesSlots = true
	slot := micro.Operand{Place: micro.InRow, Index: int32(c.plan.Rows) + int32(offset/4)}
	shift, field := r.Const(offset%4*8), r.Const(uint32(uint64(1)<<(8*min(op.Size, 4))-1)<<(offset%4*8))
	for word := range op.DataWords() {
		if op.Code == micro.Load {
			c.writeLoaded(op, word, r.Do(lane.Shr, r.Do(lane.And, c.read(slot.Next(word)), field), shift))
		} else {
			c.keep(result{slot.Next(word), r.Do(lane.Select, field, r.Do(lane.Shl, c.read(op.C.Next(word)), shift), c.read(slot.Next(word))), c.block.End})
		}
	}
}

// movePrivateWave serves an access whose offset is a scalar, as in a function's frame.
func (c *compiler) movePrivateWave(a *access) {
	c.Do(x86.MOV, offset.As(x86.R32), bias)
	if c.findPrivateRow(a); a.Code == micro.Load {
		c.everyVector(len(a.pieces) <= 2, func() { c.copyPrivateRows(a) })
	} else {
		c.eachVector(func(x86.Label) { c.copyPrivateRows(a) })
	}
}

// movePrivateRows serves a host vector of lanes that all use the same offset.
func (c *compiler) movePrivateRows(a *access, other x86.Label) {
	c.jumpIfAny(c.v(deltas), lane.True, other)
	c.findPrivateRow(a)
	c.copyPrivateRows(a)
}

// findPrivateRow turns offset into the address of its row. For less than a word, deltas gets its place in bits.
func (c *compiler) findPrivateRow(a *access) {
	if a.Size < 4 {
		c.Do(x86.MOV, eax, offset.As(x86.R32))
		c.Emit(x86.I(x86.ANDI, eax).With(3))
		c.Do(x86.SUB, offset, rax)
		c.Emit(x86.I(x86.SHLI, eax).With(3))
		c.path.Broadcast(c, c.v(deltas), eax)
	}
	c.Emit(x86.I(x86.SHLI, offset).With(bits.TrailingZeros(uint(c.plan.Lanes))))
	c.Do(x86.ADD, offset, object)
}

func (c *compiler) copyPrivateRows(a *access) {
	old, data := c.v(temp1), c.v(temp2)
	for _, p := range a.pieces {
		c.Do(x86.VMOVDQU, old, here(offset.At(p.at*c.plan.Lanes)))
		c.extract(a, old, c.v(deltas))
		c.Do(x86.VMOVDQUTO, here(p.spare), old)
	}
	for word := 0; word < a.DataWords() && a.Code == micro.Store; word++ {
		to, from := here(offset.At(4*word*c.plan.Lanes)), c.vectorOf(a.C.Next(word), data)
		if c.Do(x86.VMOVDQU, old, to); a.Size < 4 { // flip the bits of the field that differ
			c.Do(x86.VPSRLVD, c.v(temp3), old, c.v(deltas))
			c.Do(x86.VPXOR, data, c.v(temp3), from)
			c.Do(x86.VPAND, data, data, c.sizeMask(a))
			c.Do(x86.VPSLLVD, data, data, c.v(deltas))
			c.Do(x86.VPXOR, data, data, old)
			from = data
		}
		c.path.Blend(c, old, from)
		c.Do(x86.VMOVDQUTO, to, old)
	}
}
