package sim

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/volsim/volsim/sim/micro"
)

// arrive parks the running lanes at a barrier.
func (w *Wave) arrive(op *micro.Op) {
	g, exec := w.Group, w.Exec()
	if op.Dst.Place != micro.None {
		g.votes += uint32(bits.OnesCount64(w.truth(op.A) & exec))
	}
	if op.C.Place == micro.None {
		w.wait(forGroup, 0)
		return
	}
	first := bits.TrailingZeros64(exec)
	barrier := w.Value(op.B, 1, first) % uint64(len(g.arrived))
	if g.arrived[barrier] += int32(bits.OnesCount64(exec)); first == 0 {
		g.arrived[barrier] += int32(w.lanes - bits.OnesCount64(w.state.All)) // a partial wave counts as whole
	}
	complete := g.arrived[barrier] >= int32(w.Value(op.C, 1, first))
	if op.Code == micro.Arrive {
		w.moveTo(w.state.PC + 1)
	} else {
		w.wait(forCount, barrier)
	}
	if complete {
		g.arrived[barrier] = 0
		g.release(forCount, barrier)
	}
}

// settle decides what happens when no wave can run: a barrier opens, or the group ends.
func (g *Group) settle() {
	if g.Done {
		return
	}
	var first *Wave
	pc := g.Waves[0].state.PC
	together := true // all work-items reached one barrier, each wave as a whole
	for _, w := range g.Waves {
		if w.Status == Ready {
			return
		}
		if w.Status == Exited {
			together = false
			continue
		}
		if first == nil {
			first = w
		}
		together = together && len(w.waiting) == 1 && w.waiting[0].waits == forGroup && w.state.PC == pc && w.Exec() == w.state.All && w.waiting[0].Lanes == w.state.All
	}
	switch {
	case first == nil:
		g.Done = true
		g.notify(GroupEnded)
	case together && g.worker.plan.Ops[pc].Dst.Place == micro.None:
		g.notify(BarrierPassed)
		for _, w := range g.Waves {
			w.Status, w.waiting, w.state.PC, w.state.Limit = Ready, w.waiting[:0], pc+1, math.MaxInt32
		}
	case g.reportDivergence(first):
		g.release(forGroup, 0)
	}
}

// reportDivergence reports the work-items that are not at the barrier, if any. It returns whether it can go on, as
// hardware does when all the work-items that are left have reached some barrier.
func (g *Group) reportDivergence(first *Wave) bool {
	pc := first.waiting[0].PC
	line := first.line(pc)
	present, absent := 0, ""
	for _, w := range g.Waves {
		missing := w.state.All
		for _, p := range w.waiting {
			if p.waits != forGroup {
				g.fail(Finding{Kind: Deadlock, Line: w.line(p.PC), Message: "the group can never go on: " + whereabouts([]*Group{g})})
				return false
			}
			if missing &^= p.Lanes; w.line(p.PC) == line {
				present += bits.OnesCount64(p.Lanes & w.state.All)
			} else if absent == "" {
				absent = fmt.Sprintf("wave %d, %s, reached the barrier on line %d instead", w.Index, laneList(p.Lanes), w.line(p.PC))
			}
		}
		if missing != 0 && absent == "" {
			absent = fmt.Sprintf("wave %d, %s, had exited or branched around it", w.Index, laneList(missing))
		}
	}
	if block := g.worker.launch.Block; absent != "" {
		g.worker.report(g.Index, Finding{Kind: BarrierDivergence, Line: line,
			Message: fmt.Sprintf("%s: only %d of %d work-items reached this barrier; %s", g.Name(), present, block[0]*block[1]*block[2], absent)})
	}
	return true
}

func (g *Group) release(waits wait, barrier uint64) {
	g.notify(BarrierPassed)
	for _, w := range g.Waves {
		running := w.Status == Ready && w.worker.plan.Control != micro.Masked
		w.wake(func(p *waiter) bool {
			if p.waits != waits || p.members != barrier {
				return false
			}
			if dst := g.worker.plan.Ops[p.PC].Dst; dst.Place != micro.None {
				w.setScalar(dst, 1, uint64(g.votes))
			}
			return true
		})
		if running {
			w.park(w.state.PC, w.Exec(), w.state.Frame)
		}
		if running || w.Status == Blocked {
			w.resume()
		}
	}
	g.votes = 0
}
