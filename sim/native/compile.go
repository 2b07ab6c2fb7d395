package native

import (
	"unsafe"

	"github.com/volsim/volsim/sim/flow"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// The host's registers. The first four are set by enter, and the rest last within one piece of code.
var (
	stateBase   = x86.Register(x86.R64, 3)
	wordsBase   = x86.Register(x86.R64, 6)
	rowsBase    = x86.Register(x86.R64, 7)
	scratchBase = x86.Register(x86.R64, 15)
	privateBase = x86.Register(x86.R64, 14)

	rax, rcx, rdx = vector.Temp, vector.FirstLane, x86.Register(x86.R64, 2)
	eax, ecx, edx = rax.As(x86.R32), rcx.As(x86.R32), rdx.As(x86.R32)
	exec          = x86.Register(x86.R64, 8)
	// The masks that a run is collecting; an access has other uses for them.
	collectors = [...]x86.Operand{{Kind: x86.R64, Reg: 9}, {Kind: x86.R64, Reg: 10}, {Kind: x86.R64, Reg: 11}, {Kind: x86.R64, Reg: 12}, {Kind: x86.R64, Reg: 13}}
)

// field is a field of State, at an offset that is taken from layout.
func field(offset uintptr) x86.Operand { return stateBase.At(int(offset)) }

var layout State

const sliceLen, sliceCap = 8, 16

type compiler struct {
	x86.Assembler
	*Code
	path    vector.Path
	options Options
	labels  map[int32]x86.Label
	pool    map[[16]uint32]int
	cold    []func() // code that is seldom run, to go after the rest
	resumes []x86.Label
	run     run
	paths   pathRoutines
	// narrow says of a scalar word whether this block last wrote it alone, and not with its neighbour.
	narrow map[int32]bool
	block  *flow.Block
	pc     int32
}

// Options are what the code may take for granted about a launch.
type Options struct {
	Threaded     bool // other threads share global memory
	FewWaves     bool // so that a block which does not repeat takes longer to compile well than to run
	PrivateBytes int  // that each lane has at least
}

// Compile compiles the blocks that a pruned plan can reach.
func Compile(plan *flow.Plan, path vector.Path, options Options) (*Code, error) {
	code := &Code{plan: plan, entries: make([]int32, len(plan.Ops)), constantsAt: countersAt + (len(plan.Blocks)/8+1)*vectorBytes}
	c := &compiler{Code: code, path: path, options: options, labels: map[int32]x86.Label{}, pool: map[[16]uint32]int{}, narrow: map[int32]bool{}}
	c.run.start(path)
	if plan.Control != micro.Masked {
		c.emitPathRoutines()
	}
	for i := range plan.Blocks {
		if c.block = &plan.Blocks[i]; c.block.Reached {
			c.compileBlock(i)
		}
	}
	for ; len(c.cold) > 0; c.cold = c.cold[1:] { // it may add more
		c.cold[0]()
	}
	for i, label := range c.resumes {
		code.requests[i].resume = int32(c.Offset(label))
	}
	return code, code.load(c.Finish())
}

func (c *compiler) compileBlock(index int) {
	start := c.block.Start
	clear(c.narrow)
	c.Bind(c.blockLabel(start))
	if c.plan.Control != micro.Masked {
		c.meetOthers(start)
	}
	c.entries[start] = int32(c.Offset(c.Here()))
	c.Emit(x86.I(x86.ADDI64, scratchBase.At(countersAt+8*index)).With(1))
	for c.pc = start; c.pc < c.block.End; c.pc++ {
		switch op := &c.plan.Ops[c.pc]; op.Code {
		case micro.Nop:
		case micro.Compute:
			c.compute(op)
		case micro.Load, micro.Store, micro.Atomic:
			c.access(op)
		case micro.ReadLane, micro.WriteLane:
			c.readOrWriteLane(op)
		case micro.Permute, micro.PermuteActive:
			c.permute(op)
		case micro.Fence:
			c.fence(op)
		case micro.Custom, micro.Scatter, micro.Print, micro.AssertFail, micro.Clock:
			c.handOver(op)
		default:
			c.flush()
			c.control(op)
		}
	}
	c.flush()
}

// isHot reports whether the block deserves code of its own for a wave whose lanes are all active.
func (c *compiler) isHot() bool { return c.block.Repeats || !c.options.FewWaves }

func (c *compiler) blockLabel(start int32) x86.Label {
	label, found := c.labels[start]
	if !found {
		label = c.NewLabel()
		c.labels[start] = label
	}
	return label
}

// later returns the label of code that is placed out of the way.
func (c *compiler) later(emit func()) x86.Label {
	label := c.NewLabel()
	c.cold = append(c.cold, func() {
		c.Bind(label)
		emit()
	})
	return label
}

func (c *compiler) leave(pc int32, reason int) {
	c.Emit(x86.I(x86.MOVI, field(unsafe.Offsetof(layout.PC))).With(int(pc)))
	c.Emit(x86.I(x86.MOVI, eax).With(reason))
	c.Return()
}

// ask returns the label of code that has the engine execute some operations, and goes on at resume.
func (c *compiler) ask(resume x86.Label, ops ...handed) x86.Label {
	index := len(c.requests)
	c.requests, c.resumes = append(c.requests, request{ops: ops}), append(c.resumes, resume)
	return c.later(func() { c.leave(ops[0].pc, index) })
}

func (c *compiler) handOver(op *micro.Op) {
	if op.Dst.Place == micro.InWord {
		c.hoist(op)
	} else {
		c.flush()
	}
	resume := c.NewLabel()
	c.Jump(x86.Always, c.ask(resume, handed{pc: c.pc}))
	c.Bind(resume)
}

// fence keeps the host's stores ahead of its later loads, the one order that x86 does not promise.
func (c *compiler) fence(op *micro.Op) {
	if scope := c.plan.Insts[max(op.Inst, 0)].Scope; c.options.Threaded && scope != micro.ScopeWave && scope != micro.ScopeGroup {
		c.Lock()
		c.Emit(x86.I(x86.ADDI, scratchBase.At(offsetsAt)))
	}
}

func (c *compiler) word(o micro.Operand) x86.Operand { return wordsBase.At(4 * int(o.Index)) }

// row is the start of a row, or of a slot.
func (c *compiler) row(o micro.Operand) x86.Operand {
	if slot := int(o.Index) - c.plan.Rows; slot >= 0 {
		return privateBase.At(4 * c.plan.Lanes * slot)
	}
	return rowsBase.At(4 * c.plan.Lanes * int(o.Index))
}

func (c *compiler) spareRow(n int) x86.Operand { return scratchBase.At(4 * c.plan.Lanes * n) }

// here is the part of a row that the loop over a wave has reached.
func here(row x86.Operand) x86.Operand { return row.Plus(vector.FirstLane, 4) }

// Constant places a constant vector in scratch.
func (c *compiler) Constant(p vector.Pattern) x86.Operand { return c.constant(p.Words()) }

func (c *compiler) constant(words [16]uint32) x86.Operand {
	at, found := c.pool[words]
	if !found {
		at = c.constantsAt + 4*len(c.constants)
		c.pool[words], c.constants = at, append(c.constants, words[:]...)
	}
	return scratchBase.At(at)
}

// SpillSlot is where a run keeps a value for which it has no register.
func (c *compiler) SpillSlot(n int) x86.Operand { return scratchBase.At(spillsAt + n*vectorBytes) }

// loop emits a loop over the host vectors of a wave.
func (c *compiler) loop(body func(next x86.Label)) {
	c.Do(x86.XOR, ecx, ecx)
	top, next := c.Here(), c.NewLabel()
	body(next)
	c.Bind(next)
	c.Emit(x86.I(x86.ADDI, ecx).With(c.path.Lanes()))
	c.Emit(x86.I(x86.CMPI, ecx).With(c.plan.Lanes))
	c.Jump(x86.Below, top)
}

// maskedLoop is a loop that sets a register and Path.Active from each host vector's part of exec.
func (c *compiler) maskedLoop(lanes x86.Operand, skipIdle bool, body func(next x86.Label)) {
	c.loop(func(next x86.Label) {
		c.Do(x86.SHRX, lanes.As(x86.R64), exec, rcx)
		if c.Emit(x86.I(x86.ANDI, lanes).With(1<<c.path.Lanes() - 1)); skipIdle {
			c.Jump(x86.Equal, next)
		}
		c.path.Spread(c, c.path.Active(), lanes)
		body(next)
	})
}

// eachVector is the loop of an access, over the host vectors that have an active lane.
func (c *compiler) eachVector(body func(next x86.Label)) { c.maskedLoop(active, true, body) }

// everyVector is the loop for a wave whose lanes are all active. A short body is best
// unrolled, unless the program is so long that compiling it, and fetching its code, count for more.
func (c *compiler) everyVector(unroll bool, body func()) {
	const longProgram = 2000
	if !unroll || len(c.plan.Ops) > longProgram {
		c.loop(func(x86.Label) { body() })
		return
	}
	for first := 0; first < c.plan.Lanes; first += c.path.Lanes() {
		c.MoveConst(ecx, uint64(first))
		body()
	}
}
