package volsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	gcnasm "github.com/volsim/volsim/amdgpu/asm"
	"github.com/volsim/volsim/internal/clang"
	"github.com/volsim/volsim/internal/diag"
	"github.com/volsim/volsim/isel/read"
	"github.com/volsim/volsim/isel/ssa"
	ptxasm "github.com/volsim/volsim/nvptx/asm"
	ptx "github.com/volsim/volsim/nvptx/isa"
)

// ClangOptions say how source files and bitcode become IR.
type ClangOptions struct {
	Program     string   // by default the newest clang or clang-N on PATH
	Defines     []string // NAME or NAME=VALUE
	IncludeDirs []string
	AsWritten   bool // skip clang's passes, which merge and drop plain accesses before volsim sees them
	Confined    bool // the text is a stranger's: it can include only volsim's and clang's own headers
}

// Source is a File that has been read for one target.
type Source struct {
	*File
	Target Target
	IR     string      // the file's text, or what clang made of it; the lines of ssa.Pos are its lines
	Module *ssa.Module // before any pass; nil for assembly. Clone it before changing it.
	// A file of assembly has one of these.
	GCN *gcnasm.Module
	PTX *ptxasm.Module

	Notes    []string // what the user should know about how the file was read
	Warnings string   // clang's

	instances map[string]string // the symbol of the template instance that Options.Kernel named
}

// Read picks the target, runs clang if the file needs it, and parses the result.
func (f *File) Read(ctx context.Context, options Options) (*Source, error) {
	if f.Language == Litmus {
		return nil, f.errorf("a litmus test can only be explored: use volsim explore")
	}
	s := &Source{File: f}
	var err error
	if options.Target != "" {
		if s.Target, err = TargetNamed(options.Target); err != nil {
			return nil, err
		}
	}
	if f.Language.IsAssembly() {
		err = s.readAssembly()
	} else {
		err = s.readIR(ctx, options)
	}
	if err == nil {
		return s, nil
	}
	if guess := f.looksLike(); guess != f.Language && f.Language != Bitcode && (guess != CUDA || f.Language != HIP) {
		err = fmt.Errorf("%w\nThis looks like %s, not %s: try a name that ends in %s", err, guess, f.Language, guess.Extension())
	}
	return nil, err
}

func (s *Source) readIR(ctx context.Context, options Options) (err error) {
	if s.IR = s.Text; s.Language >= Bitcode {
		if err := s.runClang(ctx, options); err != nil {
			return err
		}
	}
	if s.Target == (Target{}) {
		s.chooseTarget(read.Peek(s.IR))
	}
	s.Target.prepare()
	if s.Module, err = read.Text(s.Name, s.IR, read.Options{Vendor: s.Target.Vendor(), LegacySpaces: options.LegacySpaces}); err != nil {
		return s.Locate(err)
	}
	s.Notes = append(s.Notes, s.Module.Notes...)
	return nil
}

// chooseTarget takes the chip that the IR names, or else the nearest that volsim has.
func (s *Source) chooseTarget(origin read.Origin) {
	var err error
	if s.Target, err = TargetNamed(origin.Chip); err == nil {
		return
	}
	s.Target = defaultTarget(origin.Vendor)
	if sm, named := strings.CutPrefix(origin.Chip, "sm_"); named {
		number, _ := strconv.Atoi(strings.TrimRight(sm, "af"))
		s.Target = Target{PTX: ptx.ChipFor(number)}
	} else if !strings.HasPrefix(origin.Chip, "gfx") {
		return
	}
	s.Notes = append(s.Notes, fmt.Sprintf("the file names %s, which volsim does not have, so %s stands in", origin.Chip, s.Target))
}

func (s *Source) runClang(ctx context.Context, options Options) error {
	if s.Target == (Target{}) && s.Language == CUDA {
		s.Target = defaultTarget(ssa.NVIDIA)
	} else if s.Target == (Target{}) && s.Language.IsSource() {
		s.Target = defaultTarget(ssa.AMD)
	}
	request := s.clangRequest(options.Clang)
	if strings.HasSuffix(strings.TrimSpace(options.Kernel), ">") && (s.Language == CUDA || s.Language == HIP) {
		request.Template = options.Kernel
	}
	out, err := clang.Compile(ctx, request)
	if err != nil {
		return err
	}
	s.IR, s.Warnings, s.instances = out.IR, out.Warnings, map[string]string{request.Template: out.Kernel}
	if s.Language.IsSource() && options.Clang.AsWritten {
		s.Notes = append(s.Notes, out.Clang+" ran without its passes, so the accesses start as they are written")
	} else if s.Language.IsSource() {
		s.Notes = append(s.Notes, out.Clang+" optimised the source first, at -O2; --clang-passes=false starts from the accesses as they are written")
	}
	if out.HostCode {
		s.Notes = append(s.Notes, "host code is not run: the launch and its arguments come from the options")
	}
	return nil
}

func (s *Source) clangRequest(options ClangOptions) clang.Request {
	r := clang.Request{
		Name: s.Name, Text: s.Text, Clang: options.Program, Defines: options.Defines, IncludeDirs: options.IncludeDirs,
		AsWritten: options.AsWritten, Confined: options.Confined,
		Language: [...]clang.Language{Bitcode: clang.Bitcode, CUDA: clang.CUDA, HIP: clang.HIP, OpenCL: clang.OpenCL}[s.Language],
	}
	if s.Language.IsSource() {
		r.Chip = s.Target.String()
	}
	return r
}

// HostIR compiles the host side of a CUDA or HIP file, without optimising it.
func (s *Source) HostIR(ctx context.Context, options ClangOptions) (string, error) {
	if s.Language != CUDA && s.Language != HIP {
		return "", s.errorf("%s has no host side", s.Language)
	}
	return clang.CompileHost(ctx, s.clangRequest(options))
}

func (s *Source) readAssembly() (err error) {
	if s.Target != (Target{}) && (s.Language == GCN) != (s.Target.GCN != nil) {
		return s.errorf("this is %s, which %s does not run", s.Language, s.Target)
	}
	if s.Language == GCN {
		if s.GCN, err = gcnasm.Read(s.Text, s.Target.GCN); err == nil {
			s.Target.GCN = s.GCN.Chip
		}
	} else if s.PTX, err = ptxasm.Read(s.Text); err == nil {
		s.Target.PTX = cmp.Or(s.Target.PTX, ptx.ChipFor(s.PTX.SM))
	}
	return diag.Locate(err, s.Name, s.Text)
}

// Place is a line that the user wrote.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, max(p.Line, 1)) }

// From words the place for a message about a file: as "line 3", unless it is in another.
func (p Place) From(file string) string {
	if p.File != file {
		return p.String()
	}
	return fmt.Sprint("line ", p.Line)
}

// PlaceOf is the line of source if the file is source, and else the line of IR.
func (s *Source) PlaceOf(pos ssa.Pos) Place {
	switch {
	case !s.Language.IsSource():
		return Place{s.Name, int(pos.Line)}
	case pos.SourceLine == 0:
		return Place{File: s.Name}
	}
	return Place{s.Module.SourceFiles[pos.SourceFile], int(pos.SourceLine)}
}

// Locate makes an error at a line of the IR, such as a function's Refusal, an error in the user's file.
func (s *Source) Locate(err error) error {
	e, isInput := errors.AsType[*InputError](err)
	if !isInput {
		return err
	}
	located := InputError{Line: e.Line, Message: e.Message}
	if !s.Language.IsSource() {
		return diag.Locate(&located, s.Name, s.IR)
	}
	// The reader may have stopped before the line's debug information, so the text is asked.
	lines := strings.Split(s.IR, "\n")
	located.Line = 0
	if id := regexp.MustCompile(`!dbg (!\d+)`).FindStringSubmatch(lines[min(max(e.Line, 1), len(lines))-1]); id != nil {
		if line := regexp.MustCompile(`(?m)^` + id[1] + ` = .*?\bline: (\d+)`).FindStringSubmatch(s.IR); line != nil {
			located.Line, _ = strconv.Atoi(line[1])
		}
	}
	return diag.Locate(&located, s.Name, s.Text)
}
