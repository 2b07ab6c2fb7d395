package check

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/volsim/volsim/sim"
	"github.com/volsim/volsim/sim/micro"
)

// Race is two accesses to the same bytes, one of them a write, that nothing orders.
type Race struct {
	First, Second Side        // as they ran
	Distance      micro.Scope // the narrowest that holds both work-items
	Cause         Cause
	// For the causes that involve a flag, the instructions that wrote and read it.
	FlagWrite, FlagRead int

	sites [2]*site
}

// Cause is why nothing orders a race.
type Cause uint8

// The causes.
const (
	NoBarrier     Cause = iota // none that spans the Distance lies between them
	SameStore                  // lanes store different values with one instruction
	LostUpdate                 // each loads, changes and stores the value
	VolatileLock               // each waits for a lock to be free, and then stores to take it
	NarrowAtomics              // both are atomic, in a scope that does not span the Distance
	PlainFlag                  // a loop or a branch waits on a flag that only one side treats as one
	NoRelease                  // a flag was set and seen in between, with no fence before it
	NarrowRelease              // the fence or the flag does not span the Distance
	NoAcquire                  // the flag was read by a relaxed load, with no fence after it
	OthersRelease              // the work-item that set the flag had not waited for the first access
)

// recentLoad is where the first lane of a load read.
type recentLoad struct {
	site    *site
	lane    int
	address uint64
}

// visit is one access, as it goes from cell to cell.
type visit struct {
	*checker
	w       *wave
	lane    int
	stamp   stamp
	address uint64
	page    *page
}

func (c *checker) checkRaces(w *wave, a *sim.Access, lanes uint64, someShared bool) {
	s, objects := c.site, c.report.Memory.Objects
	first := bits.TrailingZeros64(lanes)
	if objects[a.Address[first]>>32].ReadOnly && (lanes == 1<<first || a.Op.Space == micro.Constant) {
		return
	}
	w.noteUpdate(s, a, first)
	if a.Op.Code == micro.Store && s.updates != nil && s.updates.spins && !s.atomic() {
		c.noteClaim(w, claim{w.first + thread(first), a.Address[first], a.Data[0][first]})
	}
	e := event{first: w.first, site: s.pc}
	if s.class == strongWrite {
		e.releases = c.releasesOf(w, s, lanes)
	}
	e.time = w.group.now
	v, base, at := visit{checker: c, w: w}, c.shadow.add(e), ^uint64(0)
	if someShared && w.flight.queue >= 0 {
		w.flight.noteShared(a.Op, e, base)
	}
	if a.Op.Dst.Place == micro.InWord { // a scalar load is made for the lanes that are active
		a.Address[bits.TrailingZeros64(w.Exec())%64], lanes = a.Address[0], w.Exec()&-w.Exec()
	}
	var stored [4 * len(a.Data)]byte
	for v.lane = range sim.EachLane(lanes) {
		v.stamp, v.address = base+stamp(v.lane), a.Address[v.lane]
		for i := 0; a.Op.Code == micro.Store && i < int(a.Op.Size); i += 4 {
			binary.LittleEndian.PutUint32(stored[i:], a.Data[i/4][v.lane])
		}
		for done, size := 0, int(a.Op.Size); done < size; {
			if v.address/pageBytes != at {
				at, v.page = v.address/pageBytes, c.shadow.page(w.group, v.address, len(objects[v.address>>32].Bytes))
			}
			offset := int(v.address % pageBytes)
			if (offset|size)&(1<<v.page.shift-1) != 0 {
				v.page.fit(offset, size)
			}
			width, index := 1<<v.page.shift, offset>>v.page.shift
			if s.class != plainRead || len(w.group.unwaited) > 0 || !v.readsSettled(index) {
				v.cell(index, done == 0, a.Op.Code == micro.Store && v.page.store(offset, stored[done:done+width]))
			}
			done, v.address = done+width, v.address+uint64(width)
		}
		if a.Op.Code == micro.Atomic && e.releases != nil {
			c.publish(a.Address[v.lane], &e, v.lane)
		}
	}
}

// noteUpdate ties a write to the load that came just before it at the same address.
func (w *wave) noteUpdate(s *site, a *sim.Access, first int) {
	if a.Op.Code == micro.Load {
		if w.loads[0].site != s {
			copy(w.loads[1:], w.loads[:])
		}
		w.loads[0] = recentLoad{s, first, a.Address[first]}
		return
	}
	for i, load := range w.loads {
		if scalar := load.site != nil && !load.site.op.Dst.PerLane(); scalar {
			load.lane = first
		}
		if load.site != nil && a.Lanes>>load.lane&1 != 0 && a.Address[load.lane] == load.address {
			s.updates, w.loads[i] = load.site, recentLoad{}
			load.site.guesses = load.site.guesses || a.Op.Code == micro.Atomic && a.Op.Update == micro.CompareExchange
			return
		}
	}
}

// claim is a store to a flag that its work-item has just waited on.
type claim struct {
	who     thread
	address uint64
	value   uint32
}

// noteClaim finds a lock that is taken by a load and then a store. Work-items that happen to take
// turns at it are ordered, so it shows only in that two of them make the same claim.
func (c *checker) noteClaim(w *wave, mine claim) {
	s := c.site
	theirs, pair := s.claim, [2]int32{min(s.updates.pc, s.pc), max(s.updates.pc, s.pc)}
	s.claim = mine
	if mine.who == theirs.who || mine.address != theirs.address || mine.value != theirs.value || c.pairs[pair] != nil {
		return
	}
	c.pairs[pair] = &Race{
		First: c.side(s, theirs.who, mine.address), Second: c.side(s.updates, mine.who, mine.address),
		Distance: w.distance(theirs.who - theirs.who%thread(c.Program.Lanes)), Cause: VolatileLock, sites: [2]*site{s, s.updates},
	}
	c.found = append(c.found, c.pairs[pair])
}

// store notes some bytes, and reports whether the last store left the same.
func (p *page) store(offset int, bytes []byte) (same bool) {
	if p.values == nil {
		p.values = new([pageBytes]byte)
	}
	same = string(p.values[offset:offset+len(bytes)]) == string(bytes)
	copy(p.values[offset:], bytes)
	return same
}

func (v *visit) follows(other stamp) bool {
	return v.w.follows(v.lane, v.shadow.event(other), other.lane())
}

// readsSettled is cell for the usual load: a plain one, of what at most a plain write before it has changed.
func (v *visit) readsSettled(index int) bool {
	writes, reads := v.page.stamps[plainWrite], v.page.stamps[plainRead]
	if reads == nil || v.page.stamps[strongWrite] != nil {
		return false
	}
	if writes != nil && writes[index] != 0 && !v.follows(writes[index]) {
		return false
	}
	last, older := &reads[2*index], &reads[2*index+1]
	if *last != 0 && (*older == 0 || *last>>laneBits != v.stamp>>laneBits) {
		*older = v.furthest(*last, *older)
	}
	*last = v.stamp
	return true
}

// cell checks the access against those that a cell remembers, and adds it to them.
func (v *visit) cell(index int, isFirst, sameValue bool) {
	s, p := v.site, v.page
	if s.class.strong() && s.op.Dst.Place != micro.None || s.op.Code == micro.Atomic && v.hasFlags {
		if writes := p.cell(strongWrite, index); isFirst && writes != nil && writes[0] != 0 {
			v.observe(v.w, v.lane, v.address, writes[0])
		}
	}
	for k := range classes {
		if !k.writes() && !s.class.writes() {
			break
		}
		for _, other := range p.cell(k, index) {
			if other != 0 && !v.follows(other) && !v.isExcused(other, index, sameValue) {
				v.noteRace(other)
			} else if other != 0 && len(v.w.group.unwaited) > 0 && !sameValue {
				v.checkUnwaited(other)
			}
		}
	}
	if p.stamps[s.class] == nil {
		p.stamps[s.class] = make([]stamp, pageBytes>>p.shift<<s.class.slots())
	}
	slots := p.cell(s.class, index)
	if s.op.Code == micro.Store && s.class == strongWrite && slots[0] != 0 && v.hasSeenLast(index) {
		slots[1] = 0
	} else if len(slots) > 1 {
		slots[1] = v.furthest(slots[0], slots[1])
	}
	if slots[0] = v.stamp; s.class == strongWrite {
		clear(p.cell(strongRead, index)) // so that those which are there have read this write
	}
}

// furthest picks which of two older accesses to go on remembering.
func (v *visit) furthest(last, older stamp) stamp {
	if last>>laneBits == v.stamp>>laneBits && older != 0 {
		return older // as the lane before decided
	}
	best, reach := stamp(0), micro.ScopeNone
	for _, other := range [...]stamp{older, last} {
		if other == 0 {
			continue
		}
		if distance := v.w.distance(v.shadow.event(other).first); distance > reach && !v.follows(other) {
			best, reach = other, distance
		}
	}
	return best
}

// isExcused reports whether two accesses that nothing orders are meant to meet, or do no harm.
func (v *visit) isExcused(other stamp, index int, sameValue bool) bool {
	mine, e := v.site, v.shadow.event(other)
	theirs := &v.sites[e.site]
	switch {
	case mine.atomic() && theirs.atomic():
		return min(mine.Scope, theirs.Scope) >= v.w.distance(e.first)
	case sameValue && theirs.op.Code == micro.Store:
		return true
	case mine.class.strong() && theirs.class.strong() && (v.signals(other, v.stamp) || v.signals(v.stamp, other)):
		return true
	}
	return theirs.class == strongWrite && v.hasSeenLast(index)
}

// hasSeenLast reports whether the access follows a read of a cell's last strong write. So whoever
// has seen a flag, or drawn the last ticket, may reset it.
func (v *visit) hasSeenLast(index int) bool {
	last := v.page.cell(strongWrite, index)[0]
	if e := v.shadow.event(last); v.sites[e.site].op.Dst.Place != micro.None && (v.site.class.writes() || e.releases != nil) && v.follows(last) {
		return true
	}
	return slices.ContainsFunc(v.page.cell(strongRead, index), func(read stamp) bool {
		return read != 0 && v.sites[v.shadow.event(read).site].steers && v.follows(read)
	})
}

// signals reports whether a strong write and a strong read are the two ends of a flag.
func (v *visit) signals(from, to stamp) bool {
	write, read := v.shadow.event(from), v.shadow.event(to)
	writer, reader := &v.sites[write.site], &v.sites[read.site]
	// Bare code seems to fence every store, which among the lanes of a wave is too much to believe.
	fenced := write.releases.find(from.lane(), micro.ScopeWave) != nil && (!v.Bare || write.first != read.first)
	polls := reader.atomic() && (reader.op.Code == micro.Load || reader.op.Update <= micro.CompareExchange)
	return writer.class.writes() && (reader.spins || fenced && (reader.steers || polls))
}

// noteRace keeps, for each pair of sites, the first race among those furthest apart.
func (v *visit) noteRace(other stamp) {
	e := v.shadow.event(other)
	pair, distance := [2]int32{min(e.site, v.site.pc), max(e.site, v.site.pc)}, v.w.distance(e.first)
	race, theirs := v.pairs[pair], &v.sites[e.site]
	theirs.overtakes = theirs.overtakes || theirs.op.Code != micro.Store && v.site.op.Code == micro.Store
	if race == nil {
		race = &Race{}
		v.pairs[pair], v.found = race, append(v.found, race)
	} else if race.Distance >= distance {
		return
	}
	*race = Race{
		First: v.side(theirs, e.first+thread(other.lane()), v.address), Second: v.side(v.site, v.w.first+thread(v.lane), v.address),
		Distance: distance, sites: [2]*site{theirs, v.site},
	}
	switch {
	case theirs.atomic() && v.site.atomic():
		race.Cause = NarrowAtomics
	case other>>laneBits == v.stamp>>laneBits:
		race.Cause = SameStore
	case theirs.spins || v.site.spins:
		race.Cause = PlainFlag
	default:
		v.blameFlag(race, e, other.lane())
	}
}

// blameFlag looks for a flag that was meant to order an earlier access, and finds why it did not.
func (v *visit) blameFlag(race *Race, earlier *event, lane int) {
	for _, flag := range v.w.group.heard {
		write := &flag.write
		writer := &v.sites[write.site]
		sameSender := write.first == earlier.first || race.Distance == micro.ScopeDevice && write.first.group() == earlier.first.group()
		if flag.reader == nil || flag.reader == v.site || writer.pc == earlier.site || !sameSender || write.time < earlier.time {
			continue
		}
		race.FlagWrite, race.FlagRead = int(writer.op.Inst), int(flag.reader.op.Inst)
		after := func(scope micro.Scope) *release {
			if r := write.releases.find(flag.lane, scope); r != nil && r.time > earlier.time {
				return r
			}
			return nil
		}
		switch r := after(race.Distance); {
		case after(micro.ScopeWave) == nil || r == nil && v.Bare:
			race.Cause = NoRelease
		case r == nil || min(writer.scope(), flag.reader.scope()) < race.Distance:
			race.Cause = NarrowRelease
		case !r.clock(write.first, flag.lane).knows(earlier, lane):
			race.Cause = OthersRelease
		case !flag.reader.Volatile && !acquires(flag.reader.Order):
			race.Cause = NoAcquire
		default:
			continue
		}
		return
	}
}

// races finishes the diagnoses with what the whole launch has shown, and keeps one for each pair of lines.
func (c *checker) races() (races []Race) {
	byLines := map[[2]int]int{}
	for _, race := range c.found {
		a, b := race.sites[0], race.sites[1]
		if a.guesses && b.atomic() || b.guesses && a.atomic() {
			continue
		}
		rewrites := func(store, other *site) bool {
			return store.op.Code == micro.Store && store.updates != nil && (store.updates == other || store == other)
		}
		if (rewrites(a, b) || rewrites(b, a)) && race.Cause <= SameStore {
			race.Cause = LostUpdate
		}
		lines := [2]int{min(a.Line, b.Line), max(a.Line, b.Line)}
		if at, seen := byLines[lines]; !seen {
			byLines[lines], races = len(races), append(races, *race)
		} else if race.Distance > races[at].Distance {
			races[at] = *race
		}
	}
	return races
}
