// Package litmus reads a litmus test in the PTX dialect of the Dartagnan model checker, and turns it
// into a PTX kernel, so that its instructions mean what those of any other kernel do.
//
//	PTX message-passing
//	{ data=0; flag=0; }
//	 P0@cta 0,gpu 0         | P1@cta 1,gpu 0          ;
//	 st.weak data, 1        | ld.acquire.gpu r0, flag ;
//	 st.release.gpu flag, 1 | ld.weak r1, data        ;
//	~exists (P1:r0 == 1 /\ P1:r1 == 0)
//
// Each column is a lane of its CTA's only warp. Locations and registers have 64 bits, and start at 0
// unless the braces say otherwise. At its end a thread stores the registers that the condition names.
package litmus

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/nvptx/isa"
)

// The limits of a test.
const (
	MaxBytes   = 64 << 10
	MaxThreads = isa.WarpSize
	MaxNesting = 100 // of a condition
)

// Kernel is the name of the kernel in Test.PTX.
const Kernel = "test"

// Test is a litmus test that is ready to be launched.
type Test struct {
	Name    string
	PTX     string
	Origins []Origin // for each line of PTX
	CTAs    []CTA    // the grid
	Block   int

	Variables []Variable
	Shown     []int // the variables that make up an outcome
	// Condition is the quantifier and its formula, as written; it is empty if there is none.
	Condition  string
	Quantifier Quantifier
	// Filter says which outcomes count. Each is given the values of Shown.
	Filter, Formula Formula
}

// Origin is a cell of the test's table.
type Origin struct {
	Line int
	Text string
}

// CTA is a group of threads.
type CTA struct {
	GPU, ID int
	Threads []string // their names, by lane
}

// Variable is a location, or a register such as P1:r0 that the condition names.
type Variable struct{ Name, Symbol string }

// Quantifier is what a test claims of its formula.
type Quantifier uint8

// The claims.
const (
	Exists Quantifier = iota
	NotExists
	ForAll
)

// IsWitness reports whether an outcome satisfies the formula of exists or ~exists, or breaks that of forall.
func (t *Test) IsWitness(values []int64) bool {
	return t.Condition != "" && t.Formula(values) != (t.Quantifier == ForAll)
}

type parser struct {
	Test
	scanner
	threads []*thread        // by column
	symbols map[string]int   // the index of each variable
	starts  map[string]int64 // of locations and registers
}

type thread struct {
	number, cta, lane int
	code              []statement
	registers         map[string]bool
	labels            map[string]bool
	jumps             []token
	barriers          map[int64]bool
}

// A statement is a line of PTX.
type statement struct {
	Origin
	text    string
	barrier *int64 // its number and its count have yet to be added to the text
}

func (t *thread) name() string { return fmt.Sprint("P", t.number) }

// Read parses a test. Errors are *diag.Error, without the file's name.
func Read(text string) (_ *Test, err error) {
	defer diag.Catch(&err)
	if len(text) > MaxBytes {
		diag.Failf(0, "a litmus test can have at most %d KiB", MaxBytes>>10)
	}
	p := &parser{text: text, line: 1, symbols: map[string]int{}, starts: map[string]int64{}}
	p.Name = p.header()
	p.startingValues()
	p.columns()
	for !slices.Contains([]string{"", "locations", "filter", "exists", "~", "not", "forall"}, p.token.text) {
		p.row()
	}
	p.condition()
	p.write()
	return &p.Test, nil
}

func (p *parser) startingValues() {
	for p.expect("{"); !p.accept("}"); {
		if p.accept(";") {
			continue
		}
		name := p.word("a location or a register")
		if p.accept(":") {
			name.text = fmt.Sprintf("P%d:%s", threadNumber(name), p.registerName())
		} else {
			p.location(name)
		}
		if p.token.text == "@" {
			p.failf("aliases and proxies belong to PTX 7.5, and are not supported")
		}
		p.expect("=")
		p.starts[name.text] = p.number()
	}
	p.accept(";")
}

// columns reads the heading of the table.
func (p *parser) columns() {
	for more := true; more; more = p.accept("|") {
		t := &thread{registers: map[string]bool{}, labels: map[string]bool{}, barriers: map[int64]bool{}}
		name := p.word("a thread, as in P0@cta 0,gpu 0")
		if t.number = threadNumber(name); slices.ContainsFunc(p.threads, func(other *thread) bool { return other.number == t.number }) {
			diag.Failf(name.line, "there are two threads %s", t.name())
		} else if len(p.threads) == MaxThreads {
			diag.Failf(name.line, "a test can have at most %d threads", MaxThreads)
		}
		p.expect("@", "cta")
		cta := CTA{ID: int(p.number())}
		p.expect(",", "gpu")
		cta.GPU = int(p.number())
		if t.cta = slices.IndexFunc(p.CTAs, func(c CTA) bool { return c.ID == cta.ID && c.GPU == cta.GPU }); t.cta < 0 {
			t.cta, p.CTAs = len(p.CTAs), append(p.CTAs, cta)
		}
		t.lane = len(p.CTAs[t.cta].Threads)
		p.CTAs[t.cta].Threads = append(p.CTAs[t.cta].Threads, t.name())
		p.threads, p.Block = append(p.threads, t), max(p.Block, t.lane+1)
	}
	p.expect(";")
}

func (p *parser) row() {
	for i, t := range p.threads {
		if p.token.text != "|" && p.token.text != ";" {
			p.instruction(t)
		}
		end := [...]string{"|", ";"}[(i+1)/len(p.threads)]
		if p.token.text != end && (p.token.text == "|" || p.token.text == ";") {
			p.failf("each row needs %d columns, one for each thread", len(p.threads))
		}
		p.expect(end)
	}
}

// variable returns the index of a variable, which it makes if it is new.
func (p *parser) variable(name string) int {
	index, known := p.symbols[name]
	if !known {
		index, p.symbols[name] = len(p.Variables), len(p.Variables)
		p.Variables = append(p.Variables, Variable{name, fmt.Sprint("v", index)})
	}
	return index
}

func (p *parser) location(name token) int {
	if isRegister(name.text) || isDigit(name.text[0]) {
		diag.Failf(name.line, "expected the name of a location, not %s", name.text)
	}
	return p.variable(name.text)
}

// write lays the kernel out: a branch to each thread's code, and then that code.
func (p *parser) write() {
	var text strings.Builder
	put := func(origin Origin, format string, args ...any) {
		fmt.Fprintf(&text, format+"\n", args...)
		p.Origins = append(p.Origins, origin)
	}
	put(Origin{}, ".version 7.8")
	put(Origin{}, ".target sm_80")
	put(Origin{}, ".address_size 64")
	for _, v := range p.Variables {
		put(Origin{}, ".global .align 8 .s64 %s = %d;", v.Symbol, p.starts[v.Name])
	}
	put(Origin{}, ".visible .entry %s() { .reg .pred %%p; .reg .b32 %%group, %%item; .reg .b64 %%t;", Kernel)
	for _, v := range p.Variables {
		put(Origin{}, "mov.u64 %%t, %s;", v.Symbol) // so that the decoder keeps it
	}
	put(Origin{}, "mov.u32 %%group, %%ctaid.x; mov.u32 %%item, %%tid.x; mad.lo.u32 %%item, %%group, %d, %%item;", isa.WarpSize)
	for _, t := range p.threads {
		put(Origin{}, "setp.eq.u32 %%p, %%item, %d; @%%p bra %s;", t.cta*isa.WarpSize+t.lane, t.name())
	}
	for _, t := range p.threads {
		for _, jump := range t.jumps {
			if !t.labels[jump.text] {
				diag.Failf(jump.line, "%s has no label %s", t.name(), jump.text)
			}
		}
		put(Origin{}, "ret; %s: {", t.name())
		registers := slices.Sorted(maps.Keys(t.registers))
		for _, r := range registers {
			put(Origin{}, ".reg .b64 %%%s; mov.b64 %%%[1]s, %d;", r, p.starts[t.name()+":"+r])
		}
		for _, s := range t.code {
			put(s.Origin, "%s", s.text+p.barrierOperands(t, s))
		}
		for _, r := range registers {
			if index, shown := p.symbols[t.name()+":"+r]; shown {
				put(Origin{}, "st.global.b64 [%s], %%%s;", p.Variables[index].Symbol, r)
			}
		}
		put(Origin{}, "}")
	}
	put(Origin{}, "ret; }")
	p.PTX = text.String()
}

// barrierOperands makes a barrier wait for those threads of the CTA that name it.
func (p *parser) barrierOperands(t *thread, s statement) string {
	if s.barrier == nil {
		return ""
	}
	count := 0
	for _, other := range p.threads {
		if other.cta == t.cta && other.barriers[*s.barrier] {
			count++
		}
	}
	p.Block = isa.WarpSize // a warp that is not full would count as full
	return fmt.Sprintf(" %d, %d;", *s.barrier, count)
}
