package sim

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
)

func (w *Wave) update(a *Access) {
	op, changed := a.Op, false
	words, kept := op.DataWords(), ^uint64(0)>>(64-8*op.Size)
	cs, ds := w.read(op.C, 0), w.read(op.D, 1)
	for i := range a.eachLane {
		c, d := uint64(cs[i])&kept, uint64(ds[i])&kept
		if words == 2 {
			c, d = w.Value(op.C, words, i), w.Value(op.D, words, i)
		}
		old, stored := w.updateOne(op, a.Address[i], i, c, d)
		a.Data[0][i], a.Data[1][i], a.Stored[i] = uint32(old), uint32(old>>32), stored
		if changed = changed || old != stored; old != stored && w.probe != nil {
			w.probe.changed.add(a.Address[i], int(op.Size))
		}
	}
	if !changed && op.Update <= micro.CompareExchange {
		w.state.Refused, w.state.Fuel = 1, min(w.state.Fuel, native.RefusedFuel)
	}
}

// oddAtomics guards the atomic operations that the host cannot do itself.
var oddAtomics sync.Mutex

func (w *Wave) updateOne(op *micro.Op, address uint64, laneID int, c, d uint64) (old, stored uint64) {
	size, e := int(op.Size), &w.worker.evaluator
	if address>>32 >= micro.FirstObject && w.worker.threads > 1 {
		host := unsafe.Pointer(&w.state.Regions[address>>32].Bytes[uint32(address)])
		for aligned := uintptr(host)%uintptr(size) == 0; aligned && size >= 4; {
			if size == 4 {
				old = uint64(atomic.LoadUint32((*uint32)(host)))
			} else {
				old = atomic.LoadUint64((*uint64)(host))
			}
			stored = op.Update.Apply(e, size, old, c, d)
			if size == 4 && atomic.CompareAndSwapUint32((*uint32)(host), uint32(old), uint32(stored)) ||
				size == 8 && atomic.CompareAndSwapUint64((*uint64)(host), old, stored) {
				return old, stored
			}
		}
		oddAtomics.Lock()
		defer oddAtomics.Unlock()
	}
	if size == 4 {
		word := w.hostWord(address, laneID)
		old = uint64(*word)
		stored = op.Update.Apply(e, size, old, c, d)
		*word = uint32(stored)
		return old, stored
	}
	for at := 0; at < size; at += 4 {
		old |= uint64(w.loadWord(address+uint64(at), min(size, 4), laneID)) << (8 * at)
	}
	stored = op.Update.Apply(e, size, old, c, d)
	for at := 0; at < size; at += 4 {
		w.storeWord(address+uint64(at), min(size, 4), laneID, uint32(stored>>(8*at)))
	}
	return old, stored
}

func (w *Wave) fence(op *micro.Op) {
	w.worker.fences.Add(1) // an atomic operation orders the host's own accesses
	if observer := w.Group.observer; observer != nil {
		observer.Sync(w, op, w.Exec())
	}
}
