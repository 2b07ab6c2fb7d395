package sim

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
)

// access executes a Load, a Store or an Atomic, lane by lane. Compiled code has faster ways for
// the usual cases, and leaves the rest, faults included, to this.
func (w *Wave) access(op *micro.Op) {
	a := w.transfer(op)
	if a.Lanes == 0 || op.Dst.Place == micro.None {
		return
	}
	if op.Signed && op.Size < 4 {
		unused := 32 - 8*op.Size
		for i, value := range a.Data[0][:w.lanes] {
			a.Data[0][i] = uint32(int32(value<<unused) >> unused)
		}
	}
	for i := range op.DataWords() {
		if op.Dst.Place == micro.InWord {
			w.setScalar(op.Dst.Next(i), 1, uint64(a.Data[i][0]))
		} else {
			w.write(op.Dst.Next(i), &a.Data[i])
		}
	}
}

// transfer is access, short of writing registers. After a fault no lanes have taken part.
func (w *Wave) transfer(op *micro.Op) *Access {
	t, words := w.worker, op.DataWords()
	a := &t.moved
	a.Op, a.Lanes = op, w.Exec()&(1<<w.lanes-1)
	if op.Dst.Place == micro.InWord {
		a.Lanes = 1
	}
	switch a.listed = t.active.of(a.Lanes); {
	case w.moveSlot(a):
	case a.Lanes == 0 || !w.locate(a):
		a.Lanes = 0
		return a
	case op.Code == micro.Load:
		w.load(a)
	case op.Code == micro.Store:
		for i := range words {
			a.Data[i] = *w.read(op.C.Next(i), 0)
		}
		w.store(a)
	default:
		w.update(a)
	}
	if observer := w.Group.observer; observer != nil {
		observer.Access(w, a)
	}
	return a
}

func (a *Access) eachLane(yield func(int) bool) {
	for _, i := range a.listed {
		if !yield(int(i & 63)) {
			return
		}
	}
}

// moveSlot makes an access that moves whole rows of private memory, as a spill does, if it is one.
func (w *Wave) moveSlot(a *Access) bool {
	op := a.Op
	if op.Space != micro.Private || op.A.PerLane() || op.B.PerLane() || a.Lanes != 1<<w.lanes-1 || op.Code == micro.Atomic || op.Size < 4 {
		return false
	}
	offset := uint32(w.Scalar(op.A, 1) + w.Scalar(op.B, 1) + uint64(op.Offset))
	address := micro.PrivateAperture<<32 | uint64(offset)
	if offset%uint32(op.Size&-op.Size) != 0 || !w.holds(op, address) {
		return false
	}
	eight := [8]uint64{address, address, address, address, address, address, address, address}
	for i := 0; i < len(a.Address); i += len(eight) {
		*(*[8]uint64)(a.Address[i:]) = eight
	}
	for i := range op.DataWords() {
		if row := w.state.Private[(int(offset/4)+i)*w.lanes:][:w.lanes]; op.Code == micro.Load {
			copy(a.Data[i][:], row)
		} else {
			a.Data[i] = *w.read(op.C.Next(i), 0)
			copy(row, a.Data[i][:])
		}
	}
	return true
}

// locate works out the lanes' flat addresses and reports whether they are all good.
func (w *Wave) locate(a *Access) bool {
	op := a.Op
	var alignment uint64
	if op.Aligned || op.Code == micro.Atomic {
		alignment = uint64(op.Size&-op.Size - 1)
	}
	// Usually all lanes are in one object, and then the highest address speaks for all.
	lowest, anyBits, highest := w.addUp(a)
	private := highest>>32 == micro.PrivateAperture
	a.wholeWords = op.Size >= 4 && anyBits%4 == 0
	if a.object = nil; lowest>>32 == anyBits>>32 && anyBits&alignment == 0 && w.holds(op, highest) {
		a.object = w.state.Regions[highest>>32].Bytes
	} else if good, somePrivate := w.holdsAll(a); good && anyBits&alignment == 0 {
		private = somePrivate
	} else {
		for i := range a.eachLane {
			address := a.Address[i]
			if inside := w.holds(op, address); !inside || address&alignment != 0 {
				w.fault(op, i, address, inside)
				return false
			}
			private = private || address>>32 == micro.PrivateAperture
		}
	}
	if private && op.Space == micro.Flat {
		w.worker.flatScratch++
	}
	return true
}

// addUp forms the lanes' flat addresses. They are all in one object if lowest and anyBits name the same.
func (w *Wave) addUp(a *Access) (lowest, anyBits, highest uint64) {
	op, aperture := a.Op, apertures[a.Op.Space]
	switch {
	case aperture != 0 && op.A.PerLane() && op.B.PerLane():
		sum, x, y := &w.worker.result[0], w.read(op.A, 0), w.read(op.B, 1)
		for i := range a.eachLane {
			sum[i] = x[i] + y[i]
		}
		return addIndices(a, aperture, sum, uint32(op.Offset))
	case aperture != 0 && op.A.PerLane():
		return addIndices(a, aperture, w.read(op.A, 0), uint32(w.Scalar(op.B, 1))+uint32(op.Offset))
	case aperture != 0:
		return addIndices(a, aperture, w.read(op.B, 0), uint32(w.Scalar(op.A, 1))+uint32(op.Offset))
	case !op.A.PerLane() && op.Offset >= 0:
		return addIndices(a, w.Scalar(op.A, 2)+uint64(op.Offset), w.read(op.B, 0), 0)
	}
	low, high, index, offset := w.read(op.A, 0), w.read(op.A.Next(1), 1), w.read(op.B, 2), uint64(op.Offset)
	lowest = math.MaxUint64
	for i := range a.eachLane {
		address := uint64(low[i]) | uint64(high[i])<<32 + uint64(index[i]) + offset
		a.Address[i], lowest, anyBits, highest = address, lowest&address, anyBits|address, max(highest, address)
	}
	return lowest, anyBits, highest
}

var apertures = [micro.Spaces]uint64{micro.Shared: micro.SharedAperture << 32, micro.Private: micro.PrivateAperture << 32}

// addIndices is addUp for one base. The sum of an index and the bias wraps at 32 bits.
func addIndices(a *Access, base uint64, indices *lane.Row, bias uint32) (lowest, anyBits, highest uint64) {
	for i := range a.eachLane {
		address := base + uint64(indices[i]+bias)
		a.Address[i], anyBits, highest = address, anyBits|address, max(highest, address)
	}
	return base, anyBits, highest
}

// holds reports whether an access may be made at an address, growing the stack if that helps.
func (w *Wave) holds(op *micro.Op, address uint64) bool {
	object, end, regions := address>>32, int(uint32(address))+int(op.Size), w.state.Regions
	switch {
	case object >= uint64(len(regions)) || object < micro.FirstObject && (op.Space == micro.Global || op.Space == micro.Constant):
		return false
	case object != micro.PrivateAperture:
		return end <= len(regions[object].Bytes) && (op.Code == micro.Load || regions[object].Writable != 0)
	case end*w.lanes <= 4*len(w.state.Private):
		return true
	case w.worker.Kernel.FixedPrivate || end > MaxPrivateBytes:
		return false
	}
	w.growPrivate(min(max(end, 8*len(w.state.Private)/w.lanes, 64), MaxPrivateBytes))
	return true
}

// holdsAll is holds for flat addresses in several objects, except that it cannot grow the stack. Which
// lane is in which space is hard to predict, so neither it nor hostWord branches on that.
func (w *Wave) holdsAll(a *Access) (good, somePrivate bool) {
	regions, stack, stores := w.state.Regions, 4*len(w.state.Private)/w.lanes, oneIf(a.Op.Code != micro.Load)
	var bad, private int
	for i := range a.eachLane {
		address := a.Address[i]
		if a.Op.Space != micro.Flat || address>>32 >= uint64(len(regions)) {
			return false, false
		}
		region, onStack := &regions[address>>32], oneIf(address>>32 == micro.PrivateAperture)
		room := [2]int{len(region.Bytes) &^ -(stores & oneIf(region.Writable == 0)), stack}[onStack&1]
		bad, private = bad|(room-int(uint32(address))-int(a.Op.Size)), private|onStack
	}
	return bad >= 0, private != 0
}

// hostWord points to a lane's word at a good address that is a multiple of four.
func (w *Wave) hostWord(address uint64, laneID int) *uint32 {
	onStack, offset := oneIf(address>>32 == micro.PrivateAperture), int(uint32(address))
	bases := [2]unsafe.Pointer{unsafe.Pointer(unsafe.SliceData(w.state.Regions[address>>32].Bytes)), unsafe.Pointer(unsafe.SliceData(w.state.Private))}
	return (*uint32)(unsafe.Add(bases[onStack&1], offset+(offset*(w.lanes-1)+4*laneID)&-onStack))
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (w *Wave) fault(op *micro.Op, laneID int, address uint64, inside bool) {
	var where string
	offset := int64(int32(address))
	switch object := address >> 32; {
	case inside:
		where = "not a multiple of its size"
	case object != micro.SharedAperture && object != micro.PrivateAperture:
		where = w.worker.Memory.Describe(address, int(op.Size))
	case op.Space == micro.Global || op.Space == micro.Constant:
		where = "which is a flat address of shared or private memory"
	case object == micro.SharedAperture:
		where = Object{Name: "the group's shared memory", Bytes: w.Group.Shared}.describe(offset, int(op.Size))
	case offset < 0:
		where = fmt.Sprintf("%d bytes before the start of private memory", -offset)
	case w.worker.Kernel.FixedPrivate:
		where = fmt.Sprintf("past the %d bytes of private memory", w.worker.Kernel.PrivateBytes)
	default:
		where = fmt.Sprintf("past the limit of %d bytes of private memory: the stack has overflowed, or an index is wild", MaxPrivateBytes)
	}
	if op.AddressWords() == 1 {
		address = uint64(uint32(address))
	}
	what := [...]string{"load", "store", "atomic"}[op.Code-micro.Load]
	w.fail(BadAddress, 1<<laneID, fmt.Sprintf("%s %s of %d bytes at address %#x, %s", op.Space, what, op.Size, address, where))
}

func (w *Wave) load(a *Access) {
	size := int(a.Op.Size)
	if a.object != nil {
		gather(a, size)
		return
	}
	for at := 0; at < size; at += 4 {
		data := &a.Data[at/4]
		for i := range a.eachLane {
			if address := a.Address[i] + uint64(at); a.wholeWords {
				data[i] = *w.hostWord(address, i)
			} else {
				data[i] = w.loadWord(address, min(size, 4), i)
			}
		}
	}
}

func (w *Wave) store(a *Access) {
	size := int(a.Op.Size)
	if size < 4 {
		for i := range a.eachLane {
			a.Data[0][i] &= lowBytes(size)
		}
	}
	if a.object != nil && w.probe == nil {
		scatter(a, size)
		return
	}
	for i := range a.eachLane {
		for at := 0; at < size; at += 4 {
			address, value := a.Address[i]+uint64(at), a.Data[at/4&15][i]
			if w.probe != nil && address>>32 != micro.PrivateAperture && w.loadWord(address, min(size, 4), i) != value {
				w.probe.changed.add(address, min(size, 4))
			}
			if a.wholeWords {
				*w.hostWord(address, i) = value
			} else {
				w.storeWord(address, min(size, 4), i, value)
			}
		}
	}
}

// gather loads from the one object that all lanes are in. Each size has a tight loop of its own.
func gather(a *Access, size int) {
	object, data := a.object, &a.Data
	switch size {
	case 1:
		for i := range a.eachLane {
			data[0][i] = uint32(*valueAt[uint8](object, a.Address[i]))
		}
	case 2:
		for i := range a.eachLane {
			data[0][i] = uint32(*valueAt[uint16](object, a.Address[i]))
		}
	case 16:
		for i := range a.eachLane {
			quad := valueAt[[4]uint32](object, a.Address[i])
			data[0][i], data[1][i], data[2][i], data[3][i] = quad[0], quad[1], quad[2], quad[3]
		}
	default:
		for word := range size / 4 {
			row, object := &data[word], object[4*word:]
			for i := range a.eachLane {
				row[i] = *valueAt[uint32](object, a.Address[i])
			}
		}
	}
}

// scatter is gather for a store. The highest lane is the last to write.
func scatter(a *Access, size int) {
	object, data := a.object, &a.Data
	switch size {
	case 1:
		for i := range a.eachLane {
			*valueAt[uint8](object, a.Address[i]) = uint8(data[0][i])
		}
	case 2:
		for i := range a.eachLane {
			*valueAt[uint16](object, a.Address[i]) = uint16(data[0][i])
		}
	case 4:
		for i := range a.eachLane {
			*valueAt[uint32](object, a.Address[i]) = data[0][i]
		}
	case 16:
		for i := range a.eachLane {
			quad := valueAt[[4]uint32](object, a.Address[i])
			quad[0], quad[1], quad[2], quad[3] = data[0][i], data[1][i], data[2][i], data[3][i]
		}
	default:
		for i := range a.eachLane {
			for word := range size / 4 {
				*valueAt[uint32](object, a.Address[i]+uint64(4*word)) = data[word&15][i]
			}
		}
	}
}

// valueAt points to bytes that have been checked. The hosts are all little-endian, and need no alignment.
func valueAt[T uint8 | uint16 | uint32 | [4]uint32](object []byte, address uint64) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(object)), uint32(address)))
}

// privateByte returns the word that holds a byte of a lane's private memory, and the byte's shift in it.
func (w *Wave) privateByte(offset uint32, laneID int) (*uint32, uint32) {
	return &w.state.Private[int(offset/4)*w.lanes+laneID], offset % 4 * 8
}

func lowBytes(size int) uint32 { return math.MaxUint32 >> (uint(32-8*size) & 31) }

// loadWord reads up to four bytes at a good address.
func (w *Wave) loadWord(address uint64, size, laneID int) (value uint32) {
	if address>>32 != micro.PrivateAperture {
		switch bytes := w.state.Regions[address>>32].Bytes[uint32(address):]; size {
		case 4:
			return binary.LittleEndian.Uint32(bytes)
		case 2:
			return uint32(binary.LittleEndian.Uint16(bytes))
		default:
			return uint32(bytes[0])
		}
	}
	if word, shift := w.privateByte(uint32(address), laneID); int(shift)+8*size <= 32 {
		return *word >> shift & lowBytes(size)
	}
	for i := range uint32(size) {
		word, shift := w.privateByte(uint32(address)+i, laneID)
		value |= *word >> shift & 0xff << (8 * i)
	}
	return value
}

func (w *Wave) storeWord(address uint64, size, laneID int, value uint32) {
	if address>>32 != micro.PrivateAperture {
		switch bytes := w.state.Regions[address>>32].Bytes[uint32(address):]; size {
		case 4:
			binary.LittleEndian.PutUint32(bytes, value)
		case 2:
			binary.LittleEndian.PutUint16(bytes, uint16(value))
		default:
			bytes[0] = byte(value)
		}
		return
	}
	if word, shift := w.privateByte(uint32(address), laneID); int(shift)+8*size <= 32 {
		*word ^= (*word>>shift ^ value) & lowBytes(size) << shift
		return
	}
	for i := range uint32(size) {
		word, shift := w.privateByte(uint32(address)+i, laneID)
		*word = *word&^(0xff<<shift) | value>>(8*i)&0xff<<shift
	}
}

func (w *Wave) readByte(address uint64, laneID int) (byte, bool) {
	room := 0
	if object := address >> 32; object == micro.PrivateAperture {
		room = len(w.state.Private) / w.lanes * 4
	} else if object < uint64(len(w.state.Regions)) {
		room = len(w.state.Regions[object].Bytes)
	}
	if int(uint32(address)) >= room {
		return 0, false
	}
	return byte(w.loadWord(address, 1, laneID)), true
}
