package litmus

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/internal/spelling"
)

const barrierCount = 16

// instruction translates one cell of the table.
func (p *parser) instruction(t *thread) {
	first := p.word("an instruction")
	s := statement{Line: first.line}
	name, rest, _ := strings.Cut(first.text, ".")
	m := &modifiers{first, rest}
	switch {
	case p.accept(":"):
		if t.labels[first.text] {
			diag.Failf(first.line, "%s has two labels %s", t.name(), first.text)
		}
		t.labels[first.text], s.text, m.rest = true, labelSymbol(t, first)+":", ""
	case name == "ld" || name == "st" || name == "atom" || name == "red":
		s.text = p.access(t, name, m)
	case name == "fence" && m.rest != "proxy" && !strings.HasPrefix(m.rest, "proxy."):
		s.text = fmt.Sprintf("fence.%s.%s;", m.take("sc", "acq_rel"), m.scope())
	case name == "bar":
		m.take("cta")
		s.text, s.barrier = "bar."+m.take("sync", "arrive"), new(p.number())
		if t.barriers[*s.barrier] = true; uint64(*s.barrier) >= barrierCount || p.token.text == "," {
			diag.Failf(first.line, "a barrier takes one number, from 0 to %d", barrierCount-1)
		}
	default:
		s.text = p.local(t, first)
		m.rest = ""
	}
	if m.rest != "" {
		diag.Failf(first.line, "%s cannot end in .%s", name, m.rest)
	}
	s.Text = p.since(first)
	t.code = append(t.code, s)
}

// local translates arithmetic and branches.
func (p *parser) local(t *thread, name token) string {
	arithmetic := []string{"add", "sub", "mul", "div", "and", "or", "xor"}
	branches := []string{"beq", "bne", "blt", "ble", "bgt", "bge"}
	proxies := []string{"fence", "tld", "cold", "suld", "sust", "suatom", "sured"}
	switch stem, _, _ := strings.Cut(name.text, "."); {
	case slices.Contains(arithmetic, name.text):
		suffix := [...]string{"s64", "s64", "lo.s64", "s64", "b64", "b64", "b64"}[slices.Index(arithmetic, name.text)]
		return fmt.Sprintf("%s.%s %s, %s, %s;", name.text, suffix, p.register(t), p.nextValue(t), p.nextValue(t))
	case slices.Contains(branches, name.text):
		compare := fmt.Sprintf("setp.%s.s64 %%p, %s, %s;", name.text[1:], p.value(t), p.nextValue(t))
		p.expect(",")
		return compare + " @%p " + p.jump(t)
	case name.text == "goto":
		return p.jump(t)
	case slices.Contains(proxies, stem):
		diag.Failf(name.line, "%s uses the proxies of PTX 7.5, which are not supported", name.text)
	}
	all := slices.Concat([]string{"ld", "st", "atom", "red", "fence", "bar", "goto"}, arithmetic, branches)
	stem, _, _ := strings.Cut(name.text, ".")
	panic(diag.Errorf(name.line, "there is no instruction %s%s", name.text, spelling.Advice(stem, all)))
}

func (p *parser) access(t *thread, name string, m *modifiers) string {
	switch name {
	case "st":
		return fmt.Sprintf("st%s.global.b64 %s, %s;", m.ordering("weak", "volatile", "relaxed", "release"), p.address(), p.nextValue(t))
	case "ld":
		ordering := ""
		if m.rest != "" {
			ordering = m.ordering("weak", "volatile", "relaxed", "acquire")
		}
		result := p.register(t)
		if p.expect(","); p.atNumber() || isRegister(p.token.text) {
			return fmt.Sprintf("mov.b64 %s, %s;", result, p.value(t))
		}
		return fmt.Sprintf("ld%s.global.b64 %s, %s;", ordering, result, p.address())
	}
	// PTX has no red that acquires, and no atomic that subtracts.
	ordering, result, updates := m.ordering("relaxed", "acquire", "release", "acq_rel"), "%t", []string{"add", "sub", "and", "or", "xor"}
	if name == "atom" {
		result, updates = p.register(t), append(updates, "exch", "cas")
		p.expect(",")
	}
	update, address, value, before := m.take(updates...), p.address(), p.nextValue(t), ""
	switch update {
	case "sub":
		before, update, value = "neg.s64 %t, "+value+"; ", "add.u64", "%t"
	case "add":
		update += ".u64"
	case "cas":
		update, value = "cas.b64", value+", "+p.nextValue(t)
	default:
		update += ".b64"
	}
	return fmt.Sprintf("%satom%s.global.%s %s, %s, %s;", before, ordering, update, result, address, value)
}

func (p *parser) address() string {
	return "[" + p.Variables[p.location(p.word("a location"))].Symbol + "]"
}

func (p *parser) register(t *thread) string {
	name := p.registerName()
	t.registers[name] = true
	return "%" + name
}

func (p *parser) value(t *thread) string {
	if p.atNumber() {
		return fmt.Sprint(p.number())
	}
	return p.register(t)
}

func (p *parser) nextValue(t *thread) string {
	p.expect(",")
	return p.value(t)
}

func (p *parser) jump(t *thread) string {
	label := p.word("a label")
	t.jumps = append(t.jumps, label)
	return "bra " + labelSymbol(t, label) + ";"
}

// labelSymbol keeps the user's text out of the PTX.
func labelSymbol(t *thread, label token) string { return fmt.Sprintf("%s_%x", t.name(), label.text) }

// modifiers is what is left of a mnemonic's words between dots.
type modifiers struct {
	mnemonic token
	rest     string
}

func (m *modifiers) take(choices ...string) string {
	word, rest, _ := strings.Cut(m.rest, ".")
	if word == "" {
		diag.Failf(m.mnemonic.line, "%s must go on with one of %s", m.mnemonic.text, spelling.List(choices))
	} else if !slices.Contains(choices, word) {
		diag.Failf(m.mnemonic.line, "%s cannot have .%s there%s", m.mnemonic.text, word, spelling.Advice(word, choices))
	}
	m.rest = rest
	return word
}

func (m *modifiers) scope() string { return m.take("cta", "gpu", "sys") }

// ordering returns an access's ordering and scope as PTX spells them.
func (m *modifiers) ordering(choices ...string) string {
	switch order := m.take(choices...); order {
	case "weak":
		return ""
	case "volatile":
		return ".volatile"
	default:
		return "." + order + "." + m.scope()
	}
}
