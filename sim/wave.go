package sim

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
)

// Wave is up to 64 work-items that execute together.
type Wave struct {
	state   native.State
	Group   *Group
	Index   int // in the group
	Status  Status
	worker  *worker
	lanes   int
	waiting []waiter
	calls   int64
	clock   uint64
	probe   *probe
	// Watch, if an Observer sets it, is called before each micro-operation.
	Watch func(op *micro.Op, pc int32)
}

// Status says whether a wave can go on.
type Status uint8

// The states of a wave.
const (
	Ready Status = iota
	Blocked
	Exited
)

// startWaves is one tight loop, since for a light kernel it is a large part of the work.
func (g *Group) startWaves() {
	m := g.worker.Machine
	id, entry := [3]uint32{uint32(g.ID[0]), uint32(g.ID[1]), uint32(g.ID[2])}, m.plan.Entry
	for i, w := range g.Waves {
		s := &w.state
		fixed := (*micro.FixedWords)(unsafe.Pointer(&s.Words[0]))
		fixed.Exec, fixed.GroupID, fixed.WaveIndex = s.All, id, uint32(i)
		s.PC, s.Fuel, s.Limit, s.Order = entry, turnFuel, math.MaxInt32, 0
		w.state.Ready = w.state.Ready[:0]
		w.waiting = w.waiting[:0]
		w.Status, w.calls, w.clock, w.state.LastInst = Ready, 0, 0, -1
		if w.state.Frame != nil || len(m.plan.Unset) > 0 || len(s.Private) > 0 {
			w.clean()
		}
	}
}

// clean removes what the last wave left behind.
func (w *Wave) clean() {
	m, s := w.worker.Machine, &w.state
	for _, r := range m.plan.Unset {
		if int(r) < len(s.Words) {
			s.Words[r] = m.words[r]
		} else {
			clear(w.row(int32(int(r) - len(s.Words)))[:w.lanes])
		}
	}
	// A small stack keeps the size that the last wave gave it.
	s.Private, w.state.Frame = s.Private[:min(len(s.Private), (m.Kernel.PrivateBytes/4+64)*w.lanes)], nil
	clear(s.Private)
}

func (w *Wave) growPrivate(bytes int) {
	if more := (bytes+3)/4*w.lanes - len(w.state.Private); more > 0 {
		if old := w.state.Private; len(old)+more > cap(old) {
			w.state.Private = alignedWords(len(old) + more)[:len(old)]
			copy(w.state.Private, old)
		}
		w.state.Private = append(w.state.Private, make([]uint32, more)...)
	}
}

// Exec returns the active lanes.
func (w *Wave) Exec() uint64 { return w.Scalar(micro.Exec, 2) }

func (w *Wave) setExec(lanes uint64) { w.setScalar(micro.Exec, 2, lanes) }

// Scalar returns the value of a constant, or of one or two scalar words.
func (w *Wave) Scalar(o micro.Operand, words int) uint64 {
	value := o.Value
	if o.Place > micro.InConst {
		if value = uint64(w.state.Words[o.Index]); words == 2 {
			value |= uint64(w.state.Words[o.Index+1]) << 32
		}
	}
	if words < 2 {
		return uint64(uint32(value))
	}
	return value
}

func (w *Wave) setScalar(o micro.Operand, words int, value uint64) {
	if words == 2 { // one store, or compiled code would stall on reading both words at once
		*(*uint64)(unsafe.Pointer((*[2]uint32)(w.state.Words[o.Index:]))) = value
	} else {
		w.state.Words[o.Index] = uint32(value)
	}
}

// Value returns one or two words of any operand, as a lane sees them.
func (w *Wave) Value(o micro.Operand, words, laneID int) uint64 {
	switch o.Place {
	case micro.InRow:
		value := uint64(w.row(o.Index)[laneID])
		if words == 2 {
			value |= uint64(w.row(o.Index + 1)[laneID]) << 32
		}
		return value
	case micro.InMask, micro.InBallot:
		return w.Scalar(o, 2) >> laneID & 1 * lane.True
	}
	return w.Scalar(o, words)
}

// row overlaps the next row in a wave of 32 lanes.
func (w *Wave) row(index int32) *lane.Row { return (*lane.Row)(w.state.Rows[int(index)*w.lanes:]) }

// PrivateWords returns a copy of a lane's private memory, as far as it has been used.
func (w *Wave) PrivateWords(laneID int) []uint32 {
	words := make([]uint32, len(w.state.Private)/w.lanes)
	for i := range words {
		words[i] = w.state.Private[i*w.lanes+laneID]
	}
	return words
}

// Inst returns the index of the instruction that the wave is executing or will execute next, or -1.
func (w *Wave) Inst() int { return int(w.worker.plan.Ops[w.state.PC].Inst) }

// Step executes one instruction of a Ready wave. The machine must have an Observer.
func (w *Wave) Step() {
	w.worker.enter(w.Group)
	ops := w.worker.plan.Ops
	for begun := false; w.Status == Ready; {
		if op := &ops[w.state.PC]; op.Code == micro.Nop && op.Inst >= 0 {
			if begun {
				return
			}
			begun = true
		}
		w.state.Fuel = turnFuel
		w.step()
	}
	w.Group.settle()
}

// run goes on until a wave stops or its fuel does, and returns that wave. In a convoy it may be another.
func (w *Wave) run() *Wave {
	for code := w.worker.code; w.Status == Ready && w.state.Fuel > 0; {
		if code == nil || w.Group.observer != nil {
			w.interpret()
			continue
		}
		stopped, control := code.Run(&w.state, (*fallback)(w.Group))
		if w = w.Group.Waves[stopped]; control {
			w.control(w.op())
		} else if w.Status == Ready {
			w.moveTo(w.state.PC)
		}
	}
	return w
}

func (w *Wave) op() *micro.Op { return &w.worker.plan.Ops[w.state.PC] }

// fallback is a group as compiled code sees it.
type fallback Group

func (f *fallback) Perform(wave int32) bool {
	w := f.Waves[wave]
	w.perform(w.op())
	return w.Status == Ready
}

func (f *fallback) Fetch(wave int32) (data []lane.Row, firstLane int, ok bool) {
	w := f.Waves[wave]
	a := w.transfer(w.op())
	return a.Data[:], bits.TrailingZeros64(a.Lanes) % len(a.Address), w.Status == Ready
}

// interpret executes the rest of a block. No other path can be waiting within it.
func (w *Wave) interpret() {
	s, plan := &w.state, w.worker.plan
	for last := plan.BlockAt(s.PC).End - 1; s.PC < last; s.PC++ {
		op := &plan.Ops[s.PC]
		if w.Watch != nil {
			w.Watch(op, s.PC)
		} else if op.Code == micro.Nop && w.Group.observer == nil { // half of all operations, once dead ones are dropped
			if op.Inst >= 0 {
				w.worker.counts[op.Inst]++
			}
			continue
		}
		if w.perform(op); w.Status != Ready {
			return
		}
	}
	w.step()
}

// step executes one micro-operation.
func (w *Wave) step() {
	op := &w.worker.plan.Ops[w.state.PC]
	if w.Watch != nil {
		w.Watch(op, w.state.PC)
	}
	if !w.perform(op) {
		w.control(op)
	} else if w.Status == Ready {
		w.moveTo(w.state.PC + 1)
	}
}

// perform executes an operation, unless it is one of control.
func (w *Wave) perform(op *micro.Op) bool {
	switch op.Code {
	case micro.Nop:
		if op.Inst >= 0 {
			w.worker.counts[op.Inst]++
			if observer := w.Group.observer; observer != nil {
				observer.Instruction(w, int(op.Inst))
			}
		}
	case micro.Compute, micro.Custom:
		w.compute(op)
	case micro.ReadLane, micro.WriteLane, micro.Permute, micro.PermuteActive, micro.Scatter:
		w.crossLanes(op)
	case micro.Load, micro.Store, micro.Atomic:
		w.access(op)
	case micro.Fence:
		w.fence(op)
	case micro.Print, micro.AssertFail:
		w.serve(op)
	case micro.Clock:
		w.clock += clockTick
		w.setScalar(op.Dst, 2, w.clock)
	default:
		return false
	}
	return true
}

// clockTick is how far the clock moves between readings. It keeps timed waits short.
const clockTick = 64

// serve runs vprintf or __assertfail.
func (w *Wave) serve(op *micro.Op) {
	results := &w.worker.result[0]
	for i := range eachLane(w.Exec()) {
		read := func(address uint64) (byte, bool) { return w.readByte(address, i) }
		a, b := w.Value(op.A, 2, i), w.Value(op.B, 2, i)
		if op.Code == micro.AssertFail {
			w.fail(Trapped, 1<<i, AssertMessage(read, a, b, uint32(w.Value(op.C, 1, i))))
			return
		}
		text, result := Printf(read, a, b)
		w.Group.print(text)
		results[i] = uint32(result)
	}
	w.write(op.Dst, results)
}

// line returns the assembly line of an operation.
func (w *Wave) line(pc int32) int {
	program := w.worker.plan
	inst := program.Ops[pc].Inst
	if inst < 0 {
		inst = w.state.LastInst
	}
	if inst < 0 {
		return w.worker.Kernel.Line
	}
	return program.Insts[inst].Line
}

// Name says which wave this is and, if any are given, which of its lanes.
func (w *Wave) Name(lanes uint64) string {
	name := fmt.Sprintf("%s, wave %d", w.Group.Name(), w.Index)
	if lanes != 0 {
		name += ", " + laneList(lanes)
	}
	return name
}

// fail ends the launch with a finding about some lanes.
func (w *Wave) fail(kind FindingKind, lanes uint64, message string) {
	w.Group.fail(Finding{Kind: kind, Line: w.line(w.state.PC), Message: w.Name(lanes) + ": " + message})
}
