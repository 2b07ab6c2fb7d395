package native

import (
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// The first thing that an access tries is the usual case: all lanes are active, the object is the
// one that it used last, and each host vector has an array or a window of its own, as the rows of
// a tile do. Then only the first lane of each vector is checked at once, and what is wrong with
// the others is gathered for a single test. A load need not wait for that: it writes only spare rows.

const wrong = offsets // the vector register that gathers it

// maxUnrolled is how many vector moves an access may have and still be written out without a loop.
const maxUnrolled = 16

func (c *compiler) moveWholeWave(a *access, done x86.Label) {
	other, notRecords := c.NewLabel(), c.NewLabel()
	c.Emit(x86.I(x86.CMPI, general(exec, c.plan.Lanes/32)).With(-1))
	if c.Jump(x86.NotEqual, other); a.AddressWords() == 2 {
		if a.A.PerLane() {
			c.Do(x86.MOV, eax, c.row(a.A.Next(1)))
			c.Do(x86.VPBROADCASTD, c.v(highWords), a.last)
		} else {
			c.fetch(eax, a.A.Next(1))
		}
		c.Do(x86.CMP, rax, a.last)
		c.Jump(x86.NotEqual, other)
	}
	c.openObject(a, other)
	if c.MoveConst(bias.As(x86.R64), uint64(a.lowest)); a.scalar().Place != micro.None {
		c.Do(x86.ADD, bias.As(x86.R64), c.fetch(edx, a.scalar()).As(x86.R64))
	}
	c.Do(x86.VPXOR, c.v(wrong), c.v(wrong), c.v(wrong))
	// How far the first vector reaches turns most other patterns away at once.
	c.Do(x86.MOV, edx, c.row(a.index).At(4*(c.path.Lanes()-1)))
	c.Do(x86.SUB, edx, c.row(a.index))
	c.Emit(x86.I(x86.CMPI, edx).With((c.path.Lanes() - 1) * int(a.Size)))
	c.Jump(x86.NotEqual, notRecords)
	c.moveWaveOfRecords(a, other)
	c.Jump(x86.Always, done)
	if c.Bind(notRecords); a.Code == micro.Load && a.Size >= 4 {
		notCopies := c.NewLabel()
		c.Do(x86.TEST, edx, edx)
		c.Jump(x86.NotEqual, notCopies)
		c.loadWaveOfCopies(a, other)
		c.Jump(x86.Always, done)
		c.Bind(notCopies)
	}
	if a.Code == micro.Load {
		c.Emit(x86.I(x86.CMPI, edx).With(4 * c.path.Lanes()))
		c.Jump(x86.Below.Not(), other)
		c.loadWaveOfWindows(a, other)
		c.Jump(x86.Always, done)
	}
	c.Bind(other)
}

// scalar returns the part of the address that is not the index.
func (a *access) scalar() micro.Operand {
	if a.B.PerLane() {
		return a.A
	}
	return a.B
}

func (c *compiler) moveWaveOfRecords(a *access, other x86.Label) {
	size, expected, index := int(a.Size), c.v(deltas), here(c.row(a.index))
	move := func() {
		c.prefetch(a)
		c.moveRecords(a, size, false)
	}
	c.Emit(x86.I(x86.SUBI, room).With((c.path.Lanes() - 1) * size))
	c.Jump(x86.Below, other)
	c.checkWave(a, other, func() {
		c.Do(x86.VPBROADCASTD, expected, index)
		c.Do(x86.VPADDD, expected, expected, c.Constant(vector.Ramp(0, uint32(size))))
		if c.addDifference(c.v(wrong), expected, index); a.Code == micro.Load {
			move()
		}
	})
	if a.Code == micro.Store {
		c.eachFirstLane(a, move)
	}
}

// loadWaveOfCopies serves host vectors whose lanes all read the same bytes.
func (c *compiler) loadWaveOfCopies(a *access, other x86.Label) {
	temp, index := c.v(temp1), here(c.row(a.index))
	c.checkWave(a, other, func() {
		c.Do(x86.VPBROADCASTD, temp, index)
		c.addDifference(c.v(wrong), temp, index)
		for _, p := range a.pieces {
			c.Do(x86.VPBROADCASTD, temp, object.Plus(offset, 1).At(p.at))
			c.Do(x86.VMOVDQUTO, here(p.spare), temp)
		}
	})
}

func (c *compiler) loadWaveOfWindows(a *access, other x86.Label) {
	temp, index := c.v(temp1), here(c.row(a.index))
	c.path.Broadcast(c, c.v(biases), bias)
	c.path.Broadcast(c, c.v(lastOffsets), room)
	c.Do(x86.MOV, room, rax.At(sliceCap))
	c.Emit(x86.I(x86.SUBI, room).With(a.extent + 4*c.path.Lanes()))
	c.Jump(x86.Below, other)
	c.checkWave(a, other, func() {
		c.Do(x86.VMOVDQU, c.v(deltas), index)
		c.Do(x86.VPADDD, temp, c.v(deltas), c.v(biases))
		c.Do(x86.VPMAXUD, temp, temp, c.v(lastOffsets))
		c.addDifference(c.v(wrong), temp, c.v(lastOffsets))
		c.Do(x86.VPBROADCASTD, temp, index)
		c.Do(x86.VPSUBD, c.v(deltas), c.v(deltas), temp)
		c.Do(x86.VPAND, temp, c.v(deltas), c.Constant(vector.Splat(c.outsideWindow(a)|a.alignment())))
		c.Do(x86.VPOR, c.v(wrong), c.v(wrong), temp)
		c.prefetch(a)
		c.pickFromWindow(a, c.keepPiece(a))
	})
}

// checkWave emits body for each host vector whose first lane is within room, and then tests wrong.
func (c *compiler) checkWave(a *access, other x86.Label, body func()) {
	c.eachFirstLane(a, func() {
		c.Do(x86.CMP, offset, room)
		if c.Jump(x86.Above, other); a.alignment() != 0 {
			c.Emit(x86.I(x86.TESTI, offset.As(x86.R32)).With(int(a.alignment())))
			c.Jump(x86.NotEqual, other)
		}
		if body(); a.A.PerLane() && a.AddressWords() == 2 {
			c.addDifference(c.v(wrong), c.v(highWords), here(c.row(a.A.Next(1))))
		}
	})
	if c.path == vector.AVX512 {
		c.Do(x86.VPTESTMD, k2, c.v(wrong), c.v(wrong))
		c.Do(x86.KORTESTW, k2, k2)
	} else {
		c.Do(x86.VPTEST, c.v(wrong), c.v(wrong))
	}
	c.Jump(x86.NotEqual, other)
}

// eachFirstLane emits body for each host vector, with the offset of its first lane. The sum is as
// wide as the address, so that one which leaves the object is out of range.
func (c *compiler) eachFirstLane(a *access, body func()) {
	c.everyVector(max(len(a.pieces), a.DataWords())*c.plan.Lanes <= maxUnrolled*c.path.Lanes(), func() {
		if c.Do(x86.MOV, offset.As(x86.R32), here(c.row(a.index))); a.lowest != 0 || a.scalar().Place != micro.None {
			c.Do(x86.ADD, general(offset, a.AddressWords()), general(bias, a.AddressWords()))
		}
		body()
	})
}
