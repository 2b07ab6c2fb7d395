package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim/interp"
)

// step is an access that the IR makes.
type step struct {
	value    *ssa.Value
	object   *interp.Object
	data     []byte // just past its length lies what an atomic leaves
	offset   int
	barriers int32
	kind     interp.Kind
	doubt    interp.Doubt
	opens    bool // it is the first on a stack slot, whose bytes others may have used until then
}

func stepOf(a *interp.Access) step {
	return step{value: a.Value, object: a.Object, data: a.Data, offset: a.Offset, barriers: int32(a.Item.Barriers), kind: a.Kind, doubt: a.Doubt}
}

func (s *step) stored() []byte { return s.data[len(s.data) : 2*len(s.data)] }

func (s *step) String() string {
	return fmt.Sprintf("volatile %s at offset %d of %s", what(s.value), s.offset, cmp.Or(s.object.Name, "a stack slot"))
}

// footprint is the bytes that the IR touches plainly, where an unmatched machine access proves
// nothing. A load counts for the whole group, since a compiler may do it in lanes that skip it.
type footprint map[patch]uint64

// ownLoad is a kind of access in a footprint: a load by this very work-item that is not even atomic.
const ownLoad = interp.Atomic + 1

// patch is 64 bytes of an object.
type patch struct {
	object *interp.Object
	who    interp.Who
	kind   interp.Kind
	index  int
}

// visit calls back with each patch of a range, and the range's bytes in it.
func visit(who interp.Who, kind interp.Kind, object *interp.Object, offset, size int, each func(patch, uint64)) {
	if kind == interp.Load {
		who.Local = 0
	}
	for at, end := max(offset, 0), offset+size; at < end; at = at&^63 + 64 {
		each(patch{object, who, kind, at / 64}, (1<<min(end-at, 64)-1)<<(at%64))
	}
}

func (f footprint) add(who interp.Who, kind interp.Kind, a *interp.Access) {
	visit(who, kind, a.Object, a.Offset, len(a.Data), func(p patch, bytes uint64) { f[p] |= bytes })
}

func (f footprint) touches(who interp.Who, kind interp.Kind, object *interp.Object, offset, size int) (touched bool) {
	visit(who, kind, object, offset, size, func(p patch, bytes uint64) { touched = touched || f[p]&bytes != 0 })
	return touched
}

// replay is how far the interpreter has followed one work-item's machine trace. Atomics that are
// not volatile have a cursor of their own, since a compiler owes them no order against the others.
type replay struct {
	volatile, atomic cursor
	waited           bool
	last             int64 // the time of its latest turn
}

// replayer is the auditor as the interpreter sees it.
type replayer auditor

// strayAllowance is how many more volatile accesses than machine accesses a work-item may make
// before the interpreter is taken to be spinning on something that will never come.
const strayAllowance = 1 << 12

func (r *replayer) Before(a *interp.Access) int64 {
	it := r.groups[a.Item.Group].items[a.Item.Local]
	s, volatile := stepOf(a), a.Value.Access.Volatile
	m := matcher{auditor: (*auditor)(r), item: it, cursor: &it.atomic, replaying: true}
	base, placed := m.base(a.Object)
	if !placed && a.Kind == interp.Atomic && a.Object.Space == ssa.Shared {
		// Only volatile accesses place an object, but one atomic is much like the next.
		return it.wait(m.atomicInWave(it.Local, it.last, func(address uint64) bool { return interp.SpaceOf(address) == ssa.Shared }))
	}
	if a.Object.Space == ssa.Private || !placed {
		return 0
	}
	address := base + uint64(a.Offset)
	if volatile {
		m.cursor = &it.volatile
	}
	if m.taken == nil {
		it.volatile.taken = make([]bool, len(it.events))
		it.atomic.taken = it.volatile.taken
	}
	if !it.waited {
		m.begin(&s)
	}
	pieces, _ := m.find(&s, address)
	if !it.waited && pieces == nil {
		return it.wait(m.mergedAtomic(&s, address, it.last))
	} else if !it.waited {
		return it.wait(&it.events[pieces[len(pieces)-1]])
	}
	it.waited = false
	if m.take(pieces); a.Kind == interp.Atomic && pieces != nil {
		// The load that starts a loop around compare-and-swap must not stand in for a later volatile one.
		for i := m.floor; i < pieces[0]; i++ {
			if e := &it.events[i]; e.kind() == interp.Load && e.meets(address, len(s.data)) {
				m.taken[i] = true
			}
		}
	}
	// A narrow atomic that changes nothing fits anywhere in its word, so a guessed base may pick the wrong bytes.
	if _, known := m.knownBase(a.Object); !known && a.Doubt == 0 && pieces != nil && it.events[pieces[0]].size() > len(s.data) {
		return 0
	}
	// An address means nothing in the other machine, and a merged atomic finds what no one lane would.
	if a.Doubt&interp.Addressed == 0 && pieces != nil && (a.Kind == interp.Load || volatile && (a.Kind == interp.Atomic || a.Doubt != 0)) {
		for _, i := range pieces {
			at, shared := m.overlap(&it.events[i], &s, address)
			copy(a.Data[at:], shared)
		}
		a.Doubt = 0
	}
	return 0
}

// wait gives the time of an event, unless there is none or the work-item has just waited for it.
func (r *replay) wait(e *event) int64 {
	if r.waited = !r.waited && e != nil; !r.waited {
		return 0
	}
	r.last = max(r.last, e.time)
	return e.time
}

// mergedAtomic is the next atomic on an address by a lower lane, which a compiler may have made on
// behalf of the whole wave, or nil.
func (m *matcher) mergedAtomic(s *step, address uint64, after int64) *event {
	if s.kind != interp.Atomic {
		return nil
	}
	return m.atomicInWave(m.Local-1, after, func(other uint64) bool { return other == address })
}

// atomicInWave is the next atomic on a fitting address by one lane or else by a lower one, or nil.
func (m *matcher) atomicInWave(local int, after int64, fits func(address uint64) bool) *event {
	for _, it := range slices.Backward(m.groups[m.Group].items[m.Local-m.Local%m.Program.Lanes : local+1]) {
		first, _ := slices.BinarySearchFunc(it.events, after+1, func(e event, time int64) int { return int(e.time - time) })
		for i := first; i < len(it.events); i++ {
			if e := &it.events[i]; e.kind() == interp.Atomic && fits(e.address) {
				return e
			}
		}
	}
	return nil
}

func (r *replayer) Access(a *interp.Access) {
	if !r.watched[a.Object.Space] {
		return
	}
	it, volatile := r.groups[a.Item.Group].items[a.Item.Local], a.Value.Access.Volatile
	if volatile && (a.Kind != interp.Load || !isCopy(a.Value)) {
		r.counts[a.Value]++
	}
	// A move onto itself may be made or skipped, like a plain access.
	if last := len(it.steps) - 1; volatile && a.Value.Op == ssa.OpMemMove && a.Kind == interp.Store && it.steps[last].object == a.Object && it.steps[last].offset == a.Offset {
		it.steps, volatile = it.steps[:last], false
		r.plain.add(it.Who, interp.Load, a)
	}
	if !volatile {
		r.plain.add(it.Who, a.Kind, a)
		if a.Kind == interp.Load && a.Value.Op != ssa.OpOrderedLoad {
			r.plain.add(it.Who, ownLoad, a)
		}
	}
	// A loop around compare-and-swap starts with a load; private memory needs only a load and a store.
	if a.Kind == interp.Atomic {
		if r.plain.add(it.Who, interp.Load, a); a.Object.Space == ssa.Private {
			r.plain.add(it.Who, interp.Store, a)
		}
	}
	if !volatile {
		return
	}
	s := stepOf(a)
	s.data = slices.Concat(a.Data, a.Stored)[:len(a.Data)]
	if a.Object.Space == ssa.Private {
		s.opens, r.opened[a.Object] = !r.opened[a.Object], true
	}
	if it.steps = append(it.steps, s); len(it.steps) > len(it.events)+strayAllowance {
		r.abandon()
	}
}
