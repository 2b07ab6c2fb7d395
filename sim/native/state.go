// Package native compiles a program to x86 machine code when a launch starts.
//
// Neighbouring lane operations form a run. A run becomes one loop over the wave, a host vector at a
// time, in which values stay in host registers: rows are loaded when first read and stored only if
// something after the run needs them, and a long run skips vectors with no active lane. Scalar
// operations and loads move ahead of the run they interrupt whenever they do not depend on it, so
// that runs grow long. For example
//
//	v1 = load [v0];  v2 = v1*v1;  s0 = s0+1;  v1 = load [v0+4];  v2 = v2+v1
//
// becomes one check of v0 and two loads into spare rows, the scalar add, and then one loop.
//
// Between these pieces all state is in memory. So whatever is rare (a fault, an operation with no
// recipe) is simply handed to the engine, which then resumes the code.
package native

import (
	"math"
	"unsafe"

	"github.com/volsim/volsim/sim/flow"
	"github.com/volsim/volsim/sim/lane"
)

// State is the part of a wave that compiled code works on.
type State struct {
	Words   []uint32
	Rows    []uint32 // each as long as the wave is wide
	Scratch []uint32 // the thread's, from Code.Prepare
	// Private holds word n of every lane's private memory as its nth row.
	Private []uint32
	Regions []Region // by the high word of a flat address
	All     uint64   // the lanes that hold a work-item
	PC      int32    // the next operation
	// Fuel falls at each jump backwards. At zero the wave's turn is over.
	Fuel int32
	// Limit is the rank at which other lanes of the wave wait for these.
	Limit int32
	// Refused is 1 if, in this turn, an exchange or a compare-exchange has changed nothing.
	Refused int32
	// LastInst is the instruction that jumped to code of no instruction.
	LastInst int32

	Ready []Path // the lanes that could run, the next last. It has room for a path for each lane.
	Frame *Frame // of the running lanes
	Order int64  // of their call's first rank

	Index  int32  // in the group
	Next   *State // the first wave follows the last
	Convoy *Convoy
}

// RefusedFuel is the most that a wave keeps once it is Refused. Most likely its lanes are waiting
// for a lock, so the holder should run soon.
const RefusedFuel = 2

// Convoy lets a group's waves pass barriers, and exit, without leaving compiled code. While they
// reach the same place in order, each with all its lanes, one simply hands over to the next. The
// engine may start a convoy when all the waves can run, and must end it when one cannot.
type Convoy struct {
	Held int32 // the waves before this one wait at At; Disbanded if there is no convoy
	At   int32 // a Barrier, or AtExit. The waves' PC is already past it.
	Size int32
}

// The special values in a Convoy.
const (
	Disbanded = -1
	AtExit    = -1
)

// Region is an object's bytes. Compiled code may read, and ignore, any within their capacity.
type Region struct {
	Bytes []byte
	// How many of them compiled code may use; it leaves the rest of a huge object to the engine.
	Readable, Writable int32
}

// NewRegion describes an object.
func NewRegion(bytes []byte, readOnly bool) Region {
	r := Region{Bytes: bytes, Readable: int32(min(len(bytes), math.MaxInt32))}
	if !readOnly {
		r.Writable = r.Readable
	}
	return r
}

// The layout of a thread's scratch, in bytes. The blocks' counters and the constants follow.
const (
	rowBytes      = int(unsafe.Sizeof(lane.Row{}))
	vectorBytes   = 64
	spareRows     = 64
	offsetsAt     = spareRows * rowBytes
	flatScratchAt = offsetsAt + vectorBytes
	textAt        = flatScratchAt + 8 // the addresses of three tables
	entriesAt     = textAt + 8
	labelsAt      = entriesAt + 8
	updateAt      = flatScratchAt + vectorBytes
	snapshotsAt   = updateAt + 2*vectorBytes
	maxSnapshots  = 256
	spillsAt      = snapshotsAt + 8*maxSnapshots
	countersAt    = spillsAt + 2*maxRunSize*vectorBytes
)

// Code is a compiled program.
type Code struct {
	plan        *flow.Plan
	text        []byte
	entries     []int32 // for the first operation of each block
	requests    []request
	constantsAt int
	constants   []uint32
}

// request is operations that the code hands to the engine in the middle of a block.
type request struct {
	ops    []handed
	resume int32
}

type handed struct {
	pc    int32
	spare []int // the rows that its result goes to instead of Dst, if any
}

// Engine does what compiled code does not, for the operation at a wave's PC. It reports whether to go on.
type Engine interface {
	// Perform executes an operation that is not one of control.
	Perform(wave int32) bool
	// Fetch executes an access, and returns the result instead of writing Dst.
	Fetch(wave int32) (data []lane.Row, firstLane int, ok bool)
}

// Why the code returned, if not with the index of a request.
const (
	paused = -1 - iota
	atControl
)

// Run runs a wave from the start of a block. It stops at another, out of Fuel,
// or else it reports that the engine must execute the control operation at PC. In a convoy, the
// wave that stops may be another.
func (c *Code) Run(s *State, engine Engine) (wave int32, control bool) {
	for at := c.entries[s.PC]; ; {
		var reason int32
		if s, reason = enter(s, &c.text[at]); reason < 0 {
			return s.Index, reason == atControl
		}
		r := &c.requests[reason]
		for _, op := range r.ops {
			if s.PC = op.pc; !c.serve(s, engine, op.spare) {
				return s.Index, false
			}
		}
		at = r.resume
	}
}

func (c *Code) serve(s *State, engine Engine, spare []int) bool {
	if spare == nil {
		return engine.Perform(s.Index)
	}
	data, first, ok := engine.Fetch(s.Index)
	for i, row := range spare {
		if row >= 0 {
			data[i][0] = data[i][first] // where a value that is the same in all lanes is kept
			copy(s.Scratch[row*c.plan.Lanes:], data[i][:c.plan.Lanes])
		}
	}
	return ok
}

// ScratchWords is the size of a thread's scratch.
func (c *Code) ScratchWords() int { return c.constantsAt/4 + len(c.constants) }

// Prepare fills in a thread's scratch.
func (c *Code) Prepare(scratch []uint32) {
	copy(scratch[c.constantsAt/4:], c.constants)
	*(*[3]uintptr)(unsafe.Pointer(&scratch[textAt/4])) = [3]uintptr{
		uintptr(unsafe.Pointer(&c.text[0])), uintptr(unsafe.Pointer(&c.entries[0])), uintptr(unsafe.Pointer(&c.plan.Labels[0])),
	}
}

// Runs returns how often a thread has entered a block.
func (c *Code) Runs(scratch []uint32, block int) uint64 {
	return counter(scratch[countersAt/4+2*block:])
}

// FlatScratch returns how many of a thread's flat accesses were to private memory.
func (c *Code) FlatScratch(scratch []uint32) uint64 { return counter(scratch[flatScratchAt/4:]) }

func counter(words []uint32) uint64 { return uint64(words[0]) | uint64(words[1])<<32 }
