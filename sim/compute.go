package sim

import (
	"math/bits"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// scratch is a thread's working space for executing operations one at a time.
type scratch struct {
	evaluator lane.Evaluator
	bound     lane.Rows
	result    [2]lane.Row
	// spread holds scalars copied to every lane, by operand and then by a hash of the value.
	spread   [6][16]lane.Row
	expanded [6]lane.Row // masks
	moved    Access
	active   listedLanes
}

// spreadBits holds, for any four bits of a mask, what their lanes read.
var spreadBits = func() (table [16][4]uint32) {
	for i := range 16 * 4 {
		table[i/4][i%4] = -uint32(i / 4 >> (i % 4) & 1)
	}
	return table
}()

// read returns a word of an operand as a row. Rows in use together need different slots.
func (w *Wave) read(o micro.Operand, slot int) *lane.Row {
	switch o.Place {
	case micro.InRow:
		return w.row(o.Index)
	case micro.InMask, micro.InBallot:
		row, mask := &w.worker.expanded[slot], w.Scalar(o, 2)
		for i := 0; i < w.lanes; i, mask = i+4, mask>>4 {
			*(*[4]uint32)(row[i:]) = spreadBits[mask&15]
		}
		return row
	}
	value := uint32(w.Scalar(o, 1))
	row := &w.worker.spread[slot][value*0x9e3779b1>>28]
	if row[0] != value {
		eight := [8]uint32{value, value, value, value, value, value, value, value}
		for i := 0; i < len(row); i += len(eight) {
			*(*[8]uint32)(row[i:]) = eight
		}
	}
	return row
}

// readWords is read for up to two words, in neighbouring slots. The rest are zero.
func (w *Wave) readWords(o *micro.Operand, words, slot int) (low, high *lane.Row) {
	switch {
	case words == 0:
		return &zeroRow, &zeroRow
	case words == 2:
		return w.read(*o, slot), w.read(o.Next(1), slot+1)
	case o.Place == micro.InRow:
		return w.row(o.Index), &zeroRow
	}
	return w.read(*o, slot), &zeroRow
}

// truth returns the lanes in which an operand is not zero. Only the active ones are sure to be right.
func (w *Wave) truth(o micro.Operand) uint64 {
	if o.Place == micro.InMask || o.Place == micro.InBallot {
		return w.Scalar(o, 2)
	}
	return w.nonzero(w.read(o, 0))
}

func (w *Wave) nonzero(row *lane.Row) (lanes uint64) {
	bit := func(word uint32) uint64 { return -uint64(word) >> 63 }
	for i := w.reach() - 4; i >= 0; i -= 4 {
		four := (*[4]uint32)(row[i:])
		lanes = lanes<<4 | (bit(four[3])<<3 | bit(four[2])<<2 | bit(four[1])<<1 | bit(four[0]))
	}
	return lanes
}

// reach is how many lanes must be computed to cover the active ones. Kernels take 16 at a time.
func (w *Wave) reach() int { return min((bits.Len64(w.Exec()|1)+15)&^15, w.lanes) }

func (w *Wave) allActive() bool { return w.Exec() == 1<<w.lanes-1 }

// write sets the active lanes of a row or a mask.
func (w *Wave) write(dst micro.Operand, from *lane.Row) {
	exec := w.Exec()
	switch dst.Place {
	case micro.InRow:
		row := w.row(dst.Index)
		if dst.Temporary || w.allActive() {
			copy(row[:w.lanes], from[:])
			return
		}
		lanes := w.worker.active.of(exec)
		if n := len(lanes); n > 0 && int(lanes[n-1]-lanes[0]) == n-1 { // one stretch
			copy(row[lanes[0]:][:n], from[lanes[0]:])
			return
		}
		for _, i := range lanes {
			row[i&63] = from[i&63]
		}
	case micro.InMask:
		w.setScalar(dst, 2, w.Scalar(dst, 2)&^exec|w.nonzero(from)&exec)
	case micro.InBallot:
		w.setScalar(dst, 2, w.nonzero(from)&exec)
	}
}

func (w *Wave) compute(op *micro.Op) {
	t, shape := w.worker, op.Shape()
	if op.Dst.Place == micro.InWord {
		a, b, c := w.Scalar(op.A, int(shape[1])), w.Scalar(op.B, int(shape[2])), w.Scalar(op.C, int(shape[3]))
		if op.Code == micro.Custom {
			w.setScalar(op.Dst, int(shape[0]), op.Func.Eval(a, b, c))
		} else {
			w.setScalar(op.Dst, int(shape[0]), t.evaluator.Eval(op.Lane, a, b, c))
		}
		return
	}
	r := &t.bound
	r.Lo[1], r.Hi[1] = w.readWords(&op.A, int(shape[1]), 0)
	r.Lo[2], r.Hi[2] = w.readWords(&op.B, int(shape[2]), 2)
	r.Lo[3], r.Hi[3] = w.readWords(&op.C, int(shape[3]), 4)
	r.Lanes, r.Lo[0], r.Hi[0] = w.reach(), &t.result[0], &t.result[1]
	direct := op.Dst.Place == micro.InRow && (op.Dst.Temporary || w.allActive())
	if direct {
		if r.Lo[0] = w.row(op.Dst.Index); shape[0] == 2 {
			r.Hi[0] = w.row(op.Dst.Index + 1)
		}
	}
	if op.Code == micro.Custom {
		lane.Each(r, op.Func.Eval)
	} else {
		t.kernels[op.Lane](r)
	}
	if !direct {
		for i := range int(shape[0]) {
			w.write(op.Dst.Next(i), &t.result[i])
		}
	}
}

var zeroRow lane.Row

func (w *Wave) crossLanes(op *micro.Op) {
	last, exec, result := uint32(w.lanes-1), w.Exec(), &w.worker.result[0]
	switch op.Code {
	case micro.ReadLane:
		w.setScalar(op.Dst, 1, w.Value(op.A, 1, int(uint32(w.Scalar(op.B, 1))&last)))
		return
	case micro.WriteLane:
		w.row(op.Dst.Index)[uint32(w.Scalar(op.B, 1))&last] = uint32(w.Scalar(op.A, 1))
		return
	case micro.Permute:
		exec = ^uint64(0)
	}
	values, others := w.read(op.A, 0), w.read(op.B, 1)
	if op.Code == micro.Scatter {
		clear(result[:])
		for i := range eachLane(exec) {
			result[others[i]&last] = values[i]
		}
	} else {
		for i, other := range others[:w.lanes] {
			other &= last & 63
			result[i] = values[other] & -uint32(exec>>other&1)
		}
	}
	w.write(op.Dst, result)
}
