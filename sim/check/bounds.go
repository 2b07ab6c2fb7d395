package check

import (
	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// Extent is some bytes of shared memory. The zero value stands for all of it.
type Extent struct{ Offset, Size int }

// checkBounds finds an access that misses its variable altogether. One that only overlaps it may
// have been widened by the compiler, as a narrow atomic is.
func (c *checker) checkBounds(w *wave, a *sim.Access, shared uint64) {
	s := c.site
	for lane := range sim.EachLane(shared) {
		at := int(a.Address[lane]-micro.SharedAperture<<32) - s.Within.Offset
		if !s.overruns && (at >= s.Within.Size || at+int(a.Op.Size) <= 0) {
			s.overruns, c.report.Overruns = true, append(c.report.Overruns, c.side(s, w.first+thread(lane), a.Address[lane]))
		}
	}
}
