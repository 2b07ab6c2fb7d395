package check

import (
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// GCN's barrier waits for waves, not for their accesses. A compute unit keeps vector memory in one
// order, but its waves reach shared memory through several queues, so there a wait must come first.

// EarlyBarrier is a barrier that a wave reached with a shared access under way, which another wave
// then conflicted with.
type EarlyBarrier struct {
	Barrier       int // the instruction
	First, Second Side
}

// underWay is a shared access, and its place in a queue of its wave's flight.
type underWay struct {
	event
	stamp   stamp // of lane 0; its number may have passed to another event
	queue   int
	number  uint64
	barrier *site // the first that it outlasted
}

// mostUnderWay bounds what a wave that never waits can pile up.
const mostUnderWay = 64

func (f *flight) dropComplete() {
	f.shared = slices.DeleteFunc(f.shared, func(a underWay) bool { return a.number <= f.queues[a.queue].completed })
}

func (f *flight) noteShared(op *micro.Op, e event, base stamp) {
	queue := f.queue
	if op.Space == micro.Flat {
		queue = int(micro.SharedAndScalar) + unordered
	}
	if len(f.shared) == mostUnderWay {
		f.dropComplete()
	}
	if len(f.shared) < mostUnderWay {
		f.shared = append(f.shared, underWay{event: e, stamp: base, queue: queue, number: f.queues[queue].issued})
	}
}

// outlast notes the accesses that a wave carries into a barrier.
func (f *flight) outlast(barrier *site) {
	f.dropComplete()
	for i := range f.shared {
		if f.shared[i].barrier == nil {
			f.shared[i].barrier = barrier
		}
	}
}

// gatherUnwaited lists what a barrier, as it opens, has failed to order.
func (g *group) gatherUnwaited() {
	g.unwaited = g.unwaited[:0]
	for _, w := range g.waves {
		if w.Status != sim.Exited {
			g.unwaited = append(g.unwaited, w.flight.shared...)
		}
	}
}

// checkUnwaited reports a conflict with an access that only such a barrier puts before this one.
func (v *visit) checkUnwaited(other stamp) {
	e := v.shadow.event(other)
	theirs := &v.sites[e.site]
	if e.first == v.w.first || v.address>>32 != micro.SharedAperture || theirs.op.Code == micro.Atomic && v.site.op.Code == micro.Atomic {
		return
	}
	for _, a := range v.w.group.unwaited {
		if a.stamp>>laneBits == other>>laneBits && a.event == *e && !a.barrier.missesWait {
			a.barrier.missesWait = true
			v.report.EarlyBarriers = append(v.report.EarlyBarriers, EarlyBarrier{
				int(a.barrier.op.Inst), v.side(theirs, e.first+thread(other.lane()), v.address), v.side(v.site, v.w.first+thread(v.lane), v.address),
			})
		}
	}
}
