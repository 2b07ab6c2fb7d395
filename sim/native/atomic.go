package native

import (
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/x86"
)

// atomicForm returns the operation that an atomic applies, if compiled code does that one. An
// exchange is left to the engine, which looks out for lanes that wait for a lock.
func atomicForm(op *micro.Op) (lane.Op, bool) {
	forms := [...]lane.Op{micro.AtomicAdd: lane.Add, micro.AtomicSub: lane.Sub, micro.AtomicAnd: lane.And, micro.AtomicOr: lane.Or, micro.AtomicXor: lane.Xor,
		micro.AtomicMinS: lane.MinS, micro.AtomicMaxS: lane.MaxS, micro.AtomicMinU: lane.MinU, micro.AtomicMaxU: lane.MaxU}
	if int(op.Update) >= len(forms) || op.Size < 4 || op.Space == micro.Private {
		return 0, false
	}
	return forms[op.Update], forms[op.Update] != lane.Mov
}

func (c *compiler) updateLanes(a *access) {
	op, _ := atomicForm(a.Op)
	memory, words := object.Plus(offset, 1), a.DataWords()
	old, operand, updated := general(rax, words), general(room, words), general(bias, words)
	c.findOffsets(a)
	c.eachLane(func() {
		if words == 2 {
			c.fetchWide(operand, a.C, rdx, rax)
		} else {
			c.fetchLane(operand, a.C, rdx)
		}
		c.Do(x86.MOV, old, memory)
		retry := c.Here()
		c.Do(x86.MOV, updated, old)
		if c.combine(op, updated, operand); c.options.Threaded && a.space != micro.Shared {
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
		for _, p := range a.pieces {
			if p.at != 0 {
				c.Emit(x86.I(x86.SHRI, rax).With(32))
			}
			c.Do(x86.MOVTO, p.spare.Plus(rdx, 4), eax)
		}
	})
}
