package vector

import (
	"math"
	"slices"

	"github.com/volsim/volsim/sim/x86"
)

// Output receives a graph's instructions, and gives it memory.
type Output interface {
	Emit(x86.Inst)
	Constant(Pattern) x86.Operand
	SpillSlot(n int) x86.Operand
}

// The registers that a graph's code shares with the loop around it.
var (
	Temp      = x86.Register(x86.R64, 0) // overwritten
	FirstLane = x86.Register(x86.R64, 1) // of this host vector, in the wave
	k2        = x86.Register(x86.K, 2)
)

// Vector returns the nth host vector register.
func (p Path) Vector(n int) x86.Operand {
	if p == AVX512 {
		return x86.Register(x86.ZMM, n)
	}
	return x86.Register(x86.YMM, n)
}

// Lanes is how many words a host vector holds.
func (p Path) Lanes() int {
	if p == AVX512 {
		return 16
	}
	return 8
}

// Active is the register that holds the active lanes of this host vector.
func (p Path) Active() x86.Operand {
	if p == AVX512 {
		return x86.Register(x86.K, 1)
	}
	return p.Vector(15)
}

// spare is a vector register that holds nothing between two instructions of a graph.
func (p Path) spare() x86.Operand { return p.Vector(p.allocatable()) }

func (p Path) allocatable() int {
	if p == AVX512 {
		return 31
	}
	return 14
}

// Broadcast copies a general register to every lane.
func (p Path) Broadcast(out Output, dst, from x86.Operand) {
	if from = from.As(x86.R32); p == AVX512 {
		out.Emit(x86.I(x86.VPBROADCASTDR, dst, from))
		return
	}
	out.Emit(x86.I(x86.VMOVD, dst.As(x86.XMM), from))
	out.Emit(x86.I(x86.VPBROADCASTD, dst, dst.As(x86.XMM)))
}

// Spread sets each lane of dst, a K register or a vector, from one of a general register's low bits.
func (p Path) Spread(out Output, dst, from x86.Operand) {
	switch {
	case dst.Kind == x86.K:
		out.Emit(x86.I(x86.KMOVW, dst, from.As(x86.R32)))
	case p == AVX512:
		p.Spread(out, k2, from)
		out.Emit(x86.I(x86.VPMOVM2D, dst, k2))
	default:
		p.Broadcast(out, dst, from)
		out.Emit(x86.I(x86.VPSLLVD, dst, dst, out.Constant(Ramp(31, math.MaxUint32))))
		out.Emit(x86.I(x86.VPSRAD, dst, dst).With(31))
	}
}

// Blend copies the active lanes.
func (p Path) Blend(out Output, dst, from x86.Operand) {
	if p == AVX512 {
		out.Emit(x86.I(x86.VMOVDQU, dst, from).Under(p.Active()))
	} else {
		out.Emit(x86.I(x86.VBLENDVPS, dst, dst, from, p.Active()))
	}
}

// allocator gives values registers as their instructions are emitted, in order. When it runs out,
// the value that is needed latest gives way.
type allocator struct {
	*Graph
	out    Output
	steps  []step
	values []placement
	holds  [32]Value
	slots  int
}

// step computes a value, or is a sink of it.
type step struct {
	value   Value
	sink    *sink
	args    [3]Value
	nextUse [3]int32
	inK2    bool // the sink's value is still in the K register of its comparison
}

type placement struct {
	register int8  // counted from 1
	nextUse  int32 // the step; 0 for none
	copyAt   x86.Operand
}

// Emit writes the code for one host vector of lanes. If some may be inactive, Active holds the rest.
func (g *Graph) Emit(out Output, someInactive bool) {
	a := &g.allocator
	a.Graph, a.out, a.holds, a.slots = g, out, [32]Value{}, 0
	a.schedule()
	for i := range a.steps {
		if s := &a.steps[i]; s.sink != nil {
			a.drain(s, someInactive)
		} else {
			a.compute(s, &a.steps[i+1]) // a sink comes last
		}
	}
}

// schedule lists the values that some sink needs, each followed by its sinks.
func (a *allocator) schedule() {
	slices.SortStableFunc(a.sinks, func(x, y sink) int { return int(x.value - y.value) })
	a.values = append(a.values[:0], make([]placement, len(a.nodes))...)
	a.steps = a.steps[:0]
	add := func(s step) {
		for i, arg := range s.args {
			s.nextUse[i] = a.values[arg].nextUse
		}
		for _, arg := range s.args {
			a.values[arg].nextUse = math.MaxInt32 - 1 - int32(len(a.steps))
		}
		a.steps = append(a.steps, s)
	}
	last := len(a.sinks) - 1
	for v := Value(len(a.nodes) - 1); v > 0; v-- {
		for ; last >= 0 && a.sinks[last].value == v; last-- {
			add(step{sink: &a.sinks[last], args: [3]Value{v}})
		}
		if n := &a.nodes[v]; n.role < constant && a.values[v].nextUse != 0 {
			add(step{value: v, args: n.args})
		} else if n.role == row {
			a.values[v].copyAt = n.home
		}
	}
	slices.Reverse(a.steps)
}

// free returns an empty register, without taking one from the step's arguments.
func (a *allocator) free(s *step) int {
	victim := -1
	for r, v := range a.holds[:a.Path.allocatable()] {
		if v == 0 {
			return r
		}
		if !slices.Contains(s.args[:], v) && (victim < 0 || a.values[v].nextUse > a.values[a.holds[victim]].nextUse) {
			victim = r
		}
	}
	v := a.holds[victim]
	p := &a.values[v]
	if role := a.nodes[v].role; p.copyAt.Kind == x86.Absent && (role < constant || role == row) {
		p.copyAt = a.out.SpillSlot(a.slots)
		a.slots++
		a.out.Emit(x86.I(x86.VMOVDQUTO, p.copyAt, a.Path.Vector(victim)))
	}
	p.register, a.holds[victim] = 0, 0
	return victim
}

func (a *allocator) assign(v Value, r int) x86.Operand {
	a.holds[r], a.values[v].register = v, int8(r+1)
	return a.Path.Vector(r)
}

// memory returns where a whole vector of the value can be read, if anywhere.
func (a *allocator) memory(v Value) x86.Operand {
	if n := &a.nodes[v]; n.role == constant {
		return a.out.Constant(n.pattern)
	}
	return a.values[v].copyAt
}

func (a *allocator) fetch(v Value, dst x86.Operand) {
	switch n, r := &a.nodes[v], a.values[v].register; {
	case r != 0:
		a.out.Emit(x86.I(x86.VMOVDQU, dst, a.Path.Vector(int(r-1))))
	case n.role == word:
		a.out.Emit(x86.I(x86.VPBROADCASTD, dst, n.home))
	case n.role == bits:
		a.out.Emit(x86.I(x86.SHRX, Temp, n.home, FirstLane))
		a.Path.Spread(a.out, dst, Temp)
	default:
		a.out.Emit(x86.I(x86.VMOVDQU, dst, a.memory(v)))
	}
}

func (a *allocator) register(v Value, s *step) x86.Operand {
	if r := a.values[v].register; r != 0 {
		return a.Path.Vector(int(r - 1))
	}
	r := a.free(s)
	a.fetch(v, a.Path.Vector(r))
	return a.assign(v, r)
}

// pass moves beyond a step's uses of its arguments, and frees the registers of the last ones.
func (a *allocator) pass(s *step) {
	for i, v := range s.args {
		p := &a.values[v]
		if p.nextUse = s.nextUse[i]; p.nextUse == 0 && p.register != 0 {
			a.holds[p.register-1], p.register = 0, 0
		}
	}
}

func (a *allocator) compute(s, next *step) {
	n := &a.nodes[s.value]
	inst := x86.Inst{Op: n.op, Imm: int32(n.imm)}
	args, target := s.args[:], -1
	if n.role == destructive {
		if args = args[1:]; s.nextUse[0] == 0 {
			target = int(a.register(s.args[0], s).Reg)
		}
	}
	for i, v := range args {
		switch {
		case v == 0:
		case i == 1 && a.values[v].register == 0 && (a.nodes[v].role == constant || s.nextUse[len(s.args)-len(args)+i] == 0 && a.memory(v).Kind != x86.Absent):
			inst.Args[i+1] = a.memory(v)
		default:
			inst.Args[i+1] = a.register(v, s)
		}
	}
	if n.role == destructive && target < 0 {
		target = a.free(s)
		a.fetch(s.args[0], a.Path.Vector(target))
	}
	if a.pass(s); target < 0 {
		target = a.free(s)
	}
	dst := a.assign(s.value, target)
	inst.Args[0] = dst
	switch {
	case n.role == halfIn:
		inst.Args[1].Kind--
	case n.role == halfOut:
		inst.Args[0].Kind--
	case n.role == compare && a.Path == AVX512:
		inst.Args[0] = k2
		a.out.Emit(inst)
		if next.sink != nil && next.sink.kind == toBits && next.args[0] == s.value && n.op != x86.VCMPPD {
			if next.inK2 = true; next.nextUse[0] == 0 {
				return
			}
		}
		if inst = x86.I(x86.VPMOVM2D, dst, k2); n.op == x86.VCMPPD {
			inst.Op = x86.VPMOVM2Q
		}
	}
	a.out.Emit(inst)
}

func (a *allocator) drain(s *step, someInactive bool) {
	to, out := s.sink.to, a.out
	if s.sink.kind <= toActiveLanes {
		a.rescue(to, s)
	}
	from := a.register(s.args[0], s)
	switch spare := a.Path.spare(); {
	case s.sink.kind == toWord:
		out.Emit(x86.I(x86.VMOVDTO, to, from.As(x86.XMM)))
	case s.sink.kind == toBits:
		if a.Path == AVX512 {
			if !s.inK2 {
				out.Emit(x86.I(x86.VPMOVD2M, k2, from))
			}
			out.Emit(x86.I(x86.KMOVWTO, Temp.As(x86.R32), k2))
		} else {
			out.Emit(x86.I(x86.VMOVMSKPS, Temp.As(x86.R32), from))
		}
		out.Emit(x86.I(x86.SHLX, Temp, Temp, FirstLane))
		out.Emit(x86.I(x86.OR, to, Temp))
	case s.sink.kind == toActiveLanes && someInactive:
		// A masked store would be shorter, but the next load of the row would wait for the cache.
		out.Emit(x86.I(x86.VMOVDQU, spare, to))
		a.Path.Blend(out, spare, from)
		out.Emit(x86.I(x86.VMOVDQUTO, to, spare))
	default:
		out.Emit(x86.I(x86.VMOVDQUTO, to, from))
	}
	a.pass(s)
}

// rescue loads what a row holds, if that is still needed, before the row is overwritten.
func (a *allocator) rescue(to x86.Operand, s *step) {
	first := a.known[node{role: row, home: to}]
	last := first
	if a.Aliased {
		first, last = 1, Value(a.Size())
	}
	for v := first; v <= last; v++ {
		if p := &a.values[v]; a.nodes[v].role == row && p.nextUse != 0 && p.copyAt == a.nodes[v].home {
			a.register(v, s)
			p.copyAt = x86.Operand{}
		}
	}
}
