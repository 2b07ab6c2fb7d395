package flow

import (
	"encoding/binary"
	"slices"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// Launch is what is known of a launch before it starts.
type Launch struct {
	Words []uint32 // that each wave starts with
	// ReadOnly returns the bytes at an address, or nil unless they are there and cannot change.
	ReadOnly func(address uint64, size int) []byte
}

// Optimised is New for a launch that nobody observes. A kernel's arguments and the launch's shape
// are constants by now, so it folds them into the code, and then drops what has no effect.
func Optimised(program *micro.Program, entry micro.Label, launch Launch) *Plan {
	f := folder{Plan: newPlan(program, entry), launch: launch}
	f.solve()
	p := New(f.rewrite(), entry)
	p.prune()
	return p
}

// knowledge holds for each register its value, or varying. It covers rows only where each lane
// follows the flow of control, and not where the program writes Exec.
type knowledge []uint64

const varying = 1 << 32

// maxFacts bounds the knowledge of all blocks together. Past it, each block learns only its own.
const maxFacts = 1 << 21

type folder struct {
	*Plan
	launch    Launch
	always    knowledge   // the registers that nothing writes
	atTop     []knowledge // of each block; nil where it is always
	evaluator lane.Evaluator
	ops       []micro.Op
}

func (f *folder) solve() {
	start := make(knowledge, f.Words, f.Words+f.Rows)
	if f.Control != micro.Masked {
		start = start[:cap(start)]
		for r := f.Registers(micro.LocalID, 1).First; r < f.Registers(micro.LaneID, 1).End; r++ {
			start[r] = varying
		}
	}
	for i, value := range f.launch.Words {
		if start[i] = uint64(value); i <= int(micro.WaveIndex.Index) {
			start[i] = varying
		}
	}
	f.always, f.atTop = slices.Clone(start), make([]knowledge, len(f.Blocks))
	computed := false // jumps or calls, which may lead anywhere
	for i := range f.Ops {
		op := &f.Ops[i]
		f.forget(f.always, op)
		computed = computed || f.BlockAt(int32(i)).Reached && (op.Code == micro.JumpIndirect || op.Code == micro.Call)
	}
	if computed || len(f.Blocks)*len(start) > maxFacts {
		return
	}
	work := []int32{f.blockOf[f.Entry]}
	f.atTop[work[0]] = start
	known := slices.Clone(start)
	for ; len(work) > 0; work = work[1:] {
		b := &f.Blocks[work[0]]
		copy(known, f.atTop[work[0]])
		f.ops = f.ops[:0]
		f.foldBlock(b, known)
		for _, next := range b.next {
			changed := f.atTop[next] == nil
			if changed {
				f.atTop[next] = slices.Clone(known)
			}
			for i, value := range f.atTop[next] {
				if value != known[i] && value != varying {
					f.atTop[next][i], changed = varying, true
				}
			}
			if changed && !slices.Contains(work[1:], next) {
				work = append(work, next)
			}
		}
	}
}

func (f *folder) forget(known knowledge, op *micro.Op) {
	if op.Dst.Place >= micro.InMask || f.follows(op.Dst) {
		writes := f.Writes(op)
		for r := writes.First; r < writes.End; r++ {
			known[r] = varying
		}
	}
}

// follows reports whether an operand's value can be known.
func (f *folder) follows(o micro.Operand) bool {
	return o.Place == micro.InWord || o.Place == micro.InRow && f.Control != micro.Masked
}

// rewrite returns a program with the same labels and instructions, and folded operations.
func (f *folder) rewrite() *micro.Program {
	f.ops = make([]micro.Op, 0, len(f.Ops)+len(f.Ops)/16+16)
	starts, known := make([]int32, len(f.Blocks)), slices.Clone(f.always)
	for i := range f.Blocks {
		b := &f.Blocks[i]
		if starts[i] = int32(len(f.ops)); !b.Reached {
			f.ops = append(f.ops, micro.Op{Code: micro.Trap, Inst: -1})
			continue
		}
		copy(known, f.atTop[i])
		f.foldBlock(b, known)
		for pc := b.Start; pc < b.End && f.atTop[i] == nil; pc++ {
			f.forget(known, &f.Ops[pc])
		}
	}
	folded := *f.Program
	folded.Ops, folded.Labels = f.ops, slices.Clone(f.Labels)
	for label, at := range f.Labels {
		if at >= 0 {
			folded.Labels[label] = starts[f.blockOf[at]]
		}
	}
	return &folded
}

func (f *folder) foldBlock(b *Block, known knowledge) {
	for pc := b.Start; pc < b.End; pc++ {
		op := f.Ops[pc]
		if op.Code == micro.Nop {
			f.ops = append(f.ops, op)
			continue
		}
		_, reads := f.Touches(&op)
		allConst := true
		for i, source := range [...]*micro.Operand{&op.A, &op.B, &op.C, &op.D} {
			ofOtherLanes := i == 0 && source.Place == micro.InRow && (op.Code == micro.ReadLane || op.Code == micro.Permute)
			if f.follows(*source) && !ofOtherLanes {
				*source = constantOr(*source, known[reads[i].First:reads[i].End])
			}
			allConst = allConst && source.Place <= micro.InConst
		}
		f.forget(known, &op)
		switch {
		case allConst && op.Code == micro.Compute && f.follows(op.Dst):
			f.set(known, &op, 0, int(op.Shape()[0]), f.evaluator.Eval(op.Lane, op.A.Value, op.B.Value, op.C.Value))
		case allConst && op.Code == micro.Load && f.foldLoad(known, &op):
		default:
			f.ops = append(f.ops, op)
		}
	}
}

func constantOr(source micro.Operand, words knowledge) micro.Operand {
	if len(words) > 2 || slices.Contains(words, varying) {
		return source
	}
	var value uint64
	for i, word := range words {
		value |= word << (32 * i)
	}
	return micro.Const(value)
}

// set replaces an operation's writing one or two words of its result with a move of a constant.
func (f *folder) set(known knowledge, op *micro.Op, word, words int, value uint64) {
	move := micro.Op{Code: micro.Compute, Lane: [...]lane.Op{1: lane.Mov, 2: lane.Mov64}[words], Inst: op.Inst, Dst: op.Dst.Next(word), A: micro.Const(value)}
	f.ops = append(f.ops, move)
	for i := 0; i < words && f.follows(move.Dst) && !move.WritesExec(); i++ {
		known[f.Registers(move.Dst.Next(i), 1).First] = uint64(uint32(value >> (32 * i)))
	}
}

func (f *folder) foldLoad(known knowledge, op *micro.Op) bool {
	address := op.A.Value + uint64(uint32(op.B.Value)) + uint64(op.Offset)
	if op.AddressWords() == 1 || op.Size < 4 && op.Signed || op.Aligned && address%uint64(op.Size&-op.Size) != 0 {
		return false
	}
	bytes := f.launch.ReadOnly(address, int(op.Size))
	for at := 0; at < len(bytes); at += 8 {
		var pair [8]byte
		size := copy(pair[:], bytes[at:])
		f.set(known, op, at/4, (size+3)/4, binary.LittleEndian.Uint64(pair[:]))
	}
	return bytes != nil
}
