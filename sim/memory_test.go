package sim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/volsim/volsim/sim/internal/samples"
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
)

func onEachPath(t *testing.T, launch Launch, test func(*testing.T, Launch)) {
	t.Helper()
	for _, launch.Path = range vector.Paths() {
		t.Run(string(launch.Path), func(t *testing.T) { test(t, launch) })
	}
}

func TestBadAddresses(t *testing.T) {
	table := c(micro.VariableAddress(0))
	for _, test := range []struct {
		op   micro.Op
		want string
	}{
		{micro.Op{Space: micro.Global, Offset: 20}, "lane 59: global store of 4 bytes at address 0x500000100, at offset 256 of argument 0 (data), which has 256 bytes"},
		{micro.Op{Space: micro.Global, Offset: -8}, "lane 0: global store of 4 bytes at address 0x4fffffff8, 8 bytes before the start of argument 0"},
		{micro.Op{Space: micro.Global, A: c(0)}, "at or near null"},
		{micro.Op{Space: micro.Flat, A: c(0x7777 << 32)}, "far from every buffer"},
		{micro.Op{Space: micro.Flat, A: table}, "in table, which is read-only"},
		{micro.Op{Space: micro.Global, A: c(micro.SharedAperture << 32)}, "a flat address of shared or private memory"},
		{micro.Op{Space: micro.Shared, Offset: 4000}, "lane 24: shared store of 4 bytes at address 0x1000, at offset 4096 of the group's shared memory"},
		{micro.Op{Space: micro.Shared, Offset: 2, Aligned: true}, "not a multiple of its size"},
		{micro.Op{Space: micro.Private, Offset: MaxPrivateBytes - 8}, "lane 2: private store"},
	} {
		k := newKernel(64, micro.Masked)
		k.Variables = []micro.Variable{{Name: "table", Space: micro.Constant, Size: 256}}
		op := k.at(micro.Store, test.op.Space, micro.LaneID)
		if op.C, op.Offset, op.Aligned = c(1), test.op.Offset, test.op.Aligned; test.op.A.Place != micro.None {
			op.A = test.op.A
		}
		line := k.emit(op)
		program, launch := k.finish(), launchOf(9, 64, 64)
		launch.Threads = 2
		onEachPath(t, launch, func(t *testing.T, launch Launch) {
			_, result := runWords(t, program, launch)
			wantFinding(t, result, BadAddress, line, "group 0, wave 0, ", test.want)
		})
	}
}

// Lanes that point into different objects are each checked against their own.
func TestBadAddressesAmongMixedObjects(t *testing.T) {
	for _, test := range []struct {
		space micro.Space
		other uint64
		want  string
	}{
		{micro.Flat, micro.SharedAperture<<32 | 4000, "lane 25: flat store of 4 bytes at address 0x100001004"},
		{micro.Flat, micro.PrivateAperture<<32 | MaxPrivateBytes, "lane 1: flat store"},
		{micro.Flat, micro.VariableAddress(0), "in table, which is read-only"},
		{micro.Flat, 0x7777 << 32, "far from every buffer"},
		{micro.Global, micro.SharedAperture << 32, "a flat address of shared or private memory"},
	} {
		k := newKernel(64, micro.Masked)
		k.Variables = []micro.Variable{{Name: "table", Space: micro.Constant, Size: 256}}
		base, odd := k.NewRows(2), k.row(lane.Ne, k.row(lane.And, micro.LaneID, c(1)), c(0))
		for word := range 2 {
			k.do(lane.Select, base.Next(word), odd, c(test.other).Next(word), k.buffer.Next(word))
		}
		line := k.emit(micro.Op{Code: micro.Store, Space: test.space, Size: 4, C: c(1), A: k.row(lane.Add64, base, k.row(lane.MulWideU, micro.LaneID, c(4)))})
		program := k.finish()
		onEachPath(t, launchOf(1, 64, 64), func(t *testing.T, launch Launch) {
			_, result := runWords(t, program, launch)
			wantFinding(t, result, BadAddress, line, test.want)
		})
	}
}

// An index of -1 that was extended with zeros must not land in the next object, or wrap around.
func TestAnIndexOfFourGibibytesIsAFault(t *testing.T) {
	k := newKernel(64, micro.Masked)
	op := k.at(micro.Load, micro.Global, k.row(lane.Sub, c(62), micro.LaneID))
	op.Offset, op.Dst = 8, k.NewRows(1)
	line := k.emit(op)
	program := k.finish()
	onEachPath(t, launchOf(1, 64, 128), func(t *testing.T, launch Launch) {
		_, result := runWords(t, program, launch)
		wantFinding(t, result, BadAddress, line, "lane 63")
	})
}

func TestInactiveLanesNeitherFaultNorStore(t *testing.T) {
	k := newKernel(64, micro.Masked)
	k.do(lane.LtU, micro.Exec.Ballot(), micro.LaneID, c(21))
	k.store(micro.Global, micro.LaneID, k.row(lane.Add, k.load(micro.Global, micro.LaneID), c(1)))
	program := k.finish()
	onEachPath(t, launchOf(1, 64, 21), func(t *testing.T, launch Launch) {
		whole := make([]byte, 4*64)
		launch.Args = []Arg{{Kind: BufferArg, Bytes: whole[:4*21]}}
		words, result := runWords(t, program, launch)
		wantClean(t, result, words[20]+uint32(whole[4*21]), 1)
	})
}

func TestAtomicsAcrossThreads(t *testing.T) {
	k := newKernel(64, micro.Masked)
	k.atomic(micro.AtomicAdd, c(0), c(1), c(0))
	k.atomic(micro.AtomicAddFloat, c(1), c(1), c(0))
	program, launch := k.finish(), launchOf(500, 100, 2)
	launch.Threads = 4
	onEachPath(t, launch, func(t *testing.T, launch Launch) {
		words, result := runWords(t, program, launch)
		wantClean(t, result, words[0], 50000)
		wantClean(t, result, words[1], 50000)
	})
}

func TestVariablesAreSetAndReadBack(t *testing.T) {
	k := newKernel(32, micro.Lockstep)
	k.Variables = []micro.Variable{{Name: "in", Space: micro.Constant, Size: 4, Init: []byte{1, 2}}, {Name: "out", Space: micro.Global, Size: 4}}
	value := k.NewRows(1)
	k.emit(micro.Op{Code: micro.Load, Space: micro.Constant, Size: 4, Dst: value, A: c(micro.VariableAddress(0))})
	k.emit(micro.Op{Code: micro.Store, Space: micro.Global, Size: 4, C: value, A: c(micro.VariableAddress(1))})
	launch := launchOf(1, 1, 1)
	launch.Set = map[string][]byte{"in": {9}}
	if _, result := runWords(t, k.finish(), launch); string(result.Variables["out"]) != "\x09\x02\x00\x00" {
		t.Errorf("out is %v", result.Variables["out"])
	}
}

func TestPrintedTextIsInTheOrderOfGroups(t *testing.T) {
	k := newKernel(32, micro.Lockstep)
	k.Variables = []micro.Variable{{Name: "format", Space: micro.Constant, Size: 4, Init: []byte("%d ")}}
	k.store(micro.Private, c(0), micro.GroupID)
	k.emit(micro.Op{Code: micro.Print, A: c(micro.VariableAddress(0)), B: c(micro.PrivateAperture << 32)})
	launch, want := launchOf(200, 1, 1), ""
	launch.Threads = 3
	for group := range 200 {
		want += fmt.Sprint(group, " ")
	}
	if _, result := runWords(t, k.finish(), launch); string(result.Printed) != want {
		t.Errorf("printed %q", result.Printed)
	}
}

func TestLaunchesThatAreRefused(t *testing.T) {
	program := newKernel(64, micro.Masked).finish()
	for want, spoil := range map[string]func(*Launch){
		"no kernel named":    func(l *Launch) { l.Kernel = "other" },
		"past the limit":     func(l *Launch) { l.Block = [3]int{32, 33} },
		"2^32":               func(l *Launch) { l.Grid[0] = 1 << 26 },
		"takes 1 arguments":  func(l *Launch) { l.Args = nil },
		"is a pointer":       func(l *Launch) { l.Args[0].Kind = ValueArg },
		"give it a buffer":   func(l *Launch) { l.Args[0] = Arg{Kind: SharedArg, Shared: 4} },
		"the limit is":       func(l *Launch) { l.DynamicShared = MaxSharedBytes },
		"variable absent":    func(l *Launch) { l.Set = map[string][]byte{"absent": nil} },
		"no lane path \"x\"": func(l *Launch) { l.Path = "x" },
	} {
		launch := launchOf(1, 64, 1)
		spoil(&launch)
		if _, err := Run(t.Context(), program, launch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// copyKernel copies words within the buffer, from lanes that are stride words apart, 64 times.
func copyKernel(space micro.Space, stride uint64) *micro.Program {
	k := newKernel(64, micro.Masked)
	from, left := k.row(lane.Mul, micro.LaneID, c(stride)), k.do(lane.Mov, k.NewWords(1), c(64))
	again := k.here()
	k.store(space, micro.LaneID, k.load(space, from))
	k.emit(micro.Op{Code: micro.JumpIfSet, A: k.do(lane.Sub, left, left, c(1)), Target: again})
	k.emit(micro.Op{Code: micro.Barrier})
	return k.finish()
}

func TestAllocationDoesNotGrowWithTheGrid(t *testing.T) {
	program := copyKernel(micro.Private, 0)
	onEachPath(t, Launch{}, func(t *testing.T, on Launch) {
		allocations := func(groups int) float64 {
			launch := launchOf(groups, 128, 1)
			launch.Path = on.Path
			return testing.AllocsPerRun(2, func() { runWords(t, program, launch) })
		}
		if few, many := allocations(1), allocations(100); many > few+10 {
			t.Errorf("%v allocations for one group, %v for 100", few, many)
		}
	})
}

func BenchmarkMemory(b *testing.B) {
	for _, path := range vector.Paths() {
		for _, space := range []micro.Space{micro.Global, micro.Shared, micro.Private} {
			for _, stride := range []uint64{0, 1, 5} {
				b.Run(fmt.Sprintf("%s/%s/stride=%d", path, space, stride), func(b *testing.B) {
					program, launch := copyKernel(space, stride), launchOf(1000, 64, 1024)
					launch.Path = path
					for b.Loop() {
						runWords(b, program, launch)
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*1000*64*2), "ns/access")
				})
			}
		}
	}
}

// Compiled code takes short cuts once an access has found its object, so here only later groups go wrong.
func TestLaterGroupsFaultAlikeOnEachPath(t *testing.T) {
	source := samples.New()
	for round := range 300 {
		k := newKernel(64>>(round%2), micro.Control(round%2))
		size := uint64([]int{1, 4, 4, 8, 16}[source.IntN(5)])
		op := micro.Op{Code: micro.Load + micro.Code(source.IntN(2)), Space: micro.Global, Size: uint8(size), Aligned: true, A: k.buffer, Offset: 512}
		element := k.row(lane.Shr, micro.LaneID, c(uint64([]int{0, 0, 1, 6}[source.IntN(4)])))
		element = k.row(lane.Add, element, k.row(lane.Mul, k.row(lane.Shr, micro.LaneID, c(3)), c(uint64(20*source.IntN(2)))))
		stride := []int64{int64(size), int64(size), -int64(size)}[source.IntN(3)]
		op.B = k.row(lane.Add, k.row(lane.Mul, element, c(size)), k.row(lane.Mul, micro.GroupID, c(uint64(stride))))
		stray := k.row(lane.And, k.row(lane.Eq, micro.LaneID, c(uint64(source.IntN(k.Lanes)))), k.row(lane.Eq, micro.GroupID, c(3)))
		op.B = k.row(lane.Add, op.B, k.row(lane.And, stray, c([]uint64{0, 0, 2, 16, 1 << 20}[source.IntN(5)])))
		if source.IntN(2) == 0 {
			op.A, op.B = k.row(lane.Add64, op.A, k.row(lane.MulWideS, op.B, c(1))), micro.Operand{}
			k.do(lane.Add, op.A.Next(1), op.A.Next(1), k.row(lane.And, stray, c(uint64(source.IntN(2)))))
		}
		data := k.NewRows(4)
		if op.Code == micro.Load {
			op.Dst = data
		} else {
			op.C = data
		}
		k.emit(op)
		k.store(micro.Global, micro.LaneID, k.row(lane.Add, data, micro.GroupID))
		program, want := k.finish(), ""
		for _, path := range vector.Paths() {
			launch := launchOf(2000, k.Lanes, 256+64*int(size))
			launch.Path, launch.Threads = path, 1
			words, result := runWords(t, program, launch)
			got := fmt.Sprint(result.Findings, words[:k.Lanes])
			if len(result.Findings) != 1 || want != "" && got != want {
				t.Fatalf("round %d on %s: got %s, want %s", round, path, got, want)
			}
			want = got
		}
	}
}
