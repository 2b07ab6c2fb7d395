// Package rules selects instructions from a table. Each vendor writes its own table; matching,
// naming the words of each value and clearing away what went unused are done here, once.
//
// A rule is a pattern over legal SSA and the assembly that it becomes:
//
//	{Match: "add.32 (shl a b) c", Emit: "v_lshl_add_u32 d, a, b, c"}
//
// The first rule that fits a value wins, so special cases come first.
//
// In a pattern, op.T wants a result of T bits (a comparison: operands of T bits), and op.T.U
// also a first operand of U bits; 0 or nothing allows any width, and so does a missing operand.
// The letters a, b, c and e name operands, #a only a constant, and a number only that constant.
// ~a looks through fneg and fabs, and hands them to the instruction as modifiers. An inner
// (op ...) must be in the same block with no other use; (*op ...) may have others. Commutative
// operations are tried both ways round.
//
// In a template, semicolons separate instructions, and d is the result. t1, t2... are 32-bit
// temporaries, T1... 64-bit ones and p1... conditions; the first mention of one, or of a word of
// d, defines it. x.lo and x.hi pick a word, {x, y} joins words, and -x and |x| are modifiers.
// "d = x" or "d.hi = x" gives words a new name and emits nothing. Anything else that is not a
// number goes to the target as a name.
package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/volsim/volsim/isel/mir"
	"github.com/volsim/volsim/isel/ssa"
)

// Unit is the part of the chip that a rule's instructions run on.
type Unit uint8

// The units.
const (
	PerLane Unit = iota // takes any operands
	PerWave             // only for a uniform value whose operands are in scalar registers; so is its result
	Across              // takes any operands, and leaves one result for the wave in scalar registers
)

// Target is one function being lowered for a vendor.
type Target interface {
	// Layout says how many registers of which class hold a value.
	Layout(t ssa.Type, scalar bool) (class mir.Class, words int)
	// Instruction appends one line of a template, with whatever its operands need first.
	Instruction(mnemonic string, operands ...mir.Operand)
}

// Rule is one row of a table.
type Rule[T Target] struct {
	Match string
	Unit  Unit
	Emit  string
	Name  string                   // for explanations; Match stands in if there is none
	When  func(T, *ssa.Value) bool // a further condition, if any
	Do    func(T, *ssa.Value)      // for what no template can say; it must Define the result
}

// Table is a vendor's rules, indexed. A row is parsed when it is first tried, to keep start-up short.
type Table[T Target] struct {
	byOp [ssa.OpCount][]*row[T]
	has  func(mnemonic string) bool
}

type row[T Target] struct {
	*Rule[T]
	parsePattern, parseTemplate sync.Once
	parsed                      *pattern
	lines                       []line
	applies                     bool
}

func (r *row[T]) pattern() *pattern {
	r.parsePattern.Do(func() { r.parsed = parsePattern(r.Match) })
	return r.parsed
}

// offers reports whether the chip has all the instructions of the row's template.
func (table *Table[T]) offers(r *row[T]) bool {
	r.parseTemplate.Do(func() {
		r.lines = parseTemplate(r.Emit)
		r.applies = table.has == nil || !slices.ContainsFunc(r.lines, func(l line) bool { return l.mnemonic != "" && !table.has(l.mnemonic) })
	})
	return r.applies
}

var opsByName = sync.OnceValue(func() map[string]ssa.Op {
	ops := make(map[string]ssa.Op, ssa.OpCount)
	for op := range ssa.OpCount {
		ops[op.String()] = op
	}
	return ops
})

func opNamed(word string) ssa.Op {
	name := word
	if end := strings.IndexAny(word, ". "); end >= 0 {
		name = word[:end]
	}
	op, ok := opsByName()[name]
	if !ok {
		panic("rules: no operation in " + word)
	}
	return op
}

// NewTable indexes groups of rules, in order. If has is given, a rule counts only where it holds for each of its mnemonics.
func NewTable[T Target](has func(mnemonic string) bool, groups ...[]Rule[T]) *Table[T] {
	table := &Table[T]{has: has}
	for _, group := range groups {
		rows := make([]row[T], len(group))
		for i := range group {
			rows[i].Rule = &group[i]
			op := opNamed(group[i].Match)
			table.byOp[op] = append(table.byOp[op], &rows[i])
		}
	}
	return table
}

// Prepare parses, ahead of their use, the rows for the commonest operations.
func (table *Table[T]) Prepare() {
	for _, op := range [...]ssa.Op{ssa.OpAdd, ssa.OpMul, ssa.OpShl, ssa.OpAnd, ssa.OpBranch} {
		for _, r := range table.byOp[op] {
			r.pattern()
			table.offers(r)
		}
	}
}

// Has reports whether some rule takes the operation with any operands of these types.
func (table *Table[T]) Has(op ssa.Op, result, operand ssa.Type) bool {
	for _, r := range table.byOp[op] {
		if r.Unit != PerWave && r.When == nil && r.pattern().isGeneral() && r.pattern().fits(result, operand) && table.offers(r) {
			return true
		}
	}
	return false
}

// IsApproximate is a condition for rules whose result is not correctly rounded.
func IsApproximate[T any](_ T, v *ssa.Value) bool { return v.Flags&ssa.Approximate != 0 }
