package explore

import (
	"iter"
	"math/bits"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// A trace is what a group does, given values for some of its loads. Giving more only adds to it.
type trace struct {
	group   int
	id      uint64 // a hash of those values, whatever their order
	threads []thread
	own     map[uint64]ownBlock // what threads wrote to memory that they do not share
	printed string
	finding *sim.Finding
	cutOff  string // the limit that stopped a thread
}

type ownBlock struct{ value, written, unknown uint64 } // the last two are masks of bits

type thread struct {
	events []event
	lanes  uint64
	status status
	// spinsFrom is where the last turn of a spinning thread's loop starts among its events.
	spinsFrom int
}

type status uint8

const (
	running   status = iota // so it stopped at a barrier for some of the group
	atBarrier               // for the whole group
	undecided               // at a branch or an address that depends on an unknown value
	spinning                // it has come back to an earlier state, having changed nothing
	stopped                 // it exited, failed or was cut off
)

type eventKind uint8

const (
	load eventKind = iota
	store
	fence
	wait
	barrier
	arrival // at a barrier, without waiting
)

// An event is what one instruction does to one cell. An atomic is a load and then a store.
type event struct {
	kind    eventKind
	known   bool // the value is
	scalar  bool
	counter micro.Counter
	cell    int32
	inst    int32
	turn    int32 // counts the wave's instructions
	party   int32 // numbers a group's barriers from 1 as they open
	lanes   uint64
	value   uint64
	update  *update // of both halves of an atomic
	// upTo is the last event on each counter that a wait needs to be complete, or -1.
	upTo [counters]int32
}

// Scalar loads share a counter with LDS but keep no order, so here they have one of their own.
const (
	scalarLoads = micro.CounterCount + iota
	counters
)

type update struct {
	micro.Update
	c, d uint64
}

// ref names an event.
type ref struct{ group, thread, index int32 }

// An answer is the value that a load is to have.
type answer struct {
	thread, index int32
	value         uint64
}

func (e *event) step(group, thread int32) Step {
	if e.kind >= barrier {
		thread = Together
	}
	return Step{Group: int(group), Thread: int(thread), Inst: int(e.inst)}
}

// polls returns the events that a thread repeats for as long as it spins.
func (t *thread) polls() []event {
	if t.status != spinning {
		return nil
	}
	return t.events[t.spinsFrom:]
}

// mix adds a word to a hash, with the finaliser of SplitMix64.
func mix(hash, word uint64) uint64 {
	x := (hash ^ word) + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func eachBit(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for set != 0 && yield(bits.TrailingZeros64(set)) {
			set &= set - 1
		}
	}
}
