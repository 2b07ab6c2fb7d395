package sim

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/volsim/volsim/sim/micro"
)

// describeCycle words what the running lanes are stuck on.
func (w *Wave) describeCycle() {
	p, plan := w.probe, w.worker.plan
	line, what := w.line(w.state.PC), "loop forever on line %d without reading memory again (a load that is not volatile may have been hoisted out of the loop)"
	if p.read != 0 {
		line, what = w.line(p.readAt), "spin on line %d, waiting for a store to "+strings.ReplaceAll(w.worker.nameAddress(p.read), "%", "%%")
	}
	if p.report != "" {
		p.report += "; "
	} else {
		p.line = line
	}
	p.report += w.Name(w.Exec()) + ": " + fmt.Sprintf(what, line)
	if others := w.state.All &^ p.lanes; others != 0 && plan.Control == micro.Masked {
		p.report += fmt.Sprintf(", while lockstep keeps %s switched off until they stop", laneList(others))
	}
	if held := w.runnable(); len(held) > 0 && plan.Control == micro.Lockstep {
		p.report += fmt.Sprintf(", while lockstep holds %s at line %d until they stop", laneList(held[0].Lanes), w.line(held[0].PC))
	}
}

func (m *Machine) nameAddress(address uint64) string {
	offset := int(uint32(address))
	if address>>32 != micro.SharedAperture {
		return fmt.Sprintf("offset %d of %s", offset, m.Memory.Objects[address>>32].Name)
	}
	for _, v := range m.Program.Variables {
		if v.Space == micro.Shared && v.Offset <= offset && offset < v.Offset+v.Size {
			return fmt.Sprintf("offset %d of %s", offset-v.Offset, v.Name)
		}
	}
	return fmt.Sprintf("offset %d of shared memory", offset)
}

// quiet lets threads agree that all are stuck. Each time a thread may have stored something and
// then gets stuck or ends, the epoch moves on. All must prove themselves stuck within one epoch.
type quiet struct {
	epoch           atomic.Int64
	workers, agreed int
	deadlock        bool
	// All that stuck groups have changed, and relied on. Once the two meet, one group's count may be
	// what another waits for, and no group that changes memory counts as stuck any more.
	changed, relied footprint
	entangled       bool
}

// disturbsNobody reports whether what a group's cycles change is of no concern to any cycle.
func (g *Group) disturbsNobody() bool {
	changed, relied := footprint{}, footprint{}
	for _, w := range g.Waves {
		maps.Copy(changed, w.probe.changed)
		maps.Copy(relied, w.probe.relied)
	}
	if changed.meets(relied) {
		return false
	}
	g.worker.mutex.Lock()
	defer g.worker.mutex.Unlock()
	q := &g.worker.quiet
	if !q.entangled && (changed.meets(q.relied) || relied.meets(q.changed)) {
		q.entangled, q.agreed = true, 0
		q.epoch.Add(1)
	}
	maps.Copy(q.changed, changed)
	maps.Copy(q.relied, relied)
	return !q.entangled || len(changed) == 0
}

// The states of a thread other than stuck in some epoch.
const (
	busy = -1 - iota
	newlyStuck
)

// allQuiet notes that the thread's groups were all stuck in a round that began in epoch.
func (t *worker) allQuiet(epoch int64) bool {
	defer runtime.Gosched()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch q := &t.quiet; {
	case t.quietSince == busy:
		t.quietSince, q.agreed = newlyStuck, 0
		q.epoch.Add(1)
	case epoch == q.epoch.Load() && t.quietSince != epoch:
		t.quietSince = epoch
		q.agreed++
		q.deadlock = q.deadlock || q.agreed == q.workers
	}
	return t.quiet.deadlock
}

func (t *worker) retire() {
	t.finished.Add(t.ended)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.quiet.workers, t.quiet.agreed = t.quiet.workers-1, 0
	t.quiet.epoch.Add(1)
}

func (m *Machine) deadlock(left []*Group) *Finding {
	message := "the launch can never finish: " + whereabouts(left)
	if waiting := m.Groups - m.finished.Load() - int64(len(left)); waiting > 0 {
		message += fmt.Sprintf("; %d more groups cannot start until one of these ends", waiting)
	}
	return &Finding{Kind: Deadlock, Line: left[0].reportLine, Message: message}
}

// whereabouts says where the first few waves of some groups are.
func whereabouts(groups []*Group) string {
	const shown = 4
	var places []string
	others := 0
	for _, g := range groups {
		for i, w := range g.Waves {
			switch {
			case w.Status == Exited:
			case len(places) >= shown:
				others++
			case g.stuck && g.reports[i] != "":
				places = append(places, g.reports[i])
			case w.Status == Ready:
				places = append(places, fmt.Sprintf("%s: running at line %d", w.Name(w.Exec()), w.line(w.state.PC)))
			}
			for _, p := range w.waiting {
				if p.waits != forTurn && len(places) < shown {
					places = append(places, w.describeWait(p))
				}
			}
		}
	}
	if others > 0 {
		places = append(places, fmt.Sprintf("and %d more waves", others))
	}
	if len(places) == 0 {
		return "no wave is running"
	}
	return strings.Join(places, "; ")
}

func (w *Wave) describeWait(p waiter) string {
	what := "the rest of the group at the barrier"
	if missing := p.members &^ p.Lanes & w.state.All; p.waits == forLanes && missing != 0 {
		what = laneList(missing) + " at the warp barrier"
	}
	return fmt.Sprintf("%s: waiting for %s on line %d", w.Name(p.Lanes), what, w.line(p.PC))
}
