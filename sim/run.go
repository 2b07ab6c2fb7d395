package sim

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/volsim/volsim/internal/parallel"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
	"github.com/volsim/volsim/sim/vector"
)

const (
	turnFuel       = 1024     // jumps backwards in a wave's turn
	patientTurns   = 8        // that a group may spend polling before others are started beside it
	firstProbe     = 64       // turns before a lone group is first suspected of being stuck
	maxResident    = 2048     // groups in progress at once, as on a large GPU
	residentBytes  = 48 << 20 // and the memory they may take
	batchesEach    = 128      // groups are handed to a thread in about so many batches
	maxBatch       = 64
	maxThreads     = 256
	progressPeriod = 200 * time.Millisecond
)

// manyWaves repay the compiling of a second, faster version of straight code. Tests lower it.
var manyWaves int64 = 1024

// Run launches a kernel. An error means that the launch was refused or cancelled. A cancelled
// launch also has a Result, and its error says where the waves were.
func Run(ctx context.Context, program *micro.Program, launch Launch) (_ *Result, err error) {
	began := time.Now()
	m, err := NewMachine(program, launch)
	if err != nil {
		return nil, err
	}
	if launch.Observer == nil {
		m.threads = runtime.GOMAXPROCS(0)
		if launch.Threads > 0 {
			m.threads = min(launch.Threads, maxThreads)
		}
		m.threads = int(min(int64(m.threads), m.Groups))
	}
	if m.plan.Until != nil && m.path != vector.Go {
		options := native.Options{Threaded: m.threads > 1, FewWaves: m.waveCount() < manyWaves, PrivateBytes: m.Kernel.PrivateBytes}
		if m.code, err = native.Compile(m.plan, m.path, options); err != nil {
			return nil, fmt.Errorf("cannot make memory for compiled code (%s=%s needs none): %w", pathSetting, vector.Go, err)
		}
		defer func() { err = errors.Join(err, m.code.Close()) }()
	}
	m.quiet.workers, m.quiet.changed, m.quiet.relied = m.threads, footprint{}, footprint{}
	for range m.threads {
		m.newWorker()
	}
	endProgress := m.showProgress()
	parallel.Together(ctx, len(m.workers), func(ctx context.Context, i int) { m.workers[i].work(ctx) })
	endProgress()

	var left []*Group
	for _, t := range m.workers {
		left = append(left, t.resident...)
	}
	slices.SortFunc(left, func(a, b *Group) int { return int(a.Index - b.Index) })
	switch {
	case m.failure != nil || m.finished.Load() == m.Groups:
	case m.quiet.deadlock:
		m.failure = m.deadlock(left)
	default:
		err = fmt.Errorf("%w after %d of %d groups: %s", context.Cause(ctx), m.finished.Load(), m.Groups, whereabouts(left))
	}
	result := m.Result()
	result.Elapsed = time.Since(began)
	return result, err
}

func (m *Machine) showProgress() (end func()) {
	if m.launch.Progress == nil {
		return func() {}
	}
	done, ticker := make(chan struct{}), time.NewTicker(progressPeriod)
	go func() {
		for {
			select {
			case <-ticker.C:
				m.launch.Progress(m.finished.Load(), m.Groups)
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// worker is a host thread. It runs one group at a time unless that one seems to wait for another.
type worker struct {
	*Machine
	scratch
	regions []native.Region
	counts  []uint64 // of each instruction, where compiled code did not run it
	native  []uint32 // the scratch of compiled code

	resident, spare []*Group
	next, end       int64 // the groups it has been handed and has not started
	ended           int64 // those it has finished and not yet added to the machine's count
	spareFrames     []*frame
	waves           int64
	flatScratch     uint64
	fences          atomic.Uint32
	longestProof    int // in operations, that a group was stuck
	quietSince      int64
}

func (m *Machine) newWorker() {
	// The spare counters keep one thread's off the cache line of another's.
	t := &worker{Machine: m, counts: make([]uint64, len(m.Program.Insts)+8), quietSince: busy}
	for _, object := range m.Memory.Objects {
		t.regions = append(t.regions, native.NewRegion(slices.Clip(object.Bytes), object.ReadOnly))
	}
	if m.code != nil {
		t.native = alignedWords(m.code.ScratchWords())
		m.code.Prepare(t.native)
	}
	m.workers = append(m.workers, t)
}

// enter makes a group's shared memory the one that addresses reach.
func (t *worker) enter(g *Group) {
	t.regions[micro.SharedAperture] = native.NewRegion(g.Shared, false)
}

func (t *worker) work(ctx context.Context) {
	defer t.retire()
	for ctx.Err() == nil && (len(t.resident) > 0 || t.admit(1)) {
		waiting, stuck, epoch := true, true, t.quiet.epoch.Load()
		kept := t.resident[:0]
		for _, g := range t.resident {
			polling := t.turn(g, stuck)
			for g.Done && len(t.resident) == 1 && t.next < min(t.end, t.Groups, t.failedAt.Load()) { // the usual case, with less ado
				g.start(t.next)
				t.next, t.ended, g.nextProbe = t.next+1, t.ended+1, firstProbe
				polling, stuck = t.turn(g, true), false
			}
			waiting, stuck = waiting && polling && !g.Done, stuck && g.stuck
			if g.Done || g.Index > t.failedAt.Load() {
				t.spare, t.ended, stuck = append(t.spare, g), t.ended+1, false
			} else {
				kept = append(kept, g)
			}
		}
		t.resident = kept
		if waiting && t.admit(len(kept)) || !stuck {
			t.quietSince = busy
		} else if t.allQuiet(epoch) {
			return
		}
	}
}

// turn runs a group for a while and reports whether it seems to be waiting for another.
// The first suspect is probed on behalf of all, since a long cycle in one is likely to be in the rest.
func (t *worker) turn(g *Group, firstSuspect bool) bool {
	t.enter(g)
	if wasStuck := g.stuck; wasStuck || g.turns >= g.nextProbe {
		longest, turns := t.longestProof, g.turns
		if firstSuspect && !wasStuck {
			turns *= len(t.resident)
		}
		if g.stuck = g.probe(turns); t.longestProof > 2*longest {
			for _, other := range t.resident { // they may be stuck in a cycle just as long
				other.nextProbe = 0
			}
		}
		if g.stuck {
			return true
		}
		if g.nextProbe = max(4*g.turns, 2); wasStuck {
			g.turns, g.nextProbe = 0, 2
		}
	}
	g.turns++
	return g.run() && g.turns >= patientTurns
}

// admit starts up to n more groups, and reports whether it started any.
func (t *worker) admit(n int) bool {
	before := len(t.resident)
	if before > 0 {
		n = min(n, t.residentLimit()-before)
	}
	for range n {
		if t.next == t.end {
			batch := min(max(t.Groups/int64(batchesEach*t.threads), 1), maxBatch)
			t.finished.Add(t.ended)
			t.end, t.ended = t.handed.Add(batch), 0
			t.next = t.end - batch
		}
		if t.next >= min(t.Groups, t.failedAt.Load()) {
			break
		}
		if len(t.spare) == 0 {
			t.spare = append(t.spare, t.newGroup())
		}
		g := t.spare[len(t.spare)-1]
		t.spare, t.resident = t.spare[:len(t.spare)-1], append(t.resident, g)
		g.start(t.next)
		if g.nextProbe = firstProbe; before > 0 {
			g.nextProbe = 2
		}
		t.next++
	}
	return len(t.resident) > before
}

func (t *worker) residentLimit() int {
	g := t.resident[0]
	bytes := len(g.Shared)
	for _, w := range g.Waves {
		bytes += 4*(len(w.state.Words)+len(w.state.Rows)+len(w.state.Private)) + cap(w.state.Ready)*int(unsafe.Sizeof(path{}))
	}
	// A probe keeps a second copy of the registers.
	return max(min(residentBytes/(2*bytes), maxResident)/t.threads, 2)
}
