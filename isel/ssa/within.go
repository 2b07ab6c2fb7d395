package ssa

// MarkSharedAccesses sets Access.Within wherever an address plainly comes from one shared variable
// of a known size.
func (m *Module) MarkSharedAccesses() {
	for _, f := range m.Funcs {
		for v := range f.Values {
			if v.Op < OpLoad || v.Op > OpCmpXchg {
				continue
			}
			if base := soleBase(v.Args[0]); base != nil && base.Space == Shared && !base.Declared {
				access := *v.Access
				access.Within, v.Access = base, &access
			}
		}
	}
}

// soleBase is the variable that an address comes from on every path, or nil.
func soleBase(address *Value) (base *Variable) {
	seen := map[*Value]bool{}
	for pending := []*Value{address}; len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		switch {
		case seen[v]:
		case v.Op == OpPtrAdd || v.Op == OpCast:
			pending = append(pending, v.Args[0])
		case v.Op == OpPhi:
			pending = append(pending, v.Args...)
		case v.Op == OpSelect:
			pending = append(pending, v.Args[1:]...)
		case v.Op == OpVariable && (base == nil || base == v.Variable):
			base = v.Variable
		default:
			return nil
		}
		seen[v] = true
	}
	return base
}
