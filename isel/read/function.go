package read

import (
	"cmp"
	"slices"

	"github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/value"

	"github.com/volsim/volsim/isel/read/parse"
	"github.com/volsim/volsim/isel/ssa"
)

// A typed is an LLVM value as a list of scalars.
type typed struct {
	*shape
	parts []*ssa.Value
}

func single(s *shape, v *ssa.Value) typed { return typed{s, []*ssa.Value{v}} }

type definition struct {
	typed
	block int
}

// A translator reads one function. It visits blocks in reverse postorder, so a definition that
// dominates its use is always known by then; only phis are filled in at the end.
type translator struct {
	*module
	ssa.Builder
	function        *function
	addressHighBits uint64
	initialising    *variable // instead of a function

	outline    *ssa.Func // the user's blocks and edges, with nothing in them
	dominators *ssa.Dominators
	blockIndex map[value.Value]int
	firstNote  []int // by user's block
	origin     []int // by our block: the user's block that it is a piece of
	current    int
	inst       *parse.Inst
	values     map[value.Value]definition

	variadicArguments *ssa.Value
	constantDepth     int
}

func (m *module) translator(f *function) *translator {
	return &translator{module: m, Func: f.Func, At: f.Pos, function: f, addressHighBits: f.addressHighBits, inst: &parse.Inst{}}
}

func (t *translator) expect(holds bool, complaint string) {
	if !holds {
		t.invalidf("%s", complaint)
	}
}

func (t *translator) expectShape(v typed, want *shape) {
	if v.shape != want {
		t.invalidf("an operand has type %s where %s is needed", v.shape, want)
	}
}

// at moves on to an instruction of a block; the terminator is the last.
func (t *translator) at(block, index int) {
	t.inst = &t.function.note.Insts[t.firstNote[block]+index]
	t.line, t.At = int(t.inst.Line), t.position(t.inst.Line, t.inst.Location)
}

func (t *translator) body() {
	old := t.function.old
	t.drawOutline()
	t.values = make(map[value.Value]definition, len(t.function.note.Insts))
	t.Block, t.line, t.At = t.Blocks[0], int(t.Pos.Line), t.Pos
	t.parameters()
	order := t.outline.ReversePostorder()
	for _, b := range order {
		block := old.Blocks[b.Index]
		t.current, t.Block = b.Index, t.Blocks[b.Index]
		for i, inst := range block.Insts {
			t.at(b.Index, i)
			if _, isPhi := inst.(*ir.InstPhi); isPhi && i > 0 {
				_, followsPhi := block.Insts[i-1].(*ir.InstPhi)
				t.expect(followsPhi, "a phi must come before the other instructions of its block")
			}
			if result := t.instruction(inst); result.shape != nil && result.class != void {
				t.define(inst.(value.Named), result)
			}
		}
		t.at(b.Index, len(block.Insts))
		t.terminator(block.Term)
		for len(t.origin) < len(t.Blocks) {
			t.origin = append(t.origin, b.Index)
		}
	}
	for _, b := range order {
		t.fillPhis(b)
	}
	t.TidyKeepingLoads()
}

func (t *translator) drawOutline() {
	blocks := t.function.old.Blocks
	t.outline, t.blockIndex = &ssa.Func{}, make(map[value.Value]int, len(blocks))
	notes := 0
	for i, block := range blocks {
		t.outline.NewBlock("")
		t.NewBlock(parse.UserName(block.LocalName))
		t.blockIndex[block], t.firstNote, t.origin = i, append(t.firstNote, notes), append(t.origin, i)
		notes += len(block.Insts) + 1
	}
	for i, block := range blocks {
		t.at(i, len(block.Insts))
		from := t.outline.Blocks[i]
		for _, operand := range block.Term.Operands() {
			index, isBlock := t.blockIndex[*operand]
			if to := t.outline.Blocks[index]; isBlock && (len(to.Preds) == 0 || to.Preds[len(to.Preds)-1] != from) {
				t.expect(index > 0, "a branch cannot go to the entry block")
				from.Succs, to.Preds = append(from.Succs, to), append(to.Preds, from)
			}
		}
	}
	t.dominators = t.outline.Dominators()
}

func (t *translator) parameters() {
	next := 0
	for i, param := range t.Signature.Params {
		parts := make([]*ssa.Value, len(param.Parts))
		for k, part := range param.Parts {
			parts[k] = t.Param(part.Bits, next+k)
		}
		if next += len(parts); i == len(t.function.old.Params) {
			t.variadicArguments = parts[0]
			break
		}
		old := t.function.old.Params[i]
		result := typed{t.valueShape(old.Typ), parts}
		switch param.Passing {
		case ssa.ByValue:
			align := max(param.Align, 4)
			slot := t.slot(param.Name, param.Size, align)
			for k, part := range param.Parts {
				t.Store(pieceAccess(ssa.Access{Space: ssa.Private, Align: align}, part.BitOffset/8, part.Bits), t.offset(slot, part.BitOffset/8), parts[k])
			}
			result = single(result.shape, t.pointerTo(result.shape, slot, ssa.Private))
		case ssa.ByReference:
			result = single(result.shape, t.pointerTo(result.shape, parts[0], ssa.Constant))
		}
		t.define(old, result)
	}
}

func (t *translator) define(old value.Named, result typed) {
	stated, line := t.function.note.Stated(old.Name())
	t.checkStated("%", old.Name(), result.shape, stated, line)
	t.values[old] = definition{result, t.current}
}

func (t *translator) operand(old value.Value) typed {
	if c, isConstant := old.(constant.Constant); isConstant {
		return t.constant(c)
	}
	d, defined := t.values[old]
	if !defined || !t.dominators.Dominates(t.outline.Blocks[d.block], t.outline.Blocks[t.current]) {
		named, ok := old.(value.Named)
		t.expect(ok, "this operand is not a value")
		t.invalidf("the definition of %%%s does not dominate this use: some path gets here without it", parse.UserName(named.Name()))
	}
	t.spend(d.count)
	return d.typed
}

// integerOperand translates an operand that must be one integer.
func (t *translator) integerOperand(old value.Value) *ssa.Value {
	v := t.operand(old)
	if v.class != scalar || !v.isInteger() {
		t.invalidf("an operand has type %s where an integer is needed", v.shape)
	}
	return v.parts[0]
}

func (t *translator) target(old value.Value) *ssa.Block { return t.Blocks[t.blockIndex[old]] }

func (t *translator) terminator(term ir.Terminator) {
	switch term := term.(type) {
	case *ir.TermRet:
		want := t.valueShape(t.function.old.Sig.RetType)
		var parts []*ssa.Value
		if term.X != nil {
			result := t.operand(term.X)
			t.expectShape(result, want)
			parts = result.parts[:len(t.Signature.Result.Parts)]
		} else if want.class != void {
			t.invalidf("the function must return %s", want)
		}
		t.Emit(ssa.OpReturn, ssa.Void, parts...)
	case *ir.TermBr:
		t.Jump(t.target(term.Target))
	case *ir.TermCondBr:
		condition := t.operand(term.Cond)
		t.expectShape(condition, t.integerShape(ssa.I1))
		t.Branch(condition.parts[0], t.target(term.TargetTrue), t.target(term.TargetFalse))
	case *ir.TermSwitch:
		t.switchOn(term)
	case *ir.TermUnreachable:
		t.Emit(ssa.OpUnreachable, ssa.Void)
	default:
		t.refusef("indirectbr is not supported")
	}
}

type switchCase struct {
	value  *constant.Int
	target *ssa.Block
}

func (t *translator) switchOn(term *ir.TermSwitch) {
	x := t.integerOperand(term.X)
	cases := make([]switchCase, len(term.Cases))
	for i, c := range term.Cases {
		n, ok := c.X.(*constant.Int)
		t.expect(ok && ssa.Type(n.Typ.BitSize) == x.Type, "a case must be a number of the switch's type")
		if n.X.Sign() < 0 || n.X.BitLen() > int(x.Type) { // order them unsigned
			one := constant.NewInt(n.Typ, 1)
			n = &constant.Int{Typ: n.Typ, X: one.X.Mod(n.X, one.X.Lsh(one.X, uint(x.Type)))}
		}
		cases[i] = switchCase{n, t.target(c.Target)}
	}
	slices.SortFunc(cases, func(a, b switchCase) int { return a.value.X.Cmp(b.value.X) })
	for i := 1; i < len(cases); i++ {
		t.expect(cases[i].value.X.Cmp(cases[i-1].value.X) != 0, "two cases have the same value")
	}
	t.compareTree(x, cases, t.target(term.TargetDefault))
}

// compareTree halves the cases until a few remain, and then tries each.
func (t *translator) compareTree(x *ssa.Value, cases []switchCase, otherwise *ssa.Block) {
	if len(cases) > 3 {
		low, high, middle := t.NewBlock("switch"), t.NewBlock("switch"), len(cases)/2
		t.Branch(t.Op(ssa.OpULt, x, t.bigInteger(x.Type, cases[middle].value.X)), low, high)
		t.Block = low
		t.compareTree(x, cases[:middle], otherwise)
		t.Block = high
		t.compareTree(x, cases[middle:], otherwise)
		return
	}
	for i, c := range cases {
		next := otherwise
		if i < len(cases)-1 {
			next = t.NewBlock("switch")
		}
		t.Branch(t.Op(ssa.OpEq, x, t.bigInteger(x.Type, c.value.X)), c.target, next)
		t.Block = next
	}
	if len(cases) == 0 {
		t.Jump(otherwise)
	}
}

func (t *translator) fillPhis(outline *ssa.Block) {
	block := t.Blocks[outline.Index]
	for i, inst := range t.function.old.Blocks[outline.Index].Insts {
		phi, ok := inst.(*ir.InstPhi)
		if !ok {
			return
		}
		t.at(outline.Index, i)
		incoming := make(map[int]value.Value, len(phi.Incs))
		for _, in := range phi.Incs {
			incoming[t.blockIndex[in.Pred]] = in.X
		}
		for _, pred := range outline.Preds {
			if incoming[pred.Index] == nil {
				t.invalidf("the phi has no value for the predecessor %%%s", t.Blocks[pred.Index].Name)
			}
		}
		t.expect(len(incoming) == len(outline.Preds), "the phi names a block that is not a predecessor")
		result := t.values[phi]
		for _, pred := range block.Preds {
			var choice typed
			t.current = t.origin[pred.Index]
			t.Before(pred.Terminator(), func() { choice = t.operand(incoming[t.current]) }) // a constant expression needs code
			t.expectShape(choice, result.shape)
			for k, part := range result.parts {
				part.Args = append(part.Args, choice.parts[k])
			}
		}
	}
}

func (t *translator) slot(name string, size, align int) *ssa.Value {
	if size > MaxSlotSize || align > MaxSlotSize {
		t.refusef("a stack object is larger than the limit of %d MiB", MaxSlotSize>>20)
	}
	t.Slots = append(t.Slots, ssa.Slot{Name: name, Pos: t.At, Size: size, Align: cmp.Or(align, 1)})
	return t.SlotAddress(t.Vendor.Pointer(ssa.Private), len(t.Slots)-1)
}
