package interp

import (
	"cmp"
	"slices"

	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/isel/ssa"
	"github.com/volsim/volsim/sim"
)

type printed struct {
	group int64
	text  string
}

// service stands in for a function that is only declared.
func (m *Machine) service(it *Item, callee *ssa.Func, args []value) []value {
	read := func(address uint64) (byte, bool) {
		object := m.find(it, address)
		if object == nil || address-object.Address >= uint64(object.Size) {
			return 0, false
		}
		return object.bytes[address-object.Address], true
	}
	switch name := callee.Name; {
	case callee.Assembly != "":
		panic(stop{diag.Errorf(int(it.at().Pos.Line), "the reference interpreter cannot run this inline PTX or intrinsic; docs/audit.md lists what it can")})
	case name == "vprintf" && len(args) == 2:
		text, result := sim.Printf(read, args[0].bits, args[1].bits)
		if m.printedBytes += len(text); m.printedBytes <= sim.MaxPrinted {
			m.printed = append(m.printed, printed{it.Group, text})
		}
		return []value{{bits: uint64(uint32(result))}}
	case name == "__assertfail" && len(args) >= 3:
		it.fail(sim.Trapped, "finds that %s", sim.AssertMessage(read, args[0].bits, args[1].bits, uint32(args[2].bits)))
	}
	it.fail(sim.Trapped, "calls %s, which is not defined", callee.Name)
	return nil
}

func (m *Machine) output() (text []byte) {
	slices.SortStableFunc(m.printed, func(a, b printed) int { return cmp.Compare(a.group, b.group) })
	for _, piece := range m.printed {
		text = append(text, piece.text...)
	}
	return text
}
