// Package asm reads GCN assembly for the AMDHSA ABI, as llc, clang and volsim print it or as people
// write it. The result is the instructions, kernel descriptors and data that an assembler and a
// linker would make of it, with symbols left for the user of the Module to place.
package asm

import "github.com/volsim/volsim/amdgpu/isa"

// Module is one file of assembly.
type Module struct {
	Chip      *isa.Chip
	Functions []Function
	Variables []Variable

	symbols map[string]*symbol
}

// Function is a kernel or a function that can be called.
type Function struct {
	Name   string
	Line   int
	Code   []isa.Inst // from its own label on; each Origin is a line
	Kernel *Kernel    // nil for a plain function
}

// Variable is a labelled run of data.
type Variable struct {
	Name     string
	Line     int
	ReadOnly bool
	Size     int
	Init     []byte // the first bytes; the rest are zero
	Fixups   []Fixup
}

// Fixup is a number in a Variable's Init that depends on where symbols are placed.
type Fixup struct {
	Offset, Size int
	Expression   string
	Line         int
}

// Kernel is what the descriptor and the metadata say of a kernel. All sizes are in bytes.
type Kernel struct {
	SharedSize, PrivateSize, KernargSize int
	DynamicStack                         bool
	SplitGroups                          bool // the waves of a group may run on different compute units

	VGPRs, SGPRs  int // the next free one; VGPRs counts the AGPRs too, and SGPRs none with a name
	ReservedSGPRs int // for vcc, flat_scratch and xnack_mask
	FirstAGPR     int

	Inputs                       [InputCount]bool
	UserSGPRs                    int // the system inputs start here, if it is past the user inputs
	PreloadDwords, PreloadOffset int // kernel arguments that follow the user inputs
	WorkItemIDs                  int // from 1 to 3

	Mode uint32 // the MODE register: rounding, denormals, DX10_CLAMP and IEEE

	HasMetadata   bool
	Args          []Arg
	MaxBlock      int
	RequiredBlock int // work-items in a group; 0 for any number
}

// Input is a value that a wave can ask to find in its first SGPRs.
type Input uint8

// The inputs, in the order of their registers. Those from GroupIDX on are the system's.
const (
	ScratchBuffer Input = iota
	DispatchPointer
	QueuePointer
	KernargPointer
	DispatchID
	FlatScratchInit
	PrivateSegmentSize
	GroupIDX
	GroupIDY
	GroupIDZ
	GroupInfo
	ScratchWaveOffset
	InputCount
)

// Dwords is how many SGPRs the input takes.
func (i Input) Dwords() int { return [InputCount]int{4, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1}[i] }

// Arg is a kernel argument, explicit or hidden, in the metadata's own terms.
type Arg struct {
	Name         string `yaml:".name"`
	ValueKind    string `yaml:".value_kind"`
	Offset       int    `yaml:".offset"`
	Size         int    `yaml:".size"`
	PointeeAlign int    `yaml:".pointee_align"`
}

// Usage is how many registers of each kind some code needs, not counting those with names.
type Usage [isa.AGPR + 1]int

// Add makes room for the instruction's operands.
func (u *Usage) Add(in *isa.Inst) {
	for _, arg := range in.Operands() {
		if arg.IsRegister() && (arg.Kind != isa.SGPR || arg.Reg < isa.RegFlatScratch) {
			u[arg.Kind] = max(u[arg.Kind], int(arg.Reg)+int(arg.Dwords))
		}
	}
}
