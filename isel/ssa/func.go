package ssa

import "slices"

// Type is the number of bits in a value.
type Type uint32

// The common types. Any other width is a type too.
const (
	Void Type = 0
	I1   Type = 1
	I8   Type = 8
	I16  Type = 16
	I32  Type = 32
	I64  Type = 64
)

// Mask has the type's bits set, up to 64 of them.
func (t Type) Mask() uint64 { return 1<<t - 1 }

// Bytes is how many bytes hold the type.
func (t Type) Bytes() int { return int(t+7) / 8 }

// Words is how many 32-bit registers hold the type.
func (t Type) Words() int { return int(t+31) / 32 }

// Signed reads bits of the type, at most 64, as two's complement.
func (t Type) Signed(bits uint64) int64 { return int64(bits<<(64-t)) >> (64 - t) }

// Flags are promises that the IR makes about a value. Dropping one is always right.
type Flags uint8

// The flags.
const (
	NoUnsignedWrap Flags = 1 << iota // on an Or: the operands share no bit
	NoSignedWrap
	Approximate // a division or square root may be 2.5 ulp out
	Contract    // a multiplication and an addition that both have it may be fused
	Inexact     // the IR lets another compiler give other bits
	Unsigned24  // on a legal Mul: both operands fit in 24 bits, which GCN multiplies four times as fast
	Signed24
)

// Value is an instruction and its result.
type Value struct {
	ID    int32 // below Func.ValueCount, for tables
	Op    Op
	Flags Flags
	Type  Type
	Pos   Pos
	Args  []*Value
	Block *Block // nil for a leaf
	After *Value // the previous member of the block's ordering chain
	Imm   uint64

	Access    *Access
	Variable  *Variable
	Func      *Func
	Signature *Signature // of a call
}

// IsConst reports whether the value is that constant, cut to the value's type.
func (v *Value) IsConst(n int64) bool { return v.Op == OpConst && v.Imm == uint64(n)&v.Type.Mask() }

// ReplaceWith makes every use of the value a use of another, from the next Tidy on.
func (v *Value) ReplaceWith(other *Value) {
	if v.Op.IsOrdered() || v.Op.IsLeaf() {
		panic("ssa: replacing a leaf or a member of the ordering chain")
	}
	v.Op, v.Args, v.Access = OpCopy, []*Value{other}, nil
}

// Resolved looks through the copies that ReplaceWith leaves.
func (v *Value) Resolved() *Value {
	root := v
	for root.Op == OpCopy && root.Args != nil { // one without an operand was removed
		root = root.Args[0]
	}
	for v != root { // shorten the path, or long chains would take quadratic time
		v, v.Args[0] = v.Args[0], root
	}
	return root
}

// Block is phis, then other values, then one terminator. Two blocks share at most one edge.
type Block struct {
	Index        int // in Func.Blocks
	Name         string
	Values       []*Value
	Preds, Succs []*Block
	chainEnd     *Value
}

// Terminator is the last value of a finished block.
func (b *Block) Terminator() *Value { return b.Values[len(b.Values)-1] }

// Phis are the block's first values.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n]
}

// PredIndex says which operand of the block's phis comes from pred.
func (b *Block) PredIndex(pred *Block) int { return slices.Index(b.Preds, pred) }

// RemovePred forgets an incoming edge and its phi operands. The caller mends pred's side.
func (b *Block) RemovePred(pred *Block) {
	i := b.PredIndex(pred)
	b.Preds = slices.Delete(b.Preds, i, i+1)
	for _, v := range b.Values {
		if v.Op == OpPhi {
			v.Args = slices.Delete(v.Args, i, i+1)
		}
	}
}

// Reopen takes the terminator off, so that a Builder can go on from there. The successors keep
// their Preds and phis: the caller mends those.
func (b *Block) Reopen() {
	b.chainEnd = b.Terminator().After
	b.Values, b.Succs = b.Values[:len(b.Values)-1], nil
}

// Slot is a fixed piece of a function's stack frame.
type Slot struct {
	Name        string
	Pos         Pos
	Size, Align int
}

// Attributes are what the IR says about a function besides its code. Zero means that it is silent.
type Attributes struct {
	Kernel                 bool
	NoInline, AlwaysInline bool
	NullIsValid            bool
	MaxGroupSize           int
	RequiredGroupSize      [3]int
	MinGroupsPerUnit       int    // NVIDIA's minctasm
	MinWavesPerUnit        int    // amdgpu-waves-per-eu
	MaxRegisters           int    // amdgpu-num-vgpr or maxnreg
	MaxScalarRegisters     int    // amdgpu-num-sgpr
	Assembly               string // PTX that stands in for each call; see AssemblyOperand
	// Meaning is what that PTX does, if the reader could tell. It is in no module, and only interpreted.
	Meaning *Func
}

// Func is a kernel or a function. One without blocks is only declared.
type Func struct {
	Name    string
	Pos     Pos
	Linkage Linkage
	Attributes
	Signature  *Signature
	Slots      []Slot
	Blocks     []*Block // the entry comes first, and has no Preds
	ValueCount int
	// Refusal is why the body could not be read or made legal. It has no blocks then, and
	// only a command that needs this function fails.
	Refusal error

	leaves map[leafKey]*Value
	pool   []Value
}

// NewBlock adds an empty block.
func (f *Func) NewBlock(name string) *Block {
	b := &Block{Index: len(f.Blocks), Name: name}
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue makes a value that is in no block yet.
func (f *Func) NewValue(op Op, t Type, args ...*Value) *Value {
	if len(f.pool) == 0 {
		f.pool = make([]Value, min(max(f.ValueCount/8, 32), 1024))
	}
	v := &f.pool[0]
	f.pool = f.pool[1:]
	v.ID, v.Op, v.Type, v.Args = int32(f.ValueCount), op, t, slices.Clone(args)
	f.ValueCount++
	return v
}

type leafKey struct {
	op       Op
	t        Type
	imm      uint64
	variable *Variable
	function *Func
}

// Equal leaves are one value, so that comparing pointers compares them.
func (f *Func) leaf(key leafKey) *Value {
	v := f.leaves[key]
	if v == nil {
		v = f.NewValue(key.op, key.t)
		v.Imm, v.Variable, v.Func = key.imm, key.variable, key.function
		if f.leaves == nil {
			f.leaves = map[leafKey]*Value{}
		}
		f.leaves[key] = v
	}
	return v
}

// Const is a constant of at most 64 bits, cut to its type.
func (f *Func) Const(t Type, bits uint64) *Value {
	return f.leaf(leafKey{op: OpConst, t: t, imm: bits & t.Mask()})
}

// Undef is any value of the type.
func (f *Func) Undef(t Type) *Value { return f.leaf(leafKey{op: OpUndef, t: t}) }

// Param is a part of the function's parameters.
func (f *Func) Param(t Type, part int) *Value {
	return f.leaf(leafKey{op: OpParam, t: t, imm: uint64(part)})
}

// Input is a hardware input.
func (f *Func) Input(in Input) *Value {
	return f.leaf(leafKey{op: OpInput, t: in.Type(), imm: uint64(in)})
}

// SlotAddress is the private address of Slots[index].
func (f *Func) SlotAddress(t Type, index int) *Value {
	return f.leaf(leafKey{op: OpSlot, t: t, imm: uint64(index)})
}

// VariableAddress is the variable's address in its own space.
func (f *Func) VariableAddress(t Type, variable *Variable) *Value {
	return f.leaf(leafKey{op: OpVariable, t: t, variable: variable})
}

// FuncAddress is a function's address.
func (f *Func) FuncAddress(callee *Func) *Value {
	return f.leaf(leafKey{op: OpFunc, t: I64, function: callee})
}

// Leaf is this function's twin of another function's leaf.
func (f *Func) Leaf(like *Value) *Value {
	return f.leaf(leafKey{like.Op, like.Type, like.Imm, like.Variable, like.Func})
}

// Values visits every value that is in a block.
func (f *Func) Values(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// UseCounts says, by ID, how many operands name each value.
func (f *Func) UseCounts() []int32 {
	counts := make([]int32, f.ValueCount)
	for v := range f.Values {
		for _, arg := range v.Args {
			counts[arg.ID]++
		}
	}
	return counts
}

// UseBlock is where an operand is read: for a phi, at the end of a predecessor.
func (v *Value) UseBlock(operand int) *Block {
	if v.Op == OpPhi {
		return v.Block.Preds[operand]
	}
	return v.Block
}
