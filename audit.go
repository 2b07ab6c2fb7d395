package volsim

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	gcndecode "github.com/volsim/volsim/amdgpu/decode"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/nvptx"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/audit"
	"github.com/volsim/volsim/sim/micro"
)

// AuditResult is how the volatile accesses of some assembly compare with those of its IR.
type AuditResult struct {
	*Result                  // of the assembly's run; its Findings include a mismatch
	Source   *Source         // the IR
	Accesses []AuditedAccess // by line
	Mismatch *audit.Mismatch // the first difference, or nil
	// MadeUpArgs are the arguments, as --arg would give them, if the launch had none.
	MadeUpArgs []string
}

// AuditedAccess is a volatile access in the IR.
type AuditedAccess struct {
	Place
	What  string `json:"access"`
	Count int64  `json:"count"` // how often work-items made it; 0 if the launch never reached it
}

// Audit runs a file's IR in the reference interpreter and assembly in the simulator, and compares
// each work-item's volatile accesses. The assembly is another compiler's or, if it is nil, ours.
func Audit(ctx context.Context, file, assembly *File, options Options, launch Launch) (*AuditResult, error) {
	auditor, err := NewAuditor(ctx, file, assembly, options)
	if err != nil {
		return nil, err
	}
	return auditor.Audit(ctx, launch)
}

// Auditor is a kernel that has been read in both its forms.
type Auditor struct {
	// Described is the assembly's kernel with the IR's source, which says more about the parameters.
	Described *Kernel
	kernel    *Kernel
	assembly  *File // nil for ours
}

// NewAuditor is the half of Audit that needs no launch.
func NewAuditor(ctx context.Context, file, assembly *File, options Options) (*Auditor, error) {
	if file.Language.IsAssembly() {
		return nil, file.errorf("an audit needs IR or source to compare with: give that as FILE, and this with --asm")
	}
	options.Launchable = true
	source, kernel, err := auditedKernel(ctx, file, assembly, options)
	if err != nil {
		return nil, err
	}
	symbol, _ := source.FindKernel(options.Kernel) // it has been found once
	described := *kernel
	described.Program = &Program{Source: source, Assembly: kernel.Assembly, Symbol: symbol}
	return &Auditor{&described, kernel, assembly}, nil
}

// Audit is the other half.
func (a *Auditor) Audit(ctx context.Context, launch Launch) (_ *AuditResult, err error) {
	kernel, described, source := a.kernel, a.Described, a.Described.Source
	r := &AuditResult{Result: &Result{Kernel: kernel, MadeUp: launch.Args == nil}, Source: source}
	if r.Launch, err = described.Complete(launch); err != nil {
		return nil, err
	}
	if r.MadeUp {
		r.MadeUpArgs = described.MakeUpArgs(r.Launch.Grid, r.Launch.Block)
	}
	simulated, err := kernel.ForSimulator(r.Launch)
	if err != nil {
		return nil, err
	}
	target := source.Target
	subject := audit.Subject{Module: source.Module.Clone(), Function: described.Symbol, Program: kernel.Code, Marked: target.marksVolatile, Symbol: target.symbol}
	subject.Module.KeepReachable(subject.Module.Func(described.Symbol))
	if target.GCN != nil {
		subject.Packets = gcndecode.Packets
	}
	report, err := audit.Run(ctx, subject, simulated)
	if err != nil {
		return nil, source.Locate(err)
	}
	r.Result.Result, r.Mismatch = report.Machine, report.Mismatch
	for _, site := range report.Sites {
		r.Accesses = append(r.Accesses, AuditedAccess{source.PlaceOf(site.Pos), site.What, site.Count})
	}
	if m := report.Mismatch; m != nil {
		finding := kernel.LocateFinding(sim.Finding{Kind: sim.VolatileMismatch, Line: m.AssemblyLine})
		finding.Place, finding.Message = source.PlaceOf(m.Pos), m.Message
		where := fmt.Sprintf("line %d of the assembly", m.AssemblyLine)
		if a.assembly != nil {
			where = Place{a.assembly.Name, m.AssemblyLine}.String()
		}
		if m.Flaw == audit.Missing { // the line is only that of the access that comes next
			where, finding.Instruction = "near "+where, ""
		}
		if m.AssemblyLine > 0 {
			finding.Message += " (" + where + ")"
		}
		r.Findings = append(r.Findings, finding)
	}
	for _, finding := range report.Machine.Findings {
		r.Findings = append(r.Findings, kernel.LocateFinding(finding))
	}
	if f := report.Reference; f != nil && r.Findings == nil {
		r.Findings = []Finding{{Kind: f.Kind, Message: "in the IR, " + f.Message, Place: source.PlaceOf(posOfLine(source.Module, f.Line))}}
	}
	return r, nil
}

// auditedKernel reads the IR and decodes the assembly. Another compiler's assembly decides the target.
func auditedKernel(ctx context.Context, file, assembly *File, options Options) (*Source, *Kernel, error) {
	var machine *Source
	var err error
	if assembly != nil {
		if !assembly.Language.IsAssembly() {
			return nil, nil, assembly.errorf("--asm takes assembly (%s or %s), and this is %s", GCN.Extension(), PTX.Extension(), assembly.Language)
		}
		if machine, err = assembly.Read(ctx, options); err != nil {
			return nil, nil, err
		}
		options.Target, options.Registers = machine.Target.String(), 0
	}
	source, err := file.Read(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	var sized []Arg // for assembly that does not describe its parameters
	if machine != nil {
		if options.Kernel, err = source.FindKernel(options.Kernel); err != nil {
			return nil, nil, err
		}
		for _, param := range source.Module.Func(options.Kernel).Signature.Params {
			sized = append(sized, Arg{Bytes: make([]byte, min(param.Size, sim.MaxPrivateBytes))})
		}
		options.Kernel = source.Target.symbol(options.Kernel)
	}
	program, err := cmp.Or(machine, source).Lower(options)
	if err != nil {
		return nil, nil, err
	}
	kernel, err := program.Decode(sized...)
	return source, kernel, err
}

// symbol is how the target's assembly spells a name of the IR's.
func (t Target) symbol(name string) string {
	if t.PTX != nil {
		return nvptx.Symbol(name)
	}
	return name
}

// marksVolatile says whether such an access gets cache bits or a qualifier for being volatile.
func (t Target) marksVolatile(store bool, space micro.Space) bool {
	if t.PTX != nil {
		return space != micro.Private && space != micro.Constant
	}
	return space != micro.Shared && (!store || t.GCN.VolatileStore != 0)
}

func posOfLine(module *ssa.Module, line int) ssa.Pos {
	for _, f := range module.Funcs {
		for _, b := range f.Blocks {
			if at := slices.IndexFunc(b.Values, func(v *ssa.Value) bool { return int(v.Pos.Line) == line }); at >= 0 {
				return b.Values[at].Pos
			}
		}
	}
	return ssa.Pos{Line: int32(line)}
}
