package sim

import (
	"encoding/binary"
	"testing"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// testKernel builds a kernel with one buffer, each operation an instruction on a line of its own.
type testKernel struct {
	*micro.Builder
	buffer micro.Operand
	kernel micro.Kernel
}

var c = micro.Const

func newKernel(lanes int, control micro.Control) *testKernel {
	k := &testKernel{Builder: micro.NewBuilder(lanes, control)}
	k.buffer = k.NewWords(2)
	k.kernel = micro.Kernel{Name: "k", Entry: k.here(), SharedBytes: 4096, Params: []micro.Param{{Name: "data", Kind: micro.GlobalPointer, Size: 8}}}
	k.kernel.Setup = func(s *micro.Setup) error {
		s.Set64(k.buffer, binary.LittleEndian.Uint64(s.Args))
		return nil
	}
	return k
}

func (k *testKernel) here() micro.Label {
	label := k.NewLabel()
	k.Bind(label)
	return label
}

// emit returns the line of the operation.
func (k *testKernel) emit(op micro.Op) int {
	k.Begin(micro.Inst{Line: len(k.Insts) + 1, Kind: micro.KindVector, Volatile: op.Code == micro.Load})
	k.Emit(op)
	return len(k.Insts)
}

func (k *testKernel) do(op lane.Op, dst micro.Operand, sources ...micro.Operand) micro.Operand {
	k.Begin(micro.Inst{Line: len(k.Insts) + 1, Kind: micro.KindVector})
	k.Do(op, dst, sources...)
	return dst
}

func (k *testKernel) row(op lane.Op, sources ...micro.Operand) micro.Operand {
	return k.do(op, k.NewRows(int(op.Shape()[0])), sources...)
}

func (k *testKernel) mask(op lane.Op, sources ...micro.Operand) micro.Operand {
	return k.do(op, k.NewWords(2).Mask(), sources...)
}

func (k *testKernel) branch(when micro.Operand, to micro.Label) {
	k.emit(micro.Op{Code: micro.Branch, A: when, Target: to})
}

// at describes an access to a word of the buffer, or of shared or private memory.
func (k *testKernel) at(code micro.Code, space micro.Space, index micro.Operand) micro.Op {
	op := micro.Op{Code: code, Space: space, Size: 4, B: k.row(lane.Shl, index, c(2))}
	if space == micro.Global {
		op.A = k.buffer
	}
	return op
}

func (k *testKernel) load(space micro.Space, index micro.Operand) micro.Operand {
	op := k.at(micro.Load, space, index)
	op.Dst = k.NewRows(1)
	k.emit(op)
	return op.Dst
}

func (k *testKernel) store(space micro.Space, index, value micro.Operand) int {
	op := k.at(micro.Store, space, index)
	op.C = value
	return k.emit(op)
}

func (k *testKernel) atomic(update micro.Update, index, value, expected micro.Operand) micro.Operand {
	op := k.at(micro.Atomic, micro.Global, index)
	op.Update, op.Dst, op.C, op.D = update, k.NewRows(1), value, expected
	k.emit(op)
	return op.Dst
}

func (k *testKernel) finish() *micro.Program {
	k.emit(micro.Op{Code: micro.Exit})
	k.Kernels = []micro.Kernel{k.kernel}
	return k.Finish()
}

func launchOf(groups, block, words int) Launch {
	return Launch{Grid: [3]int{groups}, Block: [3]int{block}, Threads: 1, Args: []Arg{{Kind: BufferArg, Bytes: make([]byte, 4*words)}}}
}

// runWords runs a launch on a zeroed buffer, and returns the buffer as words.
func runWords(t testing.TB, program *micro.Program, launch Launch) ([]uint32, *Result) {
	t.Helper()
	bytes := launch.Args[0].Bytes
	clear(bytes)
	result, err := Run(t.Context(), program, launch)
	if err != nil {
		t.Fatal(err)
	}
	words := make([]uint32, len(bytes)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(bytes[4*i:])
	}
	return words, result
}

// TestMain has even the tests' small launches compiled as a large one is.
func TestMain(m *testing.M) {
	manyWaves = 0
	m.Run()
}
