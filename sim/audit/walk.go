package audit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/interp"
)

// walk matches a work-item's steps in order, under one layout, up to the first mismatch.
type walk struct {
	matcher
	*layout
	effort   int            // the steps that trials may still take; with none, the first place that fits is taken
	trusting bool           // of the guesses made for other work-items
	subject  *interp.Object // of a trial, which answers only for surplus accesses to it
	done     int            // steps
	matched  []match
	mismatch *Mismatch
	// runnersUp are the layout as it was at each choice, with another place that suited the object.
	runnersUp []*layout
}

// match is a step and the events that make it.
type match struct {
	step    *step
	address uint64
	pieces  []int
}

func (a *auditor) newWalk(it *item, l *layout) *walk {
	return &walk{auditor: a, item: it, cursor: &cursor{taken: make([]bool, len(it.events))}, layout: l}
}

// run goes on to the end. It places the objects that it meets or, if it is only a trial, passes over their steps.
func (w *walk) run() {
	for ; w.done < len(w.steps); w.done++ {
		s := &w.steps[w.done]
		w.begin(s)
		base, placed := w.knownBase(s.object)
		if !placed {
			base, placed = w.bases[w.placement(s)]
		}
		if !placed && w.subject != nil {
			continue
		}
		if !placed {
			if base, placed = w.place(s); placed {
				w.bases[w.placement(s)] = base
			}
		}
		address := base + uint64(s.offset)
		pieces, why := w.find(s, address)
		if !placed || pieces == nil {
			w.explain(s, address, why)
			return
		}
		w.take(pieces)
		w.matched = append(w.matched, match{s, address, pieces})
	}
	if !w.unfinished {
		w.findSurplus()
	}
}

// findSurplus looks for an event that is not taken and lies on bytes that only volatile accesses touch.
func (w *walk) findSurplus() {
	owners, last := map[uint64]*match{}, map[*interp.Object]int{}
	byEvent := make([]*match, len(w.events))
	claim := func(m *match) {
		for at := range uint64(len(m.step.data)) {
			owners[m.address+at] = m
		}
	}
	for i := range slices.Backward(w.matched) {
		m := &w.matched[i]
		if w.subject != nil && m.step.object != w.subject {
			continue
		}
		for _, piece := range m.pieces {
			byEvent[piece], last[m.step.object] = m, max(last[m.step.object], piece)
		}
		if m.step.object.Space != ssa.Private {
			claim(m)
		}
	}
	for i := range w.events {
		e := &w.events[i]
		if byEvent[i] != nil {
			claim(byEvent[i])
		}
		for at := e.address; at < e.end() && !w.taken[i]; at++ {
			m := owners[at]
			if m == nil {
				continue
			}
			// After its last use, a stack slot's bytes pass to whoever stores there next.
			if m.step.object.Space == ssa.Private && i > last[m.step.object] && e.kind() != interp.Load && !w.repeats(i) {
				delete(owners, at)
				continue
			}
			if w.mayBePlain(e, m.step, m.address) {
				continue
			}
			w.fail(m.step, fault{Surplus, i}, fmt.Sprintf("the assembly also makes a %d-byte %s there, which the IR does not", e.size(), e.kind()))
			return
		}
	}
}

// repeats reports whether an event does just what the one before it did.
func (w *walk) repeats(i int) bool {
	a, b := &w.events[i-1], &w.events[i]
	return a.address == b.address && a.kind() == b.kind() && bytes.Equal(w.bytes(a), w.bytes(b))
}

// explain words the mismatch of a step that has no events.
func (w *walk) explain(s *step, address uint64, why fault) {
	// It may have been made too soon, and passed over.
	early := w.matcher
	early.cursor = &cursor{taken: w.taken}
	if pieces, _ := early.find(s, address); pieces != nil && !w.mayBePlain(&w.events[pieces[0]], s, address) && len(w.matched) > 0 {
		if previous := &w.matched[len(w.matched)-1]; w.lacks(previous) { // then that step took a later one's event
			w.fail(previous.step, fault{Missing, pieces[0]}, "the assembly does not make it")
			return
		}
		w.fail(s, fault{OutOfOrder, pieces[0]}, fmt.Sprintf("the assembly makes it before the %s, which should come first", &w.steps[w.done-1]))
		return
	}
	if why.event < 0 || w.mayBePlain(&w.events[why.event], s, address) && why.flaw != Unmarked {
		w.explainMissing(s, address)
		return
	}
	e := &w.events[why.event]
	at := int64(e.address - address)
	switch {
	case why.flaw == WrongWidth:
		w.fail(s, why, fmt.Sprintf("the assembly's %s is of %d bytes at offset %d", e.kind(), e.size(), int64(s.offset)+at))
	case why.flaw == Unmarked:
		w.fail(s, why, "the assembly makes it without the cache bits or the qualifier that volatile needs")
	case s.kind == interp.Atomic:
		w.fail(s, why, fmt.Sprintf("it should leave %s, but the assembly leaves %s", hex(s.stored()), hex(w.stored(e)[-at:][:len(s.data)])))
	default:
		at, shared := w.overlap(e, s, address)
		w.fail(s, why, fmt.Sprintf("its value should be %s, but is %s in the assembly", hex(s.data[at:][:len(shared)]), hex(shared)))
	}
}

// lacks reports whether the machine makes fewer accesses like a step than the IR does.
func (w *walk) lacks(m *match) bool {
	balance := 0
	for _, s := range w.steps {
		if s.object == m.step.object && s.offset == m.step.offset && s.kind == m.step.kind {
			balance--
		}
	}
	for _, e := range w.events {
		if e.address == m.address && e.kind() == m.step.kind {
			balance++
		}
	}
	return balance < 0 && !w.cut
}

func (w *walk) explainMissing(s *step, address uint64) {
	if w.cut && w.wave.Status != sim.Exited {
		return
	}
	since := int64(0)
	if w.next > 0 {
		since = w.events[w.next-1].time
	}
	w.fail(s, fault{Missing, min(w.next, len(w.events)-1)}, "the assembly does not make it")
	if merged := w.mergedAtomic(s, address, since); merged != nil {
		w.mismatch.Message += ", but seems to make one atomic for several lanes"
		w.blame(merged)
	}
}

func (w *walk) blame(e *event) {
	w.mismatch.AssemblyLine, w.mismatch.time = w.Program.Insts[e.op.Inst].Line, e.time
}

func hex(data []byte) string {
	data = slices.Clone(data)
	slices.Reverse(data)
	return fmt.Sprintf("%#x", data)
}

func (w *walk) fail(s *step, why fault, complaint string) {
	w.mismatch = &Mismatch{Who: w.Who, Flaw: why.flaw, Pos: s.value.Pos, Message: fmt.Sprintf("group %d, work-item %d: %s: %s", w.Group, w.Local, s, complaint)}
	if why.event >= 0 {
		w.blame(&w.events[why.event])
	}
}
