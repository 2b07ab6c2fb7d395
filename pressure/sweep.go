package pressure

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/parallel"
	"github.com/volsim/volsim/sim"
)

// Sweep is one launch at a range of budgets.
type Sweep struct {
	Kernel   string           `json:"kernel"`
	Target   string           `json:"target"`
	Estimate bool             `json:"estimate"` // of the registers and spills; cycles always are
	Args     []string         `json:"args"`
	Rows     []*Row           `json:"budgets"`
	Findings []volsim.Finding `json:"findings"`
}

// Row is one budget of a sweep.
type Row struct {
	Budget
	Executed       uint64  `json:"spills_executed"` // stores and reloads, once for each wave
	Cycles         float64 `json:"estimated_cycles"`
	CyclesPerGroup float64 `json:"estimated_cycles_per_group"` // on a compute unit that is kept full
	Best           bool    `json:"best"`

	result   [sha256.Size]byte
	args     []string
	findings []volsim.Finding
	err      error
}

// DifferentResult is the kind of finding for a kernel whose result depends on its budget.
const DifferentResult sim.FindingKind = "different-result"

// Run sweeps the budgets side by side. newLaunch must give buffers of their own each time, with the same contents.
func Run(ctx context.Context, source *volsim.Source, options Options, budgets []int, newLaunch func() (volsim.Launch, error)) (*Sweep, error) {
	if source.GCN != nil {
		return nil, fmt.Errorf("a sweep needs IR, source or PTX: in %s the registers are already allocated", source.Name)
	}
	options.Launchable, options.Profile = true, true
	optimised, err := source.Optimise(options.Options)
	if err != nil {
		return nil, err
	}
	subjectAt := func(registers int) (*subject, error) {
		program, err := optimised.Lower(registers)
		if err != nil {
			return nil, err
		}
		return newSubject(program, nil)
	}
	if source.Target.PTX != nil { // the PTX is the same at every budget
		only, err := subjectAt(0)
		subjectAt = func(int) (*subject, error) { return only, err }
	}
	symbol, _ := source.FindKernel(options.Kernel) // Optimise has found it
	sweep := &Sweep{Kernel: volsim.SourceName(symbol), Target: source.Target.String(), Estimate: source.Target.PTX != nil, Findings: []volsim.Finding{}}
	for _, budget := range budgets {
		sweep.Rows = append(sweep.Rows, &Row{Asked: budget})
	}
	parallel.Each(sweep.Rows, func(row *Row) {
		var s *subject
		if row.err = ctx.Err(); row.err == nil {
			s, row.err = subjectAt(row.Asked)
		}
		if row.err == nil {
			row.err = row.measure(ctx, s, options, newLaunch)
		}
	})
	return sweep, sweep.conclude(source)
}

func (row *Row) measure(ctx context.Context, s *subject, options Options, newLaunch func() (volsim.Launch, error)) error {
	launch, err := newLaunch()
	if err != nil {
		return err
	}
	var traffic []spillSite
	if row.Budget, traffic, err = s.budget(ctx, options.Ptxas, row.Asked, launch); err != nil {
		return err
	}
	counts := countByLine(traffic)
	var timingOptions volsim.TimingOptions
	if s.model != nil {
		timingOptions = volsim.TimingOptions{Registers: row.Registers, Spills: counts}
	}
	result, timing, err := s.Time(ctx, launch, timingOptions)
	if err != nil {
		return err
	}
	if row.findings = result.Findings; len(row.findings) > 0 {
		return nil
	}
	row.Cycles, row.CyclesPerGroup, row.Occupancy = timing.Cycles, timing.CyclesPerGroup, timing.Occupancy
	for i, inst := range s.Code.Insts {
		row.Executed += result.ByInst[i] * uint64(counts[inst.Line].Stores+counts[inst.Line].Loads)
	}
	hash := sha256.New()
	for _, arg := range result.Launch.Args {
		hash.Write(arg.Bytes)
		row.args = append(row.args, arg.Spec)
	}
	for _, variable := range s.Code.Variables {
		// Only what has changed counts, since an initialiser may hold the address of code, which moves.
		hash.Write(bytes.TrimPrefix(result.Variables[variable.Name], variable.Init))
	}
	hash.Write(result.Printed)
	hash.Sum(row.result[:0])
	return nil
}

// conclude checks that every budget gave the same result, and marks the best: the least that is
// within a hundredth of the fastest, since the model cannot tell closer ones apart.
func (s *Sweep) conclude(source *volsim.Source) error {
	first := s.Rows[0]
	s.Args = append([]string{}, first.args...)
	for _, row := range s.Rows {
		switch {
		case row.err != nil:
			return row.err
		case len(row.findings) > 0:
			s.Findings = row.findings
			return nil
		case row.result != first.result:
			s.Findings = append(s.Findings, volsim.Finding{Kind: DifferentResult, File: source.Name, Message: fmt.Sprintf(
				"the results at budgets %d and %d differ; volsim check looks for a race or a read of unwritten memory", first.Asked, row.Asked)})
			return nil
		}
	}
	fastest := slices.MinFunc(s.Rows, func(x, y *Row) int { return cmp.Compare(x.CyclesPerGroup, y.CyclesPerGroup) })
	s.Rows[slices.IndexFunc(s.Rows, func(row *Row) bool { return row.CyclesPerGroup <= 1.01*fastest.CyclesPerGroup })].Best = true
	return nil
}
