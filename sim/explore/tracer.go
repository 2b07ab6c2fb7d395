package explore

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// tracer makes traces, and remembers them. It watches the engine, and replaces all that is loaded
// from memory that can be written, so what the engine's own memory holds does not matter.
type tracer struct {
	ctx       context.Context
	program   *micro.Program
	machine   *sim.Machine
	start     *sim.Memory
	groups    []*sim.Group
	items     int             // in a group
	registers []micro.Operand // those that outlast an instruction
	footprint footprint
	evaluator lane.Evaluator

	remembered map[uint64]*trace
	weight     int // of those, in events

	steps, limit int
	abandoned    bool
	err          error
	tracing
}

// tracing is the state of one run of a group.
type tracing struct {
	*trace
	given    map[ref]uint64
	progress []progress // by thread
	waves    []waveState
	waiting  map[int][]ref // by the number of the barrier
	opening  int           // the barrier that would open now
	parties  int32
	events   int
	halted   bool // some lanes will not reach the next barrier
}

type progress struct {
	accesses int
	states   map[uint64]int // at jumps backwards since it last changed memory, with its events until then
}

type waveState struct {
	unknowns
	turn     int32
	raised   [counters]int // by the instructions that complete in that counter's order
	inFlight [counters][]ticket
}

// A ticket is an event's place among the operations that a counter counts.
type ticket struct {
	number int
	event  int32
}

const (
	wholeGroup    = -1      // as the number of a barrier
	maxRemembered = 1 << 19 // events
	longestSpin   = 64      // jumps backwards
	tooManyEvents = "a run makes more than %d accesses to memory that threads share"
)

func newTracer(ctx context.Context, program *micro.Program, launch sim.Launch) (*tracer, error) {
	t := &tracer{ctx: ctx, program: program, items: 1, footprint: footprint{blocks: map[uint64]*block{}}}
	launch.Observer, launch.Args = t, slices.Clone(launch.Args)
	for i := range launch.Args {
		launch.Args[i].Bytes = slices.Clone(launch.Args[i].Bytes)
	}
	var err error
	if t.machine, err = sim.NewMachine(program, launch); err != nil {
		return nil, err
	}
	for _, size := range launch.Block {
		t.items *= max(size, 1)
	}
	if groups := t.machine.Groups; groups > MaxGroups || groups*int64(t.items) > MaxWorkItems {
		return nil, fmt.Errorf("%d groups of %d are too many to explore: the limit is %d groups and %d work-items", groups, t.items, MaxGroups, MaxWorkItems)
	}
	t.start = &sim.Memory{Objects: slices.Clone(t.machine.Memory.Objects)}
	for i := range t.start.Objects {
		t.start.Objects[i].Bytes = slices.Clone(t.start.Objects[i].Bytes)
	}
	for i := range t.machine.Groups {
		t.groups = append(t.groups, t.machine.Start(i))
	}
	t.registers = lastingRegisters(program)
	return t, nil
}

// spend counts steps of work, and reports whether the search may go on.
func (t *tracer) spend(steps int) bool {
	if t.steps += steps; t.err == nil {
		t.err = t.ctx.Err()
	}
	return t.err == nil && t.steps < t.limit && !t.abandoned
}

// backtrack gives up a search whose cells are out of date. Until then it goes deeper, to find more.
func (t *tracer) backtrack() { t.abandoned = t.footprint.grown }

// begin numbers the shared cells, and traces each group with no value known.
func (t *tracer) begin() (traces []*trace) {
	t.footprint.number(t.start)
	t.remembered, t.weight, t.abandoned = map[uint64]*trace{}, 0, false
	for group := range t.groups {
		traces = append(traces, t.resolve(&trace{group: group, id: mix(0, uint64(group))}))
	}
	return traces
}

// resolve returns what a trace becomes when more of its loads have values.
func (t *tracer) resolve(old *trace, answers ...answer) *trace {
	id := old.id
	for _, a := range answers {
		id += mix(mix(mix(uint64(old.group), 0), uint64(a.thread)<<32|uint64(a.index)), a.value)
	}
	if known := t.remembered[id]; known != nil {
		return known
	}
	given := map[ref]uint64{}
	for i := range old.threads {
		for j, e := range old.threads[i].events {
			if e.kind == load && e.known {
				given[ref{thread: int32(i), index: int32(j)}] = e.value
			}
		}
	}
	for _, a := range answers {
		given[ref{thread: a.thread, index: a.index}] = a.value
	}
	t.tracing = tracing{trace: &trace{group: old.group, id: id, own: map[uint64]ownBlock{}}, given: given, waiting: map[int][]ref{}}
	t.runGroup(t.groups[old.group])
	weight := 4 + len(t.threads) + len(t.own) + len(t.printed)/64
	for i := range t.threads {
		weight += len(t.threads[i].events)
	}
	if t.weight += weight; t.weight > maxRemembered {
		t.remembered, t.weight = map[uint64]*trace{}, weight
	}
	t.spend(weight / 2)
	t.remembered[id] = t.trace
	return t.trace
}

func (t *tracer) runGroup(g *sim.Group) {
	g.Restart()
	for _, w := range g.Waves {
		t.waves = append(t.waves, waveState{unknowns: newUnknowns(t.program)})
		for _, lanes := range t.threadsOf(w, w.Exec()) {
			t.threads = append(t.threads, thread{lanes: lanes})
		}
	}
	t.progress = make([]progress, len(t.threads))
	operations := 0
	for !g.Done {
		at := slices.IndexFunc(g.Waves, func(w *sim.Wave) bool { return w.Status == sim.Ready })
		if at < 0 && t.halted {
			break
		}
		if at < 0 {
			t.opening = wholeGroup
			t.fail(g.Settle())
			continue
		}
		for w := g.Waves[at]; w.Status == sim.Ready; operations++ {
			if operations%64 == 0 && !t.spend(1) {
				return
			}
			if operations > MaxOperations {
				t.cut(w, w.Exec(), "a group runs for more than %d operations", MaxOperations)
			} else {
				t.step(w)
			}
		}
	}
	t.printed = t.machine.TakePrinted()
}

// threadsOf yields the threads that some lanes belong to, each with its lanes.
func (t *tracer) threadsOf(w *sim.Wave, lanes uint64) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		if t.program.Control == micro.Masked {
			yield(w.Index, ^uint64(0)>>max(64*(w.Index+1)-t.items, 0))
			return
		}
		for i := range eachBit(lanes) {
			if !yield(t.threadOf(w, i), 1<<i) {
				return
			}
		}
	}
}

func (t *tracer) threadOf(w *sim.Wave, laneID int) int {
	if t.program.Control == micro.Masked {
		return w.Index
	}
	return w.Index*t.program.Lanes + laneID
}

func (t *tracer) mark(w *sim.Wave, lanes uint64, s status) {
	for i := range t.threadsOf(w, lanes) {
		t.threads[i].status = s
	}
}

func (t *tracer) halt(w *sim.Wave, lanes uint64, s status) {
	t.mark(w, lanes, s)
	t.halted = true
	w.Suspend(lanes)
}

func (t *tracer) cut(w *sim.Wave, lanes uint64, format string, limit int) {
	t.cutOff = cmp.Or(t.cutOff, fmt.Sprintf(format, limit))
	t.halt(w, lanes, stopped)
}

func (t *tracer) fail(finding *sim.Finding) {
	if finding != nil && (t.finding == nil || t.finding.Kind == sim.Deadlock) {
		t.finding = finding
	}
	t.halted = t.halted || finding != nil
}

// step executes one micro-operation, or stops the lanes that must not.
func (t *tracer) step(w *sim.Wave) {
	op, pc := w.Op()
	exec, state := w.Exec(), &t.waves[w.Index]
	if lanes := state.blocks(op, exec); lanes != 0 {
		t.halt(w, lanes, undecided)
		return
	}
	if op.Target != 0 && t.program.Labels[op.Target] <= pc && t.spins(w) {
		return
	}
	if op.Code >= micro.Load && op.Code <= micro.Fence || op.Code == micro.Barrier {
		if t.events > MaxEvents {
			t.cut(w, exec, tooManyEvents, MaxEvents)
			return
		}
		for i, lanes := range t.threadsOf(w, exec) {
			if t.progress[i].accesses > MaxAccesses {
				t.cut(w, lanes, "a thread makes more than %d accesses to memory that it shares", MaxAccesses)
				return
			}
		}
	}
	switch op.Code {
	case micro.Barrier, micro.Arrive:
		t.arrive(w, op)
	case micro.Exit:
		t.mark(w, exec, stopped)
	case micro.Return:
		if len(slices.Collect(w.CallSites())) == 0 {
			t.mark(w, exec, stopped)
		}
	}
	state.before(op)
	if finding := w.StepOp(); finding != nil {
		t.fail(finding)
		t.halt(w, exec, stopped)
		return
	}
	state.after(op, exec)
}

// spins stops a thread that is as it was at an earlier jump backwards. Whatever it could still do,
// it does in the run that leaves out the turns in between.
func (t *tracer) spins(w *sim.Wave) bool {
	for i, lanes := range t.threadsOf(w, w.Exec()) {
		p, th, state := &t.progress[i], &t.threads[i], t.stateOf(w, lanes)
		if from, seen := p.states[state]; seen {
			th.spinsFrom = from
			if t.finding == nil {
				t.finding = t.describeSpin(w, th, lanes)
			}
			t.halt(w, lanes, spinning)
			return true
		}
	}
	for i, lanes := range t.threadsOf(w, w.Exec()) {
		p := &t.progress[i]
		if p.states == nil || len(p.states) > longestSpin {
			p.states = map[uint64]int{}
		}
		p.states[t.stateOf(w, lanes)] = len(t.threads[i].events)
	}
	return false
}

func (t *tracer) describeSpin(w *sim.Wave, th *thread, lanes uint64) *sim.Finding {
	inst, what := w.Inst(), "loops forever without loading anything that another thread stores; a load that is not volatile may have been hoisted out of the loop"
	if at := slices.IndexFunc(th.events[th.spinsFrom:], func(e event) bool { return e.kind == load }); at >= 0 {
		inst, what = int(th.events[th.spinsFrom+at].inst), "spins forever on this load"
	}
	return &sim.Finding{Kind: sim.Deadlock, Line: t.program.Insts[max(inst, 0)].Line, Message: w.Name(lanes&w.Exec()) + ": " + what}
}

// stateOf hashes all that decides what some lanes do next, apart from memory.
func (t *tracer) stateOf(w *sim.Wave, lanes uint64) uint64 {
	_, pc := w.Op()
	hash, words := mix(uint64(pc), w.Exec()&lanes), 0
	for call := range w.CallSites() {
		hash = mix(hash, uint64(call))
	}
	for i := range eachBit(lanes) {
		for _, r := range t.registers {
			hash = mix(hash, w.Value(r, 1, i))
		}
		private := w.PrivateWords(i)
		for _, word := range private {
			hash = mix(hash, uint64(word))
		}
		words += len(t.registers) + len(private)
	}
	t.steps += words / 512
	return hash
}

// emit adds an event of the wave's current instruction to a thread, and returns its index.
func (t *tracer) emit(w *sim.Wave, i int, e event) int32 {
	th, state := &t.threads[i], &t.waves[w.Index]
	e.turn = state.turn
	index := int32(len(th.events))
	if e.kind != wait && (index == 0 || th.events[index-1].turn != e.turn) {
		t.progress[i].accesses++
	}
	if e.kind <= fence {
		t.events++
		if e.scalar || t.program.Insts[e.inst].Raises>>e.counter&1 != 0 {
			state.inFlight[e.counter] = append(state.inFlight[e.counter], ticket{state.raised[e.counter], index})
		}
	}
	th.events = append(th.events, e)
	return index
}

func (t *tracer) arrive(w *sim.Wave, op *micro.Op) {
	kind := barrier
	if op.Code == micro.Arrive {
		kind = arrival
	}
	t.opening = wholeGroup
	for i, lanes := range t.threadsOf(w, w.Exec()) {
		if op.C.Place == micro.None {
			t.threads[i].status = atBarrier
		} else {
			t.opening = int(w.Value(op.B, 1, i%t.program.Lanes) % 16)
		}
		clear(t.progress[i].states)
		index := t.emit(w, i, event{kind: kind, inst: op.Inst, lanes: lanes})
		t.waiting[t.opening] = append(t.waiting[t.opening], ref{thread: int32(i), index: index})
	}
}

// Group implements sim.Observer.
func (t *tracer) Group(_ *sim.Group, what sim.GroupEvent) {
	if what == sim.BarrierPassed {
		t.parties++
		for _, r := range t.waiting[t.opening] {
			th := &t.threads[r.thread]
			if th.events[r.index].party = t.parties; th.status == atBarrier && t.opening == wholeGroup {
				th.status = running
			}
		}
		delete(t.waiting, t.opening)
	}
}

// Sync implements sim.Observer. Lanes that meet only to shuffle or vote order no memory.
func (t *tracer) Sync(w *sim.Wave, op *micro.Op, lanes uint64) {
	e := event{kind: fence, inst: op.Inst}
	if op.Code == micro.SyncLanes {
		t.parties++
		e.kind, e.party = barrier, t.parties
	}
	for i, lanes := range t.threadsOf(w, lanes) {
		if e.lanes = lanes; e.kind == barrier {
			clear(t.progress[i].states)
		}
		if e.kind == fence || t.program.Insts[op.Inst].Kind == micro.KindBarrier {
			t.emit(w, i, e)
		}
	}
}

// Instruction implements sim.Observer. It turns a wait's counts into the events that it waits for.
func (t *tracer) Instruction(w *sim.Wave, index int) {
	inst, state := &t.program.Insts[index], &t.waves[w.Index]
	state.turn++
	e, waits := event{kind: wait, inst: int32(index)}, false
	// A flat access counts as a vector one until divert finds otherwise.
	if state.raised[micro.VectorMemory] += int(inst.Raises >> micro.VectorMemory & 1); inst.Kind == micro.KindShared {
		state.raised[micro.SharedAndScalar]++
	}
	for c := range counters {
		named := c
		if e.upTo[c] = -1; c == scalarLoads {
			named = micro.SharedAndScalar
		}
		for inst.Awaits>>named&1 != 0 && len(state.inFlight[c]) > 0 && state.inFlight[c][0].number <= state.raised[c]-int(inst.Pending[named]) {
			e.upTo[c], state.inFlight[c], waits = state.inFlight[c][0].event, state.inFlight[c][1:], true
		}
	}
	if waits {
		e.lanes = t.threads[w.Index].lanes
		t.emit(w, w.Index, e)
	}
}
