package asm

import (
	"strconv"
	"strings"

	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/nvptx/isa"
)

const (
	maxVariableBytes = 1 << 30
	maxNesting       = 200 // of braces and parentheses
)

type reader struct {
	scanner
	module    *Module
	scope     *scope
	depth     int
	mnemonics map[string]*isa.Mnemonic

	// The function being read.
	function *Function
	source   Position
}

// Read parses a PTX file. Errors are *diag.Error, without the file's name.
func Read(text string) (module *Module, err error) {
	defer diag.Catch(&err)
	r := &reader{
		text: strings.TrimPrefix(text, "\uFEFF"), line: 1,
		module:    &Module{Files: map[int]string{}},
		mnemonics: map[string]*isa.Mnemonic{},
	}
	r.openScope()
	for r.next(); r.token != ""; {
		r.topLevel()
	}
	return r.module, nil
}

// nest counts a level of recursion, and returns what ends it.
func (r *reader) nest() func() {
	if r.depth++; r.depth > maxNesting {
		r.failf("nested more than %d deep", maxNesting)
	}
	return func() { r.depth-- }
}

func (r *reader) topLevel() {
	if r.note() {
		return
	}
	switch line := r.line; {
	case r.accept(".version"):
		r.next()
	case r.accept(".target"):
		r.target()
	case r.accept(".address_size"):
		if r.count() != 64 {
			diag.Failf(line, "only .address_size 64 is supported; compile for nvptx64")
		}
	case r.accept(".section"):
		r.skipThrough("}")
	case r.accept(".alias"):
		alias := r.word()
		r.expect(",")
		r.scope.names[alias] = r.named(r.word())
		r.expect(";")
	case r.accept(";"):
	default:
		r.declaration()
	}
}

func (r *reader) target() {
	for more := true; more; more = r.accept(",") {
		name := r.word()
		if number, found := strings.CutPrefix(name, "sm_"); found {
			r.module.Target = name
			r.module.SM, _ = strconv.Atoi(strings.TrimRight(number, "af")) // stays 0 if it is no number
		}
	}
}

// note reads a directive that changes no result, if one is next.
func (r *reader) note() bool {
	switch line := r.line; {
	case r.accept(".pragma"):
		r.skipThrough(";")
	case r.accept(".file"):
		number, path := r.count(), []string(nil)
		for strings.HasPrefix(r.token, `"`) {
			path = append(path, strings.Trim(r.next(), `"`))
		}
		r.module.Files[number] = strings.Join(path, "/")
		r.skipLine(line)
	case r.accept(".loc"):
		r.source = Position{r.count(), r.count()}
		r.skipLine(line)
	default:
		return false
	}
	return true
}

func (r *reader) declaration() {
	extern := r.accept(".extern")
	_ = r.accept(".visible") || r.accept(".weak") || r.accept(".common")
	switch {
	case r.token == ".entry" || r.token == ".func":
		r.readFunction()
	case r.token == ".texref" || r.token == ".surfref" || r.token == ".samplerref":
		r.failf("texture and surface references are not supported")
	case r.atDirective() && isa.SpaceNamed(r.token[1:]) != isa.Generic:
		r.variables(extern)
	default:
		r.unexpected("a PTX directive")
	}
}

func (r *reader) readFunction() {
	f := &Function{Line: r.line, Kernel: r.next() == ".entry"}
	outer := r.scope
	r.function, r.source = f, Position{}
	r.openScope()
	if !f.Kernel {
		r.skipAttribute()
		f.Results = r.parameters()
	}
	f.Name = r.word()
	f.Params = r.parameters()
	r.tuning(f)
	f.Defined = r.token == "{"

	known, declared := outer.names[f.Name]
	switch {
	case !declared:
		outer.names[f.Name] = Operand{Kind: Callee, Index: len(r.module.Functions)}
		r.module.Functions = append(r.module.Functions, f)
	case known.Kind != Callee || f.Defined && r.module.Functions[known.Index].Defined:
		diag.Failf(f.Line, "%s is defined twice", f.Name)
	case f.Defined:
		r.module.Functions[known.Index] = f
	}
	if r.accept("{") {
		r.block()
	}
	r.closeScope()
	if len(outer.jumps) > 0 {
		diag.Failf(outer.jumps[0].line, "%s has no label %s", f.Name, outer.jumps[0].operand.Name)
	}
	r.function = nil
}

func (r *reader) parameters() (params []*Variable) {
	if !r.accept("(") {
		return nil
	}
	r.list(")", func() {
		v, width := r.variableType()
		if v.Space != isa.Param && (v.Space != isa.Reg || r.function.Kernel) {
			r.failf("this parameter must be .param, not .%s", v.Space)
		}
		param := r.declare(v, width)
		if param.Space == isa.Reg {
			param.Register = r.named(param.Name)
		}
		params = append(params, param)
	})
	return params
}

// tuning reads the directives between a function's parameters and its body.
func (r *reader) tuning(f *Function) {
	shape := func() [3]int {
		sizes := [3]int{r.count(), 1, 1}
		for i := 1; i < len(sizes) && r.accept(","); i++ {
			sizes[i] = r.count()
		}
		return sizes
	}
	for {
		switch {
		case r.accept(".maxntid"):
			f.MaxThreads = shape()
		case r.accept(".reqntid"):
			f.RequiredThreads = shape()
		case r.accept(".maxnreg"):
			f.MaxRegisters = r.count()
		case r.accept(".minnctapersm"):
			f.MinGroups = r.count()
		case r.accept(".maxnctapersm"), r.accept(".maxclusterrank"):
			r.count()
		case r.accept(".reqnctapercluster"):
			if line := r.line; shape() != [3]int{1, 1, 1} {
				f.Unsupported = diag.Errorf(line, "clusters of several groups are not supported")
			}
		case r.accept(".noreturn"), r.accept(".explicitcluster"):
		case r.token == ".pragma":
			r.note()
		default:
			return
		}
	}
}

// block reads statements through the closing brace.
func (r *reader) block() {
	defer r.nest()()
	for !r.accept("}") {
		switch {
		case r.accept("{"):
			r.openScope()
			r.block()
			r.closeScope()
		case r.accept(";"), r.note():
		case r.atDirective():
			if r.token == ".func" || r.token == ".entry" || r.token == ".visible" {
				r.unexpected(`"}"`)
			}
			r.variables(r.accept(".extern"))
		default:
			r.statement()
		}
	}
}
