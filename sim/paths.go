package sim

import (
	"math"

	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
)

// When lanes branch apart, each set of them is a path. One path runs: the one in the latest call
// and, among those, lowest in rank. It stops on reaching the rank of another, and joins it if they
// are at the same place. Ranks follow the flow of control, so paths meet at the first point they share.

type (
	path  = native.Path
	frame = native.Frame
)

// waiter is a path that cannot run yet. Unless it waits for its turn, pc is the operation that waits.
type waiter struct {
	path
	waits   wait
	members uint64 // whom a SyncLanes waits for; the number of a counted barrier
}

type wait uint8

const (
	forTurn wait = iota // it was spinning, so the others go first
	forLanes
	forGroup
	forCount
)

// park makes lanes ready to run from pc.
func (w *Wave) park(pc int32, lanes uint64, in *frame) {
	if lanes == 0 && w.worker.plan.Control != micro.Masked {
		return
	}
	order := int64(w.worker.plan.Rank[pc]) - in.Number()<<native.RankBits
	at := len(w.state.Ready)
	for at > 0 && w.state.Ready[at-1].Order < order {
		at--
	}
	if at > 0 && w.state.Ready[at-1].Order == order {
		w.state.Ready[at-1].Lanes |= lanes
		return
	}
	w.state.Ready = append(w.state.Ready, path{})
	for i := len(w.state.Ready) - 1; i > at; i-- {
		w.state.Ready[i] = w.state.Ready[i-1]
	}
	p := &w.state.Ready[at]
	p.Order, p.Lanes, p.Frame, p.PC = order, lanes, in, pc
}

// split sends the running lanes two ways.
func (w *Wave) split(pc int32, lanes uint64, otherPC int32, others uint64) {
	rank := w.worker.plan.Rank
	if lanes == 0 || others != 0 && rank[otherPC] < rank[pc] {
		pc, lanes, otherPC, others = otherPC, others, pc, lanes
	}
	if others != 0 {
		w.park(otherPC, others, w.state.Frame)
		w.state.Limit = min(w.state.Limit, rank[otherPC])
		w.setExec(lanes)
	}
	w.moveTo(pc)
}

// giveWay is for running lanes that have reached or passed the next path.
func (w *Wave) giveWay() {
	if next := &w.state.Ready[len(w.state.Ready)-1]; next.PC == w.state.PC {
		next.Lanes |= w.Exec()
	} else {
		w.park(w.state.PC, w.Exec(), w.state.Frame)
	}
	w.resume()
}

// wait stops the running lanes, and runs others if there are any.
func (w *Wave) wait(waits wait, members uint64) {
	w.waiting = append(w.waiting, waiter{})
	p := &w.waiting[len(w.waiting)-1]
	p.Order = -w.state.Frame.Number() << native.RankBits
	p.PC, p.Lanes, p.Frame, p.waits, p.members = w.state.PC, w.Exec(), w.state.Frame, waits, members
	if len(w.state.Ready) == 0 && len(w.waiting) == 1 && waits == forGroup {
		w.Status = Blocked
		return
	}
	w.resume()
}

// wake readies the waiters that a function picks.
func (w *Wave) wake(picks func(*waiter) bool) {
	kept := w.waiting[:0]
	for i := range w.waiting {
		switch p := &w.waiting[i]; {
		case !picks(p):
			kept = append(kept, *p)
		case p.waits == forTurn:
			w.park(p.PC, p.Lanes, p.Frame)
		default:
			w.park(p.PC+1, p.Lanes, p.Frame)
		}
	}
	w.waiting = kept
}

// Yield lets other lanes of a diverged wave run, and reports whether the machine allows that.
func (w *Wave) Yield() bool {
	allowed := w.Status == Ready && w.worker.plan.Control == micro.Independent
	if allowed {
		w.wait(forTurn, 0)
	}
	return allowed
}

// resume picks the path to run. The lanes that ran until now have been parked, or have exited.
func (w *Wave) resume() {
	if len(w.waiting) > 0 {
		for w.meet() {
		}
		if len(w.state.Ready) == 0 {
			w.wake(func(p *waiter) bool { return p.waits == forTurn })
		}
	}
	last := len(w.state.Ready) - 1
	if last < 0 {
		if w.Status = Blocked; len(w.waiting) == 0 {
			w.Status = Exited
		}
		return
	}
	next := &w.state.Ready[last]
	w.Status, w.state.Frame, w.state.PC, w.state.Limit = Ready, next.Frame, next.PC, math.MaxInt32
	w.state.Order = next.Order &^ (1<<native.RankBits - 1)
	w.setExec(next.Lanes)
	if w.state.Ready = w.state.Ready[:last]; last > 0 && w.state.Ready[last-1].Frame == w.state.Frame {
		w.state.Limit = int32(w.state.Ready[last-1].Order & (1<<native.RankBits - 1))
	}
}

// meet releases a set of paths that wait in SyncLanes for nobody but each other, if there is one.
func (w *Wave) meet() bool {
	var live, syncing uint64
	for i := range w.waiting {
		if live |= w.waiting[i].Lanes; w.waiting[i].waits == forLanes {
			syncing |= w.waiting[i].Lanes
		}
	}
	if syncing == 0 {
		return false
	}
	for i := range w.state.Ready {
		live |= w.state.Ready[i].Lanes
	}
	for _, first := range w.waiting {
		party := first.Lanes
		for known := uint64(0); known != party && party&^syncing == 0; {
			known = party
			for i := range w.waiting {
				if p := &w.waiting[i]; p.Lanes&party != 0 {
					party |= p.Lanes | p.members&live
				}
			}
		}
		if party&^syncing != 0 {
			continue
		}
		if observer := w.Group.observer; observer != nil {
			observer.Sync(w, &w.worker.plan.Ops[first.PC], party)
		}
		w.wake(func(p *waiter) bool { return p.Lanes&party != 0 })
		return true
	}
	return false
}

// runnable lists the paths that could run instead of the one that does, the next first.
func (w *Wave) runnable() (paths []path) {
	for i := range w.state.Ready {
		paths = append(paths, w.state.Ready[len(w.state.Ready)-1-i])
	}
	for _, p := range w.waiting {
		if p.waits == forTurn {
			paths = append(paths, p.path)
		}
	}
	return paths
}
