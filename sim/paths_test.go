package sim

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/volsim/volsim/sim/internal/samples"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
)

// watcher is an Observer that does nothing. With it, operations run as written, one by one.
type watcher struct{}

func (watcher) Instruction(*Wave, int)        {}
func (watcher) Access(*Wave, *Access)         {}
func (watcher) Sync(*Wave, *micro.Op, uint64) {}
func (watcher) Group(*Group, GroupEvent)      {}

// randomKernel draws operations on a few registers, so that they overlap in every way.
type randomKernel struct {
	*testKernel
	samples.Source
	rows, words, masks micro.Operand
	depth              int
	calls              bool // which keep most values from being folded or dropped
}

const (
	randomRows, randomWords, randomMasks = 40, 8, 8
	randomBytes                          = 4096 // that accesses roam over, before the results
)

func (k *randomKernel) anyRow(words int) micro.Operand {
	return k.rows.Next(k.IntN([]int{6, randomRows}[k.IntN(2)] - words + 1))
}

func (k *randomKernel) anyMask() micro.Operand { return k.masks.Next(2 * k.IntN(randomMasks)).Mask() }

func (k *randomKernel) anyScalar(words int) micro.Operand {
	switch choice := k.IntN(5); {
	case choice < 2 || words > 2:
		return k.words.Next(k.IntN(randomWords - words + 1))
	case choice == 2 && k.Control == micro.Masked:
		return k.anyMask().Word()
	}
	return c(k.Next(words))
}

func (k *randomKernel) anySource(words int) micro.Operand {
	switch choice := k.IntN(10); {
	case choice < 3:
		return k.anyScalar(max(words, 1))
	case choice == 3 && words == 1:
		return k.anyMask()
	}
	return k.anyRow(words)
}

func (k *randomKernel) compute() {
	op := lane.Op(k.IntN(int(lane.Count)))
	shape, source, dst := op.Shape(), k.anySource, k.anyRow(int(op.Shape()[0]))
	switch choice := k.IntN(8); {
	case choice == 0:
		op, dst = []lane.Op{lane.LtU, lane.LeS64, lane.LtF32, lane.NeF64}[k.IntN(4)], k.anyMask()
		if shape = op.Shape(); k.Control == micro.Masked && k.IntN(2) == 0 {
			dst = dst.Ballot()
		}
	case choice == 4 && k.IntN(2) == 0:
		holds := k.row([]lane.Op{lane.LtU, lane.Ne, lane.LeS, lane.LeF32, lane.UnorderedF32}[k.IntN(5)], k.anyRow(1), k.anyRow(1))
		k.do(lane.Xor, k.anyMask(), holds, c(lane.True))
		return
	case choice == 3 && k.Control == micro.Masked && k.IntN(2) == 0:
		masks := []micro.Operand{k.anyMask().Word(), k.do(lane.LtU, k.anyMask().Ballot(), k.anyRow(1), k.anyRow(1)).Word(), micro.Exec}
		k.do([]lane.Op{lane.And64, lane.Or64, lane.Xor64, lane.AndNot64}[k.IntN(4)], k.anyMask().Word(), masks[k.IntN(3)], masks[k.IntN(3)])
		return
	case choice < 3 && k.Control == micro.Masked:
		source, dst = k.anyScalar, k.words.Next(k.IntN(randomWords-1))
		if choice == 1 && shape[0] == 2 {
			dst = k.anyMask().Word()
		}
	}
	var sources []micro.Operand
	for _, words := range shape[1:] {
		if words > 0 {
			sources = append(sources, source(int(words)))
		}
	}
	k.do(op, dst, sources...)
}

func (k *randomKernel) access() {
	size := []int{1, 2, 4, 4, 4, 8, 12, 16}[k.IntN(8)]
	op := micro.Op{Code: micro.Load + micro.Code(k.IntN(2)), Size: uint8(size), Signed: k.IntN(2) == 0, Space: micro.Space(k.IntN(int(micro.Spaces)))}
	step := size & -size
	if k.IntN(5) == 0 && (size == 4 || size == 8) {
		op.Code, op.Update, op.D = micro.Atomic, micro.Update(k.IntN(int(micro.AtomicMaxFloat)+1)), k.anySource(op.DataWords())
		if op.Update == micro.AtomicAddFlushed && size == 8 {
			op.Update = micro.CompareExchange
		}
	} else if op.Aligned = k.IntN(2) == 0; !op.Aligned && k.IntN(4) == 0 {
		step = 1
	}
	if op.Code != micro.Load {
		op.C = k.anySource(op.DataWords())
	}
	start := c(uint64(step * k.IntN(8)))
	switch k.IntN(8) {
	case 0:
		op.B = start
	case 2, 3: // the rows of a narrow tile
		width := c(uint64(3 + k.IntN(18)))
		column := k.row(lane.Mul, k.row(lane.RemU, micro.LaneID, width), c(uint64(step*k.IntN(2))))
		op.B = k.row(lane.Add, k.row(lane.Mul, k.row(lane.DivU, micro.LaneID, width), c(uint64(16*k.IntN(6)))), column)
	case 1:
		op.B = k.row(lane.Mul, k.row(lane.And, k.anyRow(1), c(uint64(1<<k.IntN(7)-1))), c(uint64(step)))
	case 4: // backwards
		op.B = k.row(lane.Add, k.row(lane.Mul, k.row(lane.Sub, c(63), micro.LaneID), c(uint64(size))), start)
	default:
		op.B = k.row(lane.Add, k.row(lane.Mul, micro.LaneID, c(uint64(size*[]int{0, 1, 1, 1, 2}[k.IntN(5)]))), start)
	}
	if op.AddressWords() == 2 {
		if op.A = k.buffer; op.Space == micro.Flat && k.IntN(2) == 0 {
			op.A = c(uint64(micro.SharedAperture+k.IntN(2)) << 32)
		}
		if k.IntN(4) == 0 {
			op.A = k.mixObjects(op.A, op.Space)
		}
		if op.A.PerLane() || k.IntN(2) == 0 {
			op.A, op.B = k.row(lane.Add64, op.A, k.row(lane.MulWideU, op.B, c(1))), micro.Operand{}
		}
	}
	for range 1 + k.IntN(3) {
		if op.Code != micro.Store {
			op.Dst = k.anyRow(op.DataWords())
		}
		if op.Code == micro.Load && k.Control == micro.Masked && !op.A.PerLane() && !op.B.PerLane() && k.IntN(2) == 0 {
			op.Dst = k.words.Next(k.IntN(4))
		}
		k.emit(op)
		k.Insts[len(k.Insts)-1].Volatile = false
		if op.Offset += int64(step * k.IntN(3)); k.IntN(2) == 0 {
			k.compute()
		}
	}
}

// mixObjects returns an address that is in another object for some lanes.
func (k *randomKernel) mixObjects(base micro.Operand, space micro.Space) micro.Operand {
	other, mixed := micro.VariableAddress(0), k.row(lane.Mov64, base)
	if space == micro.Flat && k.IntN(3) > 0 {
		other = uint64(micro.SharedAperture+k.IntN(2)) << 32
	}
	k.do(lane.Select, mixed.Next(1), k.row(lane.Eq, k.row(lane.And, k.anyRow(1), c(3)), c(0)), c(other>>32), mixed.Next(1))
	return mixed
}

// tangle runs a few bodies with branches among them: forward at will, and backward a few times.
func (k *randomKernel) tangle() {
	k.depth++
	defer func() { k.depth-- }()
	left, labels := k.row(lane.And, k.anySource(1), c(3)), make([]micro.Label, 2+k.IntN(6))
	for i := range labels {
		labels[i] = k.NewLabel()
	}
	for i, label := range labels {
		k.Bind(label)
		k.body(k.IntN(3))
		if to := k.IntN(len(labels)); to > i {
			k.emit(micro.Op{Code: micro.Branch + micro.Code(k.IntN(2)), A: k.mask(lane.LtS, k.anyRow(1), k.anyRow(1)), Target: labels[to]})
		} else {
			k.branch(k.mask(lane.LeS, c(0), k.do(lane.Sub, left, left, c(1))), labels[to])
		}
	}
}

// skip has the whole wave jump over a body, or not.
func (k *randomKernel) skip() {
	k.depth++
	defer func() { k.depth-- }()
	op, end := []lane.Op{lane.Eq, lane.LtU, lane.LeS, lane.Ne64, lane.LeU64, lane.LtS64}[k.IntN(6)], k.NewLabel()
	holds := k.do(op, k.words.Next(k.IntN(randomWords)), k.anyScalar(int(op.Shape()[1])), k.anyScalar(int(op.Shape()[2])))
	k.emit(micro.Op{Code: micro.JumpIfZero + micro.Code(k.IntN(2)), A: holds, Target: end})
	k.body(k.IntN(6))
	k.Bind(end)
}

// call runs a body as a function. Where the program manages Exec, that is two computed jumps.
func (k *randomKernel) call() {
	k.depth++
	defer func() { k.depth-- }()
	function, back, end := k.NewLabel(), k.NewLabel(), k.NewLabel()
	enter, leave := micro.Op{Code: micro.Call, A: c(function.Address())}, micro.Op{Code: micro.Return}
	if k.Control == micro.Masked {
		enter.Code, leave = micro.JumpIndirect, micro.Op{Code: micro.JumpIndirect, A: k.do(lane.Mov64, k.NewWords(2), c(back.Address()))}
	}
	k.emit(enter)
	k.Bind(back)
	k.emit(micro.Op{Code: micro.Jump, Target: end})
	k.Bind(function)
	k.body(k.IntN(12))
	k.emit(leave)
	k.Bind(end)
}

// diverge runs a body in some of the lanes, a few times.
func (k *randomKernel) diverge() {
	k.depth++
	defer func() { k.depth-- }()
	left, saved, end := k.row(lane.And, k.anySource(1), c(3)), k.NewWords(2), k.NewLabel()
	if k.Control == micro.Masked {
		k.do(lane.Mov64, saved, micro.Exec)
	}
	top := k.here()
	if k.Control == micro.Masked {
		k.do(lane.Ne, micro.Exec.Ballot(), left, c(0))
		k.emit(micro.Op{Code: micro.JumpIfZero, A: k.do(lane.Ne64, k.NewWords(1), micro.Exec, c(0)), Target: end})
	} else {
		k.branch(k.mask(lane.Eq, left, c(0)), end)
	}
	k.body(k.IntN(12))
	k.do(lane.Sub, left, left, c(1))
	k.emit(micro.Op{Code: micro.Jump, Target: top})
	if k.Bind(end); k.Control == micro.Masked {
		k.do(lane.Mov64, micro.Exec, saved)
	}
}

func (k *randomKernel) body(length int) {
	for range length {
		switch choice, masked := k.IntN(24), k.Control == micro.Masked; {
		case choice < 3:
			k.access()
		case choice == 3 && k.depth < 2:
			k.diverge()
		case choice == 7 && k.depth < 2 && !masked:
			k.tangle()
		case choice == 10 && masked && k.depth < 2:
			k.skip()
		case choice == 8 && k.depth < 2 && k.calls:
			k.call()
		case choice == 9: // as a spill or a reload
			op := micro.Op{Code: micro.Store, Space: micro.Private, Size: uint8(1 << k.IntN(5)), Signed: k.IntN(2) == 0}
			if op.Offset, op.C = int64(int(op.Size)*k.IntN(4)), k.anySource(op.DataWords()); k.IntN(2) == 0 {
				op.Code, op.Dst, op.C = micro.Load, k.anyRow(op.DataWords()), micro.Operand{}
			}
			k.emit(op)
		case choice == 6 && k.depth == 0:
			k.emit(micro.Op{Code: micro.Barrier})
		case choice == 4 && masked:
			k.emit(micro.Op{Code: micro.Permute + micro.Code(k.IntN(3)), Dst: k.anyRow(1), A: k.anySource(1), B: k.anySource(1)})
		case choice == 4:
			k.emit(micro.Op{Code: micro.PermuteActive, Dst: k.anyRow(1), A: k.anySource(1), B: k.anySource(1)})
		case choice == 5 && masked:
			k.emit(micro.Op{Code: micro.ReadLane, Dst: k.words.Next(k.IntN(randomWords)), A: k.anySource(1), B: k.anyScalar(1)})
			k.emit(micro.Op{Code: micro.WriteLane, Dst: k.anyRow(1), A: k.anyScalar(1), B: k.anyScalar(1)})
		default:
			k.compute()
		}
	}
}

func newRandomKernel(source samples.Source, round int) *micro.Program {
	k := &randomKernel{testKernel: newKernel(64>>(round%2), micro.Control(round%2)), Source: source, calls: source.IntN(3) == 0}
	k.Variables = []micro.Variable{{Name: "other", Space: micro.Global, Size: randomBytes}}
	k.kernel.PrivateBytes = 16 * k.IntN(12)
	k.rows, k.words, k.masks = k.NewRows(randomRows), k.NewWords(randomWords), k.NewWords(2*randomMasks)
	for i := range randomRows {
		k.do(lane.Mov, k.rows.Next(i), k.load(micro.Global, k.row(lane.Add, micro.LocalID, c(uint64(17*i)))))
	}
	k.body(k.IntN(120))
	for i := range randomRows + randomWords + randomMasks {
		value := k.rows.Next(i)
		if i >= randomRows+randomWords {
			value = k.masks.Next(2 * (i - randomRows - randomWords)).Mask()
		} else if i >= randomRows {
			value = k.words.Next(i - randomRows)
		}
		if k.IntN(4) != 0 {
			k.store(micro.Global, k.row(lane.Add, micro.LocalID, c(uint64(randomBytes/4+128*i))), value)
		}
	}
	return k.finish()
}

// disagreement compares pruned and compiled runs with the operations as written, run in plain Go.
func disagreement(t *testing.T, program *micro.Program, input []byte) string {
	t.Helper()
	run := func(path vector.Path, observer Observer) ([]byte, *Result) {
		memory := slices.Clone(input)
		// The second group meets the accesses after they have found their objects.
		launch := Launch{Grid: [3]int{2}, Block: [3]int{100}, Threads: 1, Path: path, Observer: observer, Args: []Arg{{Kind: BufferArg, Bytes: memory}}}
		result, err := Run(t.Context(), program, launch)
		if err != nil {
			t.Fatal(err)
		}
		return memory, result
	}
	want, judge := run(vector.Go, watcher{})
	for _, path := range vector.Paths() {
		got, result := run(path, nil)
		if len(judge.Findings) > 0 || len(result.Findings) > 0 {
			return fmt.Sprint(path, " found ", result.Findings, judge.Findings)
		}
		for i := range want {
			if got[i] != want[i] {
				return fmt.Sprintf("%s: byte %d is %#x, want %#x", path, i, got[i], want[i])
			}
		}
		if !slices.Equal(result.ByInst, judge.ByInst) || result.ScratchInstructions != judge.ScratchInstructions {
			return fmt.Sprint(path, ": the counters differ")
		}
	}
	return ""
}

func TestPathsAgree(t *testing.T) {
	source := samples.New()
	defer func() { manyWaves = 0 }()
	for round := range *rounds {
		manyWaves = []int64{0, 0, math.MaxInt64}[round%3]
		program := newRandomKernel(source, round)
		input := make([]byte, randomBytes+4*128*(randomRows+randomWords+randomMasks))
		for i := 0; i < randomBytes; i += 4 {
			binary.LittleEndian.PutUint32(input[i:], uint32(source.Next(1)))
		}
		if problem := disagreement(t, program, input); problem != "" {
			t.Fatalf("round %d: %s%s", round, problem, shrink(t, program, input))
		}
	}
}

var rounds = flag.Int("rounds", 100, "random kernels to compare the paths on")

// shrink lists the operations on the kernel's own registers without which the paths would agree.
func shrink(t *testing.T, program *micro.Program, input []byte) (listing string) {
	t.Helper()
	for i, op := range slices.Backward(program.Ops) {
		scaffolding := op.Dst.Place == micro.InRow && op.Dst.Index >= 4+randomRows || op.Dst.Index >= 8+randomWords+2*randomMasks && op.Dst.Place != micro.InRow
		if op.Code == micro.Nop || op.Code > micro.Atomic || scaffolding || op.WritesExec() {
			continue
		}
		program.Ops[i] = micro.Op{Inst: -1}
		if disagreement(t, program, input) == "" {
			program.Ops[i] = op
			listing = fmt.Sprintf("\n%d: %v", i, op) + listing
		}
	}
	return listing
}
