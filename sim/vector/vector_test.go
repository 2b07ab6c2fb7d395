package vector

import (
	"math"
	"testing"

	"github.com/volsim/volsim/sim/internal/samples"
	"github.com/volsim/volsim/sim/lane"
)

// bind gives every word of the result and the operands a row of its own.
func bind(rows *[8]lane.Row) *lane.Rows {
	bound := &lane.Rows{Lanes: len(rows[0])}
	for i := range bound.Lo {
		bound.Lo[i], bound.Hi[i] = &rows[2*i], &rows[2*i+1]
	}
	return bound
}

func TestKernelsMatchTheDefinitions(t *testing.T) {
	for _, path := range Paths() {
		source := samples.New()
		for op := range lane.Count {
			for round := 0; round < 100 && path != Go; round++ {
				var inputs [8]lane.Row
				for i, words := range op.Shape() {
					for l := range inputs[0] {
						value := source.Next(int(words))
						inputs[2*i][l], inputs[2*i+1][l] = uint32(value), uint32(value>>32)
					}
				}
				want, got := inputs, inputs
				op.Kernel()(bind(&want))
				bound := bind(&got)
				if round%2 == 1 { // the result overlaps an operand crosswise
					bound.Lo[0], bound.Hi[0] = bound.Hi[1], bound.Lo[1]
				}
				path.Kernel(op)(bound)
				for l := range want[0] {
					if bound.Lo[0][l] != want[0][l] || op.Shape()[0] == 2 && bound.Hi[0][l] != want[1][l] {
						t.Errorf("%s %s(%08x%08x, %08x%08x, %08x%08x) = %08x%08x, want %08x%08x", path, op, inputs[3][l], inputs[2][l],
							inputs[5][l], inputs[4][l], inputs[7][l], inputs[6][l], bound.Hi[0][l], bound.Lo[0][l], want[1][l], want[0][l])
						round = 100
						break
					}
				}
			}
		}
	}
}

func TestChoosingAPath(t *testing.T) {
	if path, err := Choose(""); err != nil || path != Paths()[0] {
		t.Errorf("the default is %q, %v", path, err)
	}
	if path, err := Choose("sse"); err == nil {
		t.Errorf("an unknown path gave %q", path)
	}
}

func BenchmarkKernels(b *testing.B) {
	for _, path := range Paths() {
		for _, op := range []lane.Op{lane.Add, lane.Select, lane.MulF32, lane.FmaF32, lane.Add64, lane.FmaF64, lane.DivU} {
			b.Run(string(path)+"/"+op.String(), func(b *testing.B) {
				var rows [8]lane.Row
				for i := range rows {
					for l := range rows[i] {
						rows[i][l] = 0x3f800000 + uint32(l*i)
					}
				}
				bound, kernel := bind(&rows), path.Kernel(op)
				for b.Loop() {
					kernel(bound)
				}
			})
		}
	}
}

func TestDoubleToHalfRoundsOnce(t *testing.T) {
	for x, want := range map[float64]uint32{1 + 0x1p-11 + 0x1p-40: 0x3c01, 1 + 0x3p-11 - 0x1p-40: 0x3c01, 1 + 0x1p-11: 0x3c00, 0x1p-25 + 0x1p-70: 1, 65520 - 0x1p-30: 0x7bff} {
		for _, path := range Paths() {
			var rows [8]lane.Row
			rows[2][0], rows[3][0] = uint32(math.Float64bits(x)), uint32(math.Float64bits(x)>>32)
			if path.Kernel(lane.F64ToF16)(bind(&rows)); rows[0][0] != want {
				t.Errorf("%s: %x gives %#x, want %#x", path, x, rows[0][0], want)
			}
		}
	}
}

// A quotient is estimated in doubles, so it is hardest just below and at a multiple of the divisor.
func TestLongDivisionNearMultiples(t *testing.T) {
	source := samples.New()
	for range 2000 {
		var inputs [8]lane.Row
		for l := range inputs[0] {
			b := source.Uint64()>>source.IntN(64) | 1<<source.IntN(2)
			a := source.Uint64()/b>>source.IntN(2)&^(1<<source.IntN(40)-1)*b + uint64(source.IntN(3)-1)
			inputs[2][l], inputs[3][l], inputs[4][l], inputs[5][l] = uint32(a), uint32(a>>32), uint32(b), uint32(b>>32)
		}
		for _, op := range []lane.Op{lane.DivU64, lane.RemS64} {
			want := inputs
			op.Kernel()(bind(&want))
			for _, path := range Paths() {
				got := inputs
				if path.Kernel(op)(bind(&got)); got != want {
					t.Fatalf("%s %s: got %x, want %x", path, op, got, want)
				}
			}
		}
	}
}
