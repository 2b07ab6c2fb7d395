package volsim

import (
	"fmt"
	"strings"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/check"
	"github.com/volsim/volsim/sim/micro"
)

// narrator puts the checker's facts into the words of the user's language.
type narrator struct {
	*Kernel
	meanings []check.Meaning
	report   *check.Report
	grid     [3]int
}

// vocabulary is how a language spells each fix.
type vocabulary struct{ barrier, warpBarrier, groupFence, deviceFence, update string }

func (n *narrator) words() vocabulary {
	switch {
	case n.Language == CUDA || n.Language == HIP:
		return vocabulary{"__syncthreads()", "__syncwarp()", "__threadfence_block()", "__threadfence()", "atomicAdd"}
	case n.Language == OpenCL:
		const both = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
		return vocabulary{"barrier(" + both + ")", "barrier(" + both + ")", "mem_fence(" + both + ")", "mem_fence(CLK_GLOBAL_MEM_FENCE)", "atomic_add"}
	case n.Language == GCN:
		return vocabulary{"s_barrier", `the comment "; wave barrier"`, "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt vmcnt(0)", "an atomic instruction"}
	case n.Language == PTX:
		return vocabulary{"bar.sync", "bar.warp.sync", "membar.cta", "membar.gl", "atom.add"}
	case n.Target.PTX != nil:
		return vocabulary{"llvm.nvvm.barrier0", "llvm.nvvm.bar.warp.sync", `fence syncscope("block") acq_rel`, `fence syncscope("device") acq_rel`, "atomicrmw"}
	}
	return vocabulary{"llvm.amdgcn.s.barrier", "llvm.amdgcn.wave.barrier", `fence syncscope("workgroup") acq_rel`, `fence syncscope("agent") acq_rel`, "atomicrmw"}
}

func (n *narrator) waveWord() string {
	if n.Target.PTX != nil {
		return "warp"
	}
	return "wave"
}

func (n *narrator) lineOf(inst int) string {
	return n.PlaceOfLine(n.Code.Insts[inst].Line).From(n.Name)
}

func (n *narrator) side(s check.Side) ProblemSide {
	inst, m := n.Code.Insts[s.Inst], n.meanings[s.Inst]
	side := ProblemSide{
		Place: n.PlaceOfLine(inst.Line), Group: s.Group, Wave: s.Wave, Lane: s.Lane, AssemblyLine: inst.Line, Instruction: strings.Join(strings.Fields(inst.Text), " "),
		Action: map[micro.Code]string{micro.Load: "load", micro.Store: "store", micro.Atomic: "update"}[s.Code],
	}
	if m.Order != micro.Weak {
		side.Action = "atomic " + side.Action
	} else if m.Volatile {
		side.Action = "volatile " + side.Action
	}
	group := fmt.Sprint(s.Group)
	if x, y := int64(n.grid[0]), int64(n.grid[1]); n.grid[1]*n.grid[2] > 1 {
		group = fmt.Sprintf("(%d,%d,%d)", s.Group%x, s.Group/x%y, s.Group/x/y)
	}
	side.Who = fmt.Sprintf("group %s, %s %d, lane %d", group, n.waveWord(), s.Wave, s.Lane)
	side.Variable, side.Offset = n.variableAt(s.Address)
	return side
}

// variableAt names what holds a flat address, and gives the offset in it.
func (n *narrator) variableAt(address uint64) (name string, offset int) {
	placed, object := n.Figures().Private, int(address>>32)
	switch name, offset = "private memory", int(uint32(address)); {
	case object >= micro.FirstObject:
		return variableName(n.report.Memory.Objects[object].Name), offset
	case object == micro.SharedAperture:
		name, placed = "shared memory", n.sharedVariables()
	case object != micro.PrivateAperture:
		return "", 0
	}
	for _, p := range placed {
		unsized := p.Size == 0 && object == micro.SharedAperture
		if p.Offset <= offset && (offset < p.Offset+p.Size || unsized) && isName(p.Name) {
			return fmt.Sprintf("%s (%s)", variableName(p.Name), name), offset - p.Offset
		}
	}
	return name, offset
}

// isName is false for what the IR only numbers.
func isName(name string) bool { return strings.Trim(name, "0123456789") != "" }

// variableName drops the function that a source's variable is declared in.
func variableName(symbol string) string {
	name := strings.ReplaceAll(SourceName(symbol), "_$_", ".")
	if _, after, ok := strings.CutLast(name, ")::"); ok {
		return after
	}
	return name
}

// finish makes a problem of its parts, at the line of one of its sides.
func (n *narrator) finish(kind sim.FindingKind, at int, p Problem) Problem {
	var sides []string
	for _, s := range p.Sides {
		sides = append(sides, fmt.Sprintf("%s on %s by %s", s.Action, s.From(n.Name), s.Who))
	}
	s := p.Sides[at]
	p.Finding = Finding{Kind: kind, Place: s.Place, AssemblyLine: s.AssemblyLine, Instruction: s.Instruction}
	p.Message = fmt.Sprintf("%s: %s. Why: %s. Fix: %s.", p.Summary, strings.Join(sides, "; "), p.Why, p.Fix)
	return p
}

func (n *narrator) race(race check.Race) Problem {
	first, second := n.side(race.First), n.side(race.Second)
	p := Problem{Sides: []ProblemSide{first, second}}
	who := [...]string{micro.ScopeWave: "lanes of one " + n.waveWord(), micro.ScopeGroup: n.waveWord() + "s of one group", micro.ScopeDevice: "groups"}[race.Distance]
	p.Summary = fmt.Sprintf("two %s race for offset %d of %s", who, second.Offset, second.Variable)

	words, a, b := n.words(), n.meanings[race.First.Inst], n.meanings[race.Second.Inst]
	fence, barrier, scope := words.groupFence, words.barrier, "work-group"
	if race.Distance == micro.ScopeDevice {
		fence, scope = words.deviceFence, "device"
	} else if race.Distance == micro.ScopeWave {
		barrier = words.warpBarrier
	}
	volatile := a.Volatile && a.Order == micro.Weak || b.Volatile && b.Order == micro.Weak
	set, seen := n.lineOf(race.FlagWrite), n.lineOf(race.FlagRead)
	switch race.Cause {
	case check.LostUpdate:
		p.Why = "each loads the value, changes it and stores it back, so both can load the old value and one update is lost"
		p.Fix = "make the update in one step, with " + words.update
		if volatile {
			p.Why = "volatile is not atomic: " + p.Why
		}
	case check.VolatileLock:
		p.Why = "volatile is not atomic: each waits until the lock is free and then stores to take it, so both can see it free and both go in"
		p.Fix = "test and take the lock in one step, with an atomic compare-and-swap"
	case check.SameStore:
		p.Why = "the lanes store different values there with one instruction, and nothing says which of them stays"
		p.Fix = "let one lane store, give each its own element, or combine the values with " + words.update
	case check.NarrowAtomics:
		p.Why = fmt.Sprintf("both are atomic, but an atomic works only within its scope, and a scope here does not span two %s", who)
		p.Fix = fmt.Sprintf("give both %s scope", scope)
	case check.PlainFlag:
		p.Why = "a loop waits on this flag, but the other access is a plain one, which the compiler may delay, merge or drop"
		p.Fix = "make every access to the flag volatile or atomic"
	case check.NoRelease:
		p.Why = fmt.Sprintf("the flag set on %s was seen on %s, but no fence comes before it, so it can arrive ahead of the data", set, seen)
		p.Fix = fmt.Sprintf("put %s between the data (%s) and the flag (%s)", fence, n.lineOf(race.First.Inst), set)
		if set == n.lineOf(race.First.Inst) {
			p.Fix = fmt.Sprintf("put %s on %s, after the data and before the flag", fence, set)
		}
		if flag := n.meanings[race.FlagWrite]; flag.Order != micro.Weak {
			p.Why = "a relaxed atomic is not a fence: " + p.Why
		} else if flag.Volatile {
			p.Why = "volatile is not a fence: " + p.Why
		}
	case check.NarrowRelease:
		p.Why = fmt.Sprintf("the flag set on %s was seen on %s, but the scope of the flag or of its fence does not span two %s", set, seen, who)
		p.Fix = fmt.Sprintf("use %s scope for both, as %s has", scope, fence)
	case check.NoAcquire:
		p.Why = fmt.Sprintf("the flag was released on %s, but the read on %s does not acquire it, so later accesses can run ahead of that read", set, seen)
		p.Fix = fmt.Sprintf("make that read an acquire, or put %s after it", fence)
	case check.OthersRelease:
		p.Why = fmt.Sprintf("another work-item set the flag on %s, and its fence covers only its own accesses and those that it has waited for", set)
		p.Fix = fmt.Sprintf("put %s between %s and that fence", words.barrier, n.lineOf(race.First.Inst))
	case check.NoBarrier:
		n.explainNoBarrier(&p, race, barrier, volatile)
		if volatile {
			p.Why += "; volatile is not atomic, and orders nothing between work-items"
		} else if (a.Order == micro.Weak) != (b.Order == micro.Weak) {
			p.Why += "; an atomic is safe only beside other atomics"
		}
	}
	return n.finish(sim.Race, 1, p)
}

func (n *narrator) explainNoBarrier(p *Problem, race check.Race, barrier string, volatile bool) {
	p.Fix = fmt.Sprintf("put %s after %s and before %s", barrier, n.lineOf(race.First.Inst), n.lineOf(race.Second.Inst))
	switch first, second := p.Sides[0], p.Sides[1]; {
	case race.First.Inst == race.Second.Inst:
		p.Fix = "let one work-item store, give each its own element, or combine the values with " + n.words().update
	case first.Place == second.Place:
		p.Fix = fmt.Sprintf("load into a variable, call %s, store, and call it again", barrier)
	case race.Distance > micro.ScopeWave: // whole waves take turns, so which ran first says nothing
		p.Fix = fmt.Sprintf("put %s between the two accesses, where every work-item reaches it", barrier)
	}
	switch {
	case race.Distance == micro.ScopeDevice:
		p.Why = "groups run in any order, and a barrier does not span groups"
		if race.First.Inst != race.Second.Inst {
			p.Fix = fmt.Sprintf("split the work into two launches, make both accesses atomic, or publish the data with %s and then a flag", n.words().deviceFence)
		}
	case race.Distance == micro.ScopeGroup:
		p.Why = fmt.Sprintf("the %ss of a group run at their own pace, and no barrier lies between the two accesses", n.waveWord())
	case n.Code.Control == micro.Independent:
		p.Why = fmt.Sprintf("on %s the lanes of a warp need not run in lockstep, and no warp barrier lies between the two accesses", n.Target)
	default:
		p.Lockstep = true
		p.Why = fmt.Sprintf("only lockstep orders them: on %s a %s's lanes run each instruction together, but from sm_70 on they need not", n.Target, n.waveWord())
		if !volatile && n.Module != nil {
			p.Why += ", and even here the compiler may reorder plain accesses"
		}
	}
}

func (n *narrator) unwritten(read check.UnwrittenRead) Problem {
	side := n.side(read.Read)
	p := Problem{
		Sides: []ProblemSide{side}, Summary: fmt.Sprintf("offset %d of %s is read, but this work-item never wrote it", side.Offset, side.Variable),
		Why: "private memory, spill slots included, starts with whatever was left there", Fix: "store a value there first, or check the index",
	}
	if read.Read.Address>>32 == micro.SharedAperture {
		p.Summary = fmt.Sprintf("offset %d of %s is read, but the group never wrote it", side.Offset, side.Variable)
		p.Why = "shared memory starts with whatever an earlier group left there, not with zeros"
		p.Fix = fmt.Sprintf("store a value there first, with %s before the read, or check the index and the block size", n.words().barrier)
	}
	use := [...]string{check.AsCondition: "decides a branch", check.AsAddress: "goes into an address", check.AsResult: "goes into a result"}[read.Use]
	if use != "" && read.User >= 0 {
		p.Why += fmt.Sprintf("; the value %s on %s", use, n.lineOf(read.User))
	} else if use != "" {
		p.Why += "; the value is printed"
	}
	return n.finish(sim.Uninitialised, 0, p)
}

func (n *narrator) missingWait(wait check.MissingWait) Problem {
	use, issue := n.side(wait.Use), wait.Use
	issue.Inst = wait.Load
	load := n.side(issue)
	use.Who, _, _ = strings.Cut(use.Who, ", lane")
	load.Who, load.Action, use.Action = use.Who, "load", "use"
	counter := [...]string{micro.VectorMemory: "vmcnt", micro.SharedAndScalar: "lgkmcnt", micro.Export: "expcnt"}[wait.Counter]
	p := Problem{
		Summary: fmt.Sprintf("this uses a register that the load on %s may not have filled yet", n.lineOf(wait.Load)),
		Why:     "a load completes some time after it is issued, and the hardware does not wait for it unless told to, so the register may still hold its old value",
		Fix:     fmt.Sprintf("put s_waitcnt %s(%d) before %s", counter, wait.Pending, n.lineOf(wait.Use.Inst)),
	}
	if wait.Overwrites {
		use.Action, p.Summary = "write", fmt.Sprintf("this writes a register that the load on %s may not have filled yet", n.lineOf(wait.Load))
		p.Why = "a load completes some time after it is issued, so it may land on top of the new value"
	}
	p.Sides = []ProblemSide{load, use}
	return n.finish(sim.MissingWait, 1, p)
}

func (n *narrator) overrun(access check.Side) Problem {
	side, within := n.side(access), n.meanings[access.Inst].Within
	meant, _ := n.variableAt(micro.SharedAperture<<32 | uint64(within.Offset))
	return n.finish(sim.BadAddress, 0, Problem{
		Sides:   []ProblemSide{side},
		Summary: fmt.Sprintf("offset %d is outside %s, which has %d bytes", int(uint32(access.Address))-within.Offset, meant, within.Size),
		Why:     fmt.Sprintf("nothing lies between a group's shared variables, so the %s reaches offset %d of %s", side.Action, side.Offset, side.Variable),
		Fix:     "check the index, and the array's size against the block size",
	})
}

func (n *narrator) earlyBarrier(early check.EarlyBarrier) Problem {
	first, second := n.side(early.First), n.side(early.Second)
	early.First.Inst = early.Barrier
	barrier, wait := n.side(early.First), n.words().groupFence
	barrier.Action = "barrier"
	if barrier.Who, _, _ = strings.Cut(barrier.Who, ", lane"); n.Module == nil {
		wait = "s_waitcnt lgkmcnt(0)"
	}
	return n.finish(sim.MissingWait, 1, Problem{
		Sides:   []ProblemSide{first, barrier, second},
		Summary: fmt.Sprintf("a wave reaches this barrier while its %s at offset %d of %s may still be under way", first.Action, first.Offset, first.Variable),
		Why:     fmt.Sprintf("a barrier waits for waves and not for their accesses, so another wave's %s can get there first", second.Action),
		Fix:     fmt.Sprintf("put %s before %s", wait, n.lineOf(early.Barrier)),
	})
}
