package micro

import "github.com/volsim/volsim/sim/lane"

// Shape returns the widths of a Compute or Custom operation.
func (op *Op) Shape() lane.Shape {
	if op.Code == Custom {
		return op.Func.Shape
	}
	return op.Lane.Shape()
}

// DataWords is how many words an access moves for each lane.
func (op *Op) DataWords() int { return (int(op.Size) + 3) / 4 }

// AddressWords is the width of an access's operand A.
func (op *Op) AddressWords() int {
	if op.Space == Shared || op.Space == Private {
		return 1
	}
	return 2
}

// widths gives the words in Dst, A, B, C and D.
func (op *Op) widths() [5]int {
	switch op.Code {
	case Compute, Custom:
		shape := op.Shape()
		return [5]int{int(shape[0]), int(shape[1]), int(shape[2]), int(shape[3])}
	case Load, Store, Atomic:
		return [5]int{op.DataWords(), op.AddressWords(), 1, op.DataWords(), op.DataWords()}
	case Print, AssertFail:
		return [5]int{1, 2, 2, 1}
	case Clock, Call, JumpIndirect:
		return [5]int{2, 2}
	}
	return [5]int{1, 1, 1, 1}
}

// Register numbers a program's scalar words from 0 and its rows after them.
type Register int32

// Span is a run of registers.
type Span struct{ First, End Register }

// Registers returns the registers in so many words of an operand.
func (p *Program) Registers(o Operand, words int) Span {
	first := Register(o.Index)
	switch o.Place {
	case None, InConst:
		return Span{}
	case InRow:
		first += Register(p.Words)
	case InMask, InBallot:
		words = 2 * min(words, 1)
	}
	return Span{first, first + Register(words)}
}

// Touches returns the registers that an operation writes, and those that it reads, by operand.
// It leaves out Exec, unless that is an operand.
func (p *Program) Touches(op *Op) (writes Span, reads [4]Span) {
	if op.Code == Nop {
		return writes, reads
	}
	w := op.widths()
	return p.Registers(op.Dst, w[0]), [4]Span{p.Registers(op.A, w[1]), p.Registers(op.B, w[2]), p.Registers(op.C, w[3]), p.Registers(op.D, w[4])}
}

// Writes is the first result of Touches.
func (p *Program) Writes(op *Op) Span { return p.Registers(op.Dst, op.widths()[0]) }

// WritesExec reports whether the operation changes which lanes are active.
func (op *Op) WritesExec() bool {
	return op.Dst.Place >= InWord && op.Dst.Place != InRow && op.Dst.Index < 2
}
