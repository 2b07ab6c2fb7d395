// Package decode turns GCN assembly into the simulator's micro-operations.
//
// Arithmetic is not written here opcode by opcode. Each row of the opcode table has its meaning as a
// formula, such as "d = a + b; k = d < a", and this package compiles the formula for the operands at
// hand (formula.go), with the modifiers applied on the way in and out (operands.go). Memory accesses
// (memory.go), what reaches across lanes or changes control (special.go) and the start of a wave
// (launch.go) are ordinary code.
package decode

import (
	"encoding/binary"
	"fmt"

	"github.com/volsim/volsim/amdgpu/asm"
	"github.com/volsim/volsim/amdgpu/isa"
	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/sim/micro"
)

// Options say what assembly does not: the parameters of a plain function, or of a kernel without metadata.
type Options struct {
	// Entry names a plain function that is to be launched like a kernel. If it is empty and the file
	// has no kernel, all its functions can be.
	Entry string
	// ArgSizes is the size in bytes of each such parameter; 8 for a buffer.
	ArgSizes []int
}

type decoder struct {
	micro.Composer
	module *asm.Module
	chip   *isa.Chip
	trees  trees

	used         asm.Usage
	registers    [isa.AGPR + 1]micro.Operand // the first of each kind
	granted      micro.Operand               // a word for each kind: how many the running kernel has
	mode         value                       // the MODE register; a constant unless it varies
	mayFlushWide bool                        // it may ever flush f16 and f64 denormals

	labels    map[string]micro.Label
	variables map[string]int
	offsets   map[string]int // of each symbol's entry in the global offset table
	evaluator *asm.Evaluator

	functionState
	in *isa.Inst
}

// functionState is what is known of the function from the instructions above this one.
type functionState struct {
	function  *asm.Function
	following []isa.Inst
	holds     [isa.ScalarRegs]content
	pcRead    uint64 // what the last s_getpc_b64 gave
	sincePC   int    // bytes from there to this instruction
	indexed   int64  // the operands that s_set_gpr_idx_on made relative
	setsM0    bool
}

// content is what an SGPR is known to hold.
type content uint8

const (
	scratchDescriptor content = iota + 1 // its last word
	// An aperture from s_getreg_b32. Those of the engine are too small to survive the shift that
	// follows on hardware, so the register has the whole of one and the shift is skipped.
	aperture
)

const offsetTableName = "(global offset table)"

// Program decodes a module. An error is a *diag.Error that lacks the file's name.
func Program(module *asm.Module, options Options) (program *micro.Program, err error) {
	defer diag.Catch(&err)
	d := &decoder{
		Builder: micro.NewBuilder(isa.WaveSize, micro.Masked), module: module, chip: module.Chip, trees: trees{},
		labels: map[string]micro.Label{}, variables: map[string]int{}, offsets: map[string]int{},
	}
	d.evaluator = module.Evaluator(func(name string) int64 { return int64(d.address(name)) })
	entries := d.entryPoints(options)
	d.reserveRegisters(entries)
	d.placeVariables()
	for _, e := range entries {
		d.Kernels = append(d.Kernels, d.start(e))
	}
	d.nameJumpTargets()
	for i := range module.Functions {
		d.decodeFunction(&module.Functions[i], entries)
	}
	d.bindUndefined()
	d.Mentions = d.mentions
	return d.Finish(), nil
}

func (d *decoder) fail(format string, args ...any) { diag.Failf(int(d.in.Origin), format, args...) }

// instructions yields every instruction and label of the module.
func (d *decoder) instructions(yield func(*isa.Inst) bool) {
	for _, f := range d.module.Functions {
		for i := range f.Code {
			if !yield(&f.Code[i]) {
				return
			}
		}
	}
}

func (d *decoder) reserveRegisters(entries []entryPoint) {
	d.used[isa.VGPR] = 5 // the work-item ids, and the arguments of the services
	modeVaries := false
	for in := range d.instructions {
		d.used.Add(in)
		if in.Op.Does == "setRegister" {
			_, _, mask := hardwareField(in)
			modeVaries, d.mayFlushWide = true, d.mayFlushWide || mask&wideDenormals != 0
		}
	}
	mode := uint32(defaultMode)
	for i, e := range entries {
		modeVaries = modeVaries || i > 0 && e.Mode != mode
		d.mayFlushWide = d.mayFlushWide || e.Mode&wideDenormals != wideDenormals
		if mode = e.Mode; e.isFunction {
			d.used[isa.VGPR] = max(d.used[isa.VGPR], workItemIDRegister+1)
		}
	}
	d.registers[isa.VGPR], d.registers[isa.AGPR] = d.NewRows(d.used[isa.VGPR]), d.NewRows(d.used[isa.AGPR])
	d.registers[isa.SGPR], d.granted = d.NewWords(isa.ScalarRegs), d.NewWords(len(d.used))
	if d.mode = word(uint64(mode)); modeVaries {
		d.mode.at = d.NewWords(1)
	}
}

func (d *decoder) placeVariables() {
	for i, v := range d.module.Variables {
		d.variables[v.Name] = i
	}
	for _, v := range d.module.Variables {
		placed := micro.Variable{Name: v.Name, Space: micro.Global, Size: v.Size, Init: append([]byte(nil), v.Init...)}
		if v.ReadOnly {
			placed.Space = micro.Constant
		}
		for _, fixup := range v.Fixups {
			bytes := binary.LittleEndian.AppendUint64(nil, uint64(d.evaluator.Value(fixup.Expression, fixup.Line)))
			copy(placed.Init[fixup.Offset:], bytes[:fixup.Size])
		}
		d.Variables = append(d.Variables, placed)
	}
}

func (d *decoder) label(name string) micro.Label {
	if d.labels[name] == 0 {
		d.labels[name] = d.NewLabel()
	}
	return d.labels[name]
}

// address places a symbol. One that the file does not define counts as a function.
func (d *decoder) address(name string) uint64 {
	if index, found := d.variables[name]; found {
		return micro.VariableAddress(index)
	}
	return d.label(name).Address()
}

// nameJumpTargets makes the labels that code refers to. The others are not bound, to keep blocks long.
func (d *decoder) nameJumpTargets() {
	for in := range d.instructions {
		if in.Op != isa.Label && in.Symbol != "" {
			d.evaluator.Value(in.Symbol, int(in.Origin))
		}
	}
}

// target is where the instruction branches to.
func (d *decoder) target() micro.Label {
	address := uint64(d.evaluator.Value(d.in.Symbol, int(d.in.Origin)))
	label := micro.Label(uint32(address) >> 2)
	if _, isName := asm.SymbolName(d.in.Symbol); !isName || label.Address() != address || int(label) >= len(d.Labels) {
		d.fail("%s needs a label in the code", d.in.Op.Name)
	}
	return label
}

// symbolic resolves an operand as a linker would. The place that a relative one is measured from is
// its own literal, which is a known distance after the last s_getpc_b64.
func (d *decoder) symbolic(arg isa.Operand) uint64 {
	address := uint64(d.evaluator.Value(d.in.Symbol, int(d.in.Origin)))
	if arg.Reloc >= isa.GOTRel32Lo {
		address = d.offsetTableEntry(address)
	}
	if address += uint64(arg.Value); arg.Reloc >= isa.Rel32Lo {
		address -= d.pcRead + uint64(d.sincePC) + 4
	}
	if arg.Reloc == isa.Abs32Hi || arg.Reloc == isa.Rel32Hi || arg.Reloc == isa.GOTRel32Hi {
		return address >> 32
	}
	return uint64(uint32(address))
}

func (d *decoder) offsetTableEntry(address uint64) uint64 {
	index := len(d.module.Variables)
	if len(d.Variables) == index {
		d.Variables = append(d.Variables, micro.Variable{Name: offsetTableName, Space: micro.Constant})
	}
	table := &d.Variables[index]
	if _, found := d.offsets[d.in.Symbol]; !found {
		d.offsets[d.in.Symbol] = table.Size
		table.Init, table.Size = binary.LittleEndian.AppendUint64(table.Init, address), table.Size+8
	}
	return micro.VariableAddress(index) + uint64(d.offsets[d.in.Symbol])
}

// bindUndefined supplies the services, and for any other missing function a trap that names it.
func (d *decoder) bindUndefined() {
	names := make([]string, len(d.Labels))
	for name, label := range d.labels {
		names[label] = name
	}
	v := d.registers[isa.VGPR]
	for i, name := range names {
		if label := micro.Label(i); name == "" || d.Labels[label] >= 0 {
			continue
		} else if name != "vprintf" && name != "__assertfail" {
			d.Undefined(label, name)
			continue
		}
		d.Bind(micro.Label(i))
		d.BeginUncounted()
		if name == "vprintf" {
			d.Emit(micro.Op{Code: micro.Print, Dst: v, A: v, B: v.Next(2)})
		} else {
			d.Emit(micro.Op{Code: micro.AssertFail, A: v, B: v.Next(2), C: v.Next(4)})
		}
		d.Emit(micro.Op{Code: micro.JumpIndirect, A: d.scalar(returnAddressRegister)})
	}
}

func (d *decoder) decodeFunction(f *asm.Function, entries []entryPoint) {
	d.functionState = functionState{function: f}
	if f.Kernel == nil || f.Kernel.Inputs[asm.ScratchBuffer] {
		d.holds[3] = scratchDescriptor
	}
	var needs asm.Usage
	for i := range f.Code {
		in := &f.Code[i]
		needs.Add(in)
		d.setsM0 = d.setsM0 || in.Op.Defs() > 0 && in.Args[0].Is(isa.M0)
	}
	sure := d.leastGrant(f, entries)
	for i := range f.Code {
		d.in, d.following = &f.Code[i], f.Code[i+1:]
		if d.in.Op == isa.Label {
			if name, _ := asm.SymbolName(d.in.Symbol); d.labels[name] != 0 {
				d.Bind(d.labels[name])
			}
			continue
		}
		d.Begin(d.describe())
		d.checkGrant(needs, sure)
		if d.in.Op.Has(isa.Loads | isa.Stores) {
			d.access()
		} else if !d.special() {
			d.compute()
		}
		d.trackContents()
		if d.sincePC += d.chip.Size(d.in); d.in.Op.Does == "getPC" {
			d.sincePC = 0
		}
	}
	if last := f.Code[len(f.Code)-1]; f.Kernel != nil && !last.Op.Has(isa.Ends) || &d.module.Functions[len(d.module.Functions)-1] == f {
		d.BeginUncounted()
		d.trap("ran past the end of %s", f.Name)
	}
}

// trackContents follows what SGPRs hold through copies. Compilers move these values only in
// straight-line code, so the order of the text is enough.
func (d *decoder) trackContents() {
	in := d.in
	if in.Op.Defs() == 0 || in.Args[0].Kind != isa.SGPR {
		return
	}
	for i := range uint16(in.Args[0].Dwords) {
		switch held := &d.holds[in.Args[0].Reg+i]; {
		case *held == scratchDescriptor && d.function.Kernel == nil && in.Args[0].Reg < 4: // saved and restored
		case in.Op.Does == "getRegister" && in.Args[1].Value&63 == isa.ApertureRegister:
			*held = aperture
		case in.Op.Format == isa.SALU && in.Op.Does == "d = a" && in.Args[1].Kind == isa.SGPR:
			*held = d.holds[in.Args[1].Reg+i]
		default:
			*held = 0
		}
	}
}

func (d *decoder) trap(format string, args ...any) {
	d.Emit(micro.Op{Code: micro.Trap, Text: fmt.Sprintf(format, args...)})
}

// trapIf stops the launch where a scalar condition holds.
func (d *decoder) trapIf(condition value, format string, args ...any) {
	if condition.at == micro.Const(0) {
		return
	}
	fine := d.NewLabel()
	d.Emit(micro.Op{Code: micro.JumpIfZero, A: condition.at, Target: fine})
	d.trap(format, args...)
	d.Bind(fine)
}

// describe is the instruction as counters and observers see it.
func (d *decoder) describe() micro.Inst {
	in, op := d.in, d.in.Op
	inst := micro.Inst{Line: int(in.Origin), Text: d.chip.Text(in), Passes: uint8(d.chip.IssueCycles(op) / 4)}
	switch {
	case op.Has(isa.Loads | isa.Stores):
		d.describeAccess(&inst)
	case op.Has(isa.CachePolicy):
		d.describeFence(&inst)
	case op.Has(isa.Branches | isa.Ends | isa.Calls):
		inst.Kind = micro.KindBranch
	case op.Format == isa.DS:
		inst.Kind = micro.KindShared
	case op.Format.IsVALU():
		inst.Kind = micro.KindVector
	case op.Does == "barrier":
		inst.Kind = micro.KindBarrier
	case op.Does == "wait", op.Does == "nothing", op.Does == "sleep":
		inst.Kind = micro.KindWait
	}
	for counter, theirs := range [isa.Counters]micro.Counter{micro.VectorMemory, micro.Export, micro.SharedAndScalar} {
		if op.Raises(isa.Counter(counter)) {
			inst.Raises |= 1 << theirs
		}
		if op.Does == "wait" && in.Wait[counter] != isa.Any {
			inst.Awaits, inst.Pending[theirs] = inst.Awaits|1<<theirs, in.Wait[counter]
		}
	}
	return inst
}
