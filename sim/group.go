package sim

import (
	"fmt"
	"slices"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/native"
)

// Group is a work-group: waves that share memory and barriers.
type Group struct {
	Index    int64 // in the grid, x fastest
	ID       [3]int
	Waves    []*Wave
	Shared   []byte
	Done     bool
	worker   *worker
	observer Observer // nil if nobody watches this group
	convoy   native.Convoy

	votes   uint32    // for the barrier being waited at
	arrived [16]int32 // at each counted barrier

	turns, nextProbe int
	stuck            bool     // the last probe proved that only a store by another group can end it
	reports          []string // what it found of each wave
	reportLine       int
}

func (t *worker) newGroup() *Group {
	g := &Group{worker: t, Shared: alignedBytes(t.sharedBytes)}
	block, lanes := t.launch.Block, t.Program.Lanes
	for item, items := 0, block[0]*block[1]*block[2]; item < items; item += lanes {
		w := &Wave{Group: g, Index: len(g.Waves), worker: t, lanes: lanes}
		w.state.All = 1<<min(items-item, lanes) - 1
		w.state.Words = make([]uint32, t.Program.Words)
		w.state.Rows = alignedWords(t.Program.Rows*lanes + len(lane.Row{}))
		w.state.Private = alignedWords((t.Kernel.PrivateBytes + 3) / 4 * lanes)
		w.state.Regions, w.state.Scratch = t.regions, t.native
		if t.code != nil && t.plan.Control != micro.Masked {
			w.state.Ready = make([]path, 0, lanes)
		}
		for i := range lanes {
			id := item + i
			for dim, size := range block {
				w.row(micro.LocalID.Index + int32(dim))[i] = uint32(id % size)
				id /= size
			}
			w.row(micro.LaneID.Index)[i] = uint32(i)
		}
		g.Waves = append(g.Waves, w)
	}
	g.convoy = native.Convoy{Held: native.Disbanded, Size: int32(len(g.Waves))}
	for i, w := range g.Waves {
		w.state.Index, w.state.Next, w.state.Convoy = int32(i), &g.Waves[(i+1)%len(g.Waves)].state, &g.convoy
	}
	return g
}

func (g *Group) start(index int64) {
	grid := &g.worker.launch.Grid
	if index == g.Index+1 && g.ID[0]+1 < grid[0] { // spares the usual case two divisions
		g.ID[0]++
	} else {
		rest := int(index) / grid[0]
		g.ID = [3]int{int(index) % grid[0], rest % grid[1], rest / grid[1]}
	}
	g.Index, g.Done, g.stuck, g.votes, g.turns = index, false, false, 0, 0
	clear(g.arrived[:])
	g.observer = g.worker.launch.Observer
	if observed := g.worker.launch.Observed; observed != nil {
		if _, found := slices.BinarySearch(observed, index); !found {
			g.observer = nil
		}
	}
	clear(g.Shared)
	g.startWaves()
	g.worker.waves += int64(len(g.Waves))
	g.notify(GroupStarted)
}

// Name says which group this is.
func (g *Group) Name() string {
	if grid := g.worker.launch.Grid; grid[1]*grid[2] > 1 {
		return fmt.Sprintf("group (%d,%d,%d)", g.ID[0], g.ID[1], g.ID[2])
	}
	return fmt.Sprint("group ", g.Index)
}

// Clone returns a copy of the group that can be stepped apart from it. Global memory is not copied.
func (g *Group) Clone() *Group {
	clone := *g
	clone.Shared, clone.Waves = slices.Clone(g.Shared), nil
	for i, w := range g.Waves {
		clone.Waves = append(clone.Waves, w.clone())
		clone.Waves[i].Group = &clone
	}
	return &clone
}

func (w *Wave) clone() *Wave {
	clone := *w
	s := &clone.state
	s.Words, s.Rows, s.Private = slices.Clone(s.Words), slices.Clone(s.Rows), slices.Clone(s.Private)
	clone.state.Ready, clone.waiting = slices.Clone(w.state.Ready), slices.Clone(w.waiting)
	return &clone
}

func (g *Group) notify(event GroupEvent) {
	if observer := g.observer; observer != nil {
		observer.Group(g, event)
	}
}

// run gives the waves a turn: it ends when the group does, or when one has used up its fuel.
// It reports whether all those that did seem to be waiting for a store.
func (g *Group) run() (polling bool) {
	for !g.Done {
		tired := false
		polling = true
		if !slices.ContainsFunc(g.Waves, func(w *Wave) bool { return w.Status != Ready }) {
			g.convoy.Held = 0
		}
		for i, extensions := 0, 0; i < len(g.Waves); i++ {
			w := g.Waves[i].run()
			i = w.Index
			if g.disband(); w.state.Fuel > 0 {
				continue
			}
			polls, others := w.state.Refused != 0 || g.worker.plan.BlockAt(w.state.PC).Polls, len(w.state.Ready) > 0
			w.state.Fuel, w.state.Refused = turnFuel, 0
			tired, polling = true, polling && polls
			// The lanes that get to run now may hold a lock, so they go before the other waves.
			if polls && w.Yield() && others && extensions < MaxBlock {
				i, extensions = i-1, extensions+1
			}
		}
		if g.settle(); tired {
			return polling
		}
	}
	return false
}

// disband does for the waves that a convoy holds what they would have done without it.
func (g *Group) disband() {
	for _, w := range g.Waves[:max(g.convoy.Held, 0)] {
		if g.convoy.At == native.AtExit || g.Done {
			w.Status = Exited
		} else {
			w.state.PC = g.convoy.At
			w.wait(forGroup, 0)
		}
	}
	g.convoy.Held = native.Disbanded
}

// fail ends the group, and the launch, with a finding.
func (g *Group) fail(finding Finding) {
	g.worker.stop(g.Index, finding)
	g.Done = true
	for _, w := range g.Waves {
		w.Status = Exited
	}
}
