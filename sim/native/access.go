package native

import (
	"math/bits"
	"unsafe"

	"github.com/volsim/volsim/sim/flow"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// An access finds its object from its first active lane, and checks a host vector of lanes at a
// time against that object. Whatever fails the check, the engine does again from the start, which
// is harmless for loads and stores; an atomic operation checks all its lanes first.

// The general registers of an access.
var (
	object = collectors[0]             // its first byte on the host
	room   = collectors[1]             // the last offset at which the access fits; then the last at which a host vector does
	bias   = collectors[2].As(x86.R32) // what the scalars add to each lane's offset
	active = collectors[3].As(x86.R32) // the lanes of this host vector
	offset = collectors[4]             // of one lane
)

// access is one Store or Atomic, or several Loads that differ only in their Offset.
type access struct {
	*micro.Op
	space   micro.Space   // Private where a flat address has turned out to be so
	index   micro.Operand // the row that addresses come from, if any
	members []handed
	lowest  int64 // of the members' offsets
	extent  int   // from there to the end of the highest
	pieces  []piece
	slow    x86.Label
	// last is the number of the object that it used last, and then the address of its Region. With it
	// the host can start on the data before the addresses are known.
	last x86.Operand
}

// piece is a word, or less, that each lane loads.
type piece struct {
	at    int // after the lowest offset
	word  int // of its member
	spare x86.Operand
}

const (
	lookAhead = 512     // operations searched for loads to join
	maxAhead  = 40      // spare rows that those may hold
	maxReach  = 1 << 20 // bytes between them
)

func (c *compiler) access(op *micro.Op) {
	a := access{Op: op, space: op.Space, index: op.A, lowest: op.Offset, extent: int(op.Size)}
	if op.B.PerLane() {
		a.index = op.B
	}
	unusual := op.A.PerLane() && op.B.PerLane() || op.Dst.Place >= micro.InMask || max(op.A.Place, op.B.Place, op.C.Place) >= micro.InMask
	if unusual || op.Code == micro.Atomic && !hasAtomicForm(op) || op.Dst.Place == micro.InWord && (op.Code != micro.Load || op.Space == micro.Private) {
		c.handOver(op)
		return
	}
	r := &c.run
	if r.Size() > maxRunSize {
		c.flush()
	}
	if _, done := r.loaded[c.pc]; !done && c.isSlot(op) {
		c.moveSlot(op)
	} else if !done {
		if c.hoist(op); bits.OnesCount64(r.spareInUse) > spareRows-4 {
			c.flush()
		}
		c.join(&a)
		c.emitAccess(&a)
	}
	for word, row := range r.loaded[c.pc] {
		if row < 0 {
			continue
		}
		r.spareAhead &^= 1 << row
		value := r.Row(here(c.spareRow(row)))
		if a.uniform() {
			value = r.Word(c.spareRow(row))
		}
		c.writeLoaded(op, word, value)
	}
	delete(r.loaded, c.pc)
}

// writeLoaded notes a word that has been loaded, and extended with zeros.
func (c *compiler) writeLoaded(op *micro.Op, word int, value vector.Value) {
	if r := &c.run; op.Signed && op.Size < 4 {
		unused := r.Const(32 - 8*uint32(op.Size))
		value = r.Do(lane.Sar, r.Do(lane.Shl, value, unused), unused)
	}
	c.write(op.Dst, word, value)
}

// uniform reports whether the access loads the same bytes for every lane.
func (a *access) uniform() bool {
	return a.Code == micro.Load && !a.index.PerLane() && a.Space != micro.Private && (a.Space != micro.Flat || a.Dst.Place == micro.InWord)
}

// join lists the members of an access, and gives their results spare rows.
func (c *compiler) join(a *access) {
	r := &c.run
	c.addMember(a, c.pc)
	_, address := c.plan.Touches(a.Op)
	step := int64(a.Size & -a.Size) // keeps each member as aligned as the first
	if a.Space == micro.Private {
		step = max(step, 4)
	}
	for pc := c.pc; pc < min(c.pc+lookAhead, c.block.End) && a.Code == micro.Load && a.Dst.Place == micro.InRow; pc++ {
		op := &c.plan.Ops[pc]
		if op.Code > micro.Load || op.WritesExec() || op.Code == micro.Load && c.ordered(op) {
			break
		}
		distance := op.Offset - a.Offset
		_, taken := r.loaded[pc]
		if op.Code == micro.Load && !taken && op.Dst.Place == micro.InRow && op.A == a.A && op.B == a.B && op.Space == a.Space && op.Size == a.Size &&
			op.Aligned == a.Aligned && distance%step == 0 && max(distance, -distance) < maxReach &&
			bits.OnesCount64(r.spareAhead) < maxAhead && bits.OnesCount64(r.spareInUse) <= spareRows-4 {
			c.addMember(a, pc)
		}
		if writes, _ := c.plan.Touches(op); overlap(writes, address[0]) || overlap(writes, address[1]) {
			break
		}
	}
	for _, member := range a.members {
		at := int(c.plan.Ops[member.pc].Offset - a.lowest)
		a.extent = max(a.extent, at+int(a.Size))
		for word, row := range member.spare {
			if row >= 0 {
				a.pieces = append(a.pieces, piece{at + 4*word, word, c.spareRow(row)})
			}
		}
	}
}

func overlap(a, b micro.Span) bool { return a.First < b.End && b.First < a.End }

// ordered reports whether another thread could tell if a later load went before this one.
func (c *compiler) ordered(op *micro.Op) bool {
	if op.Inst < 0 || op.Space == micro.Shared || op.Space == micro.Private {
		return false
	}
	return c.plan.Insts[op.Inst].Volatile || c.plan.Insts[op.Inst].Order != micro.Weak
}

func (c *compiler) addMember(a *access, pc int32) {
	op, member := &c.plan.Ops[pc], handed{pc: pc}
	if op.Dst.Place == micro.InRow {
		for _, until := range c.plan.Until[pc][:op.DataWords()] {
			row := -1
			if until != flow.Never {
				row = c.run.takeSpare()
				c.run.spareAhead |= 1 << row
			}
			member.spare = append(member.spare, row)
		}
		c.run.loaded[pc] = member.spare
	}
	a.members, a.lowest = append(a.members, member), min(a.lowest, op.Offset)
}

func (c *compiler) emitAccess(a *access) {
	done := c.NewLabel()
	if a.slow = c.ask(done, a.members...); a.mayMix() {
		byEngine := a.slow
		a.slow = c.later(func() {
			c.moveMixed(a, byEngine)
			c.Jump(x86.Always, done)
		})
	}
	if a.AddressWords() == 2 {
		none := vector.Splat(lane.True).Words()
		a.last = scratchBase.At(c.constantsAt + 4*len(c.constants))
		c.constants = append(c.constants, none[:]...)
	}
	if a.Dst.Place != micro.InWord {
		if c.Do(x86.MOV, exec, c.word(micro.Exec)); c.isHot() && c.hasRecords(a) && a.isNear() {
			c.moveWholeWave(a, done)
		}
		c.Do(x86.TZCNT, rcx, exec)
		c.Jump(x86.Below, done)
	}
	if c.findOffset(a); a.Space == micro.Flat && a.Code != micro.Atomic && a.Dst.Place != micro.InWord && a.wholeWords() {
		private := *a
		private.space = micro.Private
		c.Emit(x86.I(x86.CMPI, eax).With(micro.PrivateAperture))
		c.Jump(x86.Equal, c.later(func() {
			c.move(&private)
			c.countFlatScratch(a)
			c.Jump(x86.Always, done)
		}))
	}
	c.move(a)
	c.Bind(done)
}

func (c *compiler) countFlatScratch(a *access) {
	c.Emit(x86.I(x86.ADDI64, scratchBase.At(flatScratchAt)).With(len(a.members)))
}

// isNear reports whether the offsets fit in an instruction.
func (a *access) isNear() bool { return max(a.lowest, -a.lowest) < 1<<30 }

// wholeWords reports whether the members lie whole words apart, as private memory needs.
func (a *access) wholeWords() bool {
	return a.Size >= 4 || len(a.members) == 1
}

func (c *compiler) move(a *access) {
	if c.findObject(a); a.uniform() {
		c.loadOnce(a)
		return
	} else if a.space == micro.Private && !a.index.PerLane() {
		c.movePrivateWave(a)
		return
	}
	c.path.Broadcast(c, c.path.Vector(biases), bias)
	c.path.Broadcast(c, c.path.Vector(lastOffsets), room)
	if a.space != micro.Private && a.Code == micro.Load {
		c.Do(x86.MOV, room, rax.At(sliceCap))
		c.Emit(x86.I(x86.SUBI, room).With(a.extent + 4*c.path.Lanes()))
	}
	if a.Code == micro.Atomic {
		c.eachVector(func(x86.Label) { c.checkLanes(a) })
		c.update(a)
	} else {
		c.eachVector(func(next x86.Label) { c.moveLanes(a, next) })
	}
}

// findOffset sets bias and, given the first active lane in rcx, puts the number of its object in rax.
func (c *compiler) findOffset(a *access) {
	c.MoveConst(rax, uint64(a.lowest))
	for i, o := range [...]micro.Operand{a.A, a.B} {
		if o.Place == micro.InConst || o.Place == micro.InWord {
			c.Do(x86.ADD, rax, c.fetch(edx, o).As(x86.R64))
		}
		if i == 0 && a.AddressWords() == 2 {
			if c.fetchLane(edx, o.Next(1), rcx); o.PerLane() {
				c.path.Broadcast(c, c.path.Vector(highWords), edx)
			}
			c.Emit(x86.I(x86.SHLI, rdx).With(32))
			c.Do(x86.ADD, rax, rdx)
		}
	}
	if c.Do(x86.MOV, bias, eax); a.AddressWords() == 2 {
		if a.index.PerLane() {
			c.fetchLane(edx, a.index, rcx)
			c.Do(x86.ADD, rax, rdx)
		}
		c.Emit(x86.I(x86.SHRI, rax).With(32))
	}
}

// findObject sets object and room, and leaves the address of the Region in rax.
func (c *compiler) findObject(a *access) {
	if a.AddressWords() == 2 && a.space != micro.Private {
		c.findRegion(a)
	}
	c.openObject(a, a.slow)
	if !a.index.PerLane() {
		c.Do(x86.CMP, bias, room.As(x86.R32))
		if c.Jump(x86.Above, a.slow); a.alignment() != 0 {
			c.Emit(x86.I(x86.TESTI, bias).With(int(a.alignment())))
			c.Jump(x86.NotEqual, a.slow)
		}
	}
}

// openObject is findObject once any object's number is in last.
func (c *compiler) openObject(a *access, tooSmall x86.Label) {
	switch a.space {
	case micro.Private:
		c.openPrivate(object)
	case micro.Shared:
		c.Do(x86.MOV, rax, field(unsafe.Offsetof(layout.Regions)))
		c.Emit(x86.I(x86.ADDI, rax).With(micro.SharedAperture << regionShift))
		c.openRegion(a, rax)
	default:
		c.Do(x86.MOV, rax, a.last.At(8))
		c.openRegion(a, rax)
	}
	c.Emit(x86.I(x86.SUBI, room).With(a.extent))
	c.Jump(x86.Below, tooSmall)
}

// openPrivate sets a register to the wave's private memory, and room to the bytes that each lane has there.
func (c *compiler) openPrivate(start x86.Operand) {
	private := field(unsafe.Offsetof(layout.Private))
	c.Do(x86.MOV, start, private)
	c.Do(x86.MOV, room, private.At(sliceLen))
	c.Emit(x86.I(x86.SHRI, room).With(bits.TrailingZeros(uint(c.plan.Lanes / 4))))
}

// openRegion sets object to the bytes of a Region, and room to how many of them the access may use.
func (c *compiler) openRegion(a *access, region x86.Operand) {
	size := unsafe.Offsetof(Region{}.Writable)
	if a.Code == micro.Load {
		size = unsafe.Offsetof(Region{}.Readable)
	}
	c.Do(x86.MOV, object, region.At(0))
	c.Do(x86.MOV, room.As(x86.R32), region.At(int(size)))
}

var regionShift = bits.TrailingZeros(uint(unsafe.Sizeof(Region{})))

// checkObject makes sure that rax is the number of an object that the access can reach.
func (c *compiler) checkObject(a *access, bad x86.Label) {
	c.Do(x86.CMP, rax, field(unsafe.Offsetof(layout.Regions)).At(sliceLen))
	if c.Jump(x86.Below.Not(), bad); a.space != micro.Flat {
		c.Emit(x86.I(x86.CMPI, eax).With(micro.FirstObject))
		c.Jump(x86.Below, bad)
	}
}

// findRegion makes the object whose number is in rax the last.
func (c *compiler) findRegion(a *access) {
	last, found := a.last, c.NewLabel()
	c.Do(x86.CMP, rax, last)
	c.Jump(x86.NotEqual, c.later(func() {
		c.checkObject(a, a.slow)
		c.Do(x86.MOVTO, last, rax)
		c.Emit(x86.I(x86.SHLI, rax).With(regionShift))
		c.Do(x86.ADD, rax, field(unsafe.Offsetof(layout.Regions)))
		c.Do(x86.MOVTO, last.At(8), rax)
		c.Jump(x86.Always, found)
	}))
	c.Bind(found)
}

// mayCarry reports whether adding bias could carry into the next object in only some lanes. It
// cannot if their indices and the sums are all below 2^31, so larger ones are left to the engine.
func (a *access) mayCarry() bool {
	return a.AddressWords() == 2 && (a.lowest != 0 || a.B.Place != micro.None)
}

// alignment returns the bits of an offset that must be zero.
func (a *access) alignment() uint32 {
	natural := uint32(a.Size&-a.Size) - 1
	switch {
	case a.Aligned || a.Code == micro.Atomic:
		return natural
	case a.space == micro.Private:
		return natural & 3
	}
	return 0
}

// loadOnce copies from the offset that all lanes share.
func (c *compiler) loadOnce(a *access) {
	from := object.Plus(bias, 1)
	for _, p := range a.pieces {
		c.loadPiece(eax, from.At(p.at), a.Size)
		c.Do(x86.MOVTO, p.spare, eax)
	}
	for word := 0; word < a.DataWords() && a.Dst.Place == micro.InWord; word += 2 {
		temp := general(rax, min(a.DataWords()-word, 2))
		if c.loadPiece(temp, from.At(4*word), a.Size); a.Signed && a.Size < 4 {
			c.MoveConst(edx, 32-8*uint64(a.Size))
			c.combine(lane.Shl, eax, edx)
			c.combine(lane.Sar, eax, edx)
		}
		c.Do(x86.MOVTO, c.word(a.Dst.Next(word)), temp)
	}
}

func (c *compiler) loadPiece(dst, from x86.Operand, size uint8) {
	c.Do([...]x86.Op{1: x86.MOVZX8, 2: x86.MOVZX16, 3: x86.MOV}[min(size, 3)], dst, from)
}
