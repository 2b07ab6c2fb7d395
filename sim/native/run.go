package native

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// maxRunSize bounds the values in a run, and so the memory that it may spill to.
const maxRunSize = 512

// shortRun is the size up to which a loop would be a large part of the work.
const shortRun = 24

// run is the lane operations that have been read and whose code has not yet been emitted.
type run struct {
	vector.Graph
	results   []result
	resultAt  map[micro.Register]int // in results; both words of a mask are there
	inputs    []input
	snapshots int
	usesSlots bool

	spareInUse uint64
	spareAhead uint64          // those that hold a load which the run has not reached
	loaded     map[int32][]int // by that load's place
	single     vector.Graph    // for a scalar operation
}

// result is the latest value of a row or a mask.
type result struct {
	dst   micro.Operand
	value vector.Value
	until int32
}

// input is scalar words that the run reads.
type input struct {
	from  micro.Operand
	value vector.Value
}

func (r *run) start(path vector.Path) {
	r.Path, r.single.Path = path, path
	r.resultAt, r.loaded = map[micro.Register]int{}, map[int32][]int{}
	r.Reset()
}

// pending reports whether the run writes any of some registers.
func (c *compiler) pending(spans ...micro.Span) bool {
	for _, span := range spans {
		for r := span.First; r < span.End; r++ {
			if _, found := c.run.resultAt[r]; found {
				return true
			}
		}
	}
	return false
}

// hoist makes it right to emit an operation's code now, ahead of the run. Any result that it
// writes must be scalar.
func (c *compiler) hoist(op *micro.Op) {
	writes, reads := c.plan.Touches(op)
	if op.Dst.Place != micro.InWord {
		writes = micro.Span{}
	}
	r := &c.run
	reachesSlots := r.usesSlots && op.Code >= micro.Load && op.Code <= micro.Atomic && (op.Space == micro.Private || op.Space == micro.Flat)
	if reachesSlots || c.pending(reads[:]...) || c.pending(writes) || writes.End > 0 && op.WritesExec() || r.snapshots > maxSnapshots-64 {
		c.flush()
	}
	r.inputs = slices.DeleteFunc(r.inputs, func(in input) bool {
		span := c.plan.Registers(in.from, 1)
		if span.End <= writes.First || span.First >= writes.End {
			return false
		}
		saved, temp := scratchBase.At(snapshotsAt+8*r.snapshots), general(rax, int(span.End-span.First))
		r.snapshots++
		c.Do(x86.MOV, temp, c.word(in.from))
		c.Do(x86.MOVTO, saved, temp)
		r.Relocate(in.value, saved)
		return true
	})
}

// makeRoom ends the run unless it can take a lane operation with these sources.
func (c *compiler) makeRoom(op *micro.Op, sources ...micro.Operand) {
	r := &c.run
	_, reads := c.plan.Touches(op)
	full := r.Size() > maxRunSize
	for i, source := range sources {
		// The words of a mask are not known until the loop has been through all lanes.
		at, found := r.resultAt[reads[i].First]
		sameMask := source.Place >= micro.InMask && found && r.results[at].dst.Index == source.Index
		full = full || source.Place != micro.InRow && !sameMask && c.pending(reads[i])
	}
	if op.Dst.Place >= micro.InMask {
		masks := 0
		for _, earlier := range r.results {
			if earlier.dst.Place != micro.InRow && earlier.dst.Index != op.Dst.Index {
				if earlier.until >= c.pc {
					masks++
				}
				full = full || max(earlier.dst.Index-op.Dst.Index, op.Dst.Index-earlier.dst.Index) == 1
			}
		}
		full = full || masks == len(collectors)
	}
	if full {
		c.flush()
	}
}

// read returns one word of an operand as the run sees it.
func (c *compiler) read(o micro.Operand) vector.Value {
	r := &c.run
	if o.Place <= micro.InConst {
		return r.Const(uint32(o.Value))
	}
	if o.Place >= micro.InMask && o.Index == micro.Exec.Index {
		return r.Const(lane.True) // in every lane whose result counts
	}
	if at, found := r.resultAt[c.plan.Registers(o, 1).First]; found {
		return r.results[at].value
	}
	if o.Place == micro.InRow {
		return r.Row(here(c.row(o)))
	}
	if at := slices.IndexFunc(r.inputs, func(in input) bool { return in.from == o }); at >= 0 {
		return r.inputs[at].value
	}
	in := input{from: o}
	if o.Place == micro.InWord {
		in.value = r.Word(c.word(o))
	} else {
		in.value = r.Bits(c.word(o))
	}
	r.inputs = append(r.inputs, in)
	return in.value
}

// write notes a word of the current operation's result.
func (c *compiler) write(dst micro.Operand, word int, value vector.Value) {
	until := c.plan.Until[c.pc]
	if dst.Place != micro.InRow {
		until[word] = max(until[0], until[1])
	}
	c.keep(result{dst.Next(word), value, until[word]})
}

func (c *compiler) keep(latest result) {
	r, span := &c.run, c.plan.Registers(latest.dst, 1)
	at, found := r.resultAt[span.First]
	if !found {
		at = len(r.results)
		r.results = append(r.results, latest)
	} else if r.results[at].dst.Place == micro.InBallot {
		latest.dst.Place = micro.InBallot
	}
	r.results[at], r.resultAt[span.First], r.resultAt[span.End-1] = latest, at, at
}

func (c *compiler) compute(op *micro.Op) {
	if op.Dst.Place == micro.InWord {
		c.computeScalar(op)
		return
	}
	sources, shape := [...]micro.Operand{op.A, op.B, op.C}, op.Shape()
	c.makeRoom(op, sources[:]...)
	var operands [3]vector.Pair
	for i, source := range sources {
		for word := range int(shape[i+1]) {
			operands[i][word] = c.read(source.Next(word))
		}
	}
	if value, ok := c.run.Apply(op.Lane, operands[0], operands[1], operands[2]); ok {
		for word := range int(shape[0]) {
			c.write(op.Dst, word, value[word])
		}
	} else {
		c.handOver(op)
	}
	if op.WritesExec() {
		c.pc++ // nothing need be stored for this operation's sake
		c.flush()
		c.pc--
	}
}

// combineBallots keeps logic on masks within the run. That is right if the result is clear in the
// inactive lanes, as a ballot that the run has made is.
func (c *compiler) combineBallots(op *micro.Op) bool {
	r := &c.run
	isBallot := func(o micro.Operand) bool {
		at, found := r.resultAt[micro.Register(o.Index)]
		return o.Place == micro.InWord && found && r.results[at].dst.Place == micro.InBallot && r.results[at].dst.Index == o.Index
	}
	logic := micro.Op{Code: micro.Compute, Dst: op.Dst.Ballot(), A: op.A.Mask(), B: op.B.Mask()}
	switch a, b := isBallot(op.A), isBallot(op.B); {
	case op.Lane == lane.Mov64 && a:
		logic.Lane, logic.B = lane.Mov, micro.Operand{}
	case op.A.Place != micro.InWord || op.B.Place != micro.InWord:
		return false
	case op.Lane == lane.And64 && (a || b):
		logic.Lane = lane.And
	case op.Lane == lane.AndNot64 && (a || op.A == micro.Exec && b):
		logic.Lane = lane.AndNot
	case op.Lane == lane.Or64 && a && b:
		logic.Lane = lane.Or
	case op.Lane == lane.Xor64 && (a || op.A == micro.Exec) && (b || op.B == micro.Exec) && (a || b):
		logic.Lane = lane.Xor
	default:
		return false
	}
	c.compute(&logic)
	return true
}

// permute reads the whole of its source for each host vector, so it works from a copy.
func (c *compiler) permute(op *micro.Op) {
	r := &c.run
	if op.A.Place >= micro.InMask || op.Dst.Place != micro.InRow {
		c.handOver(op)
		return
	}
	if c.makeRoom(op, op.A, op.B); c.pending(c.plan.Registers(op.A, 1)) || ^r.spareInUse == 0 {
		c.flush()
	}
	index, value := r.Do(lane.And, c.read(op.B), r.Const(uint32(c.plan.Lanes-1))), c.read(op.A)
	if op.A.Place == micro.InRow {
		copied := c.spareRow(r.takeSpare())
		var parts []vector.Value
		for at := 0; at < 4*c.plan.Lanes; at += 4 * c.path.Lanes() {
			c.Do(x86.VMOVDQU, c.path.Vector(0), c.row(op.A).At(at))
			c.Do(x86.VMOVDQUTO, copied.At(at), c.path.Vector(0))
			parts = append(parts, r.Row(copied.At(at)))
		}
		value = r.Permute(index, parts)
	}
	if op.Code == micro.PermuteActive {
		active, _ := r.Apply(lane.Shr64, vector.Pair{c.read(micro.Exec), c.read(micro.Exec.Next(1))}, vector.Pair{index}, vector.Pair{})
		value = r.Do(lane.And, value, r.Do(lane.Sub, r.Const(0), r.Do(lane.And, active[0], r.Const(1))))
	}
	c.write(op.Dst, 0, value)
}

func (r *run) takeSpare() int {
	row := bits.TrailingZeros64(^r.spareInUse)
	r.spareInUse |= 1 << row
	return row
}

// flush emits the run: once for a wave whose lanes are all active, and once for any other.
func (c *compiler) flush() {
	r := &c.run
	var masks []micro.Operand
	needed := false
	for _, latest := range r.results {
		if latest.until < c.pc {
			continue
		}
		if needed = true; latest.dst.Place == micro.InRow {
			r.Store(here(c.row(latest.dst)), latest.value, !latest.dst.Temporary)
			continue
		}
		collector := collectors[len(masks)]
		masks = append(masks, latest.dst)
		c.Do(x86.XOR, collector, collector)
		r.Collect(collector, latest.value)
	}
	if needed {
		partial, done := c.NewLabel(), c.NewLabel()
		if r.usesSlots {
			c.Do(x86.MOV, privateBase, field(unsafe.Offsetof(layout.Private)))
		}
		c.Do(x86.MOV, exec, c.word(micro.Exec))
		if c.isHot() {
			c.Emit(x86.I(x86.CMPI, general(exec, c.plan.Lanes/32)).With(-1))
			c.Jump(x86.NotEqual, partial)
			c.everyVector(r.Size() <= shortRun, func() { r.Emit(c, false) })
			c.Jump(x86.Always, done)
		}
		c.Bind(partial)
		// A wrong guess at whether to skip a vector would cost more than a short run.
		c.maskedLoop(eax, r.Size() > shortRun, func(x86.Label) { r.Emit(c, true) })
		c.Bind(done)
	}
	for i, mask := range masks {
		if c.Do(x86.AND, collectors[i], exec); mask.Place == micro.InMask {
			c.Do(x86.ANDN, rax, exec, c.word(mask))
			c.Do(x86.OR, collectors[i], rax)
		}
		c.Do(x86.MOVTO, c.word(mask), collectors[i])
		c.narrow[mask.Index], c.narrow[mask.Index+1] = false, false
	}
	r.Reset()
	clear(r.resultAt)
	r.results, r.inputs, r.snapshots, r.usesSlots, r.spareInUse = r.results[:0], r.inputs[:0], 0, false, r.spareAhead
}
