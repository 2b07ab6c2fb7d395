// Package x86 encodes the few x86-64 instructions that compiled blocks are made of.
package x86

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// Kind is a sort of operand.
type Kind uint8

// The sorts of operand.
const (
	Absent Kind = iota
	Memory
	R32
	R64
	K
	XMM
	YMM
	ZMM
)

// Operand is a register, or the memory at Reg + Index*Scale + Disp.
type Operand struct {
	Kind       Kind
	Reg, Index uint8
	Scale      uint8 // 0 for no index
	Disp       int32
}

// Register returns the nth register of a kind.
func Register(kind Kind, n int) Operand { return Operand{Kind: kind, Reg: uint8(n)} }

// As is the same register at another width.
func (o Operand) As(kind Kind) Operand {
	o.Kind = kind
	return o
}

// At is the memory so many bytes past where a register points, or past other memory.
func (o Operand) At(bytes int) Operand {
	o.Kind, o.Disp = Memory, o.Disp+int32(bytes)
	return o
}

// Plus adds a scaled register to an address. For a gather it is a vector below the 16th.
func (o Operand) Plus(index Operand, scale uint8) Operand {
	o.Kind, o.Index, o.Scale = Memory, index.Reg, scale
	return o
}

// Cond is a condition of the flags.
type Cond uint8

// The conditions. Below and Above are unsigned.
const (
	Below     Cond = 2
	Equal     Cond = 4
	NotEqual  Cond = 5
	NotAbove  Cond = 6
	Above     Cond = 7
	Less      Cond = 12
	NotLarger Cond = 14
	Larger    Cond = 15
	Always    Cond = 16
)

// Not is the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// Inst is an instruction, with its operands in Intel's order.
type Inst struct {
	Op   Op
	Args [4]Operand
	Imm  int32
	Mask uint8 // the K register that selects lanes; 0 for all
	Cond Cond  // of SET and CMOV
}

// I makes an instruction.
func I(op Op, args ...Operand) Inst {
	inst := Inst{Op: op}
	copy(inst.Args[:], args)
	return inst
}

// With gives the instruction its constant.
func (i Inst) With(imm int) Inst {
	i.Imm = int32(imm)
	return i
}

// Under gives the instruction a lane mask.
func (i Inst) Under(k Operand) Inst {
	i.Mask = k.Reg
	return i
}

// If gives SET or CMOV its condition.
func (i Inst) If(cond Cond) Inst {
	i.Cond = cond
	return i
}

func (i *Inst) widest() Kind {
	return max(i.Args[0].Kind, i.Args[1].Kind, i.Args[2].Kind)
}

// Name returns a vector instruction's name in Go's assembler, and whether it has a constant.
func (i Inst) Name() (name string, hasImm bool) {
	e := &encodings[i.Op]
	if name = e.name; i.widest() == ZMM {
		name = cmp.Or(e.name512, name)
	}
	return strings.TrimSuffix(name, "TO"), e.imm != 0 && i.Args[3].Kind == Absent
}

// Label is a place in the code.
type Label int32

// Assembler collects machine code.
type Assembler struct {
	code   []byte
	labels []int32
	jumps  []jump
}

type jump struct {
	end    int32
	target Label
}

// Do appends an instruction that has nothing but operands.
func (a *Assembler) Do(op Op, args ...Operand) {
	inst := I(op, args...)
	a.encode(&inst)
}

// Emit appends an instruction.
func (a *Assembler) Emit(inst Inst) { a.encode(&inst) }

// prefixCodes gives the number that VEX and EVEX have for each mandatory prefix.
var prefixCodes = [256]byte{0x66: 1, 0xf3: 2, 0xf2: 3}

func (a *Assembler) encode(inst *Inst) {
	if cap(a.code)-len(a.code) < 16 {
		a.code = slices.Grow(a.code, len(a.code)+4096) // append would grow a long text only by quarters
	}
	e := &encodings[inst.Op]
	reg, vvvv, target := e.digit, uint8(0), Operand{}
	wide, evex := e.wide, false
	for i := range len(e.form) {
		arg := inst.Args[i]
		wide = wide || arg.Kind == R64
		evex = evex || arg.Kind == ZMM || arg.Reg >= 16
		switch e.form[i] {
		case 'r':
			reg = arg.Reg
		case 'v':
			vvvv = arg.Reg
		default:
			target = arg
		}
	}
	rxb := reg>>3&1<<2 | (target.Index>>3|target.Reg>>4)&1<<1 | target.Reg>>3&1
	prefix, opcodeMap := byte(e.code>>16), byte(e.code>>8)
	var w, length byte
	if wide {
		w = 1
	}
	if widest := inst.widest(); widest > XMM {
		length = byte(widest - XMM)
	}
	pp := prefixCodes[prefix]
	switch {
	case evex:
		a.code = append(a.code, 0x62, ^rxb<<5|^reg&16|opcodeMap, w<<7|^vvvv&15<<3|4|pp, length<<5|^vvvv&16>>1|inst.Mask)
	case e.vex:
		a.code = append(a.code, 0xc4, ^rxb<<5|opcodeMap, w<<7|^vvvv&15<<3|length<<2|pp)
	default:
		if prefix != 0 {
			a.code = append(a.code, prefix)
		}
		if rex := w<<3 | rxb; rex != 0 { // so byte operands must not be SP, BP, SI or DI
			a.code = append(a.code, 0x40|rex)
		}
		if opcodeMap != 0 {
			a.code = append(a.code, 0x0f)
		}
	}
	a.code = append(a.code, byte(e.code)|byte(inst.Cond))
	a.address(reg&7<<3, target, evex)
	switch {
	case inst.Args[3].Kind != Absent:
		a.code = append(a.code, inst.Args[3].Reg<<4)
	case e.imm == 1:
		a.code = append(a.code, byte(inst.Imm))
	case e.imm == 4:
		a.code = binary.LittleEndian.AppendUint32(a.code, uint32(inst.Imm))
	}
}

func (a *Assembler) address(modRM byte, o Operand, evex bool) {
	if o.Kind != Memory {
		a.code = append(a.code, 0xc0|modRM|o.Reg&7)
		return
	}
	short := o.Disp == 0 || !evex && o.Disp == int32(int8(o.Disp)) // EVEX would scale a short one
	if modRM |= 0x80; short {
		modRM ^= 0xc0
	}
	switch {
	case o.Scale != 0:
		a.code = append(a.code, modRM|4, min(o.Scale/2, 3)<<6|o.Index&7<<3|o.Reg&7)
	case o.Reg&7 == 4:
		a.code = append(a.code, modRM|4, 0x24)
	default:
		a.code = append(a.code, modRM|o.Reg&7)
	}
	if short {
		a.code = append(a.code, byte(o.Disp))
	} else {
		a.code = binary.LittleEndian.AppendUint32(a.code, uint32(o.Disp))
	}
}

// MoveConst sets a general register, and leaves the flags alone.
func (a *Assembler) MoveConst(dst Operand, value uint64) {
	if dst.Kind == R32 || int64(value) == int64(int32(value)) {
		a.Emit(I(MOVI, dst).With(int(int32(value))))
		return
	}
	a.code = binary.LittleEndian.AppendUint64(append(a.code, 0x48|dst.Reg>>3, 0xb8|dst.Reg&7), value)
}

// Lock makes the next instruction atomic.
func (a *Assembler) Lock() { a.code = append(a.code, 0xf0) }

// Return appends a return.
func (a *Assembler) Return() { a.code = append(a.code, 0xc3) }

// NewLabel makes a label, to be bound later.
func (a *Assembler) NewLabel() Label {
	a.labels = append(a.labels, -1)
	return Label(len(a.labels) - 1)
}

// Bind puts a label before the next instruction.
func (a *Assembler) Bind(label Label) { a.labels[label] = int32(len(a.code)) }

// Here makes a label and binds it.
func (a *Assembler) Here() Label {
	label := a.NewLabel()
	a.Bind(label)
	return label
}

// Jump goes to a label if a condition holds.
func (a *Assembler) Jump(cond Cond, target Label) {
	if cond == Always {
		a.code = append(a.code, 0xe9, 0, 0, 0, 0)
	} else {
		a.code = append(a.code, 0x0f, 0x80|byte(cond), 0, 0, 0, 0)
	}
	a.jumps = append(a.jumps, jump{int32(len(a.code)), target})
}

// Call calls the code at a label.
func (a *Assembler) Call(target Label) {
	a.code = append(a.code, 0xe8, 0, 0, 0, 0)
	a.jumps = append(a.jumps, jump{int32(len(a.code)), target})
}

// Offset returns where a label was bound.
func (a *Assembler) Offset(label Label) int { return int(a.labels[label]) }

// Finish resolves the jumps and returns the code.
func (a *Assembler) Finish() []byte {
	for _, j := range a.jumps {
		binary.LittleEndian.PutUint32(a.code[j.end-4:], uint32(a.labels[j.target]-j.end))
	}
	return a.code
}
