package volsim

import (
	"context"
	"slices"
	"strings"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/opt"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/check"
	"github.com/volsim/volsim/sim/micro"
)

// CheckResult is a launch that has been checked.
type CheckResult struct {
	*Result            // its Findings are those of the Problems
	Problems []Problem // what run would report comes last
	// The bytes of global memory that the launch touched, in pages of 256, and the bytes spent on tracking them.
	TouchedBytes, ShadowBytes int64
}

// Problem is a finding in its parts. Its Message is all of them together.
type Problem struct {
	Finding
	Summary string        `json:"summary"`
	Sides   []ProblemSide `json:"sides,omitempty"` // the accesses, as they ran
	Why     string        `json:"why,omitempty"`
	Fix     string        `json:"fix,omitempty"`
	// Lockstep marks a race that this target survives only because a wave's lanes run in step.
	Lockstep bool `json:"lockstep,omitempty"`
}

// ProblemSide is one work-item's part in a Problem.
type ProblemSide struct {
	Place
	Action       string `json:"action"` // such as "volatile load"
	Who          string `json:"who"`    // the next three, in words
	Group        int64  `json:"group"`
	Wave         int    `json:"wave"`
	Lane         int    `json:"lane"`
	Variable     string `json:"variable,omitempty"`
	Offset       int    `json:"offset"` // in bytes
	AssemblyLine int    `json:"assembly_line"`
	Instruction  string `json:"instruction"`
}

// Check launches a program's kernel as Run does, and also finds data races, reads of memory that
// nothing wrote, indices that leave a shared variable, and missing waits.
// Source is best compiled with ClangOptions.AsWritten.
func Check(ctx context.Context, program *Program, launch Launch) (*CheckResult, error) {
	kernel, err := program.Decode(launch.Args...)
	if err != nil {
		return nil, err
	}
	return kernel.Check(ctx, launch)
}

// Check is Run with the checks. It runs on one thread, and in place of the launch's Observer.
func (k *Kernel) Check(ctx context.Context, launch Launch) (*CheckResult, error) {
	k, said, err := k.withEvidence()
	if err != nil {
		return nil, err
	}
	n := &narrator{Kernel: k, meanings: k.meanings(said)}
	result, err := k.launch(launch, func(simulated sim.Launch) (_ *sim.Result, err error) {
		if n.report, err = check.Run(ctx, check.Subject{Program: k.Code, Meanings: n.meanings, Bare: k.GCN != nil}, simulated); err != nil {
			return nil, err
		}
		return n.report.Result, nil
	})
	if err != nil {
		return nil, err
	}
	n.grid = result.Launch.Grid
	r := &CheckResult{Result: result, Problems: n.problems(), TouchedBytes: n.report.TouchedBytes, ShadowBytes: n.report.ShadowBytes}
	for _, finding := range r.Findings {
		r.Problems = append(r.Problems, Problem{Finding: finding, Summary: finding.Message})
	}
	r.Findings = nil
	for _, p := range r.Problems {
		r.Findings = append(r.Findings, p.Finding)
	}
	return r, nil
}

// statements is what the lines of the IR said, where the code no longer shows it.
type statements struct {
	ordering map[int32]*ssa.Value // fences and warp barriers
	copies   map[int32]bool
	kept     map[int32]bool // plain loads that were made volatile
}

// withEvidence lowers the kernel again if its code hides what the checker must see: a load of a
// variable that may be unwritten, which the optimiser drops; the shared variable that an access is
// meant for; and on GCN a fence, which may be only a wait or nothing, or a warp barrier, which is always nothing.
func (k *Kernel) withEvidence() (*Kernel, statements, error) {
	said := statements{ordering: map[int32]*ssa.Value{}, copies: map[int32]bool{}}
	if k.Module == nil {
		return k, said, nil
	}
	source, changed := *k.Source, false
	source.Module = k.Module.Clone()
	source.Module.KeepReachable(source.Module.Func(k.Symbol))
	for _, f := range source.Module.Funcs {
		for v := range f.Values {
			if v.Op == ssa.OpFence || v.Op == ssa.OpWarpBarrier {
				said.ordering[v.Pos.Line] = new(*v)
			} else if v.Op == ssa.OpMemCopy || v.Op == ssa.OpMemMove {
				said.copies[v.Pos.Line] = true
			}
		}
		for _, b := range f.Blocks {
			changed = k.Target.GCN != nil && widenFences(b) || changed
		}
	}
	if !k.Options.Unoptimised {
		said.kept = opt.KeepUnwrittenLoads(source.Module)
	}
	shares := slices.ContainsFunc(source.Module.Variables, func(v *ssa.Variable) bool { return v.Space == ssa.Shared })
	if !changed && !shares && len(said.kept) == 0 {
		return k, said, nil
	}
	optimised, err := source.Optimise(k.Options)
	if err != nil {
		return nil, said, err
	}
	optimised.module.MarkSharedAccesses()
	program, err := optimised.Lower(k.Options.Registers)
	if err != nil {
		return nil, said, err
	}
	k, err = program.Decode()
	return k, said, err
}

// widenFences turns a block's fences and warp barriers into fences that leave an instruction on GCN.
func widenFences(b *ssa.Block) (changed bool) {
	ordered := slices.DeleteFunc(slices.Clone(b.Values), func(v *ssa.Value) bool { return !v.Op.IsOrdered() && v.Access == nil })
	for i, v := range ordered {
		switch neighbours := ordered[max(i-1, 0):min(i+2, len(ordered))]; {
		case v.Op == ssa.OpWarpBarrier:
			v.Op, v.Args = ssa.OpFence, nil
		case v.Op != ssa.OpFence, v.Access.Scope > ssa.ScopeGroup && v.Access.Ordering.Acquires():
			continue
		case v.Access.Scope <= ssa.ScopeGroup && slices.ContainsFunc(neighbours, func(v *ssa.Value) bool { return v.Op == ssa.OpBarrier }):
			continue // it is part of the barrier
		}
		v.Access, changed = &ssa.Access{Ordering: ssa.Sequential, Scope: ssa.ScopeDevice}, true
	}
	return changed
}

var machineScopes = [...]micro.Scope{
	ssa.ScopeThread: micro.ScopeNone, ssa.ScopeWave: micro.ScopeWave, ssa.ScopeGroup: micro.ScopeGroup,
	ssa.ScopeCluster: micro.ScopeGroup, ssa.ScopeDevice: micro.ScopeDevice, ssa.ScopeSystem: micro.ScopeSystem,
}

// meanings says what each instruction stands for: what the IR says if there is any, and else what the assembly shows.
func (k *Kernel) meanings(said statements) []check.Meaning {
	meanings, numbers, shared := make([]check.Meaning, len(k.Code.Insts)), map[Place]int{}, k.sharedVariables()
	for i, inst := range k.Code.Insts {
		m, origin := &meanings[i], k.Origin(inst.Line)
		*m = check.Meaning{Volatile: inst.Volatile, Order: inst.Order, Scope: inst.Scope}
		place, stated := k.PlaceOfLine(inst.Line), said.ordering[origin.Pos.Line]
		if _, seen := numbers[place]; !seen {
			numbers[place] = len(numbers)
		}
		m.Line = numbers[place]
		switch a := origin.Access; {
		case k.GCN != nil && k.Target.GCN.ScopeBits && inst.Kind != micro.KindFence && m.Order == micro.Weak && !m.Volatile:
			// A scope on a load or a store makes it atomic.
			if inst.Cache&micro.BypassL2 != 0 {
				m.Order, m.Scope = micro.Relaxed, micro.ScopeDevice
			} else if inst.Cache&micro.BypassL1 != 0 {
				m.Order, m.Scope = micro.Relaxed, micro.ScopeGroup
			}
		case k.Module == nil:
		case inst.Kind == micro.KindFence && k.Target.GCN != nil:
			m.Order, m.WarpBarrier = micro.Weak, stated != nil && stated.Op == ssa.OpWarpBarrier
			if stated != nil && stated.Op == ssa.OpFence {
				m.Order, m.Scope = micro.Order(stated.Access.Ordering), machineScopes[stated.Access.Scope]
			}
		case a != nil && inst.Kind != micro.KindFence && origin.Purpose == mir.Selected:
			m.Volatile, m.Order, m.Scope, m.Moves = a.Volatile && !said.kept[origin.Pos.Line], micro.Order(a.Ordering), machineScopes[a.Scope], check.Values
			if said.copies[origin.Pos.Line] {
				m.Moves = check.Bytes
			}
			if at := slices.IndexFunc(shared, func(p mir.Placed) bool { return a.Within != nil && p.Name == k.Target.symbol(a.Within.Name) }); at >= 0 {
				m.Within = check.Extent{Offset: shared[at].Offset, Size: shared[at].Size}
			}
		case inst.Kind != micro.KindFence && k.Target.GCN != nil: // in PTX a mark is certain, as on inline assembly
			m.Volatile = false
		}
	}
	if k.GCN != nil {
		k.markWaveBarriers(meanings)
	}
	return meanings
}

// sharedVariables are placed by the back end for GCN, and by the decoder for PTX.
func (k *Kernel) sharedVariables() []mir.Placed {
	placed := slices.Clone(k.Figures().Shared)
	for _, v := range k.Code.Variables {
		if v.Space == micro.Shared {
			placed = append(placed, mir.Placed{Name: v.Name, Offset: v.Offset, Size: v.Size})
		}
	}
	return placed
}

// markWaveBarriers finds the comments that LLVM leaves for a warp barrier, or for the barrier of a
// group that is one wave.
func (k *Kernel) markWaveBarriers(meanings []check.Meaning) {
	line := 0
	for text := range strings.Lines(k.Text) {
		if line++; strings.TrimSpace(text) == "; wave barrier" {
			if next, _ := slices.BinarySearchFunc(k.Code.Insts, line, func(inst micro.Inst, line int) int { return inst.Line - line }); next < len(meanings) {
				meanings[next].WarpBarrier = true
			}
		}
	}
}

// problems words a report.
func (n *narrator) problems() (problems []Problem) {
	addOnce := func(p Problem) {
		if !slices.ContainsFunc(problems, func(q Problem) bool { return q.Kind == p.Kind && q.Place == p.Place }) {
			problems = append(problems, p)
		}
	}
	for _, access := range n.report.Overruns { // first, since they may cause the rest
		addOnce(n.overrun(access))
	}
	for _, race := range n.report.Races {
		problems = append(problems, n.race(race))
	}
	for _, read := range n.report.Unwritten {
		addOnce(n.unwritten(read))
	}
	for _, wait := range n.report.MissingWaits {
		problems = append(problems, n.missingWait(wait))
	}
	for _, early := range n.report.EarlyBarriers {
		addOnce(n.earlyBarrier(early))
	}
	return problems
}
