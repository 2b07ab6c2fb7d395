package check

import (
	"slices"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// site is a micro-operation, with what the code around it and the launch so far have shown of it.
type site struct {
	Meaning
	op     *micro.Op
	pc     int32
	class  class
	writes micro.Span
	reads  [4]micro.Span

	paired bool // it is one of two word loads that make one instruction
	swap   int8 // it is the first, second or third xor of a swap, or else 0
	steers bool // what it reads decides a branch, or a fence follows: it may be reading a flag
	spins  bool // it does so in a loop that stores nothing: it is waiting for one

	updates   *site // the load that this store or atomic followed at the same address
	claim     claim // the last that this store made
	guesses   bool  // a compare-and-swap follows this load, and tries again if it was stale
	overtakes bool  // this read ran ahead of a store that it races with

	readsUnwritten, missesWait, overruns bool // and has been reported
}

// class sorts accesses by what they may conflict with. Strong ones are volatile or atomic.
type class uint8

const (
	plainWrite class = iota
	strongWrite
	plainRead
	strongRead
	classes
)

func (k class) writes() bool { return k <= strongWrite }
func (k class) strong() bool { return k == strongWrite || k == strongRead }

func (s *site) atomic() bool { return s.Order != micro.Weak }

// scope is how far the access is coherent. Volatile has no limit.
func (s *site) scope() micro.Scope {
	if s.atomic() {
		return s.Scope
	}
	return micro.ScopeSystem
}

func (c *checker) studySites() {
	p := c.Program
	c.sites = make([]site, len(p.Ops))
	for pc := range p.Ops {
		s := &c.sites[pc]
		if s.op, s.pc = &p.Ops[pc], int32(pc); s.op.Inst >= 0 {
			s.Meaning = c.Meanings[s.op.Inst]
		}
		if s.writes, s.reads = p.Touches(s.op); s.op.Code == micro.Load && s.op.Size == 4 && pc > 0 && p.Ops[pc-1].Code == micro.Load && p.Ops[pc-1].Inst == s.op.Inst {
			s.paired, c.sites[pc-1].paired = true, true
		}
		if first := pc - 4; first >= 0 && c.sites[first].swap == 0 && isSwap(p.Ops[first:pc+1]) {
			c.sites[first].swap, c.sites[first+2].swap, s.swap = 1, 2, 3
		}
	}
	for pc := range c.sites {
		s := &c.sites[pc]
		strong := s.Volatile || s.atomic()
		if reads := s.op.Code == micro.Load || s.op.Code == micro.Atomic; reads && isVisible(s.op) && s.op.Dst.PerLane() && (strong || c.Bare) {
			s.steers, s.spins = c.follow(s, strong)
			c.hasFlags = c.hasFlags || s.spins || s.steers && strong
		}
		if s.class = plainRead; strong || s.spins {
			s.class = strongRead
		}
	}
	for pc := range c.sites {
		if s := &c.sites[pc]; s.op.Code == micro.Store || s.op.Code == micro.Atomic {
			if s.class = plainWrite; s.Volatile || s.atomic() || c.Bare && c.hasFlags {
				s.class = strongWrite
			}
		}
	}
}

// isSwap reports whether five operations are three instructions that exchange two rows by xors.
func isSwap(ops []micro.Op) bool {
	x, y := ops[0].Dst, ops[2].Dst
	mixes := func(op micro.Op) bool {
		return op.Code == micro.Compute && op.Lane == lane.Xor && (op.A == x && op.B == y || op.A == y && op.B == x)
	}
	return x.Place == micro.InRow && y.Place == micro.InRow && x != y && ops[4].Dst == x &&
		ops[1].Code == micro.Nop && ops[3].Code == micro.Nop && mixes(ops[0]) && mixes(ops[2]) && mixes(ops[4])
}

// isVisible reports whether other work-items may write what an access reaches.
func isVisible(op *micro.Op) bool { return op.Space != micro.Private && op.Space != micro.Constant }

// horizon is how many operations past a load are searched for what it decides.
const horizon = 400

// follow traces a loaded value down the text until the next barrier or visible store.
func (c *checker) follow(load *site, strong bool) (steers, spins bool) {
	carriers, spilled, fenced := map[micro.Register]bool{}, false, false
	carries := func(span micro.Span) bool {
		for r := span.First; r < span.End; r++ {
			if carriers[r] {
				return true
			}
		}
		return false
	}
	for pc := load.pc; pc < min(load.pc+horizon, int32(len(c.sites))); pc++ {
		s := &c.sites[pc]
		op, derived := s.op, s == load || slices.ContainsFunc(s.reads[:], carries)
		switch op.Code {
		case micro.Return, micro.JumpIndirect: // the caller may decide by it
			return true, false
		case micro.Barrier, micro.SyncLanes, micro.Exit:
			if op.Code != micro.SyncLanes || c.Program.Insts[op.Inst].Kind == micro.KindBarrier {
				return steers || fenced, false
			}
		case micro.Fence:
			fenced = fenced || s.Order != micro.Weak
		case micro.Store:
			if isVisible(op) && !steers {
				return fenced, false
			}
			spilled = spilled || derived
		case micro.Load:
			derived = derived || spilled && (op.Space == micro.Private || op.Space == micro.Flat)
		case micro.Jump, micro.JumpIfZero, micro.JumpIfSet, micro.Branch, micro.BranchNot:
			steers = steers || derived
			if head := c.Program.Labels[op.Target]; steers && head <= load.pc {
				return true, c.onlyWaits(c.sites[head:pc], load, strong)
			}
		default:
			steers = steers || derived && op.WritesExec()
		}
		for r := s.writes.First; r < s.writes.End; r++ {
			carriers[r] = derived
		}
	}
	return steers || fenced, false
}

// onlyWaits reports whether a loop does nothing for others to see. A load that bears no mark must
// also stay at one address, which a search does not.
func (c *checker) onlyWaits(loop []site, load *site, strong bool) bool {
	return len(loop) < 2*horizon && !slices.ContainsFunc(loop, func(s site) bool {
		moves := s.op.Code == micro.Compute && s.op.Lane == lane.Mov && s.op.A.Place != micro.InRow
		advances := !moves && slices.ContainsFunc(load.reads[:2], func(address micro.Span) bool { return s.writes.First < address.End && address.First < s.writes.End })
		// The lane that wins a lock may do its work inside the loop.
		works := s.op.Code == micro.Store && isVisible(s.op) && load.op.Code != micro.Atomic
		return works || s.op.Code == micro.Barrier || advances && !strong && s.pc != load.pc
	})
}
