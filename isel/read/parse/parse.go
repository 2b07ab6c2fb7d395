// Package parse turns LLVM IR of any version from 4 to 22 into an llir module. llir stops at
// LLVM 14, so the text is first respelt, token by token and with every line kept in place:
//
//	%3 = load i32, ptr addrspace(1) %p, align 4, !tbaa !5    becomes
//	%$3 = load i32, i8 addrspace(1)* %p
//
// llir is slow and keeps no positions, so it sees only types, operands and control flow. Lines,
// flags, attributes and metadata go into notes that lie parallel to its lists.
package parse

import (
	"strings"

	"github.com/llir/llvm/ir"

	"github.com/volsim/volsim/internal/diag"
)

// The limits on the text.
const (
	MaxFileSize     = 64 << 20
	MaxNesting      = 200
	MaxIntegerWidth = 8192
	maxTokenLength  = 4096
)

// File is a module and the notes on it.
type File struct {
	Module *ir.Module
	// Funcs and Globals match the module's lists. Its further functions are intrinsics.
	Funcs          []*Func
	Globals        []Symbol
	Triple, Layout string
	TripleLine     int
	Constructors   bool // llvm.global_ctors lists some
	OpaquePointers bool

	names   names             // the global ones
	nodes   map[string]string // the text of metadata and of attribute groups, by !name or #number
	sources map[string]Source
}

// Symbol is the note on a variable.
type Symbol struct {
	Line  int32
	Align int
}

// Func is the note on a function.
type Func struct {
	Line       int32
	Convention string
	Insts      []Inst // for each instruction and terminator in turn

	trailer string // the text after the parameters
	names   names
}

// Inst is the note on an instruction.
type Inst struct {
	Line     int32
	Flags    Flags
	Align    int
	Fixed    int    // the parameters of a Variadic call's type
	Update   string // the operation of an atomicrmw
	Location string // the !dbg node
	Accuracy string // the !fpmath node
}

// Flags are an instruction's flags, and the metadata that only has to be there.
type Flags uint16

// The flags.
const (
	NoUnsignedWrap Flags = 1 << iota
	Variadic
	NoSignedWrap
	InBounds
	Approximate
	Contract
	Inexact
	Invariant
	NonTemporal
	DirectedRounding
	Swapped // llir has an icmp's operands the other way round
)

// Text parses a file. Its errors are *diag.Error, without the file's name.
func Text(text string) (file *File, err error) {
	defer diag.Catch(&err)
	if len(text) > MaxFileSize {
		diag.Failf(0, "the file is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	if strings.HasPrefix(text, "BC\xC0\xDE") {
		diag.Failf(0, "this is LLVM bitcode, not text; name the file .bc")
	}
	r := respeller{
		text: strings.TrimPrefix(text, "\uFEFF"), line: 1,
		file: &File{nodes: map[string]string{}, sources: map[string]Source{}},
		out:  make([]byte, 0, len(text)*3/4), outLine: 1, bodies: map[string]int{}, roles: roles(),
	}
	r.module()
	r.file.Module = r.parse()
	return r.file, nil
}
