package explore

import (
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// Most memory is only read, or belongs to one thread, and no model needs to hear of it. The
// footprint records who has touched what in any run so far. When that shows a new shared cell, or a
// new writer of one, the search starts again; the runs up to the first such access were right, so none stays hidden.
type footprint struct {
	blocks map[uint64]*block // by address, in steps of eight
	cells  []cell
	index  map[uint64]int32 // of the cell at an address
	grown  bool             // since the cells were numbered
}

// A cell is bytes that one thread writes and another uses, and that no access covers only a part of.
type cell struct {
	address uint64
	size    int
	crosses bool // more than one group uses it, or a scalar load does
	start   uint64
}

// block has a bit or an element for each of eight bytes.
type block struct {
	cuts, written, manyThreads, manyGroups uint8 // a cut is before its byte
	users                                  [8]user
	writers                                map[user]bool // of any of its bytes
}

type user struct {
	seen          bool
	group, thread int16
}

// Each group has its own shared memory, so here those addresses carry the group's index.
const sharedMark, groupShift = 1 << 63, 48

func isShared(address uint64) bool { return address&sharedMark != 0 }

func flatAddress(address uint64) uint64 { return address & (1<<groupShift - 1) }

// startOf returns a block as the launch finds it.
func startOf(m *sim.Memory, address uint64) uint64 {
	var word [8]byte
	if object := address >> 32; object >= micro.FirstObject && !isShared(address) {
		copy(word[:], m.Objects[object].Bytes[uint32(address):])
	}
	return binary.LittleEndian.Uint64(word[:])
}

// bitsOf masks some bytes of a block.
func bitsOf(address uint64, size int) uint64 { return ^uint64(0) >> (64 - 8*size) << (address % 8 * 8) }

func (b *block) sharing() [3]uint8 {
	if b.written&b.manyThreads == 0 {
		return [3]uint8{}
	}
	return [3]uint8{b.cuts, b.written & b.manyThreads, b.written & b.manyGroups}
}

// sizeAt is the distance from a byte to the next cut.
func (b *block) sizeAt(at int) int { return 1 + bits.TrailingZeros((uint(b.cuts)|1<<8)>>(at+1)) }

// note records an access within one block.
func (f *footprint) note(address uint64, size int, by user, writes bool) *block {
	b := f.blocks[address&^7]
	if b == nil {
		b = &block{writers: map[user]bool{}}
		f.blocks[address&^7] = b
	}
	before, first := b.sharing(), int(address%8)
	b.cuts |= 1<<first | 1<<(first+size) | 1
	for i := first; i < first+size; i++ {
		if writes {
			b.written |= 1 << i
		}
		if !b.users[i].seen {
			b.users[i] = by
		}
		if b.users[i] != by {
			b.manyThreads |= 1 << i
		}
		if b.users[i].group != by.group {
			b.manyGroups |= 1 << i
		}
	}
	newWriter := writes && !b.writers[by]
	if newWriter {
		b.writers[by] = true
	}
	f.grown = f.grown || b.sharing() != before || newWriter && b.written&b.manyThreads != 0
	return b
}

func (f *footprint) number(start *sim.Memory) {
	f.cells, f.index, f.grown = nil, map[uint64]int32{}, false
	for _, address := range slices.Sorted(maps.Keys(f.blocks)) {
		b := f.blocks[address]
		for at := 0; at < 8; at += b.sizeAt(at) {
			if b.written&b.manyThreads>>at&1 != 0 {
				c := cell{address: address + uint64(at), size: b.sizeAt(at), crosses: b.manyGroups>>at&1 != 0}
				c.start = startOf(start, address) & bitsOf(c.address, c.size) >> (8 * at)
				f.index[c.address] = int32(len(f.cells))
				f.cells = append(f.cells, c)
			}
		}
	}
}
