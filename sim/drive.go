package sim

import (
	"iter"
	"math"
	"strings"

	"github.com/volsim/volsim/sim/micro"
)

// A model checker runs one group many times, a micro-operation at a time, and sets aside the lanes
// that it does not want to go on. For it a fault stops only the lanes that made it.

// Restart puts a group back at the start of its kernel. Global memory stays as it is.
func (g *Group) Restart() { g.start(g.Index) }

// Op returns the micro-operation that a Ready wave executes next, and its index.
func (w *Wave) Op() (*micro.Op, int32) { return &w.worker.plan.Ops[w.state.PC], w.state.PC }

// StepOp executes that operation. If it fails, the wave stays where it was.
func (w *Wave) StepOp() *Finding {
	w.worker.enter(w.Group)
	w.state.Fuel = turnFuel
	return w.Group.survive(w.step)
}

// Settle opens the barrier that all waves are waiting at, or ends the group.
func (g *Group) Settle() *Finding { return g.survive(g.settle) }

func (g *Group) survive(do func()) *Finding {
	var statuses [MaxBlock / 32]Status
	for i, w := range g.Waves {
		statuses[i] = w.Status
	}
	do()
	m := g.worker.Machine
	failure := m.failure
	if failure != nil {
		m.failure, g.Done = nil, false
		m.failedAt.Store(math.MaxInt64)
		for i, w := range g.Waves {
			w.Status = statuses[i]
		}
	}
	return failure
}

// Suspend stops running lanes for good. Unlike lanes that exit, they are still waited for.
func (w *Wave) Suspend(lanes uint64) {
	const noBarrier = math.MaxUint64
	if w.worker.plan.Control != micro.Masked {
		w.park(w.state.PC, w.Exec()&^lanes, w.state.Frame)
		w.setExec(lanes)
	}
	w.wait(forCount, noBarrier)
}

// CallSites yields the Calls that the running lanes are in, innermost first.
func (w *Wave) CallSites() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for f := w.state.Frame; f != nil && yield(f.Call); {
			f = f.Caller
		}
	}
}

// TakePrinted returns what has been printed since it was last called.
func (m *Machine) TakePrinted() string {
	var text strings.Builder
	for _, piece := range m.printed {
		text.WriteString(piece.text)
	}
	m.printed, m.printedBytes = m.printed[:0], 0
	return text.String()
}
