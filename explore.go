package volsim

import (
	"context"
	"fmt"
	"slices"
	"strings"

	gcnasm "github.com/volsim/volsim/amdgpu/asm"
	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/sim/explore"
	"github.com/volsim/volsim/sim/micro"
)

// ExploreOptions bound a search.
type ExploreOptions struct {
	// Bound is the most steps to take, which limits time and memory alike; 0 for explore.DefaultBound.
	Bound int
}

// Exploration is the outcomes that a memory model allows.
type Exploration struct {
	Name     string    `json:"name"` // of the kernel or the litmus test
	Target   string    `json:"target"`
	Model    string    `json:"model"`   // in words
	Columns  []string  `json:"columns"` // what the Values of each outcome are the values of
	Outcomes []Outcome `json:"outcomes"`
	Findings []Finding `json:"findings"` // those of the outcomes
	// Partial says why there may be more outcomes. It is empty if the list is complete.
	Partial string `json:"partial,omitempty"`
	// Unjudged says that the search of interleavings reached the bound, so no outcome is marked weak.
	Unjudged bool `json:"unjudged,omitempty"`
	Steps    int  `json:"steps"`

	Launch Launch `json:"-"` // completed
	*Verdict
}

// Outcome is one way for a launch to end.
type Outcome struct {
	Values  []string `json:"values,omitempty"` // none if there is a Finding
	Printed string   `json:"printed,omitempty"`
	Finding *Finding `json:"finding,omitempty"` // a fault, or a deadlock if the run never ends
	Weak    bool     `json:"weak"`              // no interleaving of the work-items' instructions gives it
	// IsWitness says that it satisfies a litmus test's exists or ~exists formula, or breaks its forall.
	IsWitness bool          `json:"is_witness,omitempty"`
	Steps     []ExploreStep `json:"steps"` // of one run that ends so
}

// ExploreStep is an access to memory that threads share, or an instruction that orders such accesses.
type ExploreStep struct {
	Thread string `json:"thread"`
	Place
	AssemblyLine int      `json:"assembly_line,omitempty"`
	Instruction  string   `json:"instruction"`
	Effect       string   `json:"effect,omitempty"` // as in "loads flag = 1"
	Notes        []string `json:"notes,omitempty"`  // why it is not as in an interleaving
}

// Explore lists the outcomes that the target's memory model allows a small launch of a program's
// kernel. The launch's buffers stay as they are. An error means that it was refused or cancelled.
func Explore(ctx context.Context, program *Program, launch Launch, options ExploreOptions) (*Exploration, error) {
	kernel, err := program.Decode(launch.Args...)
	if err != nil {
		return nil, err
	}
	return kernel.Explore(ctx, launch, options)
}

// Explore is the function of that name, for a program that has been decoded.
func (k *Kernel) Explore(ctx context.Context, launch Launch, options ExploreOptions) (*Exploration, error) {
	if k.GCN != nil && slices.ContainsFunc(k.GCN.Functions, func(f gcnasm.Function) bool { return f.Name == k.Entry.Name && f.Kernel != nil && f.Kernel.SplitGroups }) {
		return nil, diag.Locate(diag.Errorf(k.Entry.Line, "cannot explore a kernel with .amdhsa_tg_split: the model gives a group's waves one L1 cache"), k.Name, k.Text)
	}
	launch, err := k.Complete(launch)
	if err != nil {
		return nil, err
	}
	simulated, err := k.ForSimulator(launch)
	if err != nil {
		return nil, err
	}
	model, _ := memoryModel(k.Target)
	found, err := explore.Run(ctx, k.Code, simulated, explore.Options{Model: model, Bound: options.Bound})
	if e, atLine := err.(*InputError); atLine { //nolint:errorlint // it never wraps
		return nil, diag.Locate(diag.Errorf(k.PlaceOfLine(e.Line).Line, "%s", e.Message), k.Name, k.Text)
	} else if err != nil {
		return nil, err
	}

	names := k.nameMemory(launch)
	columns := names.columns(found)
	e := newExploration(SourceName(k.Symbol), k.Target, found)
	e.Launch = launch
	for _, c := range columns {
		e.Columns = append(e.Columns, c.name)
	}
	for i := range found.Outcomes {
		o := &found.Outcomes[i]
		outcome := Outcome{Printed: o.Printed, Weak: o.Weak, Steps: []ExploreStep{}}
		if o.Finding != nil {
			outcome.Finding = new(k.LocateFinding(*o.Finding))
			e.Findings = append(e.Findings, *outcome.Finding)
		}
		for _, c := range columns {
			if o.Finding == nil {
				outcome.Values = append(outcome.Values, formatBits(c.element, found.Value(o, c.address, c.element.Size())))
			}
		}
		for _, step := range o.Witness {
			outcome.Steps = append(outcome.Steps, k.locateStep(step, launch, names))
		}
		e.Outcomes = append(e.Outcomes, outcome)
	}
	e.sort()
	return e, nil
}

func memoryModel(t Target) (explore.Model, string) {
	switch {
	case t.PTX != nil && !t.PTX.IndependentLanes():
		return explore.Scoped, "the scoped model that PTX defines from sm_70 on; it does not rely on lockstep"
	case t.PTX != nil:
		return explore.Scoped, "the scoped model of PTX, in which volatile is relaxed at system scope"
	case t.GCN.ScopeBits:
		return explore.WriteBack, "an L1 and a write-back L2 cache for each group, and requests that overtake unless waited for"
	}
	return explore.WriteThrough, "an L1 cache for each group over one L2, and requests that overtake unless waited for"
}

func newExploration(name string, target Target, found *explore.Result) *Exploration {
	_, model := memoryModel(target)
	return &Exploration{
		Name: name, Target: target.String(), Model: model, Partial: found.Partial, Unjudged: found.Unjudged, Steps: found.Steps,
		Columns: []string{}, Outcomes: []Outcome{}, Findings: []Finding{},
	}
}

// sort orders the outcomes by their values, with those that have none at the end.
func (e *Exploration) sort() {
	slices.SortStableFunc(e.Outcomes, func(a, b Outcome) int {
		if a.Finding != nil || b.Finding != nil {
			return len(b.Values) - len(a.Values)
		}
		return slices.CompareFunc(a.Values, b.Values, compareNumerals)
	})
}

func (k *Kernel) locateStep(step explore.Step, launch Launch, names memoryNames) ExploreStep {
	inst := &k.Code.Insts[step.Inst]
	located := ExploreStep{
		Thread: fmt.Sprint("group ", step.Group), Place: k.PlaceOfLine(inst.Line), AssemblyLine: inst.Line,
		Instruction: strings.Join(strings.Fields(inst.Text), " "), Effect: names.effect(step.Accesses),
	}
	switch items := launch.Block[0] * launch.Block[1] * launch.Block[2]; {
	case step.Thread == explore.Together:
	case k.Code.Control != micro.Masked && items > 1:
		located.Thread += fmt.Sprint(", thread ", step.Thread)
	case items > k.Code.Lanes:
		located.Thread += fmt.Sprint(", wave ", step.Thread)
	}
	for _, note := range step.Notes {
		located.Notes = append(located.Notes, k.inUserTerms(note, located.File))
	}
	return located
}
