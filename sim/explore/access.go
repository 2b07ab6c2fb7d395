package explore

import (
	"fmt"
	"iter"

	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// A piece is the part of a lane's access that falls in one cell, or in memory of the thread's own.
type piece struct {
	address  uint64
	at, size int   // in the access
	cell     int32 // -1 if it is not shared
}

// Access implements sim.Observer.
func (t *tracer) Access(w *sim.Wave, a *sim.Access) {
	op, state := a.Op, &t.waves[w.Index]
	if op.Space == micro.Flat {
		state.divert(a)
	}
	for laneID := range eachBit(a.Lanes) {
		address := a.Address[laneID]
		e := event{inst: op.Inst, lanes: 1 << laneID, scalar: op.Dst.Place == micro.InWord}
		switch object := address >> 32; {
		case object == micro.PrivateAperture:
			state.accessPrivate(op, laneID, uint32(address))
			continue
		case object == micro.SharedAperture:
			address |= sharedMark | uint64(t.group)<<groupShift
			e.counter = micro.SharedAndScalar
		case t.start.Objects[object].ReadOnly:
			continue
		case e.scalar:
			e.counter, e.lanes = scalarLoads, t.threads[t.threadOf(w, laneID)].lanes
		}
		i := t.threadOf(w, laneID)
		by := user{true, int16(t.group), int16(i)}
		if e.scalar { // the scalar cache misses its own wave's stores, as another group's L1 would
			by.group = ^by.group
		}
		for p := range t.pieces(address, op, by) {
			e.cell, e.known = p.cell, state.sources>>laneID&1 == 0
			switch op.Code {
			case micro.Load:
				p.put(a, laneID, t.load(w, i, p, e))
			case micro.Store:
				e.value = p.get(a, laneID)
				t.store(w, i, p, e, true)
			default:
				kept := bitsOf(0, p.size)
				e.update = &update{op.Update, w.Value(op.C, op.DataWords(), laneID) & kept, w.Value(op.D, op.DataWords(), laneID) & kept}
				old := t.load(w, i, p, e)
				p.put(a, laneID, old)
				oldKnown := state.loaded>>laneID&1 == 0
				e.value, e.known = t.apply(e.update, p.size, old), e.known && (oldKnown || op.Update == micro.Exchange)
				t.store(w, i, p, e, !oldKnown || e.value != old)
			}
		}
	}
	if len(t.footprint.blocks) > MaxTouchedBytes/8 && t.err == nil {
		t.err = fmt.Errorf("the launch is too large to explore: it touches more than the limit of %d KiB", MaxTouchedBytes>>10)
	}
}

// divert counts a flat access by the memory that it reaches. It raises the other counter too, but
// keeps no order there, so a wait cannot count on it.
func (s *waveState) divert(a *sim.Access) {
	var shared uint64
	for i := range eachBit(a.Lanes) {
		if a.Address[i]>>32 == micro.SharedAperture {
			shared |= 1 << i
		}
	}
	if shared == 0 {
		return
	}
	if s.raised[micro.SharedAndScalar]++; shared == a.Lanes {
		s.raised[micro.VectorMemory]--
	}
}

func (t *tracer) apply(u *update, size int, old uint64) uint64 {
	return u.Apply(&t.evaluator, size, old, u.c, u.d)
}

// pieces notes an access in the footprint, and cuts it at the edges of cells.
func (t *tracer) pieces(address uint64, op *micro.Op, by user) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for at, size := 0, int(op.Size); at < size; {
			p := piece{address: address + uint64(at), at: at, cell: -1}
			p.size = min(size-at, 8-int(p.address%8))
			b := t.footprint.note(p.address, p.size, by, op.Code != micro.Load)
			whole := p.size
			if b.written&b.manyThreads>>(p.address%8)&(1<<p.size-1) != 0 {
				p.size = b.sizeAt(int(p.address % 8))
			}
			if cell, shared := t.footprint.index[p.address]; shared && t.footprint.cells[cell].size == p.size {
				p.cell = cell
			}
			if op.Code == micro.Atomic && p.size != whole && t.err == nil {
				t.err = diag.Errorf(t.program.Insts[op.Inst].Line, "cannot explore an atomic on %d bytes that other accesses use only a part of", size)
			}
			if at += p.size; !yield(p) {
				return
			}
		}
	}
}

func (p piece) get(a *sim.Access, laneID int) (value uint64) {
	for i := range p.size {
		at := p.at + i
		value |= uint64(a.Data[at/4][laneID]>>(at%4*8)&0xff) << (8 * i)
	}
	return value
}

func (p piece) put(a *sim.Access, laneID int, value uint64) {
	for i := range p.size {
		word, shift := &a.Data[(p.at+i)/4][laneID], (p.at+i)%4*8
		*word = *word&^(0xff<<shift) | uint32(value>>(8*i)&0xff)<<shift
	}
}

// load returns a piece's value, or 0 for now if that is unknown.
func (t *tracer) load(w *sim.Wave, thread int, p piece, e event) (value uint64) {
	if p.cell < 0 {
		own, bits := t.own[p.address&^7], bitsOf(p.address, p.size)
		e.known = own.unknown&bits == 0
		value = (own.value&own.written | startOf(t.start, p.address&^7)&^own.written) & bits >> (p.address % 8 * 8)
	} else if twin := t.twin(w, thread, load, e); twin != nil {
		e.known, value = twin.known, twin.value
	} else {
		value, e.known = t.given[ref{thread: int32(thread), index: int32(len(t.threads[thread].events))}]
		e.kind, e.value = load, value
		t.emit(w, thread, e)
	}
	if !e.known {
		t.waves[w.Index].loaded |= e.lanes
	}
	return value
}

// store also ends the search for a spin, unless it is an atomic that changes nothing.
func (t *tracer) store(w *sim.Wave, thread int, p piece, e event, changes bool) {
	if p.cell < 0 {
		old, bits := t.own[p.address&^7], bitsOf(p.address, p.size)
		own := ownBlock{old.value&^bits | e.value<<(p.address%8*8), old.written | bits, old.unknown &^ bits}
		if !e.known {
			own.unknown |= bits
		}
		t.own[p.address&^7], changes = own, own != old
	} else if twin := t.twin(w, thread, store, e); twin != nil {
		twin.value = e.value
	} else {
		e.kind = store
		t.emit(w, thread, e)
	}
	if changes {
		clear(t.progress[thread].states)
	}
}

// twin finds the event that the same instruction has made for another lane of a GCN wave, and adds
// the lane to it. Atomics are made lane by lane.
func (t *tracer) twin(w *sim.Wave, thread int, kind eventKind, e event) *event {
	events := t.threads[thread].events
	for i := len(events) - 1; e.update == nil && i >= 0 && events[i].turn == t.waves[w.Index].turn; i-- {
		if events[i].kind == kind && events[i].cell == e.cell {
			events[i].lanes |= e.lanes
			return &events[i]
		}
	}
	return nil
}
