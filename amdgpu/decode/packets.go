package decode

import (
	"encoding/binary"

	"github.com/volsim/volsim/internal/round"
	"github.com/volsim/volsim/sim/micro"
)

type addresses struct{ Dispatch, Queue, Kernarg uint64 }

// Packets lays out what a launch gives a kernel that asks for every hidden argument, and returns the
// flat addresses. It lets a kernel's IR see what its assembly would.
func Packets(s *micro.Setup, codeObjectVersion int) (dispatch, queue, kernarg, hidden uint64) {
	// The hidden arguments of version 4 are offsets and pointers to services, all zero here.
	e := entryPoint{isFunction: codeObjectVersion != 4, SharedSize: s.SharedBytes - s.DynamicShared}
	p := e.packets(s, len(s.Args))
	return p.Dispatch, p.Queue, p.Kernarg, p.Kernarg + uint64(round.Up(len(s.Args), 8))
}

const (
	hiddenBytes = 256
	// A scalar load may be wider than the arguments that it is for.
	kernargSlack = 64
)

// packets makes the kernel arguments, the dispatch packet and the queue, as AMDGPUUsage and the HSA runtime lay them out.
func (e *entryPoint) packets(s *micro.Setup, explicitBytes int) addresses {
	put := func(bytes []byte, offset, size int, value uint64) {
		copy(bytes[offset:offset+size], binary.LittleEndian.AppendUint64(nil, value))
	}
	dimensions := 3
	for dimensions > 1 && s.Grid[dimensions-1]*s.Block[dimensions-1] == 1 {
		dimensions--
	}
	queue := make([]byte, 256)
	put(queue, 64, 4, micro.SharedAperture)
	put(queue, 68, 4, micro.PrivateAperture)
	queueAddress := s.Alloc("the queue", queue)

	hiddenStart := round.Up(explicitBytes, 8)
	kernarg := make([]byte, max(e.KernargSize, hiddenStart+hiddenBytes, 4*(e.PreloadOffset+e.PreloadDwords))+kernargSlack)
	copy(kernarg, s.Args)
	hidden := func(name string, offset, size int, value uint64) {
		if e.isFunction {
			put(kernarg, hiddenStart+offset, size, value)
		}
		for _, arg := range e.Args {
			if arg.ValueKind == "hidden_"+name {
				put(kernarg, arg.Offset, arg.Size, value)
			}
		}
	}
	dispatch := make([]byte, 64)
	for axis, letter := range "xyz" {
		hidden("block_count_"+string(letter), 4*axis, 4, uint64(s.Grid[axis]))
		hidden("group_size_"+string(letter), 12+2*axis, 2, uint64(s.Block[axis]))
		put(dispatch, 4+2*axis, 2, uint64(s.Block[axis]))
		put(dispatch, 12+4*axis, 4, uint64(s.Grid[axis]*s.Block[axis]))
	}
	hidden("grid_dims", 64, 2, uint64(dimensions))
	hidden("dynamic_lds_size", 120, 4, uint64(s.SharedBytes-e.SharedSize))
	hidden("private_base", 192, 4, micro.PrivateAperture)
	hidden("shared_base", 196, 4, micro.SharedAperture)
	hidden("queue_ptr", 200, 8, queueAddress)
	kernargAddress := s.Alloc("the kernel arguments", kernarg)

	const kernelDispatchPacket = 2
	put(dispatch, 0, 2, kernelDispatchPacket)
	put(dispatch, 2, 2, uint64(dimensions))
	put(dispatch, 24, 4, uint64(e.PrivateSize))
	put(dispatch, 28, 4, uint64(s.SharedBytes))
	put(dispatch, 40, 8, kernargAddress)
	return addresses{s.Alloc("the dispatch packet", dispatch), queueAddress, kernargAddress}
}
