package volsim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/internal/oracle"
)

// In a shape, "Wx" stores the thread's number to x, "Rx" loads it and "Ux" exchanges it, each with the
// ordering after its colon, and "F" is a fence. Each is ordered enough to have only the outcomes of an interleaving.
var orderedShapes = []struct {
	name, threads string
	weak          bool // between groups, once its orderings are relaxed
}{
	{"message passing", "Wx Wy:release | Ry:acquire Rx", true},
	{"message passing by fences", "Wx F:release Wy:monotonic | Ry:monotonic F:acquire Rx", true},
	{"message passing by exchanges", "Wx Uy:release | Uy:acquire Rx", true},
	{"a load before a release", "Rx Wy:release | Ry:acquire Wx", true},
	{"store buffering", "Wx:seq_cst Ry:seq_cst | Wy:seq_cst Rx:seq_cst", true},
	{"store buffering by fences", "Wx:monotonic F:seq_cst Ry:monotonic | Wy:monotonic F:seq_cst Rx:monotonic", true},
	{"two writes each", "Wx:seq_cst Wy:seq_cst | Wy:seq_cst Wx:seq_cst", true},
	{"a relayed write", "Wx:monotonic | Rx:monotonic Wy:release | Ry:acquire Rx:monotonic", true},
	{"a relayed message", "Wx Wy:release | Ry:acquire Wz:release | Rz:acquire Rx", true},
	{"independent reads", "Wx:seq_cst | Wy:seq_cst | Rx:seq_cst Ry:seq_cst | Ry:seq_cst Rx:seq_cst", true},
	{"two reads of one word", "Wx:monotonic | Rx:monotonic Rx:monotonic", false},
}

// shapeKernel runs each thread of a shape in a wave of its own, or at agent scope in a group.
func shapeKernel(threads []string, scope, inShared string) string {
	var head, body strings.Builder
	loads := 0
	for i, thread := range threads {
		fmt.Fprintf(&head, " i32 %d, label %%t%d", i*map[string]int{"workgroup": 64, "agent": 1}[scope], i)
		fmt.Fprintf(&body, "t%d:\n", i)
		first := loads
		for step := range strings.FieldsSeq(thread) {
			what, order, atomic := strings.Cut(step, ":")
			at, kind := "ptr addrspace(1) @"+what[1:], ""
			if what[1:] == inShared {
				at = "ptr addrspace(3) @near"
			}
			if atomic {
				kind, order = "atomic", fmt.Sprintf("syncscope(%q) %s", scope, order)
			}
			switch what[0] {
			case 'F':
				fmt.Fprintf(&body, "fence %s\n", order)
			case 'W':
				fmt.Fprintf(&body, "store %s i32 %d, %s %s, align 4\n", kind, i+1, at, order)
			case 'R':
				fmt.Fprintf(&body, "%%r%d = load %s i32, %s %s, align 4\n", loads, kind, at, order)
				loads++
			case 'U':
				fmt.Fprintf(&body, "%%r%d = atomicrmw xchg %s, i32 %d %s\n", loads, at, i+1, order)
				loads++
			}
		}
		for r := first; r < loads; r++ {
			fmt.Fprintf(&body, "store i32 %%r%d, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @seen, i32 %[1]d)\n", r)
		}
		body.WriteString("ret void\n")
	}
	return fmt.Sprintf(`target triple = "amdgcn-amd-amdhsa"
@x = protected addrspace(1) global i32 0
@y = protected addrspace(1) global i32 0
@z = protected addrspace(1) global i32 0
@seen = protected addrspace(1) global [4 x i32] zeroinitializer
@near = internal addrspace(3) global i32 undef
declare i32 @llvm.amdgcn.%s.id.x()
define amdgpu_kernel void @k() {
%%id = call i32 @llvm.amdgcn.%[1]s.id.x()
switch i32 %%id, label %%idle [%s ]
%sidle:
ret void
}`, map[string]string{"workgroup": "workitem", "agent": "workgroup"}[scope], &head, &body)
}

func compiledGCN(t *testing.T, text string) *volsim.Program {
	t.Helper()
	return must(volsim.Compile(t.Context(), &volsim.File{Name: "k.s", Language: volsim.GCN, Text: text}, volsim.Options{}))(t)
}

// The model must be strong enough for llc's sequences to work, and weak enough to need them.
func TestGCNModelSuitsLLC(t *testing.T) {
	relax := strings.NewReplacer("F:release", "", "F:acquire", "", "F:seq_cst", "", "release", "monotonic", "acquire", "monotonic", "seq_cst", "monotonic")
	for _, target := range []string{"gfx803", "gfx942"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			for _, shape := range orderedShapes {
				for _, c := range []struct {
					threads, scope, inShared string
					weak                     bool
				}{
					{shape.threads, "agent", "none", false}, {relax.Replace(shape.threads), "agent", "none", shape.weak},
					{shape.threads, "workgroup", "none", false}, {shape.threads, "workgroup", "x", false}, {shape.threads, "workgroup", "y", false},
				} {
					threads := strings.Split(c.threads, "|")
					grid, block := len(threads), 1
					if c.scope == "workgroup" {
						grid, block = 1, 64*len(threads)
					}
					// llc would make a scalar load after an exchange that acquires, as docs/explore.md says.
					text := oracle.Run(t, shapeKernel(threads, c.scope, c.inShared), "llc-22", "-mcpu="+target, "-amdgpu-scalarize-global-loads=false")
					e := explored(t, compiledGCN(t, text), grid, block)
					weak := slices.ContainsFunc(e.Outcomes, func(o volsim.Outcome) bool { return o.Weak })
					if weak != c.weak || len(e.Outcomes) < 2 || e.Partial != "" {
						t.Errorf("%s, %+v: got %s", shape.name, c, listed(e))
					}
				}
			}
		})
	}
}

// twoWaves gives the first wave of a launch one piece of code and the rest another. Each has a
// buffer's address in s[4:5], 0 in v1, 1 in v2, and the flat address of shared memory in v[4:5].
func twoWaves(target, first, rest string) string {
	return fmt.Sprintf(`.amdgcn_target "amdgcn-amd-amdhsa--%s"
.text
.type k,@function
k:	s_load_dwordx2 s[4:5], s[0:1], 0
	s_mov_b64 s[6:7], src_shared_base
	v_mov_b32 v1, 0
	v_mov_b32 v2, 1
	v_mov_b32 v4, 0
	v_mov_b32 v5, s7
	v_readfirstlane_b32 s3, v0
	s_waitcnt lgkmcnt(0)
	s_or_b32 s3, s3, s2
	s_cbranch_scc1 rest
	%s
	s_endpgm
rest:	%s
	s_endpgm
.amdhsa_kernel k
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_group_segment_fixed_size 8
	.amdhsa_next_free_vgpr 8
	.amdhsa_next_free_sgpr 16
.end_amdhsa_kernel`, target, strings.ReplaceAll(first, ";", "\n"), strings.ReplaceAll(rest, ";", "\n"))
}

func TestGCNCountersAndScalarCache(t *testing.T) {
	const (
		store   = "global_store_dword v1, v2, s[4:5];"
		raise   = ";s_waitcnt vmcnt(1); global_store_dword v1, v2, s[4:5] offset:4"
		receive = "global_load_dword v6, v1, s[4:5] offset:4 glc; s_waitcnt vmcnt(0); global_load_dword v7, v1, s[4:5] glc; s_waitcnt vmcnt(0); " +
			"global_store_dwordx2 v1, v[6:7], s[4:5] offset:8"
		share      = "ds_write_b32 v1, v2;"
		meet       = ";s_waitcnt lgkmcnt(1); s_barrier"
		readShared = "s_barrier; ds_read_b32 v6, v1; s_waitcnt lgkmcnt(0); v_add_u32 v6, 1, v6; global_store_dword v1, v6, s[4:5]"
		stored     = store + "s_waitcnt vmcnt(0);"
		scalarLoad = "s_load_dword s8, s[4:5], 0"
		keep       = ";s_waitcnt lgkmcnt(0); v_mov_b32 v6, s8; global_store_dword v1, v6, s[4:5] offset:4"
		poll       = scalarLoad + ";s_waitcnt lgkmcnt(0); s_cmp_eq_u32 s8, 0; s_cbranch_scc1 rest"
	)
	for _, c := range []struct {
		target      string
		grid, block int
		first, rest string
		want        string
	}{
		{"gfx900", 2, 1, store + "global_store_dword v1, v1, s[4:5] offset:16" + raise, receive, "0,0 0,1 1,1"},
		{"gfx900", 2, 1, store + "flat_store_dword v[4:5], v2" + raise, receive, "0,0 0,1 1,0* 1,1"},
		{"gfx900", 1, 128, share + "ds_write_b32 v1, v2 offset:4" + meet, readShared, "2"},
		{"gfx900", 1, 128, share + "flat_store_dword v[4:5], v2 offset:4" + meet, readShared, "2"},
		{"gfx900", 1, 128, share + "s_load_dword s8, s[0:1], 0" + meet, readShared, "1* 2"},
		{"gfx900", 1, 128, share + "v_mov_b32 v4, s4; v_mov_b32 v5, s5; flat_store_dword v[4:5], v1 offset:16" + meet, readShared, "1* 2"},
		{"gfx900", 1, 1, stored + scalarLoad + keep, "", "0* 1"},
		{"gfx900", 1, 1, stored + scalarLoad + " glc" + keep, "", "1,1"},
		{"gfx942", 1, 1, stored + scalarLoad + " glc" + keep, "", "1,1"},
		{"gfx900", 1, 1, stored + "s_dcache_inv;" + scalarLoad + keep, "", "1,1"},
		{"gfx942", 1, 1, stored + "s_dcache_inv;" + scalarLoad + keep, "", "1,1"},
		{"gfx900", 2, 1, store, "s_dcache_inv;" + poll, "1"},
		{"gfx900", 2, 1, store, "buffer_wbinvl1_vol;" + poll, "1 deadlock*"},
	} {
		launch := volsim.Launch{Grid: [3]int{c.grid}, Block: [3]int{c.block}, Args: must(volsim.ParseArgs([]string{"i32[8]"}, volsim.ArgLimits{}))(t)}
		e := must(volsim.Explore(t.Context(), compiledGCN(t, twoWaves(c.target, c.first, c.rest)), launch, volsim.ExploreOptions{}))(t)
		if got := listed(e); got != c.want {
			t.Errorf("%s, %s | %s: got %s, want %s", c.target, c.first, c.rest, got, c.want)
		}
	}
}

func TestExploreRefusesSplitGroups(t *testing.T) {
	text := strings.Replace(twoWaves("gfx942", "", ""), ".end_amdhsa", ".amdhsa_tg_split 1\n.end_amdhsa", 1)
	_, err := volsim.Explore(t.Context(), compiledGCN(t, text), volsim.Launch{}, volsim.ExploreOptions{})
	if err == nil || !strings.HasPrefix(err.Error(), "k.s:4: cannot explore") {
		t.Errorf("got %v", err)
	}
}
