package sim

import (
	"fmt"
	"iter"
	"math/bits"
	"strings"
)

func eachLane(lanes uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for lanes != 0 && yield(bits.TrailingZeros64(lanes)&63) {
			lanes &= lanes - 1
		}
	}
}

// listedLanes remembers the lanes of the last mask that it was given. Masks change seldom, and on some
// hosts finding a bit takes longer than a lane's own work.
type listedLanes struct {
	mask  uint64
	count int
	lanes [64]uint8
}

func (l *listedLanes) of(mask uint64) []uint8 {
	if mask != l.mask {
		l.relist(mask)
	}
	return l.lanes[:l.count]
}

func (l *listedLanes) relist(mask uint64) {
	count := 0
	for i, rest := uint8(0), mask; rest != 0; i, rest = i+1, rest>>1 {
		l.lanes[count&63] = i
		count += int(rest & 1)
	}
	l.mask, l.count = mask, count
}

// eachStretch yields the bounds of each stretch of neighbouring lanes.
func eachStretch(lanes uint64) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for lanes != 0 {
			carried := lanes + lanes&-lanes
			if !yield(bits.TrailingZeros64(lanes), bits.TrailingZeros64(carried)) {
				return
			}
			lanes &= carried
		}
	}
}

// laneList words a set of lanes, as in "lanes 0-3, 8".
func laneList(lanes uint64) string {
	if lanes&(lanes-1) == 0 {
		return fmt.Sprint("lane ", bits.TrailingZeros64(lanes))
	}
	var runs []string
	for first, end := range eachStretch(lanes) {
		if runs = append(runs, fmt.Sprint(first)); end > first+1 {
			runs[len(runs)-1] += fmt.Sprint("-", end-1)
		}
	}
	return "lanes " + strings.Join(runs, ", ")
}
