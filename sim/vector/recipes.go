package vector

import (
	"math"
	mathbits "math/bits"
	"sync"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/x86"
)

type (
	wordRecipe = func(g *Graph, a, b, c Value) Value
	pairRecipe = func(g *Graph, a, b, c Pair) Pair
)

// recipe is one of the two. An operation with neither runs as plain Go.
type recipe struct {
	words wordRecipe
	pairs pairRecipe
}

var (
	table     [lane.Count]recipe
	tableOnce sync.Once
)

func recipes() *[lane.Count]recipe {
	tableOnce.Do(func() {
		for _, part := range []map[lane.Op]wordRecipe{integerRecipes(), singleRecipes(), elementaryRecipes()} {
			for op, f := range part {
				table[op].words = f
			}
		}
		for _, part := range []map[lane.Op]pairRecipe{longRecipes(), doubleRecipes()} {
			for op, f := range part {
				table[op].pairs = f
			}
		}
	})
	return &table
}

const signBit = 1 << 31

func host(op x86.Op) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value { return g.inst(op, a, b) }
}

func integerRecipes() map[lane.Op]wordRecipe {
	return map[lane.Op]wordRecipe{
		lane.Mov: func(_ *Graph, a, _, _ Value) Value { return a },
		lane.Add: host(x86.VPADDD),
		lane.Sub: host(x86.VPSUBD),
		lane.Mul: func(g *Graph, a, b, _ Value) Value {
			if power, ok := g.powerOfTwo(b); ok {
				return g.with(lane.Shl, a, power)
			}
			return g.inst(x86.VPMULLD, a, b)
		},
		lane.MulHiU: multiplyHigh(x86.VPMULUDQ, lane.Shr),
		lane.MulHiS: multiplyHigh(x86.VPMULDQ, lane.Sar),
		lane.DivU:   divide(lane.U32ToF64),
		lane.DivS:   divide(lane.I32ToF64),
		lane.RemU:   remainder(lane.DivU),
		lane.RemS:   remainder(lane.DivS),
		lane.And:    signLogic(x86.VPAND, signBit-1),
		lane.Or:     signLogic(x86.VPOR, signBit),
		lane.Xor:    signLogic(x86.VPXOR, signBit),
		lane.AndNot: func(g *Graph, a, b, _ Value) Value { return g.inst(x86.VPANDN, b, a) },
		lane.Select: func(g *Graph, a, b, c Value) Value {
			switch {
			case g.Path == AVX512:
				return g.shaped(destructive, x86.VPTERNLOGD, 0xca, a, b, c)
			case g.nodes[a].boolean:
				return g.inst(x86.VBLENDVPS, c, b, a)
			}
			return g.Do(lane.Or, g.Do(lane.And, a, b), g.Do(lane.AndNot, c, a))
		},
		lane.Shl: shift(x86.VPSLLD, x86.VPSLLVD),
		lane.Shr: shift(x86.VPSRLD, x86.VPSRLVD),
		lane.Sar: shift(x86.VPSRAD, x86.VPSRAVD),
		lane.Funnel: func(g *Graph, a, b, c Value) Value {
			if a == b && g.Path == AVX512 {
				return g.inst(x86.VPRORVD, a, c)
			}
			if count, isConst := g.constOf(c); isConst && count%8 == 0 && a == b {
				return g.inst(x86.VPSHUFB, a, g.pattern(Ramp(mathbits.RotateLeft32(0x03020100, -int(count%32)), 0x04040404)))
			} else if isConst && count%32 != 0 {
				return g.Do(lane.Or, g.Do(lane.Shr, b, c), g.with(lane.Shl, a, -count))
			}
			return g.Do(lane.Or, g.Do(lane.Shr, b, c), g.inst(x86.VPSLLVD, a, g.Do(lane.Sub, g.Const(32), g.with(lane.And, c, 31))))
		},
		lane.MinU: host(x86.VPMINUD),
		lane.MinS: host(x86.VPMINSD),
		lane.MaxU: host(x86.VPMAXUD),
		lane.MaxS: host(x86.VPMAXSD),
		lane.PopCount: func(g *Graph, a, _, _ Value) Value {
			for i, mask := range fieldMasks[:3] {
				a = g.Do(lane.Add, g.with(lane.And, a, mask), g.with(lane.And, g.with(lane.Shr, a, 1<<i), mask))
			}
			return g.with(lane.Shr, g.with(lane.Mul, a, 0x01010101), 24)
		},
		lane.LeadingZeros: func(g *Graph, a, _, _ Value) Value {
			// Clearing a bit below the top one stops the conversion from rounding up.
			exponent := g.with(lane.Shr, g.Do(lane.U32ToF32, g.Do(lane.AndNot, a, g.with(lane.Shr, a, 8))), 23)
			return g.with(lane.MinU, g.Do(lane.Sub, g.Const(127+31), exponent), 32)
		},
		lane.TrailingZeros: func(g *Graph, a, _, _ Value) Value {
			return g.Do(lane.PopCount, g.Do(lane.AndNot, g.with(lane.Sub, a, 1), a))
		},
		lane.Reverse: func(g *Graph, a, _, _ Value) Value {
			for i, mask := range fieldMasks {
				a = g.Do(lane.Select, g.Const(mask), g.with(lane.Shr, a, 1<<i), g.with(lane.Shl, a, 1<<i))
			}
			return a
		},
		lane.Eq:  func(g *Graph, a, b, _ Value) Value { return g.shaped(compare, x86.VPCMPEQD, 0, a, b) },
		lane.LtS: func(g *Graph, a, b, _ Value) Value { return g.shaped(compare, x86.VPCMPGTD, 0, b, a) },
		lane.Ne:  comparison(x86.VPCMPD, 4, func(g *Graph, a, b, _ Value) Value { return g.not(g.Do(lane.Eq, a, b)) }),
		lane.LeS: comparison(x86.VPCMPD, 2, func(g *Graph, a, b, _ Value) Value { return g.not(g.Do(lane.LtS, b, a)) }),
		lane.LtU: comparison(x86.VPCMPUD, 1, func(g *Graph, a, b, _ Value) Value { return g.not(g.Do(lane.LeU, b, a)) }),
		lane.LeU: comparison(x86.VPCMPUD, 2, func(g *Graph, a, b, _ Value) Value { return g.Do(lane.Eq, g.Do(lane.MinU, a, b), a) }),
	}
}

var fieldMasks = [...]uint32{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff}

func (g *Graph) not(a Value) Value { return g.with(lane.Xor, a, lane.True) }

func (g *Graph) powerOfTwo(v Value) (uint32, bool) {
	value, isConst := g.constOf(v)
	return uint32(mathbits.TrailingZeros32(value)), isConst && mathbits.OnesCount32(value) == 1
}

func comparison(op x86.Op, predicate uint8, onAVX2 wordRecipe) wordRecipe {
	return func(g *Graph, a, b, c Value) Value {
		if g.Path == AVX2 {
			return onAVX2(g, a, b, c)
		}
		return g.shaped(compare, op, predicate, a, b)
	}
}

// signLogic is logic that, with one constant, changes only a float's sign, and so keeps a NaN a NaN.
func signLogic(op x86.Op, signOnly uint32) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value {
		result := g.inst(op, a, b)
		if value, isConst := g.constOf(b); isConst && value == signOnly && g.raw[a] != 0 {
			g.raw[result] = g.inst(op, g.raw[a], b)
		}
		return result
	}
}

func shift(byConst, byLane x86.Op) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value {
		if count, isConst := g.constOf(b); isConst {
			return g.shaped(plain, byConst, uint8(count&31), a)
		}
		return g.inst(byLane, a, g.with(lane.And, b, 31))
	}
}

func multiplyHigh(op x86.Op, shiftRight lane.Op) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value {
		if power, ok := g.powerOfTwo(b); ok && power > 0 && power < 31 {
			return g.with(shiftRight, a, 32-power)
		}
		return g.joined(host(op), Pair{a, a}, Pair{b, b})[1]
	}
}

// divide goes through doubles, in which the quotient of two words truncates to the right integer.
func divide(toDouble lane.Op) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value {
		quotient := g.pair(lane.DivF64, g.pair(toDouble, Pair{a}), g.pair(toDouble, Pair{b}))
		return g.Do(lane.Or, g.lowWord(g.pair(lane.TruncF64, quotient)), g.with(lane.Eq, b, 0))
	}
}

func remainder(quotient lane.Op) wordRecipe {
	return func(g *Graph, a, b, _ Value) Value { return g.Do(lane.Sub, a, g.Do(lane.Mul, g.Do(quotient, a, b), b)) }
}

// pair is Do for operations on wider values.
func (g *Graph) pair(op lane.Op, args ...Pair) Pair {
	var a [3]Pair
	copy(a[:], args)
	return g.apply(op, a[0], a[1], a[2])
}

func (g *Graph) double(x float64) Pair { return g.const64(math.Float64bits(x)) }

// lowWord returns the low word of the integer nearest to a double, which must be below 2^51.
func (g *Graph) lowWord(whole Pair) Value {
	return g.joined(host(x86.VADDPD), g.rawPair(whole), g.double(3<<51))[0]
}

func longRecipes() map[lane.Op]pairRecipe {
	return map[lane.Op]pairRecipe{
		lane.Mov64: func(_ *Graph, a, _, _ Pair) Pair { return a },
		lane.Add64: func(g *Graph, a, b, _ Pair) Pair {
			low := g.Do(lane.Add, a[0], b[0])
			return Pair{low, g.Do(lane.Sub, g.Do(lane.Add, a[1], b[1]), g.Do(lane.LtU, low, a[0]))}
		},
		lane.Sub64: func(g *Graph, a, b, _ Pair) Pair {
			return Pair{g.Do(lane.Sub, a[0], b[0]), g.Do(lane.Add, g.Do(lane.Sub, a[1], b[1]), g.Do(lane.LtU, a[0], b[0]))}
		},
		lane.Mul64: func(g *Graph, a, b, _ Pair) Pair {
			product := g.pair(lane.MulWideU, a, b)
			return Pair{product[0], g.Do(lane.Add, product[1], g.Do(lane.Add, g.Do(lane.Mul, a[0], b[1]), g.Do(lane.Mul, a[1], b[0])))}
		},
		lane.MulWideU: multiplyWide(lane.MulHiU),
		lane.MulWideS: multiplyWide(lane.MulHiS),
		lane.MulHiU64: func(g *Graph, a, b, _ Pair) Pair {
			multiplyAdd := func(x, y, z Value) Pair {
				return g.pair(lane.Add64, g.pair(lane.MulWideU, Pair{x}, Pair{y}), Pair{z, g.Const(0)})
			}
			first := multiplyAdd(a[1], b[0], g.Do(lane.MulHiU, a[0], b[0]))
			second := multiplyAdd(a[0], b[1], first[0])
			return g.pair(lane.Add64, multiplyAdd(a[1], b[1], first[1]), Pair{second[1], g.Const(0)})
		},
		lane.MulHiS64: func(g *Graph, a, b, _ Pair) Pair {
			ifNegative := func(x, y Pair) Pair { return g.pair(lane.And64, g.signs(x), y) }
			return g.pair(lane.Sub64, g.pair(lane.Sub64, g.pair(lane.MulHiU64, a, b), ifNegative(a, b)), ifNegative(b, a))
		},
		lane.DivU64: func(g *Graph, a, b, _ Pair) Pair { return g.divideLong(a, b) },
		lane.DivS64: func(g *Graph, a, b, _ Pair) Pair {
			quotient := g.divideLong(g.negateIf(a, g.signs(a)), g.negateIf(b, g.signs(b)))
			return g.orAllIfZero(g.negateIf(quotient, g.pair(lane.Xor64, g.signs(a), g.signs(b))), b)
		},
		lane.RemU64:   longRemainder(lane.DivU64),
		lane.RemS64:   longRemainder(lane.DivS64),
		lane.And64:    byHalves(lane.And),
		lane.Or64:     byHalves(lane.Or),
		lane.Xor64:    byHalves(lane.Xor),
		lane.AndNot64: byHalves(lane.AndNot),
		lane.Shl64: func(g *Graph, a, b, _ Pair) Pair {
			switch count, isConst := g.constOf(b[0]); {
			case !isConst || count&63 == 0:
				return g.joined(host(x86.VPSLLVQ), a, Pair{g.with(lane.And, b[0], 63)})
			case count&32 == 0:
				return Pair{g.Do(lane.Shl, a[0], b[0]), g.Do(lane.Funnel, a[1], a[0], g.Const(-count))}
			}
			return Pair{g.Const(0), g.Do(lane.Shl, a[0], b[0])}
		},
		lane.Shr64: shiftRight(lane.Shr, func(g *Graph, _ Pair) Pair { return g.const64(0) }),
		lane.Sar64: shiftRight(lane.Sar, (*Graph).signs),
		lane.PopCount64: func(g *Graph, a, _, _ Pair) Pair {
			return Pair{g.Do(lane.Add, g.Do(lane.PopCount, a[0]), g.Do(lane.PopCount, a[1]))}
		},
		lane.LeadingZeros64:  countZeros(lane.LeadingZeros, 1),
		lane.TrailingZeros64: countZeros(lane.TrailingZeros, 0),
		lane.Eq64:            equality(lane.Eq),
		lane.Ne64:            equality(lane.Ne),
		lane.LtU64:           ordering(lane.LtU, lane.LtU),
		lane.LeU64:           ordering(lane.LtU, lane.LeU),
		lane.LtS64:           ordering(lane.LtS, lane.LtU),
		lane.LeS64:           ordering(lane.LtS, lane.LeU),
	}
}

func (g *Graph) signs(a Pair) Pair {
	sign := g.with(lane.Sar, a[1], 31)
	return Pair{sign, sign}
}

func (g *Graph) negateIf(a, all Pair) Pair {
	return g.pair(lane.Sub64, g.pair(lane.Xor64, a, all), all)
}

func (g *Graph) orAllIfZero(a, test Pair) Pair {
	isZero := g.pair(lane.Eq64, test, g.const64(0))[0]
	return g.pair(lane.Or64, a, Pair{isZero, isZero})
}

// divideLong finds the quotient's high word and then its low one, with a reciprocal that is a
// little too small. Each estimate is then at most one short, which leaves one last correction.
func (g *Graph) divideLong(a, b Pair) Pair {
	reciprocal := g.pair(lane.DivF64, g.double(1-0x1p-48), g.pair(lane.U64ToF64, b))
	estimate := func(rest, scale Pair) Pair { // below 2^33, so it is read off the fraction of 2^52
		whole := g.pair(lane.FloorF64, g.pair(lane.MulF64, g.pair(lane.U64ToF64, rest), scale))
		bits := g.joined(host(x86.VADDPD), g.rawPair(whole), g.double(1<<52))
		return Pair{bits[0], g.with(lane.And, bits[1], 1)}
	}
	high := Pair{g.Const(0), estimate(a, g.pair(lane.MulF64, reciprocal, g.double(0x1p-32)))[0]}
	rest := g.pair(lane.Sub64, a, g.pair(lane.Mul64, high, b))
	low := estimate(rest, reciprocal)
	short := g.pair(lane.LeU64, b, g.pair(lane.Sub64, rest, g.pair(lane.Mul64, low, b)))[0]
	return g.orAllIfZero(g.pair(lane.Sub64, g.pair(lane.Add64, high, low), Pair{short, short}), b)
}

func longRemainder(quotient lane.Op) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair {
		return g.pair(lane.Sub64, a, g.pair(lane.Mul64, g.pair(quotient, a, b), b))
	}
}

func byHalves(op lane.Op) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair { return Pair{g.Do(op, a[0], b[0]), g.Do(op, a[1], b[1])} }
}

func multiplyWide(high lane.Op) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair { return Pair{g.Do(lane.Mul, a[0], b[0]), g.Do(high, a[0], b[0])} }
}

func shiftRight(op lane.Op, fill func(*Graph, Pair) Pair) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair {
		filling := fill(g, a)
		switch count, isConst := g.constOf(b[0]); {
		case !isConst:
			shifted := g.joined(host(x86.VPSRLVQ), g.pair(lane.Xor64, a, filling), Pair{g.with(lane.And, b[0], 63)})
			return g.pair(lane.Xor64, shifted, filling)
		case count&32 == 0:
			return Pair{g.Do(lane.Funnel, a[1], a[0], b[0]), g.Do(op, a[1], b[0])}
		}
		return Pair{g.Do(op, a[1], b[0]), filling[0]}
	}
}

func countZeros(op lane.Op, first int) pairRecipe {
	return func(g *Graph, a, _, _ Pair) Pair {
		return Pair{g.Do(lane.Add, g.Do(op, a[first]), g.Do(lane.And, g.Do(op, a[1-first]), g.with(lane.Eq, a[first], 0)))}
	}
}

func equality(op lane.Op) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair {
		differences := g.pair(lane.Xor64, a, b)
		return Pair{g.with(op, g.Do(lane.Or, differences[0], differences[1]), 0)}
	}
}

func ordering(high, low lane.Op) pairRecipe {
	return func(g *Graph, a, b, _ Pair) Pair {
		return Pair{g.Do(lane.Or, g.Do(high, a[1], b[1]), g.Do(lane.And, g.Do(lane.Eq, a[1], b[1]), g.Do(low, a[0], b[0])))}
	}
}
