// Package flow studies a program before it runs. It cuts the micro-operations into blocks, orders
// the blocks so that diverged lanes meet again, and finds how long each result is needed.
package flow

import (
	"slices"

	"github.com/volsim/volsim/sim/micro"
)

// Plan is a program made ready to run from one kernel's entry.
type Plan struct {
	*micro.Program
	Entry  int32
	Blocks []Block
	// Rank orders the operations. Diverged lanes of the lowest rank run first, and everything in a
	// loop ranks below what follows the loop.
	Rank []int32
	// Until gives, in an Optimised plan, the last operation to read each of the first four words of a result:
	// Never, an index in the same block, or Later.
	Until [][4]int32
	// Unset is the registers that may be read before they are written.
	Unset   []micro.Register
	reached []int32
	blockOf []int32
}

// The ends of a result's life other than an operation.
const (
	Never = -1
	Later = 1<<31 - 1
)

// Block is a run of operations that is entered at the top and left at the bottom. A wave pauses
// only between blocks.
type Block struct {
	Start, End int32
	Reached    bool
	Repeats    bool // a wave may run it more than once: it is in a loop, or the program has calls
	Polls      bool // it is in a loop that may be waiting for another work-item's store
	next       []int32
}

// New plans a launch of the kernel that starts at entry.
func New(program *micro.Program, entry micro.Label) *Plan {
	p := newPlan(program, entry)
	p.rank(p.reached)
	for r := range micro.Register(p.Words + p.Rows) {
		if fixed := p.Registers(micro.LocalID, 1).First; r > micro.Register(micro.WaveIndex.Index) && (r < fixed || r >= p.Registers(micro.LaneID, 1).End) {
			p.Unset = append(p.Unset, r)
		}
	}
	return p
}

func newPlan(program *micro.Program, entry micro.Label) *Plan {
	p := &Plan{Program: program, Entry: program.Labels[entry]}
	p.cut()
	p.reached = p.reach()
	return p
}

// BlockAt returns the block that holds an operation.
func (p *Plan) BlockAt(op int32) *Block { return &p.Blocks[p.blockOf[op]] }

// RunsOnce reports whether a wave can execute no operation twice.
func RunsOnce(program *micro.Program) bool {
	for i := range program.Ops {
		op := &program.Ops[i]
		if toTarget, _, _ := exits(op.Code); toTarget && int(program.Labels[op.Target]) <= i || op.Code == micro.Call || op.Code == micro.JumpIndirect {
			return false
		}
	}
	return true
}

// exits says how control leaves an operation, and whether it ends a block.
func exits(code micro.Code) (toTarget, toNext, ends bool) {
	switch code {
	case micro.Jump:
		return true, false, true
	case micro.JumpIfZero, micro.JumpIfSet, micro.Branch, micro.BranchNot:
		return true, true, true
	case micro.JumpIndirect, micro.Exit, micro.Trap, micro.Return:
		return false, false, true
	case micro.Barrier, micro.Arrive, micro.Call, micro.SyncLanes:
		return false, true, true
	}
	return false, true, false
}

func (p *Plan) cut() {
	starts := make([]bool, len(p.Ops)+1)
	for _, at := range p.Labels {
		starts[max(at, 0)] = true
	}
	p.blockOf = make([]int32, len(p.Ops))
	for i := range p.Ops {
		if starts[i] {
			p.Blocks = append(p.Blocks, Block{Start: int32(i)})
		}
		if _, _, ends := exits(p.Ops[i].Code); ends {
			starts[i+1] = true
		}
		p.blockOf[i] = int32(len(p.Blocks) - 1)
		p.Blocks[len(p.Blocks)-1].End = int32(i + 1)
	}
	for i := range p.Blocks {
		b := &p.Blocks[i]
		last := &p.Ops[b.End-1]
		toTarget, toNext, _ := exits(last.Code)
		if toTarget {
			b.next = append(b.next, p.blockOf[p.Labels[last.Target]])
		}
		if toNext {
			b.next = append(b.next, int32(i+1))
		}
	}
}

// reach marks and lists the blocks that can run. Once a computed jump or a call can, any may.
func (p *Plan) reach() []int32 {
	var reached []int32
	visit := func(block int32) {
		if !p.Blocks[block].Reached {
			p.Blocks[block].Reached = true
			reached = append(reached, block)
		}
	}
	visit(p.blockOf[p.Entry])
	computed := false
	for i := 0; i < len(reached) && !computed; i++ {
		b := &p.Blocks[reached[i]]
		for _, next := range b.next {
			visit(next)
		}
		computed = p.Ops[b.End-1].Code == micro.JumpIndirect || p.Ops[b.End-1].Code == micro.Call
	}
	for block := 0; computed && block < len(p.Blocks); block++ {
		visit(int32(block))
		p.Blocks[block].Repeats = true
	}
	return reached
}

// rank puts the blocks in a weak topological order (Bourdoncle 1993): the strongly connected
// components in topological order, each as its head and then the rest, ordered in the same way.
func (p *Plan) rank(blocks []int32) {
	p.Rank = make([]int32, len(p.Ops))
	finder := componentFinder{blocks: p.Blocks, number: make([]int32, len(p.Blocks))}
	rank := int32(0)
	var place func(blocks []int32)
	place = func(blocks []int32) {
		for _, component := range finder.find(blocks) {
			head := &p.Blocks[component[0]]
			for i := head.Start; i < head.End; i++ {
				p.Rank[i] = rank
				rank++
			}
			if len(component) > 1 || slices.Contains(head.next, component[0]) {
				polls := slices.ContainsFunc(component, p.readsOthers)
				for _, block := range component {
					p.Blocks[block].Repeats, p.Blocks[block].Polls = true, polls
				}
				place(component[1:])
			}
		}
	}
	place(blocks)
}

func (p *Plan) readsOthers(block int32) bool {
	b := &p.Blocks[block]
	for i := b.Start; i < b.End; i++ {
		op := &p.Ops[i]
		if op.Code == micro.Atomic {
			return true
		}
		if op.Code == micro.Load && op.Inst >= 0 && (p.Insts[op.Inst].Volatile || p.Insts[op.Inst].Order != micro.Weak) {
			return true
		}
	}
	return false
}

// componentFinder is Tarjan's algorithm on part of the graph.
type componentFinder struct {
	blocks []Block
	number []int32 // unvisited, a place on the stack counted from 1, or 0 outside the part
	stack  []int32
	found  [][]int32
}

const unvisited = -1

// find returns the components among blocks in topological order, each with its head first.
func (f *componentFinder) find(blocks []int32) [][]int32 {
	f.found = nil
	for _, block := range blocks {
		f.number[block] = unvisited
	}
	for _, block := range blocks {
		if f.number[block] == unvisited {
			f.visit(block)
		}
	}
	slices.Reverse(f.found)
	return f.found
}

func (f *componentFinder) visit(block int32) (lowest int32) {
	f.stack = append(f.stack, block)
	own := int32(len(f.stack))
	f.number[block], lowest = own, own
	for _, next := range f.blocks[block].next {
		if n := f.number[next]; n == unvisited {
			lowest = min(lowest, f.visit(next))
		} else if n > 0 {
			lowest = min(lowest, n)
		}
	}
	if lowest == own {
		component := slices.Clone(f.stack[own-1:])
		f.stack = f.stack[:own-1]
		for _, member := range component {
			f.number[member] = 0
		}
		f.found = append(f.found, component)
	}
	return lowest
}
