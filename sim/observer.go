package sim

import "github.com/volsim/volsim/sim/micro"

// Observer watches a launch. What it is handed is valid only during the call.
type Observer interface {
	// Instruction is called before a wave executes Program.Insts[inst].
	Instruction(w *Wave, inst int)
	// Access is called after memory is read or written, and before registers are. The observer
	// may change what was loaded.
	Access(w *Wave, access *Access)
	// Sync is called when lanes of a wave pass a Fence or, together, a SyncLanes.
	Sync(w *Wave, op *micro.Op, lanes uint64)
	// Group is called when something happens to a whole group.
	Group(g *Group, event GroupEvent)
}

// GroupEvent is something that happens to a whole group.
type GroupEvent uint8

// The events of a group.
const (
	GroupStarted GroupEvent = iota
	BarrierPassed
	GroupEnded
)

// Access is one wave's Load, Store or Atomic.
type Access struct {
	Op    *micro.Op
	Lanes uint64 // that took part; lane 0 stands for the wave in a scalar load
	// Address is flat, whatever the operation's space: the high word is an aperture or an object,
	// and the low word is an offset in it.
	Address [64]uint64
	// Data holds what was loaded or stored, or what an atomic found, by word and then by lane.
	Data [16][64]uint32
	// Stored holds what an atomic left.
	Stored [64]uint64

	listed     []uint8 // Lanes
	object     []byte  // that all the lanes are in, if it is not private
	wholeWords bool    // every lane moves words at multiples of four
}
