package bench

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/volsim/volsim"
	"github.com/volsim/volsim/bench/kernels"
	"github.com/volsim/volsim/internal/oracle"
)

func inMemory(name, text string) Workload {
	return File(name, func() (*volsim.File, error) { return volsim.NewFile(name, []byte(text)) })
}

func measure(t *testing.T, plan Plan) *Report {
	t.Helper()
	plan.Repeats, plan.Threads = max(plan.Repeats, 1), 1
	return must(Run(t.Context(), plan))(t)
}

func TestMedianAndInterval(t *testing.T) {
	// The ranks and confidences are the sign test's: 1-2/2^n for the whole range, and 1-2*21700/2^20 for the 6th of 20.
	for n, want := range map[int]Stat{1: {1, 1, 1, 0, nil}, 5: {3, 1, 5, 0.9375, nil}, 6: {3.5, 1, 6, 0.96875, nil}, 20: {10.5, 6, 15, 0.958610, nil}} {
		var samples []float64
		for i := range n {
			samples = append(samples, float64(n-i))
		}
		if got := summarise(samples); got.Value != want.Value || got.Low != want.Low || got.High != want.High || math.Abs(got.Confidence-want.Confidence) > 1e-6 {
			t.Errorf("%d samples: got %+v, want %+v", n, got, want)
		}
	}
}

func TestMacros(t *testing.T) {
	got := fmt.Sprint(must(combinations([]string{"N=1<<2,8", "FAST", "T=pair<a,b>,f(1,2)", "N=8"}))(t))
	if want := "[[N=1<<2 FAST T=pair<a,b>] [N=1<<2 FAST T=f(1,2)] [N=8 FAST T=pair<a,b>] [N=8 FAST T=f(1,2)]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var many []string
	for i := range 40 {
		many = append(many, fmt.Sprint("M", i, "=0,1"))
	}
	if _, err := combinations(many); err == nil {
		t.Error("2^40 cases were accepted")
	}
	for text, want := range map[string]string{"{N},{100/N}": "8,13", "{T}[{N*N*2}]": "f32[128]", "{M}": "", "{N/0}": "", "{T*2}": ""} {
		if got, err := expand(text, []string{"N=8", "T=f32"}); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestEveryEmbeddedKernelAgreesWithTheInterpreter(t *testing.T) {
	names := kernels.Names()
	for _, suite := range []string{"kernels", "spills", "features"} {
		for i, w := range Suite(suite) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == w.name })
			t.Run(w.name, func(t *testing.T) {
				t.Parallel()
				plan := Plan{Workloads: []Workload{w}, Targets: []string{[]string{"gfx900", "sm_80"}[i%2]}, Budgets: []int{64}, Options: []Option{{"grid", "1"}}, NoCycles: true}
				for _, option := range map[string][]string{ // one group would do all the work of these
					"histogram": {"u32[64]", "i32[3]", "u8[999]=random", "i32:999"},
					"nbody":     {"f32[256]", "f32[256]=random", "i32:64", "f32:0.25"},
					"saxpy4":    {"f32[1024]=1", "f32[1024]=iota", "f32:2", "i32:256"},
				}[w.name] {
					plan.Options = append(plan.Options, Option{"arg", option})
				}
				if row := measure(t, plan).Rows[0]; !slices.Equal(row.Verified, []string{"interpreter"}) {
					t.Errorf("%+v", row)
				}
			})
		}
	}
	if len(names) > 0 {
		t.Errorf("no suite has %v", names)
	}
}

func TestVolatileForcesSpills(t *testing.T) {
	report := measure(t, Plan{
		Workloads: Suite("volatile"), Match: regexp.MustCompile("constant"), Targets: []string{"gfx942", "sm_80"}, Options: []Option{{"grid", "2"}}, Paths: true,
	})
	if len(report.Rows) != 4 || report.Failures() > 0 {
		t.Fatal(report.Table(false))
	}
	for pair := range slices.Chunk(report.Rows, 2) {
		spills := map[string]Metric{"gfx942": ScratchInstructions, "sm_80": EstimatedSpills}[pair[0].Target]
		volatile, plain := pair[0], pair[1]
		if !(volatile.value(spills) > 0 && plain.value(spills) == 0 && plain.value(VolatileAccesses) == 0 && volatile.value(EstimatedCycles) > plain.value(EstimatedCycles)) {
			t.Error(report.Table(false))
		}
	}
}

const mixedKernels = `
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @strays(ptr addrspace(1) %p) {
  %far = getelementptr i32, ptr addrspace(1) %p, i32 100000000
  store i32 1, ptr addrspace(1) %far
  ret void
}
define amdgpu_kernel void @lasts(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %n = phi i64 [0, %entry], [%next, %loop]
  store volatile i64 %n, ptr addrspace(1) %p
  %next = add i64 %n, 1
  %done = icmp eq i64 %next, 0
  br i1 %done, label %end, label %loop
end:
  ret void
}
; In lockstep every lane reads the old value. The interpreter runs one work-item after another.
define amdgpu_kernel void @races(ptr addrspace(1) %p) {
  %old = load i32, ptr addrspace(1) %p
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @increments(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, 1
  store i32 %new, ptr addrspace(1) %own
  ret void
}
`

func TestSweepGoesOnPastFailures(t *testing.T) {
	workloads := []Workload{inMemory("bad.ll", "define nonsense"), inMemory("mixed.ll", mixedKernels)}
	rows := measure(t, Plan{Workloads: workloads, Kernels: []string{"strays", "races", "absent", "increments"}, Budgets: []int{16, 32}, Repeats: 6}).Rows[4:]
	rows = append(rows, measure(t, Plan{Workloads: workloads[1:], Kernels: []string{"lasts"}, Timeout: 20 * time.Millisecond}).Rows...)
	wants := []string{"mixed.ll:5: bad-address", "bad-address", "element 0 of argument 0 is 1 here and 64 there", "differ", "absent", "absent", "", "", "--timeout"}
	for i, want := range wants {
		if !strings.Contains(rows[i].Error, want) || (want == "") != (rows[i].Error == "") {
			t.Errorf("%s: got error %q, want %q", rows[i].Case, rows[i].Error, want)
		}
	}
	if good := rows[7]; !slices.Equal(good.Verified, []string{"first budget", "interpreter"}) || len(good.Metrics[SimulatorSeconds].Samples) != 6 {
		t.Errorf("%+v", good)
	}
}

func TestPeers(t *testing.T) {
	for _, program := range []string{"clang-22", "llc-22", "cc", "oclgrind"} {
		oracle.Path(t, program)
	}
	t.Parallel()
	const source = `// volsim: --grid 2 --arg i32[128]=iota --arg lds[256] --arg i32:3
__kernel void mirror(__global int *data, __local int *near, int scale) {
  near[get_local_id(0)] = data[get_global_id(0)] * scale + BIAS;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = near[63 - get_local_id(0)];
}`
	report := measure(t, Plan{Workloads: []Workload{inMemory("mirror.cl", source)}, Defines: []string{"BIAS=7"}, Peers: allPeers, Repeats: 2})
	row := report.Rows[0]
	for peer, m := range map[Peer]Metric{LLC: LLCWaveInstructions, PoCL: PoCLSeconds, Oclgrind: OclgrindSeconds} {
		if _, measured := row.Metrics[m]; !measured && (os.Getenv("CI") == "true" || !strings.HasPrefix(report.Peers[peer], "not measured")) {
			t.Errorf("%s is missing:\n%s", peer, report.Table(false))
		}
	}
}

func TestLLCIsGivenTheBudget(t *testing.T) {
	oracle.Path(t, "llc-22")
	t.Parallel()
	report := measure(t, Plan{Workloads: Suite("ladders"), Match: regexp.MustCompile(`global\.i32`), Budgets: []int{32}, Options: []Option{{"grid", "1"}}, Peers: []Peer{LLC}})
	if row := report.Rows[0]; !(row.value(LLCScratchInstructions) >= 2*(ladderValues-32)) || !slices.Contains(row.Verified, "llc") {
		t.Error(report.Table(false))
	}
}

// stored is a result of the first release. It must never be regenerated.
func stored(t *testing.T) *Report {
	return must(ReadReport(must(os.ReadFile("testdata/version1.json"))(t)))(t)
}

func TestStoredResultsOpen(t *testing.T) {
	report := stored(t)
	if got, want := string(must(report.JSON())(t)), string(must(os.ReadFile("testdata/version1.json"))(t)); got != strings.ReplaceAll(want, "\r", "") {
		t.Errorf("something was lost in reading:\n%s", got)
	}
	for _, row := range report.Rows {
		for m := range row.Metrics {
			if !slices.Contains(metrics, m) {
				t.Errorf("%s is no longer known", m)
			}
		}
	}
	for text, want := range map[string]string{
		`{"format": "volsim-bench", "version": 99, "rows": 0}`: "newer", `{"rows": []}`: "not a result", `[`: "not a result",
	} {
		if _, err := ReadReport([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestCompareTellsChangeFromNoise(t *testing.T) {
	report := func(name string, scratch int, simulator, compile float64) *Report {
		around := func(x float64) Stat { return summarise([]float64{x - 2, x - 1, x, x, x + 1, x + 2}) }
		measured := map[Metric]Stat{ScratchInstructions: exactly(scratch), SimulatorSeconds: around(simulator), CompileSeconds: around(compile)}
		return &Report{Rows: []Row{{Name: "same", Metrics: measured}, {Name: name}}}
	}
	text := report("added", 101, 10, 13).Compare(report("dropped", 100, 20, 10), false)
	for _, want := range []string{`same +\+1\.0% +-50\.0% +~\n`, `added +new\n`, `not run: 1`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const name = "=cmd|<b>\x1b[2J,\"é\"\nBenchmark 1"
	report := stored(t)
	report.Rows[0].Name = name
	lines := must(csv.NewReader(strings.NewReader(report.CSV())).ReadAll())(t)
	high := slices.Index(lines[0], "simulator_seconds_high")
	if len(lines) != 1+len(report.Rows) || lines[1][1] != "'"+name || lines[1][high] != number(report.Rows[0].Metrics[SimulatorSeconds].High) {
		t.Errorf("CSV: %q", lines[1])
	}
	if text := report.Table(true); strings.Contains(text, "\x1b") || !strings.Contains(text, `=cmd\|\<b\>`) {
		t.Error(text)
	}
	for line := range strings.Lines(report.Benchstat()) {
		if !regexp.MustCompile(`^([a-z-]+: .*|Unit \S+ assume=exact|BenchmarkVolsim/\S+ 1( [\d.]+ \S+/op)+)\n$`).MatchString(line) {
			t.Errorf("benchstat cannot read %q", line)
		}
	}
	if picture := must(report.Plot("plot.svg"))(t); xml.Unmarshal(picture, new(struct{})) != nil || !strings.Contains(string(picture), "&lt;b&gt;") {
		t.Errorf("the SVG is not well formed, or lacks the name: %v", xml.Unmarshal(picture, new(struct{})))
	}
}
