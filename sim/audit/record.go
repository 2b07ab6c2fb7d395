package audit

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/interp"
	"github.com/volsim/volsim/sim/micro"
)

// batch is the groups that have overlapped in time. They may have talked, so they are judged together.
type batch struct {
	groups   map[int64]*group
	running  int
	recorded int
	time     int64 // counts the machine's memory instructions
	plain    footprint
	opened   map[*interp.Object]bool // the stack slots that have had a volatile access
	abandon  context.CancelFunc
}

type group struct {
	items    []*item
	barriers int32
	polls    map[poll]int // how often each has been made since the group last wrote what others can read
}

// poll is a wave's load, as its lowest lane made it.
type poll struct {
	wave    int
	op      *micro.Op
	address uint64
	found   uint32
}

// patientPolls is how often a wave may repeat a load before it has to give way after each. The
// simulator alone would let it fill the record with thousands.
const patientPolls = 16

func (g *group) limitSpinning(w *sim.Wave, access *sim.Access) {
	lane := bits.TrailingZeros64(access.Lanes)
	p := poll{w.Index, access.Op, access.Address[lane], access.Data[0][lane]}
	switch {
	case interp.SpaceOf(p.address) == ssa.Private:
	case p.op.Code == micro.Load || p.op.Code == micro.Atomic && uint32(access.Stored[lane]) == p.found:
		if g.polls[p]++; g.polls[p] > patientPolls {
			w.EndTurn()
		}
	default:
		clear(g.polls)
	}
	if len(g.polls) > sim.MaxBlock { // no spin has so many
		clear(g.polls)
	}
}

// item is both traces of one work-item.
type item struct {
	interp.Who
	wave       *sim.Wave
	events     []event
	data       []byte
	steps      []step
	cut        bool // the machine stopped before the work-item ended
	unfinished bool // the interpreter did
	replay
}

// event is an access that the machine made.
type event struct {
	op       *micro.Op
	address  uint64
	time     int64
	data     int32 // where in the item's data its bytes start; an atomic's are what it found, then what it left
	barriers int32
}

func (e *event) kind() interp.Kind { return interp.Kind(e.op.Code - micro.Load) }
func (e *event) size() int         { return int(e.op.Size) }
func (e *event) end() uint64       { return e.address + uint64(e.op.Size) }

func (e *event) meets(address uint64, size int) bool {
	return e.address < address+uint64(size) && address < e.end()
}

func (it *item) bytes(e *event) []byte  { return it.data[e.data:][:e.size()] }
func (it *item) stored(e *event) []byte { return it.data[int(e.data)+e.size():][:e.size()] }

// recorder is the auditor as the simulator sees it.
type recorder auditor

func (r *recorder) Instruction(*sim.Wave, int)        {}
func (r *recorder) Sync(*sim.Wave, *micro.Op, uint64) {}

func (r *recorder) Group(g *sim.Group, event sim.GroupEvent) {
	if r.ctx.Err() != nil {
		return
	}
	switch event {
	case sim.GroupStarted:
		if r.running++; r.groups == nil {
			r.groups, r.plain, r.opened = map[int64]*group{}, footprint{}, map[*interp.Object]bool{}
		}
		started := &group{polls: map[poll]int{}}
		for local := range len(g.Waves) * r.Program.Lanes {
			started.items = append(started.items, &item{Group: g.Index, Local: local, cut: true, wave: g.Waves[local/r.Program.Lanes]})
		}
		r.groups[g.Index] = started
	case sim.BarrierPassed:
		r.groups[g.Index].barriers++
	case sim.GroupEnded:
		for _, it := range r.groups[g.Index].items {
			it.cut = false
		}
		if r.running--; r.running == 0 {
			(*auditor)(r).judge()
		}
	}
}

func (r *recorder) Access(w *sim.Wave, access *sim.Access) {
	if r.ctx.Err() != nil || access.Op.Inst < 0 {
		return
	}
	r.time++
	g, op, lanes := r.groups[w.Group.Index], access.Op, access.Lanes
	g.limitSpinning(w, access)
	scalar := op.Dst.Place == micro.InWord
	if scalar { // it stands for a load by each active lane
		lanes = w.Exec() & (1<<r.Program.Lanes - 1)
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes)
		it := g.items[w.Index*r.Program.Lanes+lane]
		if scalar {
			lane = 0
		}
		if !r.watched[interp.SpaceOf(access.Address[lane])] {
			continue
		}
		start := len(it.data)
		it.events = append(it.events, event{op: op, address: access.Address[lane], time: r.time, data: int32(start), barriers: g.barriers})
		for word := range op.DataWords() {
			it.data = binary.LittleEndian.AppendUint32(it.data, access.Data[word][lane])
		}
		if it.data = it.data[:start+int(op.Size)]; op.Code == micro.Atomic {
			it.data = binary.LittleEndian.AppendUint64(it.data, access.Stored[lane])
		}
		r.recorded++
	}
	if r.recorded > MaxRecorded {
		r.stop(fmt.Errorf("the groups in progress make more than %d memory accesses, which is all that an audit can hold: use a smaller launch", MaxRecorded))
	}
}
