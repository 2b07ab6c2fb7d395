package native

import (
	"math/bits"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// The vector registers of an access.
const (
	biases = iota
	lastOffsets
	highWords // of the first active lane's address
	offsets   // of each lane, in the object
	deltas    // from the first active lane's offset
	temp1
	temp2
	temp3
	sources // and the three after it
)

var k2 = x86.Register(x86.K, 2)

const notEqual = 4 // a predicate of VPCMPD

func (c *compiler) v(n int) x86.Operand { return c.path.Vector(n) }

// jumpIfAny jumps if an active lane of a vector has any of some bits.
func (c *compiler) jumpIfAny(vec x86.Operand, set uint32, to x86.Label) {
	if c.path == vector.AVX512 {
		c.Emit(x86.I(x86.VPTESTMD, k2, vec, c.Constant(vector.Splat(set))).Under(c.path.Active()))
		c.Do(x86.KORTESTW, k2, k2)
	} else {
		c.Do(x86.VPAND, c.v(temp3), vec, c.Constant(vector.Splat(set)))
		c.Do(x86.VPTEST, c.v(temp3), c.path.Active())
	}
	c.Jump(x86.NotEqual, to)
}

func (c *compiler) jumpUnlessAllActive(to x86.Label) {
	c.Emit(x86.I(x86.CMPI, active).With(1<<c.path.Lanes() - 1))
	c.Jump(x86.NotEqual, to)
}

// vectorOf returns where a host vector of a row or a scalar can be read, using temp if it must.
func (c *compiler) vectorOf(o micro.Operand, temp x86.Operand) x86.Operand {
	switch o.Place {
	case micro.InRow:
		return here(c.row(o))
	case micro.InWord:
		c.Do(x86.VPBROADCASTD, temp, c.word(o))
		return temp
	}
	return c.Constant(vector.Splat(uint32(o.Value)))
}

func (c *compiler) findOffsets(a *access) {
	if a.index.PerLane() {
		c.Do(x86.VPADDD, c.v(offsets), c.v(biases), here(c.row(a.index)))
	} else {
		c.Do(x86.VMOVDQU, c.v(offsets), c.v(biases))
	}
}

// addDifference sets in a vector the bits in which two others differ.
func (c *compiler) addDifference(into, x, y x86.Operand) {
	if c.path == vector.AVX512 {
		c.Emit(x86.I(x86.VPTERNLOGD, into, x, y).With(0xf6))
		return
	}
	c.Do(x86.VPXOR, c.v(temp3), x, y)
	c.Do(x86.VPOR, into, into, c.v(temp3))
}

// checkLanes finds the offsets of a host vector's lanes, and makes sure that they are good.
func (c *compiler) checkLanes(a *access) {
	if c.findOffsets(a); !a.index.PerLane() {
		return
	}
	bad, more := c.v(temp1), c.v(temp2)
	c.Do(x86.VPMAXUD, bad, c.v(offsets), c.v(lastOffsets))
	c.Do(x86.VPXOR, bad, bad, c.v(lastOffsets))
	if a.A.PerLane() && a.AddressWords() == 2 {
		c.addDifference(bad, c.v(highWords), here(c.row(a.A.Next(1))))
	}
	if a.mayCarry() {
		c.Do(x86.VMOVDQU, more, here(c.row(a.index)))
		c.Emit(x86.I(x86.VPSRLD, more, more).With(31))
		c.Do(x86.VPOR, bad, bad, more)
	}
	if a.alignment() != 0 {
		c.Do(x86.VPAND, more, c.v(offsets), c.Constant(vector.Splat(a.alignment())))
		c.Do(x86.VPOR, bad, bad, more)
	}
	c.jumpIfAny(bad, lane.True, a.slow)
}

// moveLanes loads or stores for a host vector of lanes, in the first way that suits their offsets.
func (c *compiler) moveLanes(a *access, next x86.Label) {
	c.checkLanes(a)
	c.Do(x86.MOV, offset.As(x86.R32), bias)
	c.Do(x86.TZCNT, eax, active)
	if a.index.PerLane() {
		first := c.row(a.index).Plus(rdx, 4)
		c.Do(x86.LEA, edx, rax.Plus(rcx, 1))
		c.Do(x86.ADD, offset.As(x86.R32), first)
		c.Do(x86.VPBROADCASTD, c.v(temp1), first)
		c.Do(x86.VMOVDQU, c.v(deltas), here(c.row(a.index)))
		c.Do(x86.VPSUBD, c.v(deltas), c.v(deltas), c.v(temp1))
	} else {
		c.Do(x86.VPXOR, c.v(deltas), c.v(deltas), c.v(deltas))
	}
	if a.index.PerLane() {
		c.prefetch(a)
	}
	try := func(way func(*access, x86.Label)) {
		other := c.NewLabel()
		way(a, other)
		c.Jump(x86.Always, next)
		c.Bind(other)
	}
	switch {
	case a.space == micro.Private:
		try(c.movePrivateRows)
	case a.Code == micro.Load:
		if try(c.loadWindow); a.Size >= 4 && a.extent > 4 && a.extent <= 16 && a.extent%4 == 0 {
			try(c.moveVectorOfRecords(false))
		}
	case a.Size == 4:
		try(c.storeContiguous)
	case c.hasRecords(a):
		try(c.moveVectorOfRecords(false))
	}
	if c.hasRecords(a) && a.extent == int(a.Size) && a.Size <= 4 {
		try(c.moveVectorOfRecords(true))
	}
	if c.hasStretches(a) {
		try(c.moveStretches)
	}
	c.moveEachLane(a)
}

// loadWindow serves lanes whose offsets lie within one host vector of the first: the same offset,
// neighbouring ones, or any mixture.
func (c *compiler) loadWindow(a *access, other x86.Label) {
	c.jumpIfAny(c.v(deltas), c.outsideWindow(a), other)
	c.Do(x86.CMP, offset, room)
	c.Jump(x86.Larger, other)
	c.pickFromWindow(a, c.keepPiece(a))
}

// outsideWindow returns the bits that no lane's distance from the start of a window may have.
func (c *compiler) outsideWindow(a *access) uint32 {
	return ^(4*uint32(c.path.Lanes()) - min(uint32(a.Size), 4))
}

func (c *compiler) keepPiece(a *access) func(int, x86.Operand) {
	return func(piece int, value x86.Operand) { c.Do(x86.VMOVDQUTO, here(a.pieces[piece].spare), value) }
}

// pickFromWindow loads each piece from the lanes' deltas after offset.
func (c *compiler) pickFromWindow(a *access, keep func(piece int, value x86.Operand)) {
	size, picks, value := min(uint32(a.Size), 4), c.v(temp1), c.v(temp2)
	c.Emit(x86.I(x86.VPSRLD, picks, c.v(deltas)).With(2))
	if size < 4 {
		c.Emit(x86.I(x86.VPSLLD, c.v(deltas), c.v(deltas)).With(3))
		c.Do(x86.VPAND, c.v(deltas), c.v(deltas), c.Constant(vector.Splat(31)))
	}
	for i, p := range a.pieces {
		c.Do(x86.VPERMD, value, picks, object.Plus(offset, 1).At(p.at))
		c.extract(a, value, c.v(deltas))
		keep(i, value)
	}
}

// extract leaves in words only what an access of less than a word loads, which starts so many bits up.
func (c *compiler) extract(a *access, words, shifts x86.Operand) {
	if a.Size < 4 {
		c.Do(x86.VPSRLVD, words, words, shifts)
		c.Do(x86.VPAND, words, words, c.sizeMask(a))
	}
}

func (c *compiler) sizeMask(a *access) x86.Operand {
	return c.Constant(vector.Splat(1<<(8*a.Size) - 1))
}

// maxStretches is how many windows or masked stores take about as long as going lane by lane.
const maxStretches = 4

func (c *compiler) hasStretches(a *access) bool {
	const registers = 31
	return c.path == vector.AVX512 && c.hasRecords(a) && sources+len(a.pieces) <= registers && (a.Code == micro.Load || a.Size <= 4)
}

// moveStretches serves a host vector that holds a few stretches of neighbours, as it does where
// the rows of a group are narrow or odd. In a load, neighbours may also have the same offset.
func (c *compiler) moveStretches(a *access, other x86.Label) {
	size, steps, data, ends := min(uint32(a.Size), 4), c.v(temp1), c.v(temp2), edx
	c.Do(x86.VMOVDQU, steps, c.Constant(vector.Ramp(1, 1)))
	c.Do(x86.VPERMD, steps, steps, c.v(offsets))
	if c.Do(x86.VPSUBD, steps, steps, c.v(offsets)); a.Code == micro.Load {
		c.Do(x86.VPOR, steps, steps, c.Constant(vector.Splat(size)))
	}
	c.Emit(x86.I(x86.VPCMPD, k2, steps, c.Constant(vector.Splat(size))).With(notEqual).Under(c.path.Active()))
	c.Do(x86.KMOVWTO, ends, k2)
	c.Do(x86.MOV, eax, active)
	c.Emit(x86.I(x86.SHRI, eax).With(1))
	c.Do(x86.ANDN, eax, eax, active)
	c.Do(x86.OR, ends, eax)
	c.Do(x86.POPCNT, eax, ends)
	c.Emit(x86.I(x86.CMPI, eax).With(maxStretches))
	if c.Jump(x86.Above, other); a.Code == micro.Load {
		c.path.Broadcast(c, steps, room)
		c.Emit(x86.I(x86.VPCMPGTD, k2, c.v(offsets), steps).Under(c.path.Active()))
		c.Do(x86.KORTESTW, k2, k2)
		c.Jump(x86.NotEqual, other)
	} else {
		c.Do(x86.VMOVDQU, data, c.vectorOf(a.C, data))
	}
	c.Do(x86.VMOVDQUTO, scratchBase.At(offsetsAt), c.v(offsets))
	top, first := c.Here(), scratchBase.At(offsetsAt).Plus(rax, 4)
	c.Do(x86.LEA, eax, rdx.At(-1))
	c.Do(x86.XOR, eax, ends)
	c.Do(x86.AND, eax, active)
	c.Do(x86.XOR, active, eax)
	c.path.Spread(c, k2, eax)
	c.Do(x86.TZCNT, eax, eax)
	c.Do(x86.MOV, offset.As(x86.R32), first)
	if c.prefetch(a); a.Code == micro.Load {
		c.Do(x86.VPBROADCASTD, c.v(deltas), first)
		c.Do(x86.VPSUBD, c.v(deltas), c.v(offsets), c.v(deltas))
		c.pickFromWindow(a, func(piece int, value x86.Operand) { c.Emit(x86.I(x86.VMOVDQU, c.v(sources+piece), value).Under(k2)) })
	} else {
		c.Emit(x86.I(x86.SHLI, eax).With(int(size / 2)))
		c.Do(x86.SUB, offset, rax)
		c.Emit(x86.I(storeVector(int(size)), object.Plus(offset, 1), data).Under(k2))
	}
	c.Do(x86.BLSR, ends, ends)
	c.Jump(x86.NotEqual, top)
	for piece := range a.pieces {
		c.keepPiece(a)(piece, c.v(sources+piece))
	}
}

// storeContiguous serves neighbouring words, given the first active lane of the vector in eax.
func (c *compiler) storeContiguous(a *access, other x86.Label) {
	data, to := c.v(temp2), object.Plus(offset, 1)
	c.Emit(x86.I(x86.SHLI, eax).With(2))
	c.path.Broadcast(c, c.v(temp1), eax)
	c.Do(x86.VPADDD, c.v(temp1), c.v(temp1), c.v(deltas))
	c.Do(x86.VPXOR, c.v(temp1), c.v(temp1), c.Constant(vector.Ramp(0, 4)))
	c.jumpIfAny(c.v(temp1), lane.True, other)
	c.Do(x86.SUB, offset, rax)
	c.Do(x86.VMOVDQU, data, c.vectorOf(a.C, data))
	partial, done := c.NewLabel(), c.NewLabel()
	c.jumpUnlessAllActive(partial)
	c.Do(x86.VMOVDQUTO, to, data)
	c.Jump(x86.Always, done)
	if c.Bind(partial); c.path == vector.AVX512 {
		c.Emit(x86.I(x86.VMOVDQUTO, to, data).Under(c.path.Active()))
	} else {
		c.Do(x86.VPMASKMOVDTO, to, c.path.Active(), data)
	}
	c.Bind(done)
}

// eachLane loops over the active lanes of a host vector, with the lane in rdx and its bytes at offset.
func (c *compiler) eachLane(body func()) {
	c.Do(x86.VMOVDQUTO, scratchBase.At(offsetsAt), c.v(offsets))
	top := c.Here()
	c.Do(x86.TZCNT, edx, active)
	c.Do(x86.MOV, offset.As(x86.R32), scratchBase.At(offsetsAt).Plus(rdx, 4))
	c.Do(x86.ADD, edx, ecx)
	body()
	c.Do(x86.BLSR, active, active)
	c.Jump(x86.NotEqual, top)
}

func (c *compiler) moveEachLane(a *access) {
	stride, gathers := 1, a.Code == micro.Load && c.path == vector.AVX512
	if a.space == micro.Private { // the offset of the word's row, of the lane, and of the byte
		stride = c.plan.Lanes
		c.Do(x86.VPAND, c.v(deltas), c.v(offsets), c.Constant(vector.Splat(3)))
		c.Do(x86.VPXOR, c.v(offsets), c.v(offsets), c.v(deltas))
		c.Emit(x86.I(x86.VPSLLD, c.v(offsets), c.v(offsets)).With(bits.TrailingZeros(uint(stride))))
		c.Do(x86.VMOVDQU, c.v(temp1), here(c.row(micro.LaneID)))
		c.Emit(x86.I(x86.VPSLLD, c.v(temp1), c.v(temp1)).With(2))
		if c.Do(x86.VPADDD, c.v(offsets), c.v(offsets), c.v(temp1)); !gathers {
			c.Do(x86.VPADDD, c.v(offsets), c.v(offsets), c.v(deltas))
		}
	} else if gathers && a.Size < 4 { // whole words are gathered, so those at the object's end start a little early
		c.Do(x86.VPSUBD, c.v(temp1), c.v(lastOffsets), c.Constant(vector.Splat(4-uint32(a.Size))))
		c.jumpIfAny(c.v(temp1), 1<<31, a.slow)
		c.Do(x86.VPMINUD, c.v(temp1), c.v(temp1), c.v(offsets))
		c.Do(x86.VPSUBD, c.v(deltas), c.v(offsets), c.v(temp1))
		c.Do(x86.VMOVDQU, c.v(offsets), c.v(temp1))
	}
	if !gathers {
		c.eachLane(func() { c.moveLane(a, func(at int) x86.Operand { return object.Plus(offset, 1).At(at * stride) }) })
		return
	}
	if a.Size < 4 {
		c.Emit(x86.I(x86.VPSLLD, c.v(deltas), c.v(deltas)).With(3))
	}
	for _, p := range a.pieces {
		c.Do(x86.VPXOR, c.v(temp1), c.v(temp1), c.v(temp1))
		c.path.Spread(c, k2, active)
		c.Emit(x86.I(x86.VPGATHERDD, c.v(temp1), object.Plus(c.v(offsets), 1).At(p.at*stride)).Under(k2))
		c.extract(a, c.v(temp1), c.v(deltas))
		c.Do(x86.VMOVDQUTO, here(p.spare), c.v(temp1))
	}
}

// moveLane loads or stores for the lane in rdx. Its bytes are found by their distance from the lowest.
func (c *compiler) moveLane(a *access, memory func(at int) x86.Operand) {
	for _, p := range a.pieces {
		c.loadPiece(eax, memory(p.at), a.Size)
		c.Do(x86.MOVTO, p.spare.Plus(rdx, 4), eax)
	}
	for word := 0; word < a.DataWords() && a.Code == micro.Store; word++ {
		c.fetchLane(eax, a.C.Next(word), rdx)
		c.Do([...]x86.Op{1: x86.MOVTO8, 2: x86.MOVTO16, 3: x86.MOVTO}[min(a.Size, 3)], memory(4*word), eax)
	}
}
