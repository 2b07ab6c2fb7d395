package native

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/x86"
)

// Lanes that branch apart and meet again within one call do so without leaving compiled code. It
// keeps the engine's own list of paths, so the engine can take over at any point.

// Path is lanes that are not running.
type Path struct {
	Order int64 // a rank, less the call's number shifted by RankBits. The lowest runs first.
	Lanes uint64
	Frame *Frame
	PC    int32
}

// RankBits is how many of an order's bits are its rank.
const RankBits = 28

// Frame is a call in progress. Nil stands for the kernel.
type Frame struct {
	Caller *Frame
	Call   int32
	Depth  int
	Serial int64  // among the wave's calls
	Inside uint64 // the lanes that have yet to return
	Saved  []uint32
}

// Level is how many calls deep the frame is.
func (f *Frame) Level() int {
	if f == nil {
		return 0
	}
	return f.Depth
}

// Number tells the call from the wave's others.
func (f *Frame) Number() int64 {
	if f == nil {
		return 0
	}
	return f.Serial
}

const (
	pathBytes = int(unsafe.Sizeof(Path{}))
	orderAt   = int(unsafe.Offsetof(Path{}.Order))
	lanesAt   = int(unsafe.Offsetof(Path{}.Lanes))
	frameAt   = int(unsafe.Offsetof(Path{}.Frame))
	pcAt      = int(unsafe.Offsetof(Path{}.PC))
)

// pathRoutines pass a path's lanes in rdx, its first operation in ecx and its rank in rax.
type pathRoutines struct {
	park    x86.Label // adds it to the ready ones
	take    x86.Label // removes the next, and sets the Limit
	giveWay x86.Label // does both, and runs the one that it has taken
}

// split sends the lanes in rax to a branch's target, and the rest past it. The lower in rank go first.
func (c *compiler) split(branch, target int32) {
	first, second := target, branch+1
	if c.Do(x86.MOV, rdx, c.word(micro.Exec)); c.plan.Rank[second] < c.plan.Rank[first] {
		first, second = second, first
		c.Do(x86.XOR, rax, rdx)
	}
	c.Do(x86.XOR, rdx, rax)
	c.Do(x86.MOVTO, c.word(micro.Exec), rax)
	c.namePath(second)
	limit, lowest := field(unsafe.Offsetof(layout.Limit)), exec.As(x86.R32)
	c.Do(x86.MOV, lowest, limit)
	c.Do(x86.CMP, lowest, eax)
	c.Emit(x86.I(x86.CMOV, lowest, eax).If(x86.Larger))
	c.Do(x86.MOVTO, limit, lowest)
	if c.Call(c.paths.park); target <= branch {
		c.goBack(first)
	} else {
		c.Jump(x86.Always, c.blockLabel(first))
	}
}

func (c *compiler) namePath(pc int32) {
	c.MoveConst(eax, uint64(c.plan.Rank[pc]))
	c.MoveConst(ecx, uint64(pc))
}

// meetOthers opens a block. Lanes that wait there join in, and lanes that wait before it go first.
func (c *compiler) meetOthers(start int32) {
	body := c.NewLabel()
	c.Emit(x86.I(x86.CMPI, field(unsafe.Offsetof(layout.Limit))).With(int(c.plan.Rank[start])))
	c.Jump(x86.NotLarger, c.later(func() {
		c.namePath(start)
		c.Jump(x86.NotEqual, c.paths.giveWay)
		c.Call(c.paths.take)
		c.Do(x86.OR, rdx, c.word(micro.Exec))
		c.Do(x86.MOVTO, c.word(micro.Exec), rdx)
		c.Jump(x86.Always, body)
	}))
	c.Bind(body)
}

func (c *compiler) emitPathRoutines() {
	ready := field(unsafe.Offsetof(layout.Ready))
	end, place, temp := collectors[0], collectors[1], collectors[2]
	findEnd := func() {
		c.Do(x86.MOV, end, ready.At(sliceLen))
		c.Emit(x86.I(x86.SHLI, end).With(bits.TrailingZeros(uint(pathBytes))))
		c.Do(x86.ADD, end, ready)
	}
	copyWord := func(to, from x86.Operand) {
		c.Do(x86.MOV, temp, from)
		c.Do(x86.MOVTO, to, temp)
	}

	c.paths.park = c.Here()
	insert, put := c.NewLabel(), c.NewLabel()
	c.Do(x86.ADD, rax, field(unsafe.Offsetof(layout.Order)))
	findEnd()
	c.Do(x86.LEA, place, end.At(pathBytes))
	search := c.Here()
	c.Emit(x86.I(x86.SUBI, place).With(pathBytes))
	c.Do(x86.CMP, place, ready)
	c.Jump(x86.Equal, insert)
	c.Do(x86.CMP, rax, place.At(orderAt-pathBytes))
	c.Jump(x86.Larger, search)
	c.Jump(x86.Less, insert)
	c.Do(x86.OR, rdx, place.At(lanesAt-pathBytes))
	c.Do(x86.MOVTO, place.At(lanesAt-pathBytes), rdx)
	c.Return()
	c.Bind(insert)
	c.Emit(x86.I(x86.ADDI64, ready.At(sliceLen)).With(1))
	// The paths that move up are all in this call. The garbage collector need not hear of the
	// pointer, since State.Frame keeps it until the engine writes there.
	copyWord(end.At(frameAt), field(unsafe.Offsetof(layout.Frame)))
	shift := c.Here()
	c.Do(x86.CMP, end, place)
	c.Jump(x86.Equal, put)
	for _, at := range [...]int{orderAt, lanesAt, pcAt} {
		copyWord(end.At(at), end.At(at-pathBytes))
	}
	c.Emit(x86.I(x86.SUBI, end).With(pathBytes))
	c.Jump(x86.Always, shift)
	c.Bind(put)
	c.Do(x86.MOVTO, place.At(orderAt), rax)
	c.Do(x86.MOVTO, place.At(lanesAt), rdx)
	c.Do(x86.MOVTO, place.At(pcAt), rcx)
	c.Return()

	c.paths.take = c.Here()
	alone := c.NewLabel()
	c.Emit(x86.I(x86.ADDI64, ready.At(sliceLen)).With(-1))
	findEnd()
	c.Do(x86.MOV, rdx, end.At(lanesAt))
	c.Do(x86.MOV, ecx, end.At(pcAt))
	c.MoveConst(rax, math.MaxInt32)
	c.Do(x86.CMP, end, ready)
	c.Jump(x86.Equal, alone)
	c.Do(x86.MOV, temp, end.At(orderAt-pathBytes))
	c.Do(x86.SUB, temp, field(unsafe.Offsetof(layout.Order)))
	c.Emit(x86.I(x86.CMPI, temp).With(1 << RankBits))
	c.Emit(x86.I(x86.CMOV, rax, temp).If(x86.Below))
	c.Bind(alone)
	c.Do(x86.MOVTO, field(unsafe.Offsetof(layout.Limit)), eax)
	c.Return()

	c.paths.giveWay = c.Here()
	c.Do(x86.MOV, rdx, c.word(micro.Exec))
	c.Call(c.paths.park)
	c.Call(c.paths.take)
	c.Do(x86.MOVTO, c.word(micro.Exec), rdx)
	c.Do(x86.MOV, eax, ecx)
	c.enterBlock()
}
