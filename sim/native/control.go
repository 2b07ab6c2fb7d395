package native

import (
	"unsafe"

	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/x86"
)

func (c *compiler) control(op *micro.Op) {
	pc, next := c.pc, c.NewLabel()
	byEngine := func() { c.leave(pc, atControl) }
	if op.Inst >= 0 && (op.Code == micro.JumpIndirect || op.Target != 0 && c.plan.Ops[c.plan.Labels[op.Target]].Inst < 0) {
		c.Emit(x86.I(x86.MOVI, field(unsafe.Offsetof(layout.LastInst))).With(int(op.Inst)))
	}
	switch op.Code {
	case micro.Jump:
		c.jump(x86.Always, op)
	case micro.JumpIfZero, micro.JumpIfSet:
		c.Emit(x86.I(x86.CMPI, c.scalar(op.A, eax)))
		if op.Code == micro.JumpIfZero {
			c.jump(x86.Equal, op)
		} else {
			c.jump(x86.NotEqual, op)
		}
	case micro.Branch, micro.BranchNot:
		if op.A.Place < micro.InMask {
			byEngine()
			break
		}
		if c.Do(x86.MOV, rax, c.word(op.A)); op.Code == micro.BranchNot {
			c.Do(x86.NOT, rax)
		}
		c.Do(x86.AND, rax, c.word(micro.Exec))
		c.Jump(x86.Equal, next)
		c.Do(x86.CMP, rax, c.word(micro.Exec))
		c.Jump(x86.NotEqual, c.later(func() { c.split(pc, c.plan.Labels[op.Target]) }))
		c.jump(x86.Always, op)
	case micro.JumpIndirect:
		c.jumpIndirect(op, c.later(byEngine))
	case micro.SyncLanes:
		c.needWholeWave(c.later(byEngine))
	case micro.Barrier, micro.Exit:
		if op.Dst.Place == micro.None && op.C.Place == micro.None {
			c.passOn(op, c.later(byEngine))
		} else {
			byEngine()
		}
	default:
		byEngine()
	}
	c.Bind(next)
}

func (c *compiler) needWholeWave(otherwise x86.Label) {
	c.Do(x86.MOV, rax, field(unsafe.Offsetof(layout.All)))
	c.Do(x86.CMP, rax, c.word(micro.Exec))
	c.Jump(x86.NotEqual, otherwise)
}

// passOn holds the wave in its convoy, and runs the next.
func (c *compiler) passOn(op *micro.Op, otherwise x86.Label) {
	var convoy Convoy
	held, at, size := rdx.At(int(unsafe.Offsetof(convoy.Held))), rdx.At(int(unsafe.Offsetof(convoy.At))), rdx.At(int(unsafe.Offsetof(convoy.Size)))
	place := int(c.pc)
	if op.Code == micro.Exit {
		place = AtExit
	}
	if op.Code == micro.Barrier || c.plan.Control != micro.Masked {
		c.needWholeWave(otherwise)
	}
	c.Do(x86.MOV, rdx, field(unsafe.Offsetof(layout.Convoy)))
	c.Do(x86.MOV, eax, held)
	c.Do(x86.CMP, eax, field(unsafe.Offsetof(layout.Index)))
	c.Jump(x86.NotEqual, otherwise)
	c.MoveConst(ecx, uint64(place))
	c.Do(x86.TEST, eax, eax)
	c.Emit(x86.I(x86.CMOV, ecx, at).If(x86.NotEqual))
	c.Emit(x86.I(x86.CMPI, ecx).With(place))
	c.Jump(x86.NotEqual, otherwise)
	c.Do(x86.MOVTO, at, ecx)
	c.Emit(x86.I(x86.ADDI, eax).With(1))
	if c.Do(x86.CMP, eax, size); op.Code == micro.Exit {
		c.Jump(x86.Equal, otherwise)
	} else {
		c.MoveConst(ecx, 0) // the last to arrive opens the barrier
		c.Emit(x86.I(x86.CMOV, eax, ecx).If(x86.Equal))
		c.Emit(x86.I(x86.MOVI, field(unsafe.Offsetof(layout.PC))).With(place + 1))
	}
	c.Do(x86.MOVTO, held, eax)
	c.Do(x86.MOV, stateBase, field(unsafe.Offsetof(layout.Next)))
	c.Do(x86.MOV, wordsBase, field(unsafe.Offsetof(layout.Words)))
	c.Do(x86.MOV, rowsBase, field(unsafe.Offsetof(layout.Rows)))
	c.Do(x86.MOV, eax, field(unsafe.Offsetof(layout.PC)))
	c.enterBlock()
}

// enterBlock goes to the block whose first operation is in eax.
func (c *compiler) enterBlock() {
	c.Do(x86.MOV, rdx, scratchBase.At(entriesAt))
	c.Do(x86.MOV, eax, rdx.Plus(rax, 4))
	c.Do(x86.ADD, rax, scratchBase.At(textAt))
	c.Do(x86.JMP, eax)
}

// jumpIndirect serves GCN's calls and returns.
func (c *compiler) jumpIndirect(op *micro.Op, otherwise x86.Label) {
	if c.plan.Control != micro.Masked {
		c.Jump(x86.Always, otherwise)
		return
	}
	c.fetch(rax, op.A)
	c.Do(x86.SUB, rax, c.fetch(rdx, micro.Const(micro.Label(0).Address())))
	c.Emit(x86.I(x86.CMPI, rax).With(4 * len(c.plan.Labels)))
	c.Jump(x86.Below.Not(), otherwise)
	c.Emit(x86.I(x86.TESTI, eax).With(3))
	c.Jump(x86.NotEqual, otherwise)
	c.Do(x86.ADD, rax, scratchBase.At(labelsAt))
	c.Do(x86.MOV, eax, rax.At(0))
	c.Do(x86.TEST, eax, eax)
	c.Jump(x86.Less, otherwise)
	c.useFuel()
	c.Jump(x86.NotLarger, otherwise)
	c.enterBlock()
}

func (c *compiler) useFuel() { c.Emit(x86.I(x86.SUBI, field(unsafe.Offsetof(layout.Fuel))).With(1)) }

// goBack goes to a block, unless that takes the last of the wave's fuel.
func (c *compiler) goBack(target int32) {
	c.useFuel()
	c.Jump(x86.Larger, c.blockLabel(target))
	c.leave(target, paused)
}

func (c *compiler) jump(cond x86.Cond, op *micro.Op) {
	pc, target := c.pc, c.plan.Labels[op.Target]
	if target > pc {
		c.Jump(cond, c.blockLabel(target))
		return
	}
	next := c.NewLabel()
	if cond != x86.Always {
		c.Jump(cond.Not(), next)
	}
	c.goBack(target)
	c.Bind(next)
}
