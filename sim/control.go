package sim

import (
	"fmt"
	"math/bits"

	"github.com/volsim/volsim/sim/micro"
)

func (w *Wave) control(op *micro.Op) {
	s, exec := &w.state, w.Exec()
	if op.Inst >= 0 {
		w.state.LastInst = op.Inst
	}
	switch labels := w.worker.plan.Labels; op.Code {
	case micro.Jump:
		w.jump(labels[op.Target])
	case micro.JumpIfZero, micro.JumpIfSet:
		if (w.Scalar(op.A, 1) == 0) == (op.Code == micro.JumpIfZero) {
			w.jump(labels[op.Target])
		} else {
			w.moveTo(s.PC + 1)
		}
	case micro.JumpIndirect:
		if target, ok := w.codeAt(w.Scalar(op.A, 2), 0); ok {
			s.Fuel-- // whichever way it goes, as a Call does
			w.moveTo(target)
		}
	case micro.Branch, micro.BranchNot:
		taken := w.truth(op.A) & exec
		if op.Code == micro.BranchNot {
			taken ^= exec
		}
		if taken != 0 && labels[op.Target] <= s.PC {
			s.Fuel--
		}
		w.split(labels[op.Target], taken, s.PC+1, exec^taken)
	case micro.Call:
		w.call(op)
	case micro.Return:
		w.leave()
	case micro.Exit:
		w.resume()
	case micro.Barrier, micro.Arrive:
		w.arrive(op)
	case micro.SyncLanes:
		members := exec
		for i := range eachLane(exec) {
			if members |= w.Value(op.A, 1, i); !op.A.PerLane() {
				break
			}
		}
		w.wait(forLanes, members)
	default:
		w.fail(Trapped, exec, op.Text)
	}
}

func (w *Wave) jump(pc int32) {
	if pc <= w.state.PC {
		w.state.Fuel--
	}
	w.moveTo(pc)
}

func (w *Wave) moveTo(pc int32) {
	if w.state.PC = pc; w.worker.plan.Rank[pc] >= w.state.Limit {
		w.giveWay()
	}
}

func (w *Wave) codeAt(address, lanes uint64) (int32, bool) {
	labels, label := w.worker.plan.Labels, micro.Label(uint32(address)>>2)
	if label.Address() != address || int(label) >= len(labels) || labels[label] < 0 {
		w.fail(BadAddress, lanes, fmt.Sprintf("jump to address %#x, where there is no code", address))
		return 0, false
	}
	return labels[label], true
}

func (w *Wave) call(op *micro.Op) {
	exec, s := w.Exec(), &w.state
	if w.state.Frame.Level() >= MaxCallDepth {
		w.fail(BadAddress, exec, fmt.Sprintf("the stack has overflowed: calls are nested %d deep", MaxCallDepth))
		return
	}
	f := w.worker.newFrame()
	w.calls++
	f.Serial = w.calls
	f.Caller, f.Call, f.Depth, f.Inside, f.Saved = w.state.Frame, s.PC, w.state.Frame.Level()+1, exec, f.Saved[:0]
	if keep := op.Keep; keep != nil {
		f.Saved = append(f.Saved, s.Rows[int(keep.FirstRow.Index)*w.lanes:][:keep.Rows*w.lanes]...)
		f.Saved = append(f.Saved, s.Words[keep.FirstMask.Index:][:2*keep.Masks]...)
	}
	for rest := exec; rest != 0; {
		address, same := w.Value(op.A, 2, bits.TrailingZeros64(rest)), rest
		if op.A.PerLane() {
			for i := range eachLane(rest) {
				if w.Value(op.A, 2, i) != address {
					same &^= 1 << i
				}
			}
		}
		target, ok := w.codeAt(address, same)
		if !ok {
			return
		}
		w.park(target, same, f)
		rest &^= same
	}
	s.Fuel--
	w.resume()
}

// leave returns the running lanes from their call.
func (w *Wave) leave() {
	f, exec := w.state.Frame, w.Exec()
	if f == nil {
		w.resume()
		return
	}
	if keep := w.worker.plan.Ops[f.Call].Keep; keep != nil {
		rows := w.state.Rows[int(keep.FirstRow.Index)*w.lanes:][:keep.Rows*w.lanes]
		if w.allActive() {
			copy(rows, f.Saved)
		} else {
			for i := range eachLane(exec) {
				for ; i < len(rows); i += w.lanes {
					rows[i] = f.Saved[i]
				}
			}
		}
		for i, saved := range f.Saved[len(rows):] {
			word, active := &w.state.Words[int(keep.FirstMask.Index)+i], uint32(exec>>(i%2*32))
			*word = *word&^active | saved&active
		}
	}
	w.park(f.Call+1, exec, f.Caller)
	// An observer may have cloned the group, and the clone shares its frames.
	if f.Inside &^= exec; f.Inside == 0 && w.Group.observer == nil {
		w.worker.spareFrames = append(w.worker.spareFrames, f)
	}
	w.resume()
}

func (t *worker) newFrame() *frame {
	if len(t.spareFrames) == 0 {
		return &frame{}
	}
	last := len(t.spareFrames) - 1
	f := t.spareFrames[last]
	t.spareFrames = t.spareFrames[:last]
	return f
}
