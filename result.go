package volsim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/nvptx"
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// Result is what a launch did.
type Result struct {
	*sim.Result
	Kernel   *Kernel
	Launch   Launch // completed; its buffers hold the results
	MadeUp   bool   // the arguments were
	Findings []Finding
}

// Plain is the result itself, by which the results of a check and an audit give the one that they extend.
func (r *Result) Plain() *Result { return r }

// Variable returns the bytes of a device variable, by its name in the source.
func (r *Result) Variable(name string) ([]byte, error) {
	symbol, err := r.Kernel.FindVariable(name)
	return r.Variables[symbol], err
}

// Output is a buffer or a device variable after the launch.
type Output struct {
	Index   int // of the argument, or -1 for a variable
	Name    string
	Element Element // a guess, for a file's bytes
	Bytes   []byte
}

// Outputs lists the buffers, then the global variables.
func (r *Result) Outputs() []Output {
	var outputs []Output
	var uses []use
	for i, p := range r.Kernel.Params() {
		arg := r.Launch.Args[i]
		if arg.Kind != sim.BufferArg || p.Size != 8 {
			continue
		}
		element := cmp.Or(arg.Element, p.Element)
		if element == Untyped {
			if uses == nil {
				uses = r.Kernel.uses()
			}
			element = cmp.Or(uses[i].element, I32)
		}
		outputs = append(outputs, Output{i, p.Name, element, arg.Bytes})
	}
	declared := map[string]*ssa.Variable{}
	if r.Kernel.Module != nil {
		for _, v := range r.Kernel.Module.Variables {
			declared[v.Name], declared[nvptx.Symbol(v.Name)] = v, v
		}
	}
	for _, v := range r.Kernel.Code.Variables {
		name, element := v.Name, I32
		if d := declared[v.Name]; d != nil && d.ReadOnly || v.Space != micro.Global || d == nil && strings.Contains(v.Name, "_$_") {
			continue
		} else if d != nil {
			name, element = d.Name, ElementOf(d.Element.Kind, d.Element.Bits)
		}
		outputs = append(outputs, Output{-1, SourceName(name), element, r.Variables[v.Name]})
	}
	return outputs
}

// VolatileAccesses counts the volatile instructions that waves executed, by address space. In another
// compiler's assembly it can count only those that carry a mark, which ds_* and most stores do not.
func (r *Result) VolatileAccesses() (counts [ssa.Private + 1]uint64) {
	spaces := [micro.Kinds]ssa.Space{micro.KindGlobal: ssa.Global, micro.KindShared: ssa.Shared, micro.KindConstant: ssa.Constant, micro.KindPrivate: ssa.Private}
	origins := r.Kernel.Assembly.Origins
	for i, inst := range r.Kernel.Code.Insts {
		if origins == nil && inst.Volatile {
			counts[spaces[inst.Kind]] += r.ByInst[i]
		} else if inst.Line >= 1 && inst.Line <= len(origins) {
			if access := origins[inst.Line-1].Access; access != nil && access.Volatile {
				counts[access.Space] += r.ByInst[i]
			}
		}
	}
	return counts
}

// Figures are the kernel's registers and memory, and the spills in it and in its callees. Another
// compiler's assembly does not say which instructions are spills.
func (k *Kernel) Figures() mir.Figures {
	figures := mir.Figures{Name: k.Entry.Name, Kernel: true, PrivateBytes: k.Entry.PrivateBytes, SharedBytes: k.Entry.SharedBytes}
	funcs := k.Assembly.Funcs
	if at := slices.IndexFunc(funcs, func(f mir.Figures) bool { return f.Kernel }); at >= 0 {
		figures = funcs[at]
		for _, callee := range slices.Concat(funcs[:at], funcs[at+1:]) {
			figures.VectorSpills += callee.VectorSpills
			figures.VectorReloads += callee.VectorReloads
			figures.ScalarSpills += callee.ScalarSpills
			figures.ScalarReloads += callee.ScalarReloads
		}
	} else if k.GCN != nil {
		for _, f := range k.GCN.Functions {
			if f.Name == k.Entry.Name && f.Kernel != nil {
				figures.VectorRegisters, figures.ScalarRegisters = f.Kernel.VGPRs, f.Kernel.SGPRs+f.Kernel.ReservedSGPRs
			}
		}
	}
	return figures
}
