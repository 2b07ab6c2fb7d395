package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/flags"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim/vector"
)

// The limits of a plan.
const (
	MaxRepeats = 1000
	MaxCases   = 100_000 // counting each file as one kernel
)

// Plan says what to measure. An axis that is empty takes its value from the workload.
type Plan struct {
	Workloads []Workload
	Match     *regexp.Regexp // of the names of those to keep

	// The axes.
	Targets, Kernels []string
	Defines          []string // NAME=VALUE,VALUE...
	Budgets          []int
	PlainToo         bool

	// Options are those of flags.Compile and flags.Launch. Their values can use the macros; see expand.
	Options []Option
	// OtherOptions may stand in a file's comment, and are passed over.
	OtherOptions []*pflag.FlagSet

	Repeats, Threads int
	Timeout          time.Duration // of a case; 0 for none
	Unverified       bool
	NoCycles         bool
	Paths            bool // also time the slower vector paths, and two threads
	Peers            []Peer
	Executable       string // of volsim, whose whole process is timed beside llc's
	Progress         func(Case)
}

// Option is an option of the command line, by its long name.
type Option struct{ Name, Value string }

// A runner is a plan under way.
type runner struct {
	Plan
	report *Report
	peers  peers
	dir    string // for the files that peers need
}

// Run measures every case. If it is cancelled it returns the rows that were finished, and the cause.
func Run(ctx context.Context, plan Plan) (*Report, error) {
	path, err := vector.Choose(vector.Path(os.Getenv("VOLSIM_LANES")))
	if err != nil {
		return nil, err
	}
	defines, err := combinations(plan.Defines)
	if err != nil {
		return nil, err
	}
	plan.Workloads = slices.DeleteFunc(slices.Clone(plan.Workloads), func(w Workload) bool { return plan.Match != nil && !plan.Match.MatchString(w.name) })
	if err := plan.check(len(defines)); err != nil {
		return nil, err
	}
	r := &runner{Plan: plan, report: newReport(path)}
	r.report.Repeats, r.report.Threads = plan.Repeats, plan.Threads
	if len(plan.Peers) > 0 {
		if r.dir, err = os.MkdirTemp("", "volsim-bench"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(r.dir) //nolint:errcheck // nothing depends on it
		r.findPeers(ctx)
	}
	for _, w := range plan.Workloads {
		targets, variants := orElse(plan.Targets, ""), defines
		if w.suite != filesSuite {
			targets, variants = orElse(plan.Targets, defaultTarget), [][]string{nil}
		}
		for _, target := range targets {
			for _, macros := range variants {
				if r.sweep(ctx, w, target, macros); ctx.Err() != nil {
					return r.report, ctx.Err()
				}
			}
		}
	}
	return r.report, nil
}

// check refuses what would make every case fail.
func (p *Plan) check(variants int) error {
	for _, name := range p.Targets {
		if _, err := volsim.TargetNamed(name); err != nil {
			return err
		}
	}
	cases := float64(variants)
	for _, n := range []int{len(p.Workloads), len(p.Targets), len(p.Kernels), len(p.Budgets)} {
		cases *= float64(max(n, 1))
	}
	switch {
	case len(p.Workloads) == 0:
		return errors.New("no workload has a name that matches")
	case p.Repeats < 1 || p.Repeats > MaxRepeats:
		return fmt.Errorf("--repeats must be from 1 to %d", MaxRepeats)
	case p.Threads < 1:
		return errors.New("--threads must be at least 1")
	case cases > MaxCases:
		return fmt.Errorf("the sweep has %.0f cases, and the limit is %d", cases, MaxCases)
	}
	plain := slices.DeleteFunc(slices.Clone(p.Options), func(o Option) bool { return strings.Contains(o.Value, "{") })
	_, _, err := p.parse(&volsim.File{}, plain)
	return err
}

func orElse[T any](values []T, otherwise ...T) []T {
	if len(values) > 0 {
		return values
	}
	return otherwise
}

// parse reads options, and then those of the file's comment that they leave open.
func (p *Plan) parse(file *volsim.File, options []Option) ([]volsim.Options, *flags.Launch, error) {
	var compile flags.Compile
	var launch flags.Launch
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	compile.Bind(set, true)
	launch.Bind(set)
	for _, o := range options {
		if err := set.Set(o.Name, o.Value); err != nil {
			return nil, nil, err
		}
	}
	if err := flags.ApplyComment(file, set, p.OtherOptions...); err != nil {
		return nil, nil, err
	}
	all, err := compile.ForEachTarget()
	return all, &launch, err
}

// sweep measures a workload's kernels and budgets, for one target and one value of each macro.
func (r *runner) sweep(ctx context.Context, w Workload, target string, macros []string) {
	c := Case{Suite: w.suite, Name: w.name, Defines: strings.Join(macros, " "), Target: target}
	file, all, launch, err := r.configure(w, target, macros)
	if err != nil {
		r.record(ctx, Row{Case: c}, err)
	}
	for _, options := range all { // a comment may name several targets
		names := []string{options.Kernel}
		if w.suite == filesSuite {
			names = orElse(r.Kernels, options.Kernel)
		}
		for _, options.Kernel = range names {
			c.Kernel, c.Target = options.Kernel, options.Target
			r.sweepKernels(ctx, trial{runner: r, Case: c, workload: w, options: options, launchFlags: launch}, file)
		}
	}
}

func (r *runner) configure(w Workload, target string, macros []string) (*volsim.File, []volsim.Options, *flags.Launch, error) {
	var options []Option
	vendor := ssa.AMD
	if chip, err := volsim.TargetNamed(target); err == nil {
		options, vendor = []Option{{"target", target}}, chip.Vendor()
	}
	file, err := w.load(vendor)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, o := range r.Options {
		if o.Value, err = expand(o.Value, macros); err != nil {
			return nil, nil, nil, err
		}
		options = append(options, o)
	}
	all, launch, err := r.parse(file, options)
	for i := range all { // the comment's other macros stay
		defines := &all[i].Clang.Defines
		*defines = append(slices.DeleteFunc(slices.Clone(*defines), func(d string) bool { _, swept := valueOf(macroName(d), macros); return swept }), macros...)
	}
	return file, all, launch, err
}

// sweepKernels reads the file, and measures the kernel that the trial names, or else every one.
func (r *runner) sweepKernels(ctx context.Context, t trial, file *volsim.File) {
	var err error
	if t.source, err = file.Read(ctx, t.options); err != nil {
		r.record(ctx, t.Row, err)
		return
	}
	t.Target = t.source.Target.String()
	t.options.Target, t.options.Launchable = t.Target, true
	symbols, others := t.source.Functions()
	symbols = orElse(symbols, others...)
	if t.options.Kernel != "" || len(symbols) == 0 {
		symbols = []string{t.options.Kernel}
	}
	variants, budgets := []bool{false}, orElse(r.Budgets, orElse(t.workload.budgets, t.options.Registers)...)
	if file.Language.IsAssembly() {
		budgets = []int{0}
	} else if r.PlainToo || t.workload.plainToo {
		variants = append(variants, true)
	}
	named := t.Kernel
	for _, t.options.Kernel = range symbols {
		if t.Suite == filesSuite {
			t.Kernel = cmp.Or(named, kernelName(t.options.Kernel, symbols))
		}
		for _, t.Plain = range variants {
			t.shared = &shared{openCLRuns: map[Peer]peerRun{}}
			for _, t.Registers = range budgets {
				if ctx.Err() != nil {
					return
				} else if r.Progress != nil {
					r.Progress(t.Case)
				}
				one := t
				err := one.measure(ctx)
				r.record(ctx, one.Row, err)
			}
		}
	}
}

// kernelName is the name in the source, unless overloads share it.
func kernelName(symbol string, all []string) string {
	name := volsim.SourceName(symbol)
	if slices.ContainsFunc(all, func(other string) bool { return other != symbol && volsim.SourceName(other) == name }) {
		return symbol
	}
	return name
}

func (r *runner) record(ctx context.Context, row Row, err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it took longer than --timeout %s", r.Timeout)
	}
	if err != nil {
		row.Error, row.Metrics, row.Verified = err.Error(), nil, nil
	}
	if ctx.Err() == nil {
		r.report.Rows = append(r.report.Rows, row)
	}
}
