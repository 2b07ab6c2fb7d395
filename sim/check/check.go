// Package check watches a launch for faults that a GPU lets pass in silence: data races (race.go, on
// the order that order.go keeps), uses of memory that nothing wrote (unwritten.go), indices that leave
// a shared variable (bounds.go), and waits that are missing before a register is used (waits.go) or
// before a barrier (barrier.go). It reports facts; its caller words them.
package check

import (
	"context"
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// Subject is a program, and what is known of its author's intent.
type Subject struct {
	Program  *micro.Program
	Meanings []Meaning // for each of Program.Insts
	// Bare code shows neither its volatile stores nor most of its fences, as in GCN assembly.
	// Whatever the hardware would order then counts as ordered on purpose.
	Bare bool
}

// Meaning is what an instruction stands for.
type Meaning struct {
	Line        int // instructions of one line of the user's share a number, and so a report
	Volatile    bool
	Order       micro.Order // of an atomic access or a fence
	Scope       micro.Scope
	Moves       Cargo
	Within      Extent // the shared variable that an access is meant for
	WarpBarrier bool   // the wave's lanes meet just before it
}

// Cargo is what a load is known to fetch. It tells padding from data that is missing.
type Cargo uint8

// The kinds of cargo.
const (
	Anything Cargo = iota // a spill, a struct or a value
	Values                // what the program asked for by name
	Bytes                 // part of a memcpy
)

// Side is one work-item's access.
type Side struct {
	Inst       int
	Code       micro.Code // Load, Store or Atomic
	Group      int64
	Wave, Lane int
	Address    uint64 // flat
}

// Report is what a launch did wrong, each list in the order found.
type Report struct {
	*sim.Result
	Memory        *sim.Memory
	Races         []Race
	Unwritten     []UnwrittenRead
	MissingWaits  []MissingWait
	EarlyBarriers []EarlyBarrier
	Overruns      []Side // accesses outside their Meaning's Within
	// The bytes of global memory that were touched, in whole pages, and the bytes spent on tracking them.
	TouchedBytes, ShadowBytes int64
}

// Run launches a kernel on one thread and checks it. Its errors are those of sim.Run.
func Run(ctx context.Context, subject Subject, launch sim.Launch) (*Report, error) {
	c := &checker{Subject: subject, groups: map[*sim.Group]*group{}, published: map[channel]*published{}, pairs: map[[2]int32]*Race{}, copiesData: map[int]bool{}}
	c.studySites()
	launch.Observer = c
	var err error
	if c.report.Result, err = sim.Run(ctx, subject.Program, launch); err != nil {
		return nil, err
	}
	c.report.Races = c.races()
	c.report.Unwritten = slices.DeleteFunc(c.report.Unwritten, func(u UnwrittenRead) bool { return c.sites[u.site].overtakes })
	c.report.TouchedBytes, c.report.ShadowBytes = c.shadow.size()
	return &c.report, nil
}

// checker is the launch's observer.
type checker struct {
	Subject
	report   Report
	sites    []site // for each of Program.Ops
	site     *site  // the one being executed
	hasFlags bool   // some site may read a flag

	groups map[*sim.Group]*group
	latest *wave

	shadow     shadow
	published  map[channel]*published
	pairs      map[[2]int32]*Race // by their sites, the lower first
	found      []*Race
	copiesData map[int]bool // the lines whose memcpy has read a byte that was written
	evaluator  lane.Evaluator
}

// group is the checker's side of a sim.Group, and like it serves one work-group after another.
type group struct {
	groupOrder
	index    int64
	waves    []*wave
	pages    []*page // of shared memory
	written  ledger
	unwaited []underWay // as the last barrier opened
}

type wave struct {
	*sim.Wave
	waveOrder
	group   *group
	all     uint64 // its lanes
	loads   [4]recentLoad
	written ledger // private memory: a word for each lane, then the next word
	taints  taints
	flight  flight
}

func (c *checker) waveOf(w *sim.Wave) *wave {
	if c.latest == nil || c.latest.Wave != w {
		c.latest = c.groups[w.Group].waves[w.Index]
	}
	return c.latest
}

// Group implements sim.Observer.
func (c *checker) Group(from *sim.Group, event sim.GroupEvent) {
	switch event {
	case sim.GroupStarted:
		c.start(from)
	case sim.BarrierPassed:
		c.groups[from].passBarrier()
		c.groups[from].gatherUnwaited()
	case sim.GroupEnded:
	}
}

func (c *checker) start(from *sim.Group) {
	g := c.groups[from]
	if g == nil {
		g = &group{pages: make([]*page, len(from.Shared)/pageBytes+1)}
		for _, w := range from.Waves {
			ours := &wave{Wave: w, group: g, all: w.Exec()}
			w.Watch = func(op *micro.Op, pc int32) { c.before(ours, op, pc) }
			g.waves = append(g.waves, ours)
		}
		c.groups[from], c.report.Memory, c.shadow.groups = g, from.Memory(), append(c.shadow.groups, g)
	}
	g.index, g.groupOrder, g.unwaited = from.Index, groupOrder{}, nil
	g.written.reset()
	for _, p := range g.pages {
		p.reset()
	}
	for i, w := range g.waves {
		w.waveOrder = waveOrder{first: thread(from.Index<<groupShift + int64(i*c.Program.Lanes))}
		w.loads = [len(w.loads)]recentLoad{}
		w.written.reset()
		w.taints.reset()
		w.flight.land()
	}
}

// Instruction implements sim.Observer; before sees all that it would.
func (c *checker) Instruction(*sim.Wave, int) {}

// before is called ahead of each micro-operation.
func (c *checker) before(w *wave, op *micro.Op, pc int32) {
	c.site = &c.sites[pc]
	if op.Code == micro.Nop {
		if op.Inst >= 0 {
			if w.flight.begin(&c.Program.Insts[op.Inst]); c.site.WarpBarrier {
				c.meet(w, w.all)
			}
		}
		return
	}
	if op.Inst < 0 { // a service stands for a function, which would wait for everything
		w.flight.land()
	} else if w.flight.busy() {
		c.checkWaits(w)
	}
	if w.taints.count > 0 {
		c.propagate(w)
	}
	if op.Code == micro.Barrier || op.Code == micro.Arrive {
		c.arrive(w, op)
		w.flight.outlast(c.site)
	} else if op.Code == micro.Print {
		c.checkPrinted(w, op)
	}
}

// Access implements sim.Observer.
func (c *checker) Access(from *sim.Wave, a *sim.Access) {
	w := c.waveOf(from)
	var reached [micro.FirstObject + 1]uint64 // the lanes in each aperture, and then in any object
	for i := range sim.EachLane(a.Lanes) {
		reached[min(a.Address[i]>>32, micro.FirstObject)] |= 1 << i
	}
	shared, private := reached[micro.SharedAperture], reached[micro.PrivateAperture]
	if shared != 0 && a.Op.Space == micro.Flat {
		w.flight.divert(c.site, shared == a.Lanes)
	}
	if c.site.Within.Size > 0 {
		c.checkBounds(w, a, shared)
	}
	if shared|private != 0 || w.taints.count > 0 {
		c.checkWritten(w, a)
	}
	if lanes := a.Lanes &^ private; lanes != 0 {
		c.checkRaces(w, a, lanes, shared != 0)
	}
}

// Sync implements sim.Observer.
func (c *checker) Sync(from *sim.Wave, op *micro.Op, lanes uint64) {
	w := c.waveOf(from)
	if op.Code == micro.Fence {
		c.fence(w, lanes, c.site.Order, c.site.Scope)
	} else if c.Program.Insts[op.Inst].Kind == micro.KindBarrier { // a shuffle or a vote orders no memory
		c.meet(w, lanes)
	}
}

func (c *checker) side(s *site, who thread, address uint64) Side {
	item := int(who & (1<<groupShift - 1))
	return Side{Inst: int(s.op.Inst), Code: s.op.Code, Group: who.group(), Wave: item / c.Program.Lanes, Lane: item % c.Program.Lanes, Address: address}
}
