package volsim_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/oracle"
	"github.com/volsim/volsim/sim/audit"
)

// auditedIR reads a kernel from testdata, and fills in the words that differ between vendors.
func auditedIR(t *testing.T, name, target string) *volsim.File {
	text, err := os.ReadFile("testdata/audit/" + name + ".ll")
	if err != nil {
		t.Fatal(err)
	}
	triple, words := "amdgcn-amd-amdhsa", strings.NewReplacer(
		"KERNEL", "amdgpu_kernel", "LOCAL_ID", "llvm.amdgcn.workitem.id.x", "GROUP_ID", "llvm.amdgcn.workgroup.id.x",
		"BARRIER", "fence release call void @llvm.amdgcn.s.barrier() fence acquire", "PRIVATE", "ptr addrspace(5)", " ALLOCA_SPACE", ", addrspace(5)")
	if strings.HasPrefix(target, "sm_") {
		triple, words = "nvptx64-nvidia-cuda", strings.NewReplacer(
			"KERNEL", "ptx_kernel", "LOCAL_ID", "llvm.nvvm.read.ptx.sreg.tid.x", "GROUP_ID", "llvm.nvvm.read.ptx.sreg.ctaid.x",
			"BARRIER", "call void @llvm.nvvm.barrier0()", "PRIVATE", "ptr", " ALLOCA_SPACE", "")
	}
	return &volsim.File{Name: name + ".ll", Text: fmt.Sprintf("target triple = %q\n%s", triple, words.Replace(string(text)))}
}

// eachAssembly calls back with our assembly for a kernel and with llc's, on three targets.
func eachAssembly(t *testing.T, name string, check func(t *testing.T, ir *volsim.File, assembly string)) {
	for _, target := range []string{"gfx900", "gfx942", "sm_80"} {
		ir := auditedIR(t, name, target)
		t.Run(name+"/"+target+"/ours", func(t *testing.T) {
			program, err := volsim.Compile(t.Context(), ir, volsim.Options{Target: target, Registers: 16})
			if err != nil {
				t.Fatal(err)
			}
			check(t, ir, program.Assembly.Text)
		})
		t.Run(name+"/"+target+"/llc", func(t *testing.T) {
			check(t, ir, oracle.Run(t, ir.Text, "llc-22", append(llcOptions(target, false), "-amdgpu-atomic-optimizer-strategy=None")...))
		})
	}
}

func auditAssembly(t *testing.T, ir *volsim.File, assembly string, grid, block int) *volsim.AuditResult {
	t.Helper()
	file, _ := volsim.NewFile("k.s", []byte(assembly))
	args, _ := volsim.ParseArgs([]string{"i32[1024]=random"}, volsim.ArgLimits{})
	result, err := volsim.Audit(t.Context(), ir, file, volsim.Options{}, volsim.Launch{Grid: [3]int{grid}, Block: [3]int{block}, Args: args})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAuditRaisesNoFalseAlarm(t *testing.T) {
	for _, name := range []string{"warp-sum", "wait-for-wave", "wait-for-group", "tickets", "lock", "freedoms", "load-after-atomic"} {
		eachAssembly(t, name, func(t *testing.T, ir *volsim.File, assembly string) {
			result := auditAssembly(t, ir, assembly, 2, 128)
			if result.Findings != nil || slices.ContainsFunc(result.Accesses, func(a volsim.AuditedAccess) bool { return a.Count == 0 }) {
				t.Errorf("findings %v, accesses %v", result.Findings, result.Accesses)
			}
		})
	}
}

func TestAuditPlacesObjectsAmongLookalikes(t *testing.T) {
	for _, name := range []string{"reused-slot-load", "reused-slot-store", "equal-frames", "narrow-atomic", "plain-lookalike"} {
		file, targets, launch := loadWithOptions(t, "testdata/audit/"+name+".ll", true)
		result := must(volsim.Audit(t.Context(), file, nil, targets[0], must(launch.Make(volsim.ArgLimits{}))(t)))(t)
		if result.Findings != nil {
			t.Errorf("%s: %v", name, result.Findings)
		}
	}
}

func TestAuditFollowsInlinePTX(t *testing.T) {
	file, targets, flags := loadWithOptions(t, "testdata/audit/inline.ll", true)
	launch := func() volsim.Launch { return must(flags.Make(volsim.ArgLimits{}))(t) }
	result := must(volsim.Audit(t.Context(), file, nil, targets[0], launch()))(t)
	if want := strings.Count(file.Text, ".volatile"); result.Findings != nil || len(result.Accesses) != want {
		t.Fatalf("findings %v, and %v for %d accesses", result.Findings, result.Accesses, want)
	}
	interpreted := must(result.Kernel.Interpret(t.Context(), launch()))(t)
	if got, want := interpreted.Launch.Args[0].Bytes, result.Launch.Args[0].Bytes; interpreted.Findings != nil || !slices.Equal(got, want) {
		t.Errorf("the interpreter finds %v and leaves\n%x, but the simulator\n%x", interpreted.Findings, got, want)
	}
	if checked := must(result.Kernel.Check(t.Context(), launch()))(t); checked.Findings != nil {
		t.Errorf("check finds %v", checked.Findings)
	}
	stripped := must(volsim.NewFile("k.ptx", []byte(strings.Replace(result.Kernel.Assembly.Text, "ld.volatile.shared", "ld.shared", 1))))(t)
	if m := must(volsim.Audit(t.Context(), file, stripped, targets[0], launch()))(t).Mismatch; m == nil || m.Flaw != audit.Unmarked {
		t.Errorf("without .volatile the mismatch is %v", m)
	}
}

func TestAuditAndMergedAtomics(t *testing.T) {
	ir := auditedIR(t, "tickets", "gfx900")
	if result := auditAssembly(t, ir, oracle.Run(t, ir.Text, "llc-22", "-mcpu=gfx900"), 2, 128); result.Mismatch == nil || !strings.Contains(result.Mismatch.Message, "total") {
		t.Errorf("llc makes one volatile atomic for a whole wave, but the findings are %v", result.Findings)
	}
	ir.Text = strings.Replace(ir.Text, "volatile fadd", "fadd", 1)
	if result := auditAssembly(t, ir, oracle.Run(t, ir.Text, "llc-22", "-mcpu=gfx900"), 2, 128); result.Findings != nil {
		t.Errorf("atomics that are not volatile may be merged, but the findings are %v", result.Findings)
	}
}

// A mutation spoils the access on one line. It returns nil if it does not apply there.
type mutation struct {
	name  string
	flaw  audit.Flaw // that must be reported for some line
	apply func(lines []string, at, next int) []string
}

func respelling(pairs ...string) func([]string, int, int) []string {
	return func(lines []string, at, _ int) []string {
		if respelt := strings.NewReplacer(pairs...).Replace(lines[at]); respelt != lines[at] && !strings.Contains(respelt, "atom") {
			return slices.Replace(lines, at, at+1, respelt)
		}
		return nil
	}
}

var mutations = []mutation{
	{"dropped", audit.Missing, func(lines []string, at, _ int) []string { return slices.Replace(lines, at, at+1, "") }},
	{"repeated", audit.Surplus, func(lines []string, at, _ int) []string { return slices.Insert(lines, at, lines[at]) }},
	{"swapped", audit.OutOfOrder, func(lines []string, at, next int) []string {
		if next < 0 {
			return nil
		}
		return slices.Delete(slices.Insert(lines, next+1, lines[at]), at, at+1)
	}},
	{"narrowed", audit.WrongWidth, respelling("load_dword ", "load_ushort ", "store_dword ", "store_short ",
		"read_b32", "read_u16", "write_b32", "write_b16", ".b32", ".b16", ".u32", ".u16")},
	{"widened", audit.WrongWidth, respelling("_ubyte", "_ushort", "store_byte", "store_short", "_u8", "_u16", "_b8", "_b16", ".b8", ".b16", ".u8", ".u16")},
	{"stripped", audit.Unmarked, respelling(" glc", "", " sc0 sc1", "", ".volatile", "")},
	{"half stripped", "", respelling(" sc1", "")},
}

func TestAuditCatchesMutations(t *testing.T) {
	access := regexp.MustCompile(`^\s+((flat|global|buffer|scratch)_(load|store|atomic)|ds_(read|write)|(ld|st|atom)\.)`)
	// These are the compiler's own: parameters, and registers that it saves or spills.
	plain := regexp.MustCompile(`\.param|(?i)spill|reload|save|restore`)
	leavesBlock := regexp.MustCompile(`:\s*(;|//|$)|branch|\bbra\b|swappc|setpc|\bcall|\bret\b`)
	eachAssembly(t, "spaces", func(t *testing.T, ir *volsim.File, assembly string) {
		if result := auditAssembly(t, ir, assembly, 1, 3); result.Findings != nil {
			t.Fatal(result.Findings)
		}
		lines := strings.Split(assembly, "\n")
		var accesses []int
		for i, line := range lines {
			if access.MatchString(line) && !plain.MatchString(line) {
				accesses = append(accesses, i)
			}
		}
		if want := strings.Count(ir.Text, " volatile i") + 1; len(accesses) != want {
			t.Fatalf("found %d accesses, want %d:\n%s", len(accesses), want, assembly)
		}
		for _, m := range mutations {
			flaws := map[audit.Flaw]bool{"": true}
			for n, at := range accesses {
				next := -1
				if n+1 < len(accesses) && !slices.ContainsFunc(lines[at:accesses[n+1]], leavesBlock.MatchString) {
					next = accesses[n+1]
				}
				if mutant := m.apply(slices.Clone(lines), at, next); mutant != nil {
					if result := auditAssembly(t, ir, strings.Join(mutant, "\n"), 1, 3); result.Mismatch == nil {
						t.Errorf("%s %s is not caught; findings %v", m.name, lines[at], result.Findings)
					} else {
						flaws[result.Mismatch.Flaw] = true
					}
				}
			}
			if !flaws[m.flaw] {
				t.Errorf("no access that was %s is reported as %q: %v", m.name, m.flaw, flaws)
			}
		}
	})
}
