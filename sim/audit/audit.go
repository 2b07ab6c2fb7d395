// Package audit checks that machine code makes the volatile accesses that its IR asks for.
//
// It trusts no mark in the assembly, since shared accesses, most stores and spills carry none.
// The simulator runs first, and every access of every work-item is recorded (record.go). The
// interpreter then runs the same groups, taking volatile and atomic accesses in the simulator's
// order and with the values that it loaded, so that work-items that talk to each other take the
// same paths in both (replay.go). Last, each work-item's volatile accesses are looked for in its
// machine trace (match.go), after working out where the compiler put each object (layout.go).
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/interp"
	"github.com/volsim/volsim/sim/micro"
)

// Subject is a kernel in both its forms.
type Subject struct {
	Module   *ssa.Module // before any pass, and with only what the kernel reaches
	Function string      // in the module; the launch names the program's kernel
	Packets  interp.Packets
	Program  *micro.Program
	Symbol   func(name string) string // how the program spells a variable of the module's
	// Marked says whether the chip's volatile accesses of this sort have cache bits or a qualifier.
	Marked func(store bool, space micro.Space) bool
}

// Report is the outcome of an audit.
type Report struct {
	Sites    []Site    // the IR's volatile accesses, by line
	Mismatch *Mismatch // the first difference, if there is one
	// Machine is the simulator's run. It ends early at a mismatch, and its findings have assembly lines.
	Machine *sim.Result
	// Reference is what stopped the interpreter, if anything did. Its line is the IR's.
	Reference *sim.Finding
}

// Site is a volatile access in the IR.
type Site struct {
	Pos   ssa.Pos
	What  string // such as "4-byte global load"
	Count int64  // how often work-items made it
}

// Mismatch is a difference between one work-item's volatile accesses in the IR and in the assembly.
type Mismatch struct {
	interp.Who
	Flaw         Flaw
	Pos          ssa.Pos // in the IR
	AssemblyLine int     // of the access at fault; for a missing one, of the access that came instead
	Message      string
	time         int64
}

// Flaw is the way in which an access differs.
type Flaw string

// The flaws.
const (
	Missing    Flaw = "missing"
	Surplus    Flaw = "surplus"
	OutOfOrder Flaw = "order"
	WrongWidth Flaw = "width"
	WrongValue Flaw = "value"
	Unmarked   Flaw = "cache-bits"
)

// MaxRecorded is the most accesses that the groups in progress at one time may make.
const MaxRecorded = 1 << 23

// mostPasses bounds how often a launch is repeated with better guesses at the shared layout.
const mostPasses = 4

// auditor is one pass over a launch.
type auditor struct {
	Subject
	ctx       context.Context
	stop      context.CancelCauseFunc
	reference *interp.Machine
	watched   [ssa.Private + 1]bool // the spaces that hold something volatile or atomic
	known     map[string]uint64     // flat addresses in the machine, by name
	guesses   map[placement]guess
	relearnt  bool // a guess that replay leans on has changed
	counts    map[*ssa.Value]int64
	report    Report
	batch
}

var errEnough = errors.New("the audit has seen enough")

// Run audits a launch. The launch's buffers end as the machine code leaves them.
func Run(ctx context.Context, subject Subject, launch sim.Launch) (*Report, error) {
	if len(sites(subject.Module, nil)) == 0 {
		result, err := sim.Run(ctx, subject.Program, launch)
		return &Report{Machine: result}, err
	}
	known, err := subject.knownAddresses(launch)
	if err != nil {
		return nil, err
	}
	start, guesses := cloneArgs(launch.Args), map[placement]guess{}
	for pass := 1; ; pass++ {
		a := &auditor{Subject: subject, known: known, guesses: guesses, counts: map[*ssa.Value]int64{}, watched: watchedSpaces(subject.Module)}
		if err := a.pass(ctx, launch); err != nil {
			return nil, err
		}
		if a.report.Mismatch == nil && a.report.Reference == nil || !a.relearnt || pass == mostPasses {
			a.report.Sites = sites(subject.Module, a.counts)
			return &a.report, nil
		}
		for i, arg := range start {
			copy(launch.Args[i].Bytes, arg.Bytes)
		}
	}
}

func cloneArgs(args []sim.Arg) []sim.Arg {
	args = slices.Clone(args)
	for i := range args {
		args[i].Bytes = slices.Clone(args[i].Bytes)
	}
	return args
}

func (a *auditor) pass(ctx context.Context, launch sim.Launch) (err error) {
	a.ctx, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)
	own := launch
	own.Kernel, own.Args, own.Set = a.Function, cloneArgs(launch.Args), map[string][]byte{}
	for _, v := range a.Module.Variables {
		if bytes, set := launch.Set[a.Symbol(v.Name)]; set {
			own.Set[v.Name] = bytes
		}
	}
	if a.reference, err = interp.New(a.Module, own, interp.Options{Packets: a.Packets, Watcher: (*replayer)(a)}); err != nil {
		return err
	}
	launch.Observer = (*recorder)(a)
	if a.report.Machine, err = sim.Run(a.ctx, a.Program, launch); err == nil && len(a.groups) > 0 {
		a.judge() // the groups that a finding cut short
	}
	if err = cmp.Or(context.Cause(a.ctx), err); errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// judge interprets the groups that have been recorded, and compares their work-items.
func (a *auditor) judge() {
	ctx, abandon := context.WithCancel(a.ctx)
	defer abandon()
	a.abandon = abandon
	err := a.reference.RunGroups(ctx, slices.Sorted(maps.Keys(a.groups)))
	if finding, found := errors.AsType[*sim.Finding](err); found {
		a.report.Reference = finding
	} else if err != nil && ctx.Err() == nil || a.ctx.Err() != nil {
		a.stop(err)
		return
	}
	for _, index := range slices.Sorted(maps.Keys(a.groups)) {
		for wave := range slices.Chunk(a.groups[index].items, a.Program.Lanes) {
			a.judgeWave(wave, err != nil)
		}
	}
	if a.batch = (batch{time: a.time}); err != nil || a.report.Mismatch != nil {
		a.stop(errEnough)
	}
}

// enoughMismatches in one wave end the search there, which is slow where it fails.
const enoughMismatches = 4

func (a *auditor) judgeWave(items []*item, unfinished bool) {
	for i, mismatches := 0, 0; i < len(items) && mismatches < enoughMismatches; i++ {
		it := items[i]
		it.unfinished = unfinished
		// If the machine faulted where the IR runs to its end, what it left undone is missing.
		it.cut = it.cut && (unfinished || a.deadlocked())
		if found := a.compare(it); found != nil {
			if mismatches++; a.report.Mismatch == nil || found.time < a.report.Mismatch.time {
				a.report.Mismatch = found
			}
		}
	}
}

func (a *auditor) deadlocked() bool {
	return a.report.Machine != nil && slices.ContainsFunc(a.report.Machine.Findings, func(f sim.Finding) bool { return f.Kind == sim.Deadlock })
}

func isAccess(v *ssa.Value) bool { return v.Op >= ssa.OpOrderedLoad && v.Op <= ssa.OpMemSet }
func isCopy(v *ssa.Value) bool   { return v.Op >= ssa.OpMemCopy && v.Op <= ssa.OpMemSet }

func watchedSpaces(module *ssa.Module) (watched [ssa.Private + 1]bool) {
	for _, f := range module.Funcs {
		for v := range cmp.Or(f.Meaning, f).Values {
			if isAccess(v) && (v.Access.Volatile || !isCopy(v)) {
				watched[v.Access.Space] = true
				watched[v.Access.From] = watched[v.Access.From] || isCopy(v) && v.Op != ssa.OpMemSet
			}
		}
	}
	for space := range watched {
		watched[space] = watched[space] || watched[ssa.Flat]
	}
	global := watched[ssa.Global] || watched[ssa.Constant]
	watched[ssa.Global], watched[ssa.Constant] = global, global
	return watched
}

// sites lists the volatile accesses. Those that one line of IR was split into count as one.
func sites(module *ssa.Module, counts map[*ssa.Value]int64) []Site {
	byLine := map[int32]Site{}
	for _, f := range module.Funcs {
		for v := range cmp.Or(f.Meaning, f).Values {
			if _, listed := byLine[v.Pos.Line]; isAccess(v) && v.Access.Volatile && !listed {
				byLine[v.Pos.Line] = Site{Pos: v.Pos, What: what(v), Count: counts[v]}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byLine), func(a, b Site) int { return int(a.Pos.Line - b.Pos.Line) })
}

func what(v *ssa.Value) string {
	name := [...]string{"load", "store", "atomicrmw", "cmpxchg", "memcpy", "memmove", "memset"}[v.Op-ssa.OpOrderedLoad]
	if isCopy(v) {
		return name
	}
	return fmt.Sprintf("%d-byte %s %s", v.Access.Size, v.Access.Space, name)
}
