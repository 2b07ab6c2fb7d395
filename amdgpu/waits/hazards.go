package waits

import (
	"math/bits"
	"strings"

	"github.com/volsim/volsim/amdgpu/isa"
)

// A hazard is a pair of instructions that need wait states between them if they meet in a register.
// Every instruction is one wait state, and s_nop N is N+1.
type hazard struct {
	chips   isa.ChipSet
	states  int
	earlier trait
	later   trait
	meet    func(p *pair) bool
}

// A trait is what makes an instruction one end of some hazard.
type trait uint16

const (
	vectorALU trait = 1 << iota
	vectorMemory
	writesVGPR
	vectorWritesSGPR // or EXEC
	scalarWritesM0
	wideStore // of more than 64 bits, whose data is read late
	divideFMA
	oneLane
	dpp
	setsRegister
	usesRegister // s_getreg or s_setreg
	scalarIndexed
	transcendental
	partialWrite
	dotProduct
	vectorOrMemory
)

const (
	allChips = isa.GFX700 | isa.GFX803 | isa.GFX900 | isa.GFX942
	reach    = 5 // the most wait states of any hazard
)

// The table of "manually inserted wait states" of each ISA manual, as far as compute code can meet it.
var hazards = [...]hazard{
	{allChips, 5, vectorWritesSGPR, vectorMemory, func(p *pair) bool { return p.readAfterWrite(isa.SGPR) }},
	{allChips, 4, vectorWritesSGPR, divideFMA, func(p *pair) bool { return p.writes(isa.VCC) }},
	{allChips, 4, vectorWritesSGPR, oneLane, func(p *pair) bool { return p.writes(p.later.Args[2]) }},
	{allChips, 2, writesVGPR, dpp, func(p *pair) bool { return p.readAfterWrite(isa.VGPR) }},
	{allChips, 5, vectorWritesSGPR, dpp, func(p *pair) bool { return p.writes(isa.EXEC) }},
	{allChips &^ isa.GFX942, 1, wideStore, vectorALU, (*pair).overwritesData},
	{allChips, 2, setsRegister, usesRegister, (*pair).sameHardwareRegister},
	{isa.GFX900 | isa.GFX942, 1, scalarWritesM0, scalarIndexed, func(*pair) bool { return true }},

	{isa.GFX942, 2, wideStore, vectorALU, (*pair).overwritesData},
	{isa.GFX942, 2, vectorWritesSGPR, vectorALU, (*pair).readsSGPRAsData},
	{isa.GFX942, 4, vectorWritesSGPR, oneLane, func(p *pair) bool { return p.writes(isa.EXEC) }},
	{isa.GFX942, 1, writesVGPR, oneLane, func(p *pair) bool { return p.earlier.Op.Format.IsVALU() && p.writes(vgpr(p.later.Args[1])) }},
	{isa.GFX942, 1, transcendental, vectorALU, func(p *pair) bool { return !p.later.Op.Has(isa.Transcendental) && p.readAfterWrite(isa.VGPR) }},
	{isa.GFX942, 1, partialWrite, vectorALU, func(p *pair) bool { return p.readAfterWrite(isa.VGPR) || p.writes(vgpr(p.later.Args[0])) }},
	{isa.GFX942, 3, dotProduct, vectorOrMemory, (*pair).usesDotProduct},
}

func traits(in *isa.Inst) (t trait) {
	op := in.Op
	mark := func(has trait, holds bool) {
		if holds {
			t |= has
		}
	}
	mark(writesVGPR, in.Args[0].Kind == isa.VGPR && op.Slots[0].Def)
	mark(vectorOrMemory, op.Format >= isa.VOP1)
	switch {
	case op.Format.IsVALU():
		mark(vectorWritesSGPR, in.Args[0].Kind == isa.SGPR || in.Args[1].Kind == isa.SGPR && op.Slots[1].Def)
		mark(divideFMA, op.Has(isa.ReadsVCC))
		mark(oneLane, op.Has(isa.OneLane))
		mark(dpp, in.Encoding == isa.DPP)
		mark(transcendental, op.Has(isa.Transcendental))
		mark(partialWrite, in.Args[0].Part != isa.Dword || in.Args[0].Mods&isa.High != 0 || op.Has(isa.HighHalf))
		mark(dotProduct, strings.HasPrefix(op.Name, "v_dot"))
		return t | vectorALU
	case op.Format.IsVMEM():
		mark(wideStore, storedData(in).Dwords > 2 && (op.Format != isa.MUBUF || in.Args[3].Kind != isa.SGPR))
		return t | vectorMemory
	case op.Format == isa.SALU:
		mark(scalarWritesM0, in.Args[0].Is(isa.M0) && op.Slots[0].Def || op.Has(isa.WritesM0))
		mark(scalarIndexed, op.Has(isa.ReadsM0) && !op.Has(isa.WritesM0))
		mark(setsRegister|usesRegister, op.Does == "setRegister")
		mark(usesRegister, op.Does == "getRegister")
	}
	return t
}

func storedData(in *isa.Inst) isa.Operand {
	for i, slot := range in.Op.Slots {
		if in.Op.Has(isa.Stores) && slot.Use && slot.Class&isa.TakesAGPR != 0 {
			return in.Args[i]
		}
	}
	return isa.Operand{}
}

func vgpr(o isa.Operand) isa.Operand {
	if o.Kind != isa.VGPR {
		return isa.Operand{}
	}
	return o
}

type pair struct {
	chip           *isa.Chip
	earlier, later *isa.Inst
	reads, written []isa.Operand // scratch space
}

func (p *pair) writes(register isa.Operand) bool {
	p.written = p.earlier.Writes(p.written[:0])
	for _, written := range p.written {
		if written.Overlaps(register) {
			return true
		}
	}
	return false
}

func (p *pair) readAfterWrite(kind isa.Kind) bool {
	p.reads = p.chip.Reads(p.reads[:0], p.later)
	for _, read := range p.reads {
		if read.Kind == kind && p.writes(read) {
			return true
		}
	}
	return false
}

func (p *pair) readsSGPRAsData() bool {
	for _, source := range p.later.Operands()[p.later.Op.Defs():] {
		if source.Kind == isa.SGPR && p.writes(source) {
			return true
		}
	}
	return false
}

func (p *pair) overwritesData() bool { return storedData(p.earlier).Overlaps(p.later.Args[0]) }

func (p *pair) sameHardwareRegister() bool {
	return (p.earlier.Args[0].Value^p.later.Args[p.later.Op.Defs()].Value)&63 == 0
}

// usesDotProduct lets a run of one opcode accumulate without waiting.
func (p *pair) usesDotProduct() bool {
	if p.earlier.Op == p.later.Op {
		return p.writes(p.later.Args[1]) || p.writes(p.later.Args[2])
	}
	return p.readAfterWrite(isa.VGPR) || p.writes(vgpr(p.later.Args[0]))
}

type spacer struct {
	pair
	code   []isa.Inst
	blocks []isa.Block
	traits []trait
	nops   []uint8 // the wait states to add before each instruction
	clause clause
}

func insertNops(chip *isa.Chip, code []isa.Inst) []isa.Inst {
	s := spacer{chip: chip, code: code, blocks: isa.Blocks(code), traits: make([]trait, len(code)), nops: make([]uint8, len(code))}
	for i := range code {
		s.traits[i] = traits(&code[i])
	}
	added := 0
	for b, block := range s.blocks {
		for i := block.Start; i < block.End; i++ {
			s.later = &code[i]
			var candidates uint32
			for h := range hazards {
				if s.traits[i]&hazards[h].later != 0 && chip.Is(hazards[h].chips) {
					candidates |= 1 << h
				}
			}
			if candidates != 0 {
				s.nops[i] = uint8(s.missing(candidates, b, i, 0))
			}
			if chip.MayReplay && s.clause.mustBreak(chip, s.later, s.nops[i] > 0) {
				s.nops[i] = 1
			}
			added += int(min(s.nops[i], 1))
		}
	}
	if added == 0 {
		return code
	}
	out, nop := make([]isa.Inst, 0, len(code)+added), isa.Make(isa.Lookup("s_nop"))
	for i := range code {
		if s.nops[i] > 0 {
			nop.Args[0], nop.Origin = isa.Imm(int64(s.nops[i]-1)), code[i].Origin
			out = append(out, nop)
		}
		out = append(out, code[i])
	}
	return out
}

// missing looks back from before instruction i of a block, along every path, for the worst of the candidate hazards.
func (s *spacer) missing(candidates uint32, block, i, passed int) (worst int) {
	for i--; i >= s.blocks[block].Start; i-- {
		if s.earlier = &s.code[i]; s.earlier.Op == isa.Label {
			continue
		}
		for rest := candidates; rest != 0; rest &= rest - 1 {
			if h := &hazards[bits.TrailingZeros32(rest)]; s.traits[i]&h.earlier != 0 && h.states-passed > worst && h.meet(&s.pair) {
				worst = h.states - passed
			}
		}
		if passed += 1 + int(s.nops[i]); s.earlier.Op.Format == isa.SOPP && s.earlier.Op.Name == "s_nop" {
			passed += int(s.earlier.Args[0].Value & 7)
		}
		if passed >= reach {
			return worst
		}
	}
	for _, pred := range s.blocks[block].Preds {
		worst = max(worst, s.missing(candidates, pred, s.blocks[pred].End, passed))
	}
	return worst
}

// A clause is a run of scalar, or of vector, memory instructions. After a page fault all of it may
// be issued again, so none of it may overwrite what any of it reads, and no store may follow a load.
type clause struct {
	isScalar       bool
	reads, written isa.RegisterSet
	hasResult      bool
	operands       []isa.Operand
}

// mustBreak adds an instruction, and reports whether it must start a new clause that it would not otherwise.
func (c *clause) mustBreak(chip *isa.Chip, in *isa.Inst, followsNop bool) bool {
	isScalar := in.Op.Format == isa.SMEM
	if in.Op == isa.Label {
		return false
	}
	if isMemory := isScalar || in.Op.Format.IsVMEM(); !isMemory || isScalar != c.isScalar || followsNop {
		if c.isScalar, c.hasResult = isScalar, false; len(c.operands) > 0 {
			c.reads, c.written, c.operands = isa.RegisterSet{}, isa.RegisterSet{}, c.operands[:0]
		}
		if !isMemory {
			return false
		}
	}
	c.operands = chip.Reads(c.operands[:0], in)
	c.reads.Add(c.operands...)
	c.written.Add(in.Args[:in.Op.Defs()]...)
	if c.hasResult && (in.Op.Has(isa.Stores) || c.reads.Meets(&c.written)) {
		c.mustBreak(chip, in, true)
		return true
	}
	c.hasResult = c.hasResult || in.Op.Defs() > 0
	return false
}
