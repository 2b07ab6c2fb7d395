package explore

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/volsim/volsim/sim/micro"
)

// A GCN chip, as the memory-model sections of LLVM's AMDGPUUsage describe it. Each group has a
// compute unit to itself.
//
// A wave issues in order and does not wait, unless an s_waitcnt tells it to. The unit's vector requests
// form one queue and complete in its order, but those for different cells take effect in any order,
// as they may go to different channels of L2. A wave's LDS requests take effect in order, beside them.
//
// A line may enter or leave a cache at any time. So rather than lines, a unit keeps its place in each
// cell's history: a load that may hit returns any value from there on, and one that bypasses the
// cache, a store, or an invalidation moves the place to the end. With WriteBack, a store without sc1
// first stays in the unit's own L2, where only that unit sees it.
type chip struct {
	units   []unit
	history [][]uint64 // by cell; only the last value if one group has the cell to itself
	log     *entry
}

type unit struct {
	*trace
	next                 []int32   // each wave's first event that has not been issued
	vector, other, dirty []request // other is LDS and scalar requests
	places               []int32   // by cell, for the vector cache and then for the scalar one
}

// A request is the events of one instruction.
type request struct {
	wave, first, end int32
	done             bool
}

func (u *unit) eventsOf(r request) []event { return u.threads[r.wave].events[r.first:r.end] }

func (u *unit) overlap(a, b request) bool {
	return slices.ContainsFunc(u.eventsOf(a), func(x event) bool {
		return x.kind != fence && slices.ContainsFunc(u.eventsOf(b), func(y event) bool { return y.kind != fence && x.cell == y.cell })
	})
}

// fork copies the state, so that one unit can move.
func (c chip) fork(group int) (chip, *unit) {
	c.units, c.history = slices.Clone(c.units), slices.Clone(c.history)
	u := &c.units[group]
	u.next, u.places = slices.Clone(u.next), slices.Clone(u.places)
	u.vector, u.other, u.dirty = slices.Clone(u.vector), slices.Clone(u.other), slices.Clone(u.dirty)
	return c, u
}

func (c chip) latest(cell int32) uint64 { return c.history[cell][len(c.history[cell])-1] }

func (c chip) appendKey(key []byte) []byte {
	put := func(values ...int32) {
		for _, v := range values {
			key = binary.AppendUvarint(key, uint64(v))
		}
	}
	for _, values := range c.history {
		put(int32(len(values)))
		for _, v := range values {
			key = binary.AppendUvarint(key, v)
		}
	}
	for _, u := range c.units {
		key = binary.LittleEndian.AppendUint64(key, u.id)
		put(u.next...)
		if !u.finished() {
			put(u.places...)
		}
		for _, queue := range [...][]request{u.vector, u.other, u.dirty} {
			put(int32(len(queue)))
			for _, r := range queue {
				if put(r.wave, r.first); r.done {
					put(-1)
				}
			}
		}
	}
	return key
}

// finished reports whether the unit will never look at its caches again.
func (u *unit) finished() bool {
	for wave := range u.threads {
		if th := &u.threads[wave]; th.status != stopped || int(u.next[wave]) < len(th.events) {
			return false
		}
	}
	return len(u.vector)+len(u.other) == 0
}

// cacheSearch visits each state once. A move that nobody else can see, and that only makes more
// moves possible, is made at once and not searched.
type cacheSearch struct {
	*search
	seen map[[16]byte]struct{}
	key  []byte
}

func (s *search) runCaches(traces []*trace) {
	m, c := cacheSearch{search: s, seen: map[[16]byte]struct{}{}}, chip{}
	for _, cell := range s.footprint.cells {
		c.history = append(c.history, []uint64{cell.start})
	}
	for _, tr := range traces {
		c.units = append(c.units, unit{trace: tr, next: make([]int32, len(tr.threads)), places: make([]int32, 2*len(c.history))})
	}
	m.visit(c)
}

// A move is something that one unit can do. It calls visit with each state that it can lead to.
type move struct {
	group  int
	unseen bool
	make   func(c chip, u *unit)
}

func (m *cacheSearch) visit(c chip) {
	m.key = c.appendKey(m.key[:0])
	sum := sha256.Sum256(m.key)
	if _, seen := m.seen[[16]byte(sum[:16])]; !m.goesOn(1+len(m.key)/32) || seen {
		return
	}
	m.seen[[16]byte(sum[:16])] = struct{}{}
	var moves []move
	for group := range c.units {
		moves = m.appendIssues(m.appendEffects(moves, group, &c.units[group]), group, &c.units[group])
	}
	if at := slices.IndexFunc(moves, func(v move) bool { return v.unseen }); at >= 0 {
		moves = moves[at : at+1]
	}
	for _, v := range moves {
		if m.goesOn(0) {
			v.make(c.fork(v.group))
		}
	}
	if len(moves) == 0 {
		m.finish(c)
	}
	m.backtrack()
}

func (m *cacheSearch) finish(c chip) {
	var traces []*trace
	for _, u := range c.units {
		traces = append(traces, u.trace)
		for wave := range u.threads {
			polls := u.threads[wave].polls()
			if slices.ContainsFunc(polls, func(e event) bool {
				refreshes := slices.ContainsFunc(polls, func(f event) bool { return m.invalidates(f, e.scalar) })
				return e.kind == load && e.value != c.latest(e.cell) && (refreshes || !m.mayHit(e) || e.value != c.history[e.cell][*u.place(e)])
			}) {
				return // the wave would wake
			}
		}
	}
	if o := m.ending(traces, c.latest); o != nil {
		if witness := m.witness(c.log); m.goesOn(len(witness)/8) && m.wants(o, len(witness)) {
			m.record(o, witness)
		}
	}
}

func (u *unit) place(e event) *int32 {
	if e.scalar {
		return &u.places[len(u.places)/2+int(e.cell)]
	}
	return &u.places[e.cell]
}

// has reports whether an instruction has the bit that takes it, or is about, the outermost cache
// that a unit has to itself.
func (m *cacheSearch) has(e event, l1, l2 micro.Cache) bool {
	if m.Model == WriteBack && !e.scalar {
		return m.program.Insts[e.inst].Cache&l2 != 0
	}
	return m.program.Insts[e.inst].Cache&l1 != 0
}

func (m *cacheSearch) crosses(e event) bool {
	return e.kind != fence && m.footprint.cells[e.cell].crosses
}

func (m *cacheSearch) mayHit(e event) bool {
	return e.update == nil && m.crosses(e) && !m.has(e, micro.BypassL1, micro.BypassL2)
}

// invalidates reports whether an event empties the vector caches, or else the scalar one.
func (m *cacheSearch) invalidates(e event, scalar bool) bool {
	if scalar {
		return e.kind == fence && m.program.Insts[e.inst].Cache == 0 // only an operation on that has no cache bits
	}
	return e.kind == fence && m.has(e, micro.InvalidateL1, micro.InvalidateL2)
}

func (m *cacheSearch) writesBack(e event) bool {
	return e.kind == fence && m.program.Insts[e.inst].Cache&micro.WriteBackL2 != 0
}
