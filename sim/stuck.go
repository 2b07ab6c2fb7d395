package sim

import (
	"maps"
	"slices"

	"github.com/volsim/volsim/sim/micro"
)

// No clock decides that a kernel hangs: it is proved. A group that has run for long is probed, that
// is, run slowly for a while with each wave's operations recorded. Lanes are stuck if they come back
// to where they were, and nothing that has changed on the way (a count of attempts, say) can reach a
// branch, an address, or memory that some cycle relies on. They will then repeat those operations
// until someone else stores. When that holds of every group at once, nobody will.

// probe is the record of one wave.
type probe struct {
	from            *Wave // a copy made at the start of the cycle being looked for
	call            int64 // the one it was in; frames are used again, so from.frame does not say
	trace           []traced
	patience        int    // how long a cycle may be before a later start is tried
	tested          []bool // the last set of changed registers that proved nothing
	stuck           uint64 // the lanes proved so
	complete        bool   // they are all that could run
	barrier         bool   // their cycle passes one
	lanes           uint64 // those that have run since the start
	read            uint64 // the last address that the cycle relies on
	readAt          int32
	changed, relied footprint // the memory that the wave has changed, and the rest that its cycles read
	report          string
	line            int
}

type traced struct {
	pc      int32
	exec    uint64
	private micro.Span // the rows of private memory that it touched, numbered after the registers
	// The other memory that it touched.
	addresses []uint64
}

// footprint is a set of words of memory, by flat address.
type footprint map[uint64]bool

// maxChanged is how many words a wave may change before it counts as hard at work.
const maxChanged = 256

func (f footprint) add(address uint64, size int) {
	for word := address &^ 3; word < address+uint64(size); word += 4 {
		f[word] = true
	}
}

func (f footprint) meets(other footprint) bool {
	for word := range f {
		if other[word] {
			return true
		}
	}
	return false
}

func (t *traced) footprint(op *micro.Op) footprint {
	f := footprint{}
	for _, address := range t.addresses {
		f.add(address, int(op.Size))
	}
	return f
}

// probe reports whether the group is stuck. It takes a small part of the time that so many turns do.
func (g *Group) probe(turns int) bool {
	t, patience := g.worker, 64
	if g.stuck { // so it is in its cycle from the start
		patience = max(patience, t.longestProof)
	}
	for _, w := range g.Waves {
		w.probe = &probe{patience: patience, changed: footprint{}, relied: footprint{}}
	}
	defer func() {
		g.reports, g.reportLine = g.reports[:0], 0
		for _, w := range g.Waves {
			if g.reports = append(g.reports, w.probe.report); g.reportLine == 0 {
				g.reportLine = w.probe.line
			}
			w.probe, w.state.Fuel, w.state.Refused = nil, turnFuel, 0
		}
	}()
	allowed := max((256+16*turns)*len(g.Waves), 4*t.longestProof)
	for budget := allowed; budget > 0 && !g.Done; budget-- {
		allStuck, noneRuns, blocksOthers := true, true, false
		for _, w := range g.Waves {
			p := w.probe
			if w.Status == Ready && (!p.complete || p.barrier) {
				budget -= w.probeBlock()
			}
			if len(p.changed) > maxChanged {
				return false
			}
			allStuck = allStuck && (p.complete || w.Status == Exited)
			noneRuns = noneRuns && (p.complete && !p.barrier || w.Status != Ready)
			blocksOthers = blocksOthers || p.complete && !p.barrier
		}
		if g.settle(); !g.Done && (allStuck || noneRuns && blocksOthers) {
			t.longestProof = max(t.longestProof, allowed-budget)
			return g.disturbsNobody()
		}
	}
	return false
}

// probeBlock runs one block and returns its length.
func (w *Wave) probeBlock() int {
	p, s, plan := w.probe, &w.state, w.worker.plan
	if p.from == nil || len(p.trace) > p.patience {
		p.from, p.trace, p.tested, p.patience = w.clone(), p.trace[:0], nil, 2*p.patience
		p.lanes, p.read, p.call = 0, 0, w.state.Frame.Number()
	}
	if len(p.trace) > 0 && !p.complete && w.repeats() {
		w.noteStuck()
		return 0
	}
	length := int(plan.BlockAt(s.PC).End - s.PC)
	for i := 0; i < length && w.Status == Ready; i++ {
		step := traced{pc: s.PC, exec: w.Exec()}
		access := &w.worker.moved
		access.Lanes = 0
		w.step()
		step.private = w.privateRows(access)
		for i := range eachLane(access.Lanes) {
			if address := access.Address[i]; address>>32 != micro.PrivateAperture || access.Op.Code == micro.Atomic {
				step.addresses = append(step.addresses, address)
			}
		}
		step.addresses = slices.Compact(step.addresses)
		p.trace, p.lanes = append(p.trace, step), p.lanes|step.exec
	}
	return length
}

func (w *Wave) noteStuck() {
	p, plan := w.probe, w.worker.plan
	p.stuck |= p.lanes
	p.barrier = slices.ContainsFunc(p.trace, func(t traced) bool { return plan.Ops[t.pc].Code == micro.Barrier })
	for _, step := range p.trace {
		if op := &plan.Ops[step.pc]; op.Code != micro.Store && len(step.addresses) > 0 {
			if read := step.footprint(op); !read.meets(p.changed) {
				maps.Copy(p.relied, read)
				if op.Space != micro.Constant || p.read == 0 {
					p.read, p.readAt = step.addresses[0], step.pc
				}
			}
		}
	}
	w.describeCycle()
	p.complete = plan.Control != micro.Independent || p.barrier ||
		!slices.ContainsFunc(w.runnable(), func(other path) bool { return other.Lanes&^p.stuck != 0 })
	if !p.complete {
		p.from = nil
		w.Yield()
	}
}

func (w *Wave) privateRows(a *Access) (rows micro.Span) {
	base := micro.Register(w.worker.Program.Words + w.worker.Program.Rows)
	for i := range eachLane(a.Lanes) {
		if address := a.Address[i]; address>>32 == micro.PrivateAperture {
			first, end := base+micro.Register(uint32(address)/4), base+micro.Register((uint32(address)+uint32(a.Op.Size)+3)/4)
			if rows.End == 0 {
				rows.First = first
			}
			rows = micro.Span{First: min(rows.First, first), End: max(rows.End, end)}
		}
	}
	return rows
}

// repeats reports whether the wave is bound to do again what it has done since probe.from.
func (w *Wave) repeats() bool {
	p := w.probe
	now, then := &w.state, &p.from.state
	if now.PC != then.PC || w.Exec() != p.from.Exec() || w.state.Frame.Number() != p.call || len(now.Private) != len(then.Private) ||
		!slices.Equal(w.state.Ready, p.from.state.Ready) || !slices.Equal(w.waiting, p.from.waiting) {
		return false
	}
	var differs []bool
	for i, word := range now.Words {
		differs = append(differs, word != then.Words[i])
	}
	for _, pair := range [][2][]uint32{{now.Rows[:w.worker.Program.Rows*w.lanes], then.Rows}, {now.Private, then.Private}} {
		for at := 0; at < len(pair[0]); at += w.lanes {
			differs = append(differs, !slices.Equal(pair[0][at:][:w.lanes], pair[1][at:][:w.lanes]))
		}
	}
	if slices.Equal(differs, p.tested) {
		return false
	}
	p.tested = slices.Clone(differs)
	for {
		known := len(p.changed)
		after, harmless := w.followDifferences(slices.Clone(differs))
		spread := len(p.changed) > known
		for i, tainted := range after {
			spread, differs[i] = spread || tainted && !differs[i], differs[i] || tainted
		}
		if !harmless || !spread {
			return harmless
		}
	}
}

// followDifferences carries a set of differing registers through the trace.
func (w *Wave) followDifferences(differs []bool) (after []bool, harmless bool) {
	plan := w.worker.plan
	in := func(spans ...micro.Span) bool {
		return slices.ContainsFunc(spans, func(s micro.Span) bool { return slices.Contains(differs[s.First:s.End], true) })
	}
	// A return brings back registers that the callee has overwritten.
	restores := slices.ContainsFunc(w.probe.trace, func(t traced) bool { return plan.Ops[t.pc].Keep != nil })
	for _, step := range w.probe.trace {
		op := &plan.Ops[step.pc]
		writes, reads := plan.Touches(op)
		tainted, replaced := in(reads[:]...) || op.Code == micro.Clock, op.Code != micro.WriteLane
		switch {
		case len(step.addresses) > 0 && !in(reads[:2]...) && len(w.probe.changed) > 0 && step.footprint(op).meets(w.probe.changed):
			// Whatever it stores may change from now on, and what it loads already does.
			for _, address := range step.addresses {
				w.probe.changed.add(address, int(op.Size))
			}
			if tainted = true; step.private.End != 0 {
				return nil, false
			}
		case op.Code == micro.Store && len(step.addresses) == 0 && !in(reads[:2]...):
			writes, replaced = step.private, int(step.private.End-step.private.First)*4 == int(op.Size)
		case tainted && (op.WritesExec() || op.Code >= micro.Load && op.Code != micro.Clock):
			return nil, false
		default:
			tainted = tainted || in(step.private)
		}
		// A write to some of the lanes leaves the differences in the others.
		replaced = replaced && !restores && (!op.Dst.PerLane() && op.Code != micro.Store || op.Dst.Place == micro.InBallot || op.Dst.Temporary || step.exec == w.probe.lanes)
		for r := writes.First; r < writes.End; r++ {
			differs[r] = tainted || differs[r] && !replaced
		}
	}
	return differs, true
}
