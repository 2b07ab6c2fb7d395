package opt

import (
	"slices"

	"github.com/volsim/volsim/isel/ssa"
)

// KeepUnwrittenLoads makes volatile each load of a local variable that some path reaches with no
// store to it, and returns their lines. Promotion would turn such a load into an undefined value,
// which leaves nothing for a checker to see.
func KeepUnwrittenLoads(m *ssa.Module) map[int32]bool {
	lines := map[int32]bool{}
	for _, f := range m.Funcs {
		if len(f.Slots) == 0 {
			continue
		}
		o := &optimiser{Func: f, module: m}
		loads := unwrittenLoads(f, o.cutPoints())
		for _, block := range f.Blocks {
			if !slices.ContainsFunc(block.Values, func(v *ssa.Value) bool { return loads[v] }) {
				continue
			}
			o.Rewrite(block, func(v *ssa.Value) {
				if loads[v] {
					access := *v.Access
					access.Volatile = true
					v.Op, v.Access, lines[v.Pos.Line] = ssa.OpOrderedLoad, &access, true
				}
			})
		}
	}
	return lines
}

// unwrittenLoads follows, for each place in a slot that is loaded, the paths that do not store to it.
func unwrittenLoads(f *ssa.Func, cuts [][]int64) map[*ssa.Value]bool {
	type use struct {
		block *ssa.Block
		slot  int
	}
	var places []slotAddress
	accesses, listed := map[use][]*ssa.Value{}, map[slotAddress]bool{}
	for v := range f.Values {
		if v.Op != ssa.OpLoad && v.Op != ssa.OpStore {
			continue
		}
		if at := slotAt(v.Args[0]); at != nil && cuts[at.slot] != nil {
			if accesses[use{v.Block, at.slot}] = append(accesses[use{v.Block, at.slot}], v); v.Op == ssa.OpLoad && !listed[*at] {
				places, listed[*at] = append(places, *at), true
			}
		}
	}
	loads := map[*ssa.Value]bool{}
	for _, place := range places {
		seen := map[*ssa.Block]bool{f.Blocks[0]: true}
		for work := []*ssa.Block{f.Blocks[0]}; len(work) > 0; work = work[1:] {
			stored := slices.ContainsFunc(accesses[use{work[0], place.slot}], func(v *ssa.Value) bool {
				offset := slotAt(v.Args[0]).offset
				loads[v] = loads[v] || v.Op == ssa.OpLoad && offset == place.offset
				return v.Op == ssa.OpStore && offset <= place.offset && place.offset < offset+int64(v.Access.Size)
			})
			for _, next := range work[0].Succs {
				if !stored && !seen[next] {
					seen[next], work = true, append(work, next)
				}
			}
		}
	}
	return loads
}
