package native

import (
	"github.com/volsim/volsim/sim/lane"
	"github.com/volsim/volsim/sim/micro"
	"github.com/volsim/volsim/sim/vector"
	"github.com/volsim/volsim/sim/x86"
)

// general is a general register, one or two words wide.
func general(register x86.Operand, words int) x86.Operand {
	if words == 2 {
		return register.As(x86.R64)
	}
	return register.As(x86.R32)
}

// scalar returns where a scalar can be read. A constant is put in temp.
func (c *compiler) scalar(o micro.Operand, temp x86.Operand) x86.Operand {
	if o.Place > micro.InConst {
		return c.word(o)
	}
	c.MoveConst(temp, o.Value)
	return temp
}

// fetch may overwrite rcx.
func (c *compiler) fetch(dst x86.Operand, o micro.Operand) x86.Operand {
	if dst.Kind == x86.R64 && o.Place == micro.InWord && (c.narrow[o.Index] || c.narrow[o.Index+1]) {
		// One load of what two stores wrote would wait for both to reach the cache.
		c.Do(x86.MOV, ecx, c.word(o.Next(1)))
		c.Emit(x86.I(x86.SHLI, rcx).With(32))
		c.Do(x86.MOV, dst.As(x86.R32), c.word(o))
		c.Do(x86.OR, dst, rcx)
	} else if from := c.scalar(o, dst); from != dst {
		c.Do(x86.MOV, dst, from)
	}
	return dst
}

// scalarForms lists the operations that steer loops and make addresses, and so are worth doing in
// general registers. Any other runs its vector recipe, and keeps the first lane.
var scalarForms = [lane.Count]struct {
	op   x86.Op
	cond x86.Cond
}{
	lane.Mov: {op: x86.MOV}, lane.Mov64: {op: x86.MOV},
	lane.Add: {op: x86.ADD}, lane.Add64: {op: x86.ADD},
	lane.Sub: {op: x86.SUB}, lane.Sub64: {op: x86.SUB},
	lane.Mul: {op: x86.IMUL}, lane.Mul64: {op: x86.IMUL}, lane.MulWideU: {op: x86.IMUL}, lane.MulWideS: {op: x86.MOVSXD},
	lane.And: {op: x86.AND}, lane.And64: {op: x86.AND},
	lane.Or: {op: x86.OR}, lane.Or64: {op: x86.OR},
	lane.Xor: {op: x86.XOR}, lane.Xor64: {op: x86.XOR},
	lane.AndNot: {op: x86.ANDN}, lane.AndNot64: {op: x86.ANDN}, lane.Select: {op: x86.NOT},
	lane.Shl: {op: x86.SHLX}, lane.Shl64: {op: x86.SHLX},
	lane.Shr: {op: x86.SHRX}, lane.Shr64: {op: x86.SHRX},
	lane.Sar: {op: x86.SARX}, lane.Sar64: {op: x86.SARX},
	lane.PopCount: {op: x86.POPCNT}, lane.PopCount64: {op: x86.POPCNT},
	lane.LeadingZeros: {op: x86.LZCNT}, lane.LeadingZeros64: {op: x86.LZCNT},
	lane.TrailingZeros: {op: x86.TZCNT}, lane.TrailingZeros64: {op: x86.TZCNT},
	lane.MinU: {x86.CMOV, x86.Above}, lane.MinS: {x86.CMOV, x86.Larger},
	lane.MaxU: {x86.CMOV, x86.Below}, lane.MaxS: {x86.CMOV, x86.Less},
	lane.Eq: {x86.SET, x86.Equal}, lane.Eq64: {x86.SET, x86.Equal},
	lane.Ne: {x86.SET, x86.NotEqual}, lane.Ne64: {x86.SET, x86.NotEqual},
	lane.LtU: {x86.SET, x86.Below}, lane.LtU64: {x86.SET, x86.Below},
	lane.LeU: {x86.SET, x86.NotAbove}, lane.LeU64: {x86.SET, x86.NotAbove},
	lane.LtS: {x86.SET, x86.Less}, lane.LtS64: {x86.SET, x86.Less},
	lane.LeS: {x86.SET, x86.NotLarger}, lane.LeS64: {x86.SET, x86.NotLarger},
}

func (c *compiler) computeScalar(op *micro.Op) {
	if c.combineBallots(op) {
		return
	}
	c.hoist(op)
	form, shape := scalarForms[op.Lane], op.Shape()
	defer func() {
		for word := range int32(shape[0]) {
			c.narrow[op.Dst.Index+word] = shape[0] == 1 || form.op == 0
		}
	}()
	if form.op == 0 {
		c.computeFirstLane(op)
		return
	}
	a, b := c.fetch(general(rax, int(shape[1])), op.A), general(rdx, int(shape[2]))
	if shape[2] > 0 {
		c.fetch(b, op.B)
	}
	result := general(rax, int(shape[0]))
	switch form.op {
	case x86.NOT:
		c.Do(x86.AND, b, a)
		c.Do(x86.ANDN, a, a, c.scalar(op.C, ecx))
		c.Do(x86.OR, a, b)
	case x86.MOVSXD:
		c.Do(x86.MOVSXD, rax, a)
		c.Do(x86.MOVSXD, rdx, b)
		c.Do(x86.IMUL, rax, rdx)
	case x86.SET:
		c.Do(x86.CMP, a, b)
		c.Emit(x86.I(x86.SET, eax).If(form.cond))
		c.Do(x86.MOVZX8, eax, eax)
		c.Do(x86.NEG, eax)
	case x86.POPCNT, x86.LZCNT, x86.TZCNT:
		c.Do(form.op, a, a)
	case x86.MOV:
	default:
		c.combine(op.Lane, result, b.As(result.Kind))
	}
	c.Do(x86.MOVTO, c.word(op.Dst), result)
}

// combine emits a = op(a, b) for an operation that the host has.
func (c *compiler) combine(op lane.Op, a, b x86.Operand) {
	switch form := scalarForms[op]; form.op {
	case x86.ANDN:
		c.Do(form.op, a, b, a)
	case x86.SHLX, x86.SHRX, x86.SARX:
		c.Do(form.op, a, a, b)
	case x86.CMOV:
		c.Do(x86.CMP, a, b)
		c.Emit(x86.I(x86.CMOV, a, b).If(form.cond))
	default:
		c.Do(form.op, a, b)
	}
}

func (c *compiler) computeFirstLane(op *micro.Op) {
	g, shape := &c.run.single, op.Shape()
	g.Reset()
	var operands [3]vector.Pair
	for i, source := range [...]micro.Operand{op.A, op.B, op.C} {
		for word := range int(shape[i+1]) {
			if operands[i][word] = g.Const(uint32(source.Next(word).Value)); source.Place > micro.InConst {
				operands[i][word] = g.Word(c.word(source.Next(word)))
			}
		}
	}
	value, ok := g.Apply(op.Lane, operands[0], operands[1], operands[2])
	if !ok {
		c.handOver(op)
		return
	}
	// The result may replace an operand, so it waits in scratch until all of it is known.
	for word := range int(shape[0]) {
		g.StoreWord(scratchBase.At(offsetsAt+4*word), value[word])
	}
	g.Emit(c, false)
	for word := range int(shape[0]) {
		c.Do(x86.MOV, eax, scratchBase.At(offsetsAt+4*word))
		c.Do(x86.MOVTO, c.word(op.Dst.Next(word)), eax)
	}
}

func (c *compiler) readOrWriteLane(op *micro.Op) {
	switch {
	case op.A.Place >= micro.InMask:
		c.handOver(op)
		return
	case op.Code == micro.ReadLane:
		c.hoist(op)
	default:
		c.flush()
	}
	c.Emit(x86.I(x86.ANDI, c.fetch(ecx, op.B)).With(c.plan.Lanes - 1))
	c.fetchLane(eax, op.A, rcx)
	if op.Code == micro.ReadLane {
		c.Do(x86.MOVTO, c.word(op.Dst), eax)
	} else {
		c.Do(x86.MOVTO, here(c.row(op.Dst)), eax)
	}
}

// fetchLane reads one lane's word of a row or a scalar.
func (c *compiler) fetchLane(dst x86.Operand, o micro.Operand, laneID x86.Operand) {
	if o.Place == micro.InRow {
		c.Do(x86.MOV, dst, c.row(o).Plus(laneID, 4))
	} else {
		c.fetch(dst, o)
	}
}

// fetchWide is fetchLane for two words.
func (c *compiler) fetchWide(dst x86.Operand, o micro.Operand, laneID, temp x86.Operand) {
	c.fetchLane(dst.As(x86.R32), o, laneID)
	c.fetchLane(temp.As(x86.R32), o.Next(1), laneID)
	c.Emit(x86.I(x86.SHLI, temp).With(32))
	c.Do(x86.OR, dst, temp)
}
