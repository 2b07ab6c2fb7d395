package estimate

import (
	"github.com/volsim/volsim/isel/opt"
	"github.com/volsim/volsim/isel/shape"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/nvptx/asm"
	"github.com/volsim/volsim/nvptx/isa"
)

// outliner writes PTX as SSA the way a front end would: each register is a stack slot, each
// instruction a call that takes and gives values, and the optimiser then does away with the slots.
type outliner struct {
	ssa.Builder
	source *asm.Function
	blocks map[int]*ssa.Block // by the index of their first instruction
}

func outline(source *asm.Function) *ssa.Func {
	f := &ssa.Func{Name: source.Name, Signature: &ssa.Signature{}, Pos: ssa.Pos{Line: int32(source.Line)}}
	f.Kernel = source.Kernel
	o := &outliner{Func: f, Block: f.NewBlock(""), At: f.Pos, source: source, blocks: map[int]*ssa.Block{}}
	for range source.Registers {
		f.Slots = append(f.Slots, ssa.Slot{Size: 8, Align: 8})
	}
	for i := range source.Insts {
		for operand := range source.Insts[i].Leaves() {
			if operand.Kind == asm.Target && o.blocks[operand.Index] == nil {
				o.blocks[operand.Index] = f.NewBlock("")
			}
		}
	}
	for i := 0; i <= len(source.Insts); i++ {
		if next := o.blocks[i]; next != nil {
			o.Jump(next)
			o.Block = next
		}
		if i < len(source.Insts) {
			o.instruction(&source.Insts[i])
		}
	}
	o.Emit(ssa.OpReturn, ssa.Void)
	f.Tidy()
	opt.PromoteSlots(&ssa.Module{Vendor: ssa.NVIDIA}, f)
	shape.Regularise(f)
	return f
}

// place is a register's slot. Predicates have a file of their own, and are left out.
func (o *outliner) place(operand asm.Operand) (address *ssa.Value, t ssa.Type, access ssa.Access) {
	if operand.Kind != asm.Reg || o.source.Registers[operand.Index].Type == isa.Pred {
		return nil, 0, access
	}
	t = min(max(ssa.Type(o.source.Registers[operand.Index].Type.Bits()), ssa.I32), ssa.I64)
	return o.SlotAddress(ssa.I64, operand.Index), t, ssa.Access{Space: ssa.Private, Size: t.Bytes(), Align: 8}
}

func (o *outliner) instruction(in *asm.Inst) {
	o.At.Line = int32(in.Line)
	guarded := in.Guard.Kind != asm.Absent
	var reads []*ssa.Value
	var writes []asm.Operand
	var types []ssa.Type
	var targets []*ssa.Block
	for operand, written := range in.Leaves() {
		address, t, access := o.place(operand)
		if operand.Kind == asm.Target {
			targets = append(targets, o.blocks[operand.Index])
		}
		if address != nil && (!written || guarded) { // a guarded write may leave the old value
			reads = append(reads, o.Load(t, access, address))
		}
		if address != nil && written {
			writes, types = append(writes, operand), append(types, t)
		}
	}

	// ptxas does away with copies, and reads constants and a kernel's parameters from where they are.
	var results []*ssa.Value
	switch isCopy := !guarded && len(writes) == 1 && (in.Name == "mov" || in.Name == "cvta"); {
	case isCopy && len(reads) == 1 && reads[0].Type == types[0]:
		results = reads
	case len(reads) == 0 && (isCopy && in.Operands[1].Kind != asm.Special || in.Name == "ld" && in.Has("param") && o.Kernel):
		for _, t := range types {
			results = append(results, o.Const(t, 0))
		}
	default:
		results = o.Call(o.Undef(ssa.I64), o.Signature, reads, types)
	}
	for i, operand := range writes {
		address, _, access := o.place(operand)
		o.Store(access, address, results[i])
	}
	if in.Name == "ret" || in.Name == "exit" {
		exit := ssa.Builder{Func: o.Func, Block: o.NewBlock(""), At: o.At}
		exit.Emit(ssa.OpReturn, ssa.Void)
		targets = append(targets, exit.Block)
	}
	for i, target := range targets {
		next := o.NewBlock("")
		if guarded || i < len(targets)-1 {
			o.Branch(o.Undef(ssa.I1), target, next)
		} else {
			o.Jump(target)
		}
		o.Block = next
	}
}
