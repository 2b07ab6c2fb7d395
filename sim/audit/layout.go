package audit

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/interp"
	"github.com/volsim/volsim/sim/micro"
)

// knownAddresses are those of the buffers, and of the variables that the assembly names.
func (s *Subject) knownAddresses(launch sim.Launch) (map[string]uint64, error) {
	machine, err := sim.NewMachine(s.Program, launch)
	if err != nil {
		return nil, err
	}
	known := map[string]uint64{}
	for index, object := range machine.Memory.Objects {
		known[bareName(object.Name)] = uint64(index) << 32
	}
	for _, v := range s.Program.Variables {
		if v.Space == micro.Shared {
			known[v.Name] = micro.SharedAperture<<32 | uint64(v.Offset)
		}
	}
	for _, v := range s.Module.Variables {
		if address, named := known[s.Symbol(v.Name)]; named {
			known[v.Name] = address
		}
	}
	return known, nil
}

// bareName drops the name of a buffer's parameter, which the two forms may spell differently.
func bareName(name string) string {
	name, _, _ = strings.Cut(name, " (")
	return name
}

// placement stands for all the objects that the compiler is bound to have put at one address.
type placement struct {
	path    interp.Path
	address uint64
	part    int // an offset, if the compiler has taken the object apart; else -1
}

// guess is where an object seems to lie, and how many accesses of one work-item bear that out.
type guess struct {
	base     uint64
	evidence int
}

func (a *auditor) knownBase(object *interp.Object) (uint64, bool) {
	base, known := a.known[bareName(object.Name)]
	return base, known && object.Space != ssa.Private && interp.SpaceOf(base) == interp.SpaceOf(object.Address)
}

// base is where an object lies in the machine, as far as is known or guessed.
func (a *auditor) base(object *interp.Object) (uint64, bool) {
	if base, known := a.knownBase(object); known {
		return base, true
	}
	guess, guessed := a.guesses[placement{object.Path, object.Address, -1}]
	return guess.base, guessed
}

// layout is one account of where a work-item's objects lie.
type layout struct {
	bases map[placement]uint64
	apart bool // stack slots are placed field by field, as llc may split them for NVIDIA
}

func (l *layout) placement(s *step) placement {
	p := placement{s.object.Path, s.object.Address, -1}
	if l.apart && s.object.Space == ssa.Private {
		p.part = s.offset
	}
	return p
}

// compare returns a work-item's first mismatch under the layout that explains the most, or nil if
// some layout explains everything. It tries what served other work-items, or first fits, before it searches.
func (a *auditor) compare(it *item) *Mismatch {
	if len(it.steps) == 0 {
		return nil
	}
	best := a.newWalk(it, &layout{bases: map[placement]uint64{}})
	best.trusting = true
	best.run()
	if best = a.improve(best, false); a.Module.Vendor != ssa.AMD {
		best = a.improve(best, true)
	}
	evidence := map[placement]int{}
	for i := range best.done {
		evidence[best.placement(&it.steps[i])]++
	}
	for p, base := range best.bases {
		if old, guessed := a.guesses[p]; !guessed || evidence[p] > old.evidence || best.mismatch == nil && old.base != base {
			a.guesses[p] = guess{base, evidence[p]}
			a.relearnt = a.relearnt || old.base != base && interp.SpaceOf(p.address) != ssa.Private
		}
	}
	return best.mismatch
}

// improve searches for a layout that explains more than a walk's does. A place that suits one object
// may take the events of another, as among the frames of a recursion, so it backtracks to the runners-up.
func (a *auditor) improve(best *walk, apart bool) *walk {
	pending, effort := []*layout{{bases: map[placement]uint64{}, apart: apart}}, mostEffort
	for tries := 0; best.mismatch != nil && len(pending) > 0 && effort > 0 && tries < mostLayouts; tries++ {
		w := a.newWalk(best.item, pending[len(pending)-1])
		w.effort = effort
		if w.run(); w.done > best.done || w.mismatch == nil {
			best = w
		}
		pending, effort = append(pending[:len(pending)-1], w.runnersUp...), w.effort-len(w.steps)-len(w.events)
	}
	return best
}

const (
	mostCandidates = 1 << 13 // places that are tried for one object
	mostLayouts    = 1 << 7
	mostEffort     = 1 << 22
	longestJump    = 256 // bytes into a copy that its first piece may lie
)

// place finds an object at its first step. Each of the next events that could be that step gives a
// candidate. The one with which the walk gets furthest wins and then, since spills and arguments
// may look like the object's accesses, the one that leaves the most events for other objects.
func (w *walk) place(s *step) (base uint64, found bool) {
	p := w.placement(s)
	if guess, guessed := w.guesses[p]; guessed && w.trusting {
		return guess.base, true
	}
	if s.kind == interp.Load && s.object.Space != ssa.Private && w.effort <= 0 {
		if base, found = w.placeByValue(s); found {
			return base, true
		}
	}
	furthest, end, tried := -1, len(w.events), map[uint64]bool{}
	var fits []*layout
	defer func() {
		for _, l := range slices.Backward(fits) { // the one that starts first is tried first
			if l.bases[p] != base {
				w.runnersUp = append(w.runnersUp, l)
			}
		}
	}()
	for i := w.floor; i < end && len(tried) < mostCandidates; i++ {
		e := &w.events[i]
		explained := furthest > len(w.steps) && e.address-base-uint64(s.offset) < uint64(len(s.data))
		if w.taken[i] || explained || interp.SpaceOf(e.address) != interp.SpaceOf(s.object.Address) || e.kind() != s.kind && s.kind != interp.Atomic {
			continue
		}
		// The event may be any piece of the step or, for a narrow atomic, the word around it.
		for at, room := min(len(s.data)-e.size(), 0), len(s.data)-e.size(); at <= max(room, 0); at++ {
			if at == longestJump && at < room { // a long copy is a loop, from one end or the other
				at = room
			}
			candidate := e.address - uint64(s.offset+at)
			if tried[candidate] || candidate>>32 != e.address>>32 && p.part < 0 || at < 0 && s.kind != interp.Atomic {
				continue
			}
			tried[candidate] = true
			if pieces, _ := w.find(s, candidate+uint64(s.offset)); pieces == nil {
				if furthest < 0 && at == 0 {
					base, found, furthest = candidate, true, 0 // so that the message can say what is wrong with it
				}
				continue
			}
			if w.effort <= 0 && furthest <= 0 {
				return candidate, true
			} else if w.effort <= 0 {
				return base, true
			}
			w.effort -= len(w.steps) + len(w.events)
			trial := w.fork(s.object)
			trial.bases[p] = candidate
			if trial.run(); trial.mismatch == nil {
				fits = append(fits, trial.layout)
				if last := trial.lastEvent(p, len(w.matched)); last < end {
					base, found, furthest, end = candidate, true, len(w.steps)+1, last
				}
			} else if trial.done > furthest {
				base, found, furthest = candidate, true, trial.done
			}
		}
	}
	return base, found
}

// placeByValue looks for the first place where the machine loaded what the interpreter did. A load
// fits any plain one of its size, and a wrong guess would have later groups replay the wrong bytes.
func (w *walk) placeByValue(s *step) (base uint64, found bool) {
	for i, tries := w.floor, 0; i < len(w.events) && tries < mostTries; i++ {
		e := &w.events[i]
		if !w.candidate(i, s, e.address) || interp.SpaceOf(e.address) != interp.SpaceOf(s.object.Address) ||
			uint32(e.address) < uint32(s.offset) || !bytes.HasPrefix(s.data, w.bytes(e)) {
			continue
		}
		tries++
		pieces, _ := w.find(s, e.address)
		if pieces != nil && !slices.ContainsFunc(pieces, func(piece int) bool {
			at, loaded := w.overlap(&w.events[piece], s, e.address)
			return !bytes.HasPrefix(s.data[at:], loaded)
		}) {
			return e.address - uint64(s.offset), true
		}
	}
	return 0, false
}

func (w *walk) lastEvent(p placement, firstMatch int) (last int) {
	for _, m := range w.matched[firstMatch:] {
		if w.placement(m.step) == p {
			last = max(last, slices.Max(m.pieces))
		}
	}
	return last
}

func (w *walk) fork(subject *interp.Object) *walk {
	trial, position := *w, *w.cursor
	position.taken, position.previous, position.next = slices.Clone(position.taken), nil, position.floor
	trial.cursor, trial.layout, trial.matched, trial.subject = &position, &layout{maps.Clone(w.bases), w.apart}, slices.Clip(w.matched), subject
	return &trial
}
