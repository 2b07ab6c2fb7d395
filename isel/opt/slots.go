package opt

import (
	"slices"

	"github.com/volsim/volsim/isel/ssa"
)

// A stack slot leaves memory if plain loads and stores at constant offsets are all that use it.
// It is cut wherever one of them begins or ends, and each piece becomes SSA values (rename.go).
// One volatile access, or an address that goes anywhere else, keeps the whole slot in memory.

// A slotAddress is a constant distance into a slot.
type slotAddress struct {
	slot   int
	offset int64
}

// deepestSlotAddress bounds the casts and additions that slotAt looks through.
const deepestSlotAddress = 16

func slotAt(address *ssa.Value) *slotAddress {
	var offset int64
	for range deepestSlotAddress {
		switch {
		case address.Op == ssa.OpSlot:
			return &slotAddress{int(address.Imm), offset}
		case address.Op == ssa.OpPtrAdd && address.Args[1].Op == ssa.OpConst:
			offset += address.Type.Signed(address.Args[1].Imm)
		case address.Op != ssa.OpCast:
			return nil
		}
		address = address.Args[0]
	}
	return nil
}

// slotRounds bounds how many slots, each holding the next one's address, promoteSlots gets through.
const slotRounds = 6

func promoteSlots(o *optimiser) (changed bool) {
	for range slotRounds {
		if len(o.Slots) == 0 || !o.promoteOnce() {
			break
		}
		o.tidy()
		changed = true
	}
	return changed
}

// PromoteSlots runs this pass alone, which turns variables that are kept in slots into SSA.
func PromoteSlots(m *ssa.Module, f *ssa.Func) {
	promoteSlots(&optimiser{Func: f, module: m, log: &Log{events: map[int32][]Event{}}})
}

// cutPoints gives, for each slot, the offsets at which it is to be cut, or nil if it must stay.
func (o *optimiser) cutPoints() [][]int64 {
	cuts := make([][]int64, len(o.Slots))
	for i := range cuts {
		cuts[i] = []int64{}
	}
	for v := range o.Values {
		for i, arg := range v.Args {
			at := slotAt(arg)
			if at == nil || cuts[at.slot] == nil || i == 0 && slotAt(v) != nil {
				continue
			}
			if i == 0 && (v.Op == ssa.OpLoad || v.Op == ssa.OpStore) && at.offset >= 0 && at.offset <= int64(o.Slots[at.slot].Size-v.Access.Size) {
				cuts[at.slot] = append(cuts[at.slot], at.offset, at.offset+int64(v.Access.Size))
			} else {
				cuts[at.slot] = nil
			}
		}
	}
	for i := range cuts {
		slices.Sort(cuts[i])
		cuts[i] = slices.Compact(cuts[i])
	}
	return cuts
}

func (o *optimiser) promoteOnce() bool {
	cuts := o.cutPoints()
	if !slices.ContainsFunc(cuts, func(points []int64) bool { return points != nil }) {
		return false
	}
	r, firstPiece := o.renamer(), make([]int, len(cuts))
	for slot, points := range cuts {
		firstPiece[slot] = len(r.variables)
		for i := 1; i < len(points); i++ {
			r.declare(ssa.Type(8 * (points[i] - points[i-1])))
		}
	}
	// piecesOf gives the variables that an access covers, from first up to but not including end.
	piecesOf := func(v *ssa.Value) (first, end int) {
		if v.Op != ssa.OpLoad && v.Op != ssa.OpStore {
			return 0, 0
		}
		at := slotAt(v.Args[0])
		if at == nil || cuts[at.slot] == nil {
			return 0, 0
		}
		first, _ = slices.BinarySearch(cuts[at.slot], at.offset)
		end, _ = slices.BinarySearch(cuts[at.slot], at.offset+int64(v.Access.Size))
		return firstPiece[at.slot] + first, firstPiece[at.slot] + end
	}
	covers := make([][2]int, o.ValueCount) // found before any address changes
	for v := range o.Values {
		first, end := piecesOf(v)
		covers[v.ID] = [2]int{first, end}
		for piece := first; piece < end; piece++ {
			r.note(piece, v.Block, v.Op == ssa.OpStore)
		}
	}
	r.rename(func(v *ssa.Value) {
		if int(v.ID) < len(covers) && covers[v.ID][0] < covers[v.ID][1] {
			o.promoteAccess(r, v, covers[v.ID][0], covers[v.ID][1])
		}
	})
	o.dropSlots(cuts)
	return true
}

func (o *optimiser) promoteAccess(r *renamer, v *ssa.Value, first, end int) {
	o.record(v, Removed, nil, "its stack slot now lives in registers, as nothing else can see it")
	if v.Op == ssa.OpLoad {
		var pieces []*ssa.Value
		for piece := first; piece < end; piece++ {
			pieces = append(pieces, r.value(piece))
		}
		v.ReplaceWith(o.Concat(pieces...))
		return
	}
	for piece, bit := first, 0; piece < end; piece++ {
		width := r.variables[piece].width
		r.assign(piece, o.Slice(width, v.Args[1], bit))
		bit += int(width)
	}
	v.Remove()
}

// dropSlots renumbers the slots that stay. Only dead address arithmetic still names the others.
func (o *optimiser) dropSlots(cuts [][]int64) {
	var kept []ssa.Slot
	numbers := make([]int, len(cuts))
	for i, slot := range o.Slots {
		if numbers[i] = len(kept); cuts[i] == nil {
			kept = append(kept, slot)
		}
	}
	o.Slots = kept
	for v := range o.Values {
		for i, arg := range v.Args {
			if arg = arg.Resolved(); arg.Op == ssa.OpSlot {
				v.Args[i] = o.SlotAddress(arg.Type, numbers[arg.Imm])
			}
		}
	}
}
