package native

import (
	"math/bits"
	"unsafe"

	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// mayMix reports whether the lanes of an access may point into different objects, in a way that moveMixed serves.
func (a *access) mayMix() bool {
	return a.Code != micro.Atomic && a.AddressWords() == 2 && a.A.PerLane() && a.B.Place == micro.None && a.isNear() && a.wholeWords()
}

// moveMixed goes lane by lane, and finds each one's object. Which lanes are in private memory is
// hard to predict, so it does not branch on that: their offsets are shifted to rows, and the others' by 0.
func (c *compiler) moveMixed(a *access, byEngine x86.Label) {
	laneID, somePrivate, shift, stack := rdx, bias, active.As(x86.R64), scratchBase.At(offsetsAt)
	regions, rowShift, alignment := field(unsafe.Offsetof(layout.Regions)), bits.TrailingZeros(uint(c.plan.Lanes)), a.alignment()
	if c.Do(x86.XOR, somePrivate, somePrivate); a.Space == micro.Flat {
		c.openPrivate(privateBase)
		c.Do(x86.MOVTO, stack, room)
		alignment |= uint32(a.Size&-a.Size-1) & 3
	}
	top := c.Here()
	c.Do(x86.TZCNT, laneID, exec)
	c.fetchWide(rax, a.A, laneID, rcx)
	c.Emit(x86.I(x86.ADDI, rax).With(int(a.lowest)))
	c.Do(x86.MOV, offset.As(x86.R32), eax)
	c.Emit(x86.I(x86.TESTI, eax).With(int(alignment)))
	c.Jump(x86.NotEqual, byEngine)
	c.Emit(x86.I(x86.SHRI, rax).With(32))
	c.checkObject(a, byEngine)
	c.Do(x86.MOV, rcx, rax)
	c.Emit(x86.I(x86.SHLI, rcx).With(regionShift))
	c.Do(x86.ADD, rcx, regions)
	c.openRegion(a, rcx)
	if c.Do(x86.XOR, active, active); a.Space == micro.Flat {
		c.Do(x86.LEA, rcx, privateBase.Plus(laneID, 4))
		c.Emit(x86.I(x86.CMPI, eax).With(micro.PrivateAperture))
		c.Emit(x86.I(x86.CMOV, object, rcx).If(x86.Equal))
		c.Emit(x86.I(x86.CMOV, room, stack).If(x86.Equal))
		c.Emit(x86.I(x86.CMOV, active, c.Constant(vector.Splat(uint32(rowShift)))).If(x86.Equal))
		c.Do(x86.OR, somePrivate, active)
	}
	c.Do(x86.LEA, rax, offset.At(a.extent))
	c.Do(x86.CMP, rax, room)
	if c.Jump(x86.Above, byEngine); a.Size < 4 {
		c.Do(x86.MOV, eax, offset.As(x86.R32))
		c.Emit(x86.I(x86.ANDI, eax).With(3))
		c.Do(x86.SUB, offset, rax)
		c.Do(x86.ADD, object, rax)
	}
	c.moveLane(a, func(at int) x86.Operand {
		c.Do(x86.LEA, rcx, offset.At(at))
		c.Do(x86.SHLX, rcx, rcx, shift)
		return object.Plus(rcx, 1)
	})
	c.Do(x86.BLSR, exec, exec)
	c.Jump(x86.NotEqual, top)
	if a.Space == micro.Flat {
		none := c.NewLabel()
		c.Do(x86.TEST, somePrivate, somePrivate)
		c.Jump(x86.Equal, none)
		c.countFlatScratch(a)
		c.Bind(none)
	}
}
