package volsim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// The limits of a Trace.
const (
	MaxTraceSteps = 5000
	maxTraceCells = 1 << 19
)

// Trace is one wave's run, recorded so that it can be stepped either way. The wave's state is a
// table with a column for each lane, and each step lists the rows that it changes.
type Trace struct {
	Lanes int         `json:"lanes"`
	Waves int64       `json:"waves"` // in the launch
	Wave  string      `json:"wave"`  // which this one is, in words
	Rows  []TraceRow  `json:"rows"`
	Steps []TraceStep `json:"steps"`
	Cut   bool        `json:"cut"` // the wave went on past the limits
}

// TraceRow is a register, a word of private memory, or as many elements of an array as there are lanes.
type TraceRow struct {
	Name string  `json:"name"`
	Kind RowKind `json:"kind"`
}

// RowKind says what a TraceRow is, and so what its cells hold.
type RowKind string

// The kinds of row. Arrays hold numerals of their own type, masks 0 or 1, and the others hexadecimal words.
const (
	VectorRow  RowKind = "vector"
	ScalarRow  RowKind = "scalar" // one cell
	MaskRow    RowKind = "mask"
	SpillRow   RowKind = "spill"
	PrivateRow RowKind = "private"
	SharedRow  RowKind = "shared"
	GlobalRow  RowKind = "global"
)

// TraceStep is one instruction.
type TraceStep struct {
	AssemblyLine int    `json:"assembly_line"`
	Exec         uint64 `json:"exec,string"` // the lanes that run it
	// Found is what the instruction finds that no earlier step showed, such as inputs and other waves' stores.
	Found    map[int][]string `json:"found,omitempty"` // the cells, by index in Rows; an empty one is not known
	Left     map[int][]string `json:"left,omitempty"`  // the rows that it writes, afterwards
	Accesses []TraceAccess    `json:"accesses,omitempty"`
}

// TraceAccess is a load, a store or an atomic, as the lowest lane that took part saw it.
type TraceAccess struct {
	Verb     string `json:"verb"` // loads, stores or updates
	Volatile bool   `json:"volatile"`
	Lanes    int    `json:"lanes"` // how many took part
	Lane     int    `json:"lane"`
	Element  string `json:"element"`
	Value    string `json:"value"` // of an update, the old one
}

// Trace runs a launch until one of its waves, counted through the grid, has ended. A fault ends it too; Run and Check say why.
func (k *Kernel) Trace(ctx context.Context, launch Launch, wave int64) (*Trace, error) {
	launch, err := k.Complete(launch)
	if err != nil {
		return nil, err
	}
	perGroup := int64((launch.Block[0]*launch.Block[1]*launch.Block[2] + k.Code.Lanes - 1) / k.Code.Lanes)
	running, stop := context.WithCancel(ctx)
	defer stop()
	t := &tracer{
		Lanes: k.Code.Lanes, Waves: perGroup * int64(launch.Grid[0]*launch.Grid[1]*launch.Grid[2]), Rows: []TraceRow{}, Steps: []TraceStep{},
		kernel: k, names: k.nameMemory(launch), stop: stop, mentions: map[int][]micro.Mention{}, index: map[TraceRow]int{}, known: map[int][]string{},
	}
	if perGroup > 0 && (wave < 0 || wave >= t.Waves) {
		return nil, fmt.Errorf("the launch has waves 0 to %d, and no wave %d", t.Waves-1, wave)
	}
	for mention := range k.Code.Mentions {
		t.mentions[mention.Line] = append(t.mentions[mention.Line], mention)
	}
	t.group, t.inGroup, launch.Observer = wave/max(perGroup, 1), int(wave%max(perGroup, 1)), t
	if _, err := k.Run(running, launch); err != nil && (ctx.Err() != nil || !errors.Is(err, context.Canceled)) {
		return nil, err
	}
	t.finishStep()
	return &t.Trace, nil
}

// tracer is the observer that makes a Trace.
type tracer struct {
	Trace
	kernel   *Kernel
	names    memoryNames
	mentions map[int][]micro.Mention // by line
	group    int64
	inGroup  int
	stop     func()

	wave  *sim.Wave  // once it has started
	step  *TraceStep // until its results have been read
	ended bool
	index map[TraceRow]int
	known map[int][]string // each row's latest cells
	cells int
}

func (t *tracer) Sync(*sim.Wave, *micro.Op, uint64) {}

func (t *tracer) Group(g *sim.Group, event sim.GroupEvent) {
	if g.Index == t.group && event == sim.GroupEnded {
		t.end()
	}
}

func (t *tracer) end() {
	t.finishStep()
	t.ended = true
	t.stop()
}

func (t *tracer) Instruction(w *sim.Wave, inst int) {
	if t.ended || w.Group.Index != t.group || w.Index != t.inGroup {
		return
	}
	if t.finishStep(); len(t.Steps) == MaxTraceSteps || t.cells > maxTraceCells {
		t.Cut = true
		t.end()
		return
	}
	t.wave, t.Wave = w, w.Name(0)
	t.step = &TraceStep{AssemblyLine: t.kernel.Code.Insts[inst].Line, Exec: w.Exec(), Found: map[int][]string{}, Left: map[int][]string{}}
	t.readRegisters(false)
}

func (t *tracer) finishStep() {
	if t.step != nil {
		t.readRegisters(true)
		t.Steps, t.step = append(t.Steps, *t.step), nil
	}
}

func (t *tracer) readRegisters(written bool) {
	for _, m := range t.mentions[t.step.AssemblyLine] {
		if m.Written != written {
			continue
		}
		row, lanes := TraceRow{m.Name, VectorRow}, t.step.Exec // PTX's registers share rows, so idle lanes may hold another's
		if t.kernel.Code.Control == micro.Masked {
			if lanes = 1<<t.Lanes - 1; !m.At.PerLane() {
				row.Kind, lanes = ScalarRow, 1
			}
		}
		if m.At.Place >= micro.InMask {
			row.Kind = MaskRow
		}
		t.record(row, written, lanes, func(lane int) string {
			if row.Kind == MaskRow {
				return strconv.FormatUint(t.wave.Value(m.At, 1, lane)&1, 2)
			}
			return fmt.Sprintf("%0*x", 8*min(m.Words, 2), t.wave.Value(m.At, min(m.Words, 2), lane))
		})
	}
}

// record reads some of a row's cells, and notes the row if it was written or has changed.
func (t *tracer) record(row TraceRow, written bool, lanes uint64, cell func(lane int) string) {
	if _, seen := t.index[row]; !seen {
		t.index[row], t.Rows = len(t.Rows), append(t.Rows, row)
	}
	index := t.index[row]
	cells := make([]string, max(len(t.known[index]), bits.Len64(lanes)))
	copy(cells, t.known[index])
	for lane := range sim.EachLane(lanes) {
		cells[lane] = cell(lane)
	}
	if written {
		t.step.Left[index] = cells
	} else if slices.Equal(cells, t.known[index]) {
		return
	} else {
		t.step.Found[index] = cells
	}
	t.known[index], t.cells = cells, t.cells+len(cells)
}

func (t *tracer) Access(w *sim.Wave, a *sim.Access) {
	if w != t.wave || t.step == nil {
		return
	}
	origin, lane := t.kernel.Origin(t.step.AssemblyLine), bits.TrailingZeros64(a.Lanes)
	access := TraceAccess{
		Verb:     map[micro.Code]string{micro.Load: "loads", micro.Store: "stores", micro.Atomic: "updates"}[a.Op.Code],
		Volatile: origin.Access != nil && origin.Access.Volatile || t.kernel.Module == nil && t.kernel.Code.Insts[a.Op.Inst].Volatile,
		Lanes:    bits.OnesCount64(a.Lanes), Lane: lane,
	}
	element := t.names.at(a.Address[lane])
	if a.Address[lane]>>32 == micro.PrivateAperture {
		element = namedMemory{name: fmt.Sprint("private+", uint32(a.Address[lane])), element: I32}
		t.recordPrivate(a, origin.Purpose == mir.Spilling || origin.Purpose == mir.Reloading)
	} else {
		t.recordArrays(a)
	}
	value := uint64(a.Data[1][lane])<<32 | uint64(a.Data[0][lane])
	if size := int(a.Op.Size); size < element.element.Size() {
		element.element = U8 + Element(bits.Len(uint(size))-1)
	}
	access.Element, access.Value = element.name, formatBits(element.element, value)
	t.step.Accesses = append(t.step.Accesses, access)
}

// recordPrivate gives each word a row, since the lanes have private memories of their own.
func (t *tracer) recordPrivate(a *sim.Access, spill bool) {
	lanesAt := map[int]uint64{}
	for lane := range sim.EachLane(a.Lanes) {
		for word := 0; word < a.Op.DataWords() && a.Address[lane]>>32 == micro.PrivateAperture; word++ {
			lanesAt[int(uint32(a.Address[lane]))/4+word] |= 1 << lane
		}
	}
	for _, word := range slices.Sorted(maps.Keys(lanesAt)) {
		row := TraceRow{fmt.Sprint("private+", 4*word), PrivateRow}
		if spill {
			row = TraceRow{fmt.Sprint("spill+", 4*word), SpillRow}
		}
		t.record(row, a.Op.Code != micro.Load, lanesAt[word], func(lane int) string { return fmt.Sprintf("%08x", t.wave.PrivateWords(lane)[word]) })
	}
}

// recordArrays reads the stretches of buffers and variables that an access touched.
func (t *tracer) recordArrays(a *sim.Access) {
	done := map[uint64]bool{}
	for lane := range sim.EachLane(a.Lanes) {
		for _, address := range []uint64{a.Address[lane], a.Address[lane] + uint64(a.Op.Size) - 1} {
			array, found := t.names.holding(address)
			size := array.element.Size()
			first := int(address-array.address) / size / t.Lanes * t.Lanes
			start := array.address + uint64(first*size)
			if !found || done[start] {
				continue
			}
			row, memory := TraceRow{array.name, SharedRow}, t.wave.Group.Shared
			if address>>32 != micro.SharedAperture {
				row.Kind, memory = GlobalRow, t.wave.Group.Memory().Objects[address>>32].Bytes
			}
			done[start], memory = true, memory[uint32(start):]
			count := min(t.Lanes, array.size/size-first, len(memory)/size)
			if array.size > size {
				row.Name += fmt.Sprintf("[%d…%d]", first, first+count-1)
			}
			t.record(row, a.Op.Code != micro.Load, 1<<count-1, func(i int) string { return array.element.Format(memory[i*size:]) })
		}
	}
}
