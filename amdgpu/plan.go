package amdgpu

// What has to be decided for a module as a whole, over its call graph.

import (
	"github.com/volsim/volsim/amdgpu/isa"
	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/isel/callgraph"
	"github.com/volsim/volsim/isel/legal"
	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/ssa"
)

// plan is what the rest of the module knows of a function.
type plan struct {
	source *ssa.Func
	*callgraph.Node
	mir.Figures

	needs       [needCount]bool
	groupSize   int // the largest that a kernel's budget allows
	shared      *sharedLayout
	slotOffsets []int
	slotsEnd    int

	touchesPrivate, touchesShared bool
	dynamicStack                  bool
	splits                        []legal.Split
	knowsCallees                  bool            // all are lowered before it, and know theirs
	writes                        isa.RegisterSet // with its callees
	setup                         kernelSetup
	code                          []isa.Inst
	origins                       []mir.Origin
}

// A function needs inputs, and perhaps that flat addresses reach private memory.
const (
	needFlatScratch = ssa.InputCount
	needCount       = needFlatScratch + 1
)

func (m *module) makePlans() {
	m.graph, m.plans = callgraph.Build(m.source), map[*ssa.Func]*plan{}
	for _, node := range m.graph {
		p := &plan{Node: node, source: node.Func, Name: node.Func.Name, Kernel: node.Func.Kernel}
		m.plans[p.source], m.order = p, append(m.order, p)
		for v := range p.source.Values {
			p.dynamicStack = p.dynamicStack || v.Op >= ssa.OpStackAlloc && v.Op <= ssa.OpStackRestore
		}
	}
}

// calleesFirst sorts the functions into rounds, so that a caller can see which registers its callees use.
// One whose callees are out of sight, replaceable or recursive has only the convention to go by.
func (m *module) calleesFirst() (rounds [][]*plan) {
	roundOf := map[*plan]int{}
	var visit func(p *plan)
	visit = func(p *plan) {
		if _, seen := roundOf[p]; seen {
			return
		}
		roundOf[p] = 0
		round, knows := 0, p.Unknown == "" && p.source.Refusal == nil
		for _, node := range p.Callees {
			callee := m.order[node.Index]
			visit(callee)
			round, knows = max(round, roundOf[callee]+1), knows && callee.knowsCallees && callee.source.Linkage != ssa.Weak
		}
		if p.knowsCallees = knows; knows {
			roundOf[p] = round
		}
		if roundOf[p] == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[roundOf[p]] = append(rounds[roundOf[p]], p)
	}
	for _, p := range m.order {
		visit(p)
	}
	return rounds
}

// Needs works out which inputs each function reads, or must hand on to a callee that does. Besides
// the ssa's inputs there is one more, numbered ssa.InputCount, which stands for flat scratch.
func Needs(graph callgraph.Graph, chip *isa.Chip) [][]callgraph.Need {
	handedOn := []ssa.Input{ssa.LocalIDX, ssa.LocalIDY, ssa.LocalIDZ, ssa.GroupIDX, ssa.GroupIDY, ssa.GroupIDZ,
		ssa.DispatchPtr, ssa.QueuePtr, ssa.ImplicitArgPtr, ssa.DispatchID, needFlatScratch}
	return graph.Needs(func(v *ssa.Value, need func(ssa.Input)) {
		toFlat := v.Op == ssa.OpCast && v.Type > v.Args[0].Type
		if !chip.ApertureRegisters && (v.Op == ssa.OpIsSpace || toFlat && !v.Args[0].IsConst(-1)) {
			need(ssa.QueuePtr)
		}
		if toFlat && v.Access.From == ssa.Private {
			need(needFlatScratch)
		}
	}, handedOn)
}

func (m *module) findNeeds() {
	for i, needs := range Needs(m.graph, m.chip) {
		p := m.order[i]
		for _, need := range needs {
			if p.needs[need.Input] = true; need.Input != needFlatScratch {
				p.Needs = append(p.Needs, need)
			}
		}
	}
}

// maxPrivateBytes is the most that the hardware's field for a wave's scratch size can give each lane.
const maxPrivateBytes = 131056

// addCallees makes a kernel's figures cover everything that it may call.
func (m *module) addCallees(p *plan) {
	if p.Kernel {
		const inProgress = -1
		depths := map[*plan]int{}
		var deepest func(at *plan) int
		deepest = func(at *plan) int {
			if depth, seen := depths[at]; seen {
				p.dynamicStack = p.dynamicStack || depth == inProgress
				return max(depth, 0)
			}
			depths[at] = inProgress
			below := 0
			for _, callee := range at.Callees {
				below = max(below, deepest(m.order[callee.Index]))
			}
			p.VectorRegisters, p.ScalarRegisters = max(p.VectorRegisters, at.VectorRegisters), max(p.ScalarRegisters, at.ScalarRegisters)
			p.dynamicStack = p.dynamicStack || at.dynamicStack || at.Unknown != ""
			depths[at] = at.PrivateBytes + below
			return depths[at]
		}
		p.PrivateBytes = deepest(p)
	}
	if p.PrivateBytes > maxPrivateBytes {
		diag.Failf(int(p.source.Pos.Line), "%s needs %d bytes of private memory for each work-item, and %s has %d",
			p.Name, p.PrivateBytes, m.chip.Name, maxPrivateBytes)
	}
}
