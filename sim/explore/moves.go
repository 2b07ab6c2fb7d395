package explore

import (
	"slices"

	"github.com/volsim/volsim/sim/micro"
)

// appendIssues adds the moves in which a wave goes on to its next event.
func (m *cacheSearch) appendIssues(moves []move, group int, u *unit) []move {
	active := 0 // the waves that have neither ended nor reached a barrier
	for wave, th := range u.threads {
		if rest := th.events[u.next[wave]:]; len(rest) == 0 && th.status < spinning || len(rest) > 0 && rest[0].kind != barrier {
			active++
		}
	}
	for wave := range u.threads {
		events := u.threads[wave].events
		r := request{wave: int32(wave), first: u.next[wave], end: u.next[wave] + 1}
		if int(r.first) == len(events) {
			continue
		}
		e := events[r.first]
		for int(r.end) < len(events) && events[r.end].turn == e.turn && events[r.end].counter == e.counter {
			r.end++
		}
		unseen := true
		switch {
		case e.kind == barrier:
			if active == 0 && e.party != 0 {
				return append(moves, move{group, true, func(c chip, u *unit) { m.passBarrier(c, u, r) }})
			}
			continue
		case e.kind == wait:
			awaited := func(q request) bool { return q.wave == r.wave && q.first <= e.upTo[u.eventsOf(q)[0].counter] }
			if slices.ContainsFunc(u.vector, awaited) || slices.ContainsFunc(u.other, awaited) {
				continue
			}
		case m.invalidates(e, true) && len(u.dirty) > 0: // later scalar loads must find what L2 holds in the history
			continue
		case e.kind == fence && !m.writesBack(e): // loads that are under way might still have hit
			unseen = active == 1 && !slices.ContainsFunc(slices.Concat(u.vector, u.other), func(q request) bool { return !q.done && u.eventsOf(q)[0].kind == load })
		case e.counter == micro.VectorMemory: // the waves compete for places in the queue
			unseen = active == 1
		}
		moves = append(moves, move{group, unseen, func(c chip, u *unit) { m.issue(c, u, r) }})
	}
	return moves
}

func (m *cacheSearch) passBarrier(c chip, u *unit, r request) {
	for wave := range u.threads {
		if int(u.next[wave]) < len(u.threads[wave].events) {
			u.next[wave]++
		}
	}
	c.log = &entry{previous: c.log, trace: u.trace, request: r}
	m.visit(c)
}

func (m *cacheSearch) issue(c chip, u *unit, r request) {
	u.next[r.wave] = r.end
	switch e := u.eventsOf(r)[0]; {
	case e.kind == wait || e.kind == fence && !m.writesBack(e):
		c.log = &entry{previous: c.log, trace: u.trace, request: r}
		for _, scalar := range [...]bool{false, true} {
			for cell := 0; m.invalidates(e, scalar) && cell < len(c.history); cell++ {
				*u.place(event{cell: int32(cell), scalar: scalar}) = int32(len(c.history[cell]) - 1)
			}
		}
	case e.counter == micro.VectorMemory:
		u.vector = append(u.vector, r)
	default: // only each wave's own order matters here
		at := len(u.other)
		for at > 0 && u.other[at-1].wave > r.wave {
			at--
		}
		u.other = slices.Insert(u.other, at, r)
	}
	m.visit(c)
}

// appendEffects adds the moves in which a request takes effect.
func (m *cacheSearch) appendEffects(moves []move, group int, u *unit) []move {
	queued := 0
	for _, r := range slices.Concat(u.vector, u.dirty) {
		queued += int(r.end - r.first)
	}
	m.spend(queued * queued / 2048)
	for i, r := range u.dirty {
		if !slices.ContainsFunc(u.dirty[:i], func(q request) bool { return u.overlap(q, r) }) {
			moves = append(moves, move{group, false, func(c chip, u *unit) {
				u.dirty = slices.Delete(u.dirty, i, i+1)
				c.log = &entry{previous: c.log, trace: u.trace, request: r, stage: leftL2}
				m.perform(c, u, r, 0, nil)
			}})
		}
	}
	for i, r := range u.vector {
		e := u.eventsOf(r)[0]
		crosses := slices.ContainsFunc(u.eventsOf(r), m.crosses)
		staysInL2 := m.Model == WriteBack && e.kind == store && crosses && !m.has(e, 0, micro.BypassL2)
		waitsFor := func(q request) bool {
			return !q.done && (u.overlap(q, r) || e.kind == fence || staysInL2 && u.eventsOf(q)[0].kind == fence)
		}
		onlyLoads := e.kind == load && e.update == nil
		if r.done || slices.ContainsFunc(u.vector[:i], waitsFor) || !staysInL2 && !onlyLoads && slices.ContainsFunc(u.dirty, waitsFor) {
			continue
		}
		moves = append(moves, move{group, staysInL2 || !crosses, func(c chip, u *unit) {
			c.log = &entry{previous: c.log, trace: u.trace, request: r, overtaken: u.overtaken(r)}
			for u.vector[i].done = true; len(u.vector) > 0 && u.vector[0].done; {
				u.vector = u.vector[1:]
			}
			if !staysInL2 {
				m.perform(c, u, r, 0, nil)
				return
			}
			u.dirty, c.log.stage = append(u.dirty, r), enteredL2
			m.visit(c)
		}})
	}
	for i, r := range u.other {
		inLDS := func(q request) bool { return q.wave == r.wave && !u.eventsOf(q)[0].scalar }
		// A scalar load reads through L2, and can get what is held there once that has joined the history.
		if inLDS(r) && slices.ContainsFunc(u.other[:i], inLDS) || slices.ContainsFunc(u.dirty, func(q request) bool { return u.overlap(q, r) }) {
			continue
		}
		moves = append(moves, move{group, false, func(c chip, u *unit) {
			c.log = &entry{previous: c.log, trace: u.trace, request: r, overtaken: u.overtaken(r)}
			u.other = slices.Delete(u.other, i, i+1)
			m.perform(c, u, r, 0, nil)
		}})
	}
	return moves
}

// overtaken returns an earlier access of the same wave that has not taken effect, if there is one.
func (u *unit) overtaken(r request) *event {
	for _, q := range slices.Concat(u.vector, u.other) {
		if e := &u.eventsOf(q)[0]; q.wave == r.wave && q.first < r.first && !q.done && e.kind != fence {
			return e
		}
	}
	return nil
}

// perform carries out a request's events from one on, and branches where a load has a choice.
func (m *cacheSearch) perform(c chip, u *unit, r request, from int, answers []answer) {
	events := u.eventsOf(r)
	for i := from; i < len(events) && events[i].kind != fence; i++ {
		e, history := events[i], c.history[events[i].cell]
		reply := func(value uint64) []answer {
			return append(slices.Clip(answers), answer{r.wave, r.first + int32(i), value})
		}
		if e.kind == store {
			if e.update != nil {
				e.value = m.apply(e.update, m.footprint.cells[e.cell].size, c.latest(e.cell))
			}
			if !m.crosses(e) {
				history = nil
			}
			c.history[e.cell], *u.place(e) = append(slices.Clip(history), e.value), int32(len(history))
			continue
		}
		if value, dirty := u.dirtyValue(e.cell); dirty {
			answers = reply(value)
			continue
		}
		if !m.mayHit(e) || int(*u.place(e)) == len(history)-1 {
			answers, *u.place(e) = reply(c.latest(e.cell)), int32(len(history)-1)
			continue
		}
		// Of equal values the oldest leaves the most open.
		oldest := int(*u.place(e))
		for at := len(history) - 1; at >= oldest && m.goesOn(1+len(c.history)/16); at-- {
			if slices.Contains(history[oldest:at], history[at]) {
				continue
			}
			c, u := c.fork(u.group)
			if *u.place(e) = int32(at); history[at] != c.latest(e.cell) {
				noted := *c.log
				noted.stale, c.log = &events[i], &noted
			}
			m.perform(c, u, r, i+1, reply(history[at]))
		}
		return
	}
	if answers != nil {
		resolved := *c.log
		u.trace = m.resolve(u.trace, answers...)
		resolved.trace, c.log = u.trace, &resolved
	}
	for wave, next := range u.next {
		if !m.goesOn(0) || int(next) > len(u.threads[wave].events) {
			return // the new values show that the wave was spinning all along
		}
	}
	m.visit(c)
}

func (u *unit) dirtyValue(cell int32) (value uint64, dirty bool) {
	for _, r := range u.dirty {
		for _, e := range u.eventsOf(r) {
			if e.cell == cell {
				value, dirty = e.value, true
			}
		}
	}
	return value, dirty
}
