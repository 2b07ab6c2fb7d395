package interp

import (
	"cmp"
	"slices"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// Who names a work-item. Groups are counted through the grid and work-items through the group, x first.
type Who struct {
	Group int64
	Local int
}

// Item is a work-item.
type Item struct {
	Who
	Barriers int // how many it has passed

	group   *group
	wave    *wave
	state   state
	frames  []frame
	stack   []*Object // private memory, by rising address
	allocas int       // of a size that varies, so far
	results []value   // of the call that returned last
	polled  bool      // it has read volatile or atomic memory since it last went round a loop
	turn    int64     // the time that it waits for
}

// frame is one call of a function.
type frame struct {
	*layout
	block  *ssa.Block
	next   int // in block.Values
	params []value
	values []value
	trips  []int // of the loops around block, outermost first
	floor  int   // the height of the item's stack before the function's slots
	path   Path
}

// layout is what the interpreter works out once about a function.
type layout struct {
	*ssa.Func
	rank  []int // by block index, in reverse postorder
	loops []*ssa.Loop
}

func (m *Machine) layoutOf(f *ssa.Func) *layout {
	l := m.layouts[f]
	if l == nil {
		l = &layout{Func: f, rank: make([]int, len(f.Blocks)), loops: f.Loops(f.Dominators())}
		for i, b := range f.ReversePostorder() {
			l.rank[b.Index] = i
		}
		m.layouts[f] = l
	}
	return l
}

func (it *Item) top() *frame { return &it.frames[len(it.frames)-1] }

// at is the value that the item executes next.
func (it *Item) at() *ssa.Value { return it.top().block.Values[it.top().next] }

// finish gives the current value its result and steps past it.
func (it *Item) finish(result value) {
	f := it.top()
	f.values[f.block.Values[f.next].ID] = result
	f.next++
}

// tripsInSlice is how long a loop runs before other work-items get a turn.
const tripsInSlice = 1 << 14

// advance runs a work-item until it ends, waits or yields, and says which.
func (m *Machine) advance(it *Item) state {
	for trips := 0; ; {
		f, v := it.top(), it.at()
		args := m.operands(it, v)
		switch v.Op {
		case ssa.OpJump, ssa.OpBranch:
			to := f.block.Succs[0]
			if v.Op == ssa.OpBranch && args[0].bits == 0 {
				to = f.block.Succs[1]
			}
			backward := f.rank[to.Index] <= f.rank[f.block.Index]
			m.enter(it, to)
			if trips++; backward && (it.polled || trips > tripsInSlice) {
				it.polled = false
				return yielded
			}
		case ssa.OpCall:
			m.call(it, v, args)
		case ssa.OpReturn:
			it.results, it.stack, it.frames = slices.Clone(args), it.stack[:f.floor], it.frames[:len(it.frames)-1]
			if len(it.frames) == 0 {
				return ended
			}
			it.finish(value{})
		case ssa.OpBarrier:
			return atBarrier
		case ssa.OpWarpBarrier, ssa.OpActiveMask, ssa.OpBallot, ssa.OpShuffle, ssa.OpReadLane, ssa.OpReadFirstLane:
			return atExchange
		case ssa.OpLoad, ssa.OpStore, ssa.OpOrderedLoad, ssa.OpOrderedStore, ssa.OpAtomic, ssa.OpCmpXchg:
			if !m.access(it, v, args) {
				return awaitingTurn
			}
		default:
			it.finish(m.evaluate(it, v, args))
		}
	}
}

// evaluate executes a value that neither waits nor jumps.
func (m *Machine) evaluate(it *Item, v *ssa.Value, args []value) value {
	switch v.Op {
	case ssa.OpCopy, ssa.OpPerLane:
		return args[0]
	case ssa.OpSelect:
		chosen := args[2-args[0].bits]
		chosen.doubt |= args[0].doubt
		return chosen
	case ssa.OpResult:
		return part(it.results, v)
	case ssa.OpCast:
		return m.cast(v.Access.From, v.Access.Space, args[0]).cut(v.Type)
	case ssa.OpIsSpace:
		space := SpaceOf(args[0].bits)
		if v.Access.Space == ssa.Constant || m.module.Vendor == ssa.NVIDIA && space == ssa.Global {
			object := m.find(it, args[0].bits)
			return truth(object != nil && object.Space == v.Access.Space)
		}
		return truth(space == v.Access.Space)
	case ssa.OpMemCopy, ssa.OpMemMove, ssa.OpMemSet:
		m.fill(it, v, args)
	case ssa.OpStackAlloc:
		it.allocas++
		return m.push(it, "alloca", it.top().path.then(int(v.ID)+len(it.top().Slots)), args[0].count(), int(v.Imm))
	case ssa.OpStackSave:
		return value{bits: it.stackEnd(), doubt: Addressed}
	case ssa.OpStackRestore:
		for len(it.stack) > it.top().floor+len(it.top().Slots) && it.stackEnd() > args[0].bits {
			it.stack = it.stack[:len(it.stack)-1]
		}
	case ssa.OpClock:
		m.clock, m.changed = m.clock+1000, true
		return value{bits: m.clock, doubt: Open}.cut(v.Type)
	case ssa.OpTrap:
		it.fail(sim.Trapped, "traps")
	case ssa.OpUnreachable:
		it.fail(sim.Trapped, "reaches code that the IR says is unreachable")
	case ssa.OpFence, ssa.OpSleep: // memory is always in order here
	default:
		return compute(v, args)
	}
	return value{}
}

// operands are valid until the next call.
func (m *Machine) operands(it *Item, v *ssa.Value) []value {
	m.scratch = m.scratch[:0]
	for _, arg := range v.Args {
		m.scratch = append(m.scratch, m.operand(it, arg))
	}
	return m.scratch
}

func (m *Machine) operand(it *Item, v *ssa.Value) value {
	f := it.top()
	switch v.Op {
	case ssa.OpConst:
		return value{bits: v.Imm}
	case ssa.OpUndef:
		return anything(v.Type)
	case ssa.OpParam:
		return part(f.params, v)
	case ssa.OpVariable:
		return value{bits: m.variables[v.Variable], doubt: Addressed}.in(v.Variable.Space)
	case ssa.OpFunc:
		return value{bits: m.codeAddress(v.Func), doubt: Addressed}
	case ssa.OpSlot:
		return value{bits: it.stack[f.floor+int(v.Imm)].Address, doubt: Addressed}.in(ssa.Private)
	case ssa.OpInput:
		return m.input(it, ssa.Input(v.Imm))
	}
	return f.values[v.ID]
}

// part picks a parameter or a result. A call through the wrong signature may not have it.
func part(parts []value, v *ssa.Value) value {
	if v.Imm >= uint64(len(parts)) {
		return anything(v.Type)
	}
	return parts[v.Imm].cut(v.Type)
}

func (m *Machine) input(it *Item, in ssa.Input) value {
	var n int64
	switch {
	case in <= ssa.LocalIDZ:
		n = coordinate(int64(it.Local), m.block, in-ssa.LocalIDX)
	case in <= ssa.GroupIDZ:
		n = coordinate(it.Group, m.grid, in-ssa.GroupIDX)
	case in == ssa.LaneID:
		n = int64(it.Local % m.lanes)
	case in <= ssa.GroupSizeZ:
		n = int64(m.block[in-ssa.GroupSizeX])
	case in <= ssa.GroupCountZ:
		n = int64(m.grid[in-ssa.GroupCountX])
	case in != ssa.DispatchID:
		return value{bits: m.pointers[in], doubt: Addressed}
	}
	return value{bits: uint64(n)}
}

func coordinate(index int64, shape [3]int, axis ssa.Input) int64 {
	for _, size := range shape[:axis] {
		index /= int64(size)
	}
	return index % int64(shape[axis])
}

// enter follows an edge. The phis all read before any is written.
func (m *Machine) enter(it *Item, to *ssa.Block) {
	f, phis, edge := it.top(), to.Phis(), to.PredIndex(it.top().block)
	m.scratch = m.scratch[:0]
	for _, phi := range phis {
		m.scratch = append(m.scratch, m.operand(it, phi.Args[edge]))
	}
	for i, phi := range phis {
		m.changed = m.changed || !f.values[phi.ID].equals(m.scratch[i])
		f.values[phi.ID] = m.scratch[i]
	}
	if loop := f.loops[to.Index]; loop != nil && loop.Header == to {
		if loop.Contains(f.loops[f.block.Index]) {
			f.trips[loop.Depth-1]++
		} else {
			f.trips = append(f.trips[:loop.Depth-1], 0)
		}
	}
	f.block, f.next = to, len(phis)
}

func (m *Machine) codeAddress(f *ssa.Func) uint64 { return micro.Label(m.functions[f] + 1).Address() }

func (m *Machine) call(it *Item, v *ssa.Value, args []value) {
	index := int(uint32(args[0].bits)>>2) - 1
	if index < 0 || index >= len(m.module.Funcs) || m.codeAddress(m.module.Funcs[index]) != args[0].bits {
		it.fail(sim.BadAddress, "calls %#x, which is no function", args[0].bits)
	}
	callee := cmp.Or(m.module.Funcs[index].Meaning, m.module.Funcs[index])
	if len(callee.Blocks) == 0 && callee.Refusal == nil {
		it.results = m.service(it, callee, args[1:])
		it.finish(value{})
		return
	}
	if len(it.frames) >= sim.MaxCallDepth {
		it.fail(sim.BadAddress, "is %d calls deep, which overflows the stack", len(it.frames))
	}
	m.begin(it, callee, slices.Clone(args[1:]), it.top().path.then(int(v.ID)).then(index))
}

func (m *Machine) begin(it *Item, f *ssa.Func, params []value, path Path) {
	if f.Refusal != nil {
		panic(stop{f.Refusal})
	}
	it.frames = append(it.frames, frame{
		layout: m.layoutOf(f), block: f.Blocks[0], params: params, values: make([]value, f.ValueCount), floor: len(it.stack), path: path,
	})
	for i, slot := range f.Slots {
		m.push(it, slot.Name, path.then(i), slot.Size, slot.Align)
	}
}

// progress says how far a work-item has come, so that in a wave the lane with the least is the one
// that the others wait for: in each frame, the loops it is in and their trips, then its place.
func (it *Item) progress() []int {
	var marks []int
	for _, f := range it.frames {
		start := len(marks)
		for loop := f.loops[f.block.Index]; loop != nil; loop = loop.Parent {
			marks = append(marks, f.trips[loop.Depth-1], f.rank[loop.Header.Index])
		}
		slices.Reverse(marks[start:])
		marks = append(marks, f.rank[f.block.Index], f.next)
	}
	return marks
}

func byTurn(a, b *Item) int {
	return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.Group, b.Group), a.Local-b.Local)
}
