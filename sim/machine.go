package sim

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/volsim/volsim/sim/flow"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
	"github.com/volsim/volsim/sim/vector"
)

// Machine is a launch that has been laid out. Run does all of it; a debugger or a model checker
// can instead Start groups and Step their waves in an order of its own, on one goroutine.
type Machine struct {
	Program *micro.Program
	Kernel  *micro.Kernel
	Memory  *Memory
	Groups  int64 // in the grid

	launch      Launch
	plan        *flow.Plan
	path        vector.Path
	code        *native.Code
	kernels     [lane.Count]lane.Kernel
	words       []uint32 // that each wave starts with
	sharedBytes int
	threads     int
	workers     []*worker

	// failedAt is the lowest group that has failed. Lower ones go on, so that the same failure is
	// reported whatever the threads do.
	failedAt atomic.Int64
	_        [64]byte // the counters below are written often, and what is above is read often
	handed   atomic.Int64
	finished atomic.Int64

	mutex        sync.Mutex
	failure      *Finding
	warnings     map[int]groupFinding // by line
	printed      []groupText
	printedBytes int
	quiet        quiet
}

type groupFinding struct {
	group   int64
	finding Finding
}

type groupText struct {
	group int64
	text  string
}

// pathSetting is the environment variable that stands in for Launch.Path.
const pathSetting = "VOLSIM_LANES"

// A long program without loops that few waves run takes longer to compile than to interpret.
const longProgram, fewWaves = 10000, 32

// NewMachine checks a launch and lays out its memory.
func NewMachine(program *micro.Program, launch Launch) (*Machine, error) {
	at := slices.IndexFunc(program.Kernels, func(k micro.Kernel) bool { return k.Name == launch.Kernel })
	if launch.Kernel == "" && len(program.Kernels) == 1 {
		at = 0
	}
	if at < 0 {
		return nil, fmt.Errorf("there is no kernel named %q", launch.Kernel)
	}
	memory, err := NewMemory(program.Variables, launch.Set)
	if err != nil {
		return nil, err
	}
	m := &Machine{Program: program, Kernel: &program.Kernels[at], Memory: memory, threads: 1, warnings: map[int]groupFinding{}}
	args, err := memory.Place(m.Kernel, &launch)
	if err != nil {
		return nil, err
	}
	m.launch, m.sharedBytes, m.words = launch, args.SharedBytes, make([]uint32, program.Words)
	m.Groups = int64(launch.Grid[0]) * int64(launch.Grid[1]) * int64(launch.Grid[2])
	m.failedAt.Store(math.MaxInt64)
	if m.Kernel.Setup != nil {
		err := m.Kernel.Setup(&micro.Setup{
			Grid: launch.Grid, Block: launch.Block, Args: args.Bytes, Words: m.words,
			SharedBytes: args.SharedBytes, DynamicShared: launch.DynamicShared,
			Alloc: func(name string, data []byte) uint64 {
				return memory.Add(Object{Name: name, Bytes: data, ReadOnly: true})
			},
		})
		if err != nil {
			return nil, err
		}
	}
	if m.path, err = vector.Choose(cmp.Or(launch.Path, vector.Path(os.Getenv(pathSetting)))); err != nil {
		return nil, err
	}
	for op := range lane.Count {
		m.kernels[op] = m.path.Kernel(op)
	}
	if brief := len(program.Ops) > longProgram && m.waveCount() < fewWaves && flow.RunsOnce(program); launch.Observer == nil && !brief {
		m.plan = flow.Optimised(program, m.Kernel.Entry, flow.Launch{Words: m.words, ReadOnly: memory.readOnly})
	} else if launch.Observed != nil {
		m.plan = flow.Pruned(program, m.Kernel.Entry)
	} else {
		m.plan = flow.New(program, m.Kernel.Entry)
	}
	return m, nil
}

func (m *Machine) waveCount() int64 {
	block := m.launch.Block
	return m.Groups * int64((block[0]*block[1]*block[2]-1)/m.Program.Lanes+1)
}

// Start makes a group ready to be stepped.
func (m *Machine) Start(index int64) *Group {
	if len(m.workers) == 0 {
		m.newWorker()
	}
	g := m.workers[0].newGroup()
	g.start(index)
	return g
}

// Result sums up what has run so far.
func (m *Machine) Result() *Result {
	r := &Result{ByInst: make([]uint64, len(m.Program.Insts)), Variables: m.Memory.Variables(), Path: string(m.path)}
	for _, t := range m.workers {
		r.Waves += t.waves
		if r.ScratchInstructions += t.flatScratch; m.code != nil {
			r.ScratchInstructions += m.code.FlatScratch(t.native)
		}
		for i := range r.ByInst {
			r.ByInst[i] += t.counts[i]
		}
	}
	if m.code != nil {
		m.countBlocks(r.ByInst)
	}
	for i, count := range r.ByInst {
		r.WaveInstructions += count
		r.ByKind[m.Program.Insts[i].Kind] += count
	}
	r.ScratchInstructions += r.ByKind[micro.KindPrivate]
	for _, line := range slices.Sorted(maps.Keys(m.warnings)) {
		if warning := m.warnings[line]; warning.group <= m.failedAt.Load() {
			r.Findings = append(r.Findings, warning.finding)
		}
	}
	if m.failure != nil {
		r.Findings = append(r.Findings, *m.failure)
	}
	slices.SortStableFunc(m.printed, func(a, b groupText) int { return cmp.Compare(a.group, b.group) })
	for _, piece := range m.printed {
		if piece.group <= m.failedAt.Load() {
			r.Printed = append(r.Printed, piece.text...)
		}
	}
	return r
}

// countBlocks adds the instructions of the blocks that compiled code ran.
func (m *Machine) countBlocks(byInst []uint64) {
	for i, block := range m.plan.Blocks {
		var runs uint64
		for _, t := range m.workers {
			runs += m.code.Runs(t.native, i)
		}
		for pc := block.Start; pc < block.End && runs > 0; pc++ {
			if op := &m.plan.Ops[pc]; op.Code == micro.Nop && op.Inst >= 0 {
				byInst[op.Inst] += runs
			}
		}
	}
}

// report notes a finding that does not end the launch. The lowest group's is kept for each line.
func (m *Machine) report(group int64, finding Finding) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if known, found := m.warnings[finding.Line]; !found || group < known.group {
		m.warnings[finding.Line] = groupFinding{group, finding}
	}
}

func (m *Machine) stop(group int64, finding Finding) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if group < m.failedAt.Load() {
		m.failure = &finding
		m.failedAt.Store(group)
	}
}

func (g *Group) print(text string) {
	m := g.worker.Machine
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if text != "" && m.printedBytes < MaxPrinted {
		m.printedBytes += len(text)
		m.printed = append(m.printed, groupText{g.Index, text})
	}
}

// alignedWords allocates words that start on a cache line, so that no vector straddles two.
func alignedWords(n int) []uint32 {
	const line = 64
	words := make([]uint32, n+line/4)
	return words[-uintptr(unsafe.Pointer(&words[0]))%line/4:][:n]
}

// alignedBytes leaves room after the bytes, so that a vector can be read from any of them.
func alignedBytes(n int) []byte {
	words := alignedWords(n/4 + 32)
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words))[:n]
}
