package micro

import "github.com/volsim/volsim/sim/lane"

// Builder writes a Program. A decoder fills in Kernels and Variables itself.
type Builder struct {
	Program
	inst        int32
	rows, words pool
}

// pool hands the same temporaries to one instruction after another.
type pool struct {
	byWidth map[int][]Operand
	used    map[int]int
}

func (p *pool) take(width int, fresh func(int) Operand) Operand {
	if p.byWidth == nil {
		p.byWidth, p.used = map[int][]Operand{}, map[int]int{}
	}
	next := p.used[width]
	if next == len(p.byWidth[width]) {
		register := fresh(width)
		register.Temporary = true
		p.byWidth[width] = append(p.byWidth[width], register)
	}
	p.used[width]++
	return p.byWidth[width][next]
}

// NewBuilder starts a program for waves of so many lanes.
func NewBuilder(lanes int, control Control) *Builder {
	return &Builder{inst: -1, Lanes: lanes, Control: control, Labels: []int32{-1}, Rows: fixedRows, Words: fixedWords}
}

// NewRows reserves n neighbouring rows and returns the first.
func (b *Builder) NewRows(n int) Operand {
	b.Rows += n
	return Operand{Place: InRow, Index: int32(b.Rows - n)}
}

// NewWords reserves n neighbouring scalar words. Diverged lanes share them, so unless Control is
// Masked they serve only as masks, as temporaries, and for what Setup sets.
func (b *Builder) NewWords(n int) Operand {
	b.Words += n
	return Operand{Place: InWord, Index: int32(b.Words - n)}
}

// TempRows returns n neighbouring rows that last until the next instruction.
func (b *Builder) TempRows(n int) Operand { return b.rows.take(n, b.NewRows) }

// TempWords is TempRows for scalar words.
func (b *Builder) TempWords(n int) Operand { return b.words.take(n, b.NewWords) }

// NewLabel makes a label, to be bound later.
func (b *Builder) NewLabel() Label {
	b.Labels = append(b.Labels, -1)
	return Label(len(b.Labels) - 1)
}

// Bind puts a label before the next operation, between instructions or within one.
func (b *Builder) Bind(label Label) { b.Labels[label] = int32(len(b.Ops)) }

// Begin starts a machine instruction. One with no effect, such as a wait, needs no operation.
func (b *Builder) Begin(inst Inst) {
	b.BeginUncounted()
	b.inst = int32(len(b.Insts))
	b.Insts = append(b.Insts, inst)
	b.Emit(Op{Code: Nop}) // the instruction is counted here, before any label within it
}

// BeginUncounted starts operations that belong to no instruction, such as those that start a wave
// or stand for an undefined function. A finding in them has the line of the jump that led there.
func (b *Builder) BeginUncounted() {
	b.inst = -1
	clear(b.rows.used)
	clear(b.words.used)
}

// Emit appends an operation to the current instruction.
func (b *Builder) Emit(op Op) {
	op.Inst = b.inst
	b.Ops = append(b.Ops, op)
}

// Do emits dst = op(sources...).
func (b *Builder) Do(op lane.Op, dst Operand, sources ...Operand) {
	b.apply(Op{Code: Compute, Lane: op, Dst: dst}, sources)
}

// DoFunc emits dst = f(sources...).
func (b *Builder) DoFunc(f *Func, dst Operand, sources ...Operand) {
	b.apply(Op{Code: Custom, Func: f, Dst: dst}, sources)
}

func (b *Builder) apply(op Op, sources []Operand) {
	var s [3]Operand
	copy(s[:], sources)
	op.A, op.B, op.C = s[0], s[1], s[2]
	b.Emit(op)
}

// Value computes op(sources...) into a temporary, which is scalar if all the sources are.
func (b *Builder) Value(op lane.Op, sources ...Operand) Operand {
	temp := b.TempWords
	for _, source := range sources {
		if source.PerLane() {
			temp = b.TempRows
		}
	}
	dst := temp(int(op.Shape()[0]))
	b.Do(op, dst, sources...)
	return dst
}

// Undefined binds label to code that stands for a function which the file does not define.
func (b *Builder) Undefined(label Label, name string) {
	b.Bind(label)
	b.BeginUncounted()
	b.Emit(Op{Code: Trap, Text: "call to " + name + ", which is not defined"})
}

// Finish returns the program.
func (b *Builder) Finish() *Program {
	b.BeginUncounted()
	b.Emit(Op{Code: Trap, Text: "ran past the end of the code"})
	return &b.Program
}
