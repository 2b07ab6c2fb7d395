package check

import "github.com/volsim/volsim/sim/micro"

// MissingWait is an instruction that uses a register which an earlier one may have yet to write.
type MissingWait struct {
	Use        Side
	Load       int  // the earlier instruction
	Overwrites bool // it writes the register, and the load may then write over that
	Counter    micro.Counter
	Pending    int // the highest count that would do
}

// flight is a wave's memory instructions that no wait has yet proved complete. Those of one counter
// complete in order, so a wait for n proves all but the last n. Scalar loads, and flat accesses that
// reach shared memory, keep no order: only a wait for zero proves them.
type flight struct {
	queues  [2 * micro.CounterCount]queue // each counter's, then each counter's without order
	filling []filling                     // by register
	inst    *micro.Inst
	queue   int // of the current instruction, or -1
	waiting int // how many queues hold a load

	shared    []underWay // the accesses to shared memory that may not be complete
	lastStore uint64
	drained   bool // no vector store was in flight as the current instruction began
}

// queue numbers its instructions from 1, and goes on counting from one wave to the next.
type queue struct{ issued, completed, lastLoad uint64 }

// filling is the last instruction of each queue to write a register.
type filling struct {
	number [2 * micro.CounterCount]uint64
	site   *site
}

const unordered = int(micro.CounterCount)

func (f *flight) busy() bool { return f.waiting > 0 || f.queue >= 0 }

func (f *flight) land() {
	for i := range f.queues {
		f.queues[i].completed = f.queues[i].issued
	}
	f.queue, f.waiting, f.shared = -1, 0, f.shared[:0]
}

func (f *flight) begin(inst *micro.Inst) {
	if f.inst, f.queue = inst, -1; inst.Awaits|inst.Raises == 0 {
		return
	}
	f.waiting = 0
	for i := range f.queues {
		q, counter := &f.queues[i], i%unordered
		if pending := uint64(inst.Pending[counter]); inst.Awaits>>counter&1 != 0 && (i < unordered || pending == 0) {
			q.completed = max(q.completed, q.issued-min(pending, q.issued))
		}
		if q.lastLoad > q.completed {
			f.waiting++
		}
	}
	f.drained = f.lastStore <= f.queues[micro.VectorMemory].completed
	switch {
	case inst.Raises>>micro.VectorMemory&1 != 0: // a flat access too, until it proves to reach shared memory
		f.queue = int(micro.VectorMemory)
	case inst.Raises>>micro.SharedAndScalar&1 == 0:
		return
	case inst.Kind == micro.KindShared:
		f.queue = int(micro.SharedAndScalar)
	default:
		f.queue = int(micro.SharedAndScalar) + unordered
	}
	f.queues[f.queue].issued++
}

// divert notes that a flat access has reached shared memory, in all its lanes or in some.
func (f *flight) divert(s *site, all bool) {
	if f.queue < 0 {
		return
	}
	for r := s.writes.First; all && r < s.writes.End; r++ {
		f.filling[r].number[micro.VectorMemory] = 0
	}
	shared := int(micro.SharedAndScalar) + unordered
	f.queues[shared].issued++
	f.fill(s, shared)
}

func (f *flight) fill(s *site, queue int) {
	q := &f.queues[queue]
	for r := s.writes.First; r < s.writes.End && !s.op.Dst.Temporary && !s.op.WritesExec(); r++ {
		f.filling[r].number[queue], f.filling[r].site = q.issued, s
		q.lastLoad, f.waiting = q.issued, f.waiting+1
	}
}

func (c *checker) checkWaits(w *wave) {
	f, s := &w.flight, c.site
	if f.filling == nil {
		f.filling = make([]filling, c.Program.Words+c.Program.Rows)
	}
	// A load may follow another into a register, or into its other half, if they keep their order.
	inOrder, mergesResult := -1, s.op.Code == micro.Compute && f.queue >= 0
	if f.queue < unordered {
		inOrder = f.queue
	}
	for _, span := range s.reads {
		if mergesResult {
			c.checkSpan(w, span, inOrder, false)
		} else {
			c.checkSpan(w, span, -1, false)
		}
	}
	c.checkSpan(w, s.writes, inOrder, true)
	if f.queue >= 0 {
		f.fill(s, f.queue)
	}
	if f.queue == int(micro.VectorMemory) && s.op.Code == micro.Store && isVisible(s.op) {
		f.lastStore = f.queues[f.queue].issued
	}
}

// checkSpan reports registers that any queue but one is filling.
func (c *checker) checkSpan(w *wave, span micro.Span, except int, overwrites bool) {
	f, s := &w.flight, c.site
	for r := span.First; r < span.End; r++ {
		load := &f.filling[r]
		for i := 0; load.site != nil && i < len(load.number); i++ {
			q := &f.queues[i]
			if load.number[i] <= q.completed || i == except || i == f.queue && load.number[i] == q.issued {
				continue
			}
			missing := MissingWait{Use: c.side(s, w.first, 0), Load: int(load.site.op.Inst), Overwrites: overwrites, Counter: micro.Counter(i % unordered)}
			if i < unordered {
				if missing.Pending = int(q.issued - load.number[i]); i == f.queue {
					missing.Pending--
				}
			}
			if !load.site.missesWait {
				c.report.MissingWaits = append(c.report.MissingWaits, missing)
			}
			// Going on as if the wait were there keeps one mistake to one report.
			if load.site.missesWait, q.completed = true, load.number[i]; i >= unordered {
				q.completed = q.issued
			}
		}
	}
}
