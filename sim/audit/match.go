package audit

import (
	"bytes"
	"slices"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim/interp"
	"github.com/volsim/volsim/sim/micro"
)

// cursor is a position in a machine trace.
type cursor struct {
	taken    []bool
	next     int // after the last event that is taken
	floor    int // next as it was before the current IR instruction, whose parts may come in any order
	previous *ssa.Value
}

// matcher looks for a work-item's steps among its events.
type matcher struct {
	*auditor
	*item
	*cursor
	replaying bool // memory may not hold the step's value yet
}

// fault is what keeps an event from serving a step.
type fault struct {
	flaw  Flaw
	event int // -1 if there is none to blame
}

func (m *matcher) begin(s *step) {
	p, v := m.previous, s.value
	secondHalf := p == v && s.kind == interp.Store && isCopy(v) && v.Op != ssa.OpMemSet
	if !secondHalf && (p == nil || p.Pos.Line != v.Pos.Line || p.ID >= v.ID) {
		m.floor = m.next
	}
	m.previous = v
}

func (m *matcher) take(pieces []int) {
	for _, i := range pieces {
		m.taken[i], m.next = true, max(m.next, i+1)
	}
}

// find returns the events that make a step at an address, or else the best reason why there are none.
func (m *matcher) find(s *step, address uint64) ([]int, fault) {
	if s.kind == interp.Atomic && s.object.Space == ssa.Private {
		asLoad := *s // on private memory, an atomic is a load and perhaps a store
		asLoad.kind = interp.Load
		if pieces, _ := m.search(&asLoad, address, false); pieces != nil {
			return pieces, fault{}
		}
	}
	// Among plain accesses to the same bytes, the barrier count and the value tell which is meant.
	if pieces, _ := m.search(s, address, true); pieces != nil {
		return pieces, fault{}
	}
	return m.search(s, address, false)
}

// candidate reports whether an event is free, of the step's kind, and on some of its bytes.
func (m *matcher) candidate(i int, s *step, address uint64) bool {
	e := &m.events[i]
	return e.meets(address, len(s.data)) && e.kind() == s.kind && !m.taken[i]
}

// overlap returns the bytes of a candidate that lie within the step, and where in the step they start.
func (m *matcher) overlap(e *event, s *step, address uint64) (at int, shared []byte) {
	from, to := max(e.address, address), min(e.end(), address+uint64(len(s.data)))
	return int(from - address), m.bytes(e)[from-e.address : to-e.address]
}

// mayBePlain reports whether an event could be one of the IR's plain accesses to the step's object.
func (m *matcher) mayBePlain(e *event, s *step, address uint64) bool {
	return m.plain.touches(m.Who, e.kind(), s.object, s.offset+int(int64(e.address-address)), e.size())
}

// mostTries bounds the search for a better way to make a step, once there is one.
const mostTries = 32

// search tries each event as the step's first piece, and keeps the try that ends soonest.
func (m *matcher) search(s *step, address uint64, choosy bool) (best []int, why fault) {
	why, limit := fault{Missing, -1}, len(m.events)
	for first, tries := m.floor, 0; first < limit; first++ {
		if !m.candidate(first, s, address) {
			continue
		}
		pieces, flaw := m.gather(s, address, first, limit, choosy)
		if flaw.flaw == "" {
			best, limit = pieces, pieces[len(pieces)-1]
		} else if why.event < 0 || m.mayBePlain(&m.events[why.event], s, address) && !m.mayBePlain(&m.events[first], s, address) {
			why = flaw
		}
		if tries++; tries > mostTries && best != nil || (best != nil || !s.opens) && !m.mayBePlain(&m.events[first], s, address) {
			break
		}
	}
	return best, why
}

// gather collects events from first on until they cover the step's bytes, each byte once.
func (m *matcher) gather(s *step, address uint64, first, limit int, choosy bool) ([]int, fault) {
	if s.kind == interp.Atomic {
		return m.gatherAtomic(s, address, first, choosy)
	}
	var pieces []int
	covered, left := make([]bool, len(s.data)), len(s.data)
	for i := first; i < limit && left > 0; i++ {
		e := &m.events[i]
		if m.splits(e, s, address, covered) {
			break
		} else if !m.candidate(i, s, address) {
			continue
		}
		flaw := m.flaw(e, s, address, choosy)
		at, shared := m.overlap(e, s, address)
		if flaw == "" && slices.Contains(covered[at:][:len(shared)], true) {
			if !m.mayBePlain(e, s, address) {
				break
			}
			continue
		}
		if flaw == "" {
			pieces, left = append(pieces, i), left-len(shared)
			copy(covered[at:], slices.Repeat([]bool{true}, len(shared)))
		} else if i == first || !m.mayBePlain(e, s, address) {
			return nil, fault{flaw, i}
		}
	}
	if left > 0 {
		return nil, fault{WrongWidth, first}
	}
	return pieces, fault{}
}

// splits reports whether an event shows that the pieces so far belong to whatever had the stack slot before: it is a
// store over bytes that a load has read and bytes that it has not, or an unexplained load of what a store has written.
func (m *matcher) splits(e *event, s *step, address uint64, covered []bool) bool {
	if s.object.Space != ssa.Private || isCopy(s.value) || e.kind() == s.kind || !e.meets(address, len(s.data)) {
		return false
	}
	at, shared := m.overlap(e, s, address)
	touched := covered[at:][:len(shared)]
	if s.kind == interp.Load {
		return slices.Contains(touched, true) && slices.Contains(touched, false)
	}
	return slices.Contains(touched, true) && !m.mayBePlain(e, s, address)
}

// indivisible reports whether every chip has one instruction for the access, so that none may split it.
func indivisible(v *ssa.Value) bool {
	a, widest := v.Access, 4
	if a.Space == ssa.Global {
		widest = 8
	}
	return !isCopy(v) && !a.Vector && a.Size <= min(a.Align, widest) && a.Size&(a.Size-1) == 0
}

// flaw says why an event cannot be a piece of a load or a store.
func (m *matcher) flaw(e *event, s *step, address uint64, choosy bool) Flaw {
	access := s.value.Access
	at, shared := m.overlap(e, s, address)
	// Constant memory never changes, so a scalar load of it needs no cache bits and may round an odd size up.
	scalarConstant := e.op.Dst.Place == micro.InWord && (access.Space == ssa.Constant || s.object.Space == ssa.Constant)
	if len(shared) < e.size() && (!scalarConstant || indivisible(s.value)) || len(shared) < len(s.data) && indivisible(s.value) {
		return WrongWidth
	}
	exempt := scalarConstant || access.Ordering != ssa.NotAtomic // an atomic's cache bits follow from its scope
	if !exempt && m.Marked(s.kind == interp.Store, e.op.Space) && !m.Program.Insts[e.op.Inst].Volatile {
		return Unmarked
	}
	choosy = choosy && m.mayBePlain(e, s, address)
	// A replay must not pass over a poll merely because others have yet to store what it found.
	if m.replaying && s.kind == interp.Load {
		choosy = choosy && m.plain.touches(m.Who, ownLoad, s.object, s.offset, len(s.data))
	}
	if choosy && e.barriers != s.barriers {
		return OutOfOrder
	}
	// What others can write is whatever the machine found there.
	decided := !m.replaying && (s.kind == interp.Store || s.object.Space == ssa.Private)
	if (decided || choosy) && s.doubt == 0 && !bytes.HasPrefix(s.data[at:], shared) {
		return WrongValue
	}
	return ""
}

// gatherAtomic accepts one atomic instruction or, where a chip has none, a loop around compare-and-swap.
func (m *matcher) gatherAtomic(s *step, address uint64, first int, choosy bool) ([]int, fault) {
	e, pieces := &m.events[first], []int{first}
	looped := e.op.Update == micro.CompareExchange && (s.value.Op != ssa.OpCmpXchg || e.size() > len(s.data))
	if e.address > address || e.end() < address+uint64(len(s.data)) || e.size() > max(len(s.data), 4) {
		return nil, fault{WrongWidth, first}
	}
	at := int(address - e.address)
	for looped && !m.endsLoop(pieces[len(pieces)-1], s, at) {
		next := pieces[len(pieces)-1] + 1
		for next < len(m.events) && !m.candidate(next, s, address) {
			next++
		}
		if next == len(m.events) || m.events[next].op != e.op {
			break
		}
		pieces = append(pieces, next)
	}
	last := pieces[len(pieces)-1]
	e = &m.events[last]
	if found, left, end := m.bytes(e), m.stored(e), at+len(s.data); !bytes.Equal(found[:at], left[:at]) || !bytes.Equal(found[end:], left[end:]) {
		return nil, fault{WrongWidth, last} // it changed the bytes around its own
	}
	choosy = choosy && !m.replaying && m.mayBePlain(e, s, address)
	if choosy && !bytes.HasPrefix(m.bytes(e)[at:], s.data) || !m.replaying && s.doubt == 0 && !bytes.HasPrefix(m.stored(e)[at:], s.stored()) {
		return nil, fault{WrongValue, last}
	}
	return pieces, fault{}
}

// endsLoop reports whether a compare-and-swap found what the work-item last saw in that word. For
// a narrow cmpxchg only the bytes around its own count: a difference in those is its answer.
func (m *matcher) endsLoop(i int, s *step, at int) bool {
	e := &m.events[i]
	if !bytes.Equal(m.bytes(e), m.stored(e)) {
		return true
	}
	for before := i - 1; before >= 0; before-- {
		if seen := &m.events[before]; seen.address == e.address && seen.size() == e.size() {
			expected := slices.Clone(m.bytes(seen))
			if s.value.Op == ssa.OpCmpXchg {
				copy(expected[at:][:len(s.data)], m.bytes(e)[at:])
			}
			return bytes.Equal(expected, m.bytes(e))
		}
	}
	return true
}
