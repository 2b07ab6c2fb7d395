package native

import (
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// Records are an array in which each lane has the element after that of the lane before. Memory
// holds them element by element and rows word by word, so moving them is a copy or a transposition.

const prefetchLanes = 256

// prefetch asks for the bytes that later waves will most likely want. The host's own prefetcher
// loses track of streams that come in bursts.
func (c *compiler) prefetch(a *access) {
	for at := 0; at < int(a.Size)*c.path.Lanes() && a.space != micro.Shared && a.space != micro.Private; at += vectorBytes {
		c.Do(x86.PREFETCH, object.Plus(offset, 1).At(prefetchLanes*int(a.Size)+at))
	}
}

func (c *compiler) hasRecords(a *access) bool {
	return a.index.PerLane() && a.space != micro.Private && a.Code != micro.Atomic
}

// moveVectorOfRecords serves a whole host vector whose lanes go up, or down, by their extent.
func (c *compiler) moveVectorOfRecords(backwards bool) func(*access, x86.Label) {
	return func(a *access, other x86.Label) {
		step := a.extent
		if backwards {
			step = -step
		}
		c.jumpUnlessAllActive(other)
		c.Do(x86.VPXOR, c.v(temp1), c.v(deltas), c.Constant(vector.Ramp(0, uint32(step))))
		if c.jumpIfAny(c.v(temp1), lane.True, other); backwards {
			c.Emit(x86.I(x86.ADDI, offset).With(step * (c.path.Lanes() - 1)))
			c.Do(x86.PREFETCH, object.Plus(offset, 1).At(prefetchLanes*step))
		}
		c.moveRecords(a, a.extent, backwards)
	}
}

// moveRecords moves a host vector of records of some size, from offset on.
func (c *compiler) moveRecords(a *access, size int, backwards bool) {
	words, lanes, memory, value := (size+3)/4, c.path.Lanes(), object.Plus(offset, 1), c.v(temp2)
	turn := 0 // takes a lane to its record, and back
	if backwards {
		turn = lanes - 1
	}
	byQuads := words == 4 && c.path == vector.AVX2 && !backwards
	if a.Code == micro.Store && byQuads {
		c.Do(x86.VMOVDQU, c.v(temp1), c.constant([16]uint32{0, 2, 4, 6, 1, 3, 5, 7}))
		for word := range words {
			c.Do(x86.VPERMD, c.v(sources+word), c.v(temp1), c.vectorOf(a.C.Next(word), value))
		}
		c.transposeQuads()
		for part := range words {
			c.Do(x86.VMOVDQUTO, memory.At(4*part*lanes), c.v(sources+part))
		}
		return
	} else if a.Code == micro.Store {
		for word := range words {
			c.Do(x86.VMOVDQU, c.v(sources+word), c.vectorOf(a.C.Next(word), value))
		}
		for part := range words {
			from := c.shuffle(words, func(i int) (n, at int) { return (part*lanes + i) % words, (part*lanes+i)/words ^ turn })
			c.storeLanes(size, memory.At(4*part*lanes), from)
		}
		return
	}
	loaded := -1
	for _, p := range a.pieces {
		record, word := p.at-p.word*4, p.word
		if size > int(a.Size) {
			record, word = 0, p.at/4
		}
		for part := 0; part < words && record != loaded; part++ {
			c.Do([...]x86.Op{1: x86.VPMOVZXBD, 2: x86.VPMOVZXWD, 3: x86.VMOVDQU}[min(size, 3)], c.v(sources+part), memory.At(record+4*part*lanes))
		}
		if byQuads && record != loaded {
			c.transposeQuads()
			c.Do(x86.VMOVDQU, c.v(temp1), c.constant([16]uint32{0, 4, 1, 5, 2, 6, 3, 7}))
		}
		from := value
		if loaded = record; byQuads {
			c.Do(x86.VPERMD, value, c.v(temp1), c.v(sources+word))
		} else {
			from = c.shuffle(words, func(i int) (n, at int) { return ((i^turn)*words + word) / lanes, ((i^turn)*words + word) % lanes })
		}
		c.Do(x86.VMOVDQUTO, here(p.spare), from)
	}
}

// transposeQuads transposes the four sources within each half. On AVX2 that and one permutation of
// each take less than half the instructions of a shuffle.
func (c *compiler) transposeQuads() {
	pairs := [...]x86.Operand{c.v(temp1), c.v(temp2), c.v(temp3), c.v(sources + 4)}
	for i, pair := range pairs {
		c.Emit(x86.I(x86.VSHUFPS, pair, c.v(sources+i&2), c.v(sources+i&2+1)).With([...]int{0x44, 0xee}[i%2]))
	}
	for i := range 4 {
		c.Emit(x86.I(x86.VSHUFPS, c.v(sources+i), pairs[i/2], pairs[i/2+2]).With([...]int{0x88, 0xdd}[i%2]))
	}
}

// storeLanes stores a word, or less, of each lane. AVX2 must pack narrow ones in each half, and then join the halves.
func (c *compiler) storeLanes(size int, to, from x86.Operand) {
	if size >= 4 || c.path == vector.AVX512 {
		c.Do(storeVector(size), to, from)
		return
	}
	packed, picks, store := c.v(temp2), c.v(temp1), x86.VMOVQTO
	bytes, words := [16]uint32{0: 0x0c080400, 4: 0x0c080400}, [16]uint32{0, 4}
	if size == 2 {
		bytes, words, store = [16]uint32{0x05040100, 0x0d0c0908, 4: 0x05040100, 0x0d0c0908}, [16]uint32{0, 1, 4, 5}, x86.VMOVDQUTO
	}
	c.Do(x86.VPSHUFB, packed, from, c.constant(bytes))
	c.Do(x86.VMOVDQU, picks, c.constant(words))
	c.Do(x86.VPERMD, packed, picks, packed)
	c.Do(store, to, packed.As(x86.XMM))
}

// storeVector returns the instruction that stores a word, or less, of each lane.
func storeVector(size int) x86.Op {
	return [...]x86.Op{1: x86.VPMOVDB, 2: x86.VPMOVDW, 3: x86.VMOVDQUTO}[min(size, 3)]
}

// shuffle makes a vector from the first few sources. For each of its words, from says which and where.
func (c *compiler) shuffle(count int, from func(word int) (n, at int)) x86.Operand {
	if _, first := from(0); count == 1 && first == 0 {
		return c.v(sources)
	}
	var picks [16]uint32
	var lanesFrom [4]uint32
	for word := range c.path.Lanes() {
		n, at := from(word)
		picks[word] = uint32(n%2*16 + at)
		lanesFrom[n] |= 1 << word
	}
	dst := c.v(temp2)
	if c.path == vector.AVX512 && count > 1 {
		// The indices give way to the result: first in the lanes that come from the first two sources.
		c.Do(x86.VMOVDQU, dst, c.constant(picks))
		for pair := 0; 2*pair < count; pair++ {
			c.Do(x86.KMOVWM, k2, c.Constant(vector.Splat(lanesFrom[2*pair]|lanesFrom[2*pair+1])))
			c.Emit(x86.I(x86.VPERMI2D, dst, c.v(sources+2*pair), c.v(sources+2*pair+1)).Under(k2))
		}
		return dst
	}
	c.Do(x86.VMOVDQU, c.v(temp1), c.constant(picks))
	c.Do(x86.VPERMD, dst, c.v(temp1), c.v(sources))
	for n := 1; n < count; n++ {
		c.Do(x86.VPERMD, c.v(temp3), c.v(temp1), c.v(sources+n))
		c.Emit(x86.I(x86.VPBLENDD, dst, dst, c.v(temp3)).With(int(lanesFrom[n])))
	}
	return dst
}
