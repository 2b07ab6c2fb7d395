package amdgpu

import (
	"sync"

	"github.com/volsim/volsim/amdgpu/isa"
	"github.com/volsim/volsim/isel/rules"
	"github.com/volsim/volsim/isel/ssa"
)

// The tables are written for all chips at once: a chip gets the rules whose opcodes it has.
// Package rules explains the notation.
type rule = rules.Rule[*function]

func scalar(match, emit string) rule { return rule{Match: match, Unit: rules.PerWave, Emit: emit} }
func vector(match, emit string) rule { return rule{Match: match, Emit: emit} }

func coded(match, name string, unit rules.Unit, do func(*function, *ssa.Value)) rule {
	return rule{Match: match, Name: name, Unit: unit, Do: do}
}

func only(when func(*function, *ssa.Value) bool, r rule) rule {
	r.When = when
	return r
}

var tables = struct {
	sync.Mutex
	byChip map[*isa.Chip]*rules.Table[*function]
}{byChip: map[*isa.Chip]*rules.Table[*function]{}}

func tableFor(chip *isa.Chip) *rules.Table[*function] {
	tables.Lock()
	defer tables.Unlock()
	if tables.byChip[chip] == nil {
		tables.byChip[chip] = rules.NewTable(func(mnemonic string) bool { return chip.Lookup(mnemonic) != nil },
			comparisonRules(), multiplyRules(), integerRules(), floatRules(), otherRules())
	}
	return tables.byChip[chip]
}

// Prepare builds the tables that nearly every kernel needs. Lower would build them itself, but this can run beside the reader.
func Prepare(chip *isa.Chip) {
	tableFor(chip).Prepare()
	dwordForm(chip, false)
	isa.Lookup("global_load_dword")
}

// comparisonRules also cover branches and selects, which the scalar unit steers by SCC.
func comparisonRules() []rule {
	table := make([]rule, 0, 80)
	for _, c := range []struct{ match, scalar, vector string }{
		{"eq.32", "eq_u32", "eq_u32"}, {"ne.32", "lg_u32", "ne_u32"},
		{"ult.32", "lt_u32", "lt_u32"}, {"ule.32", "le_u32", "le_u32"},
		{"slt.32", "lt_i32", "lt_i32"}, {"sle.32", "le_i32", "le_i32"},
		{"eq.64", "eq_u64", "eq_u64"}, {"ne.64", "lg_u64", "ne_u64"},
		{"ult.64", "", "lt_u64"}, {"ule.64", "", "le_u64"}, {"slt.64", "", "lt_i64"}, {"sle.64", "", "le_i64"},
	} {
		if test, compare := "(*"+c.match+" a b)", "s_cmp_"+c.scalar+" a, b; "; c.scalar != "" {
			table = append(table,
				scalar("branch "+test, compare+"s_cbranch_scc1 then"),
				scalar("select.32 "+test+" c e", compare+"s_cselect_b32 d, c, e"),
				scalar(c.match+" a b", compare+"s_cselect_b64 d, -1, 0"))
		}
		table = append(table, vector(c.match+" a b", "v_cmp_"+c.vector+" d, a, b"))
	}
	for _, c := range [][2]string{{"foeq", "eq"}, {"fone", "lg"}, {"folt", "lt"}, {"fole", "le"}, {"ford", "o"},
		{"fueq", "nlg"}, {"fune", "neq"}, {"fult", "nge"}, {"fule", "ngt"}, {"funo", "u"}} {
		table = append(table,
			vector(c[0]+".32 ~a ~b", "v_cmp_"+c[1]+"_f32 d, a, b"),
			vector(c[0]+".64 ~a ~b", "v_cmp_"+c[1]+"_f64 d, a, b"))
	}
	return append(table,
		// The bits of a mask for lanes that are off may be anything.
		scalar("branch a", "s_and_b64 vcc, exec, a; s_cbranch_vccnz then"),
		coded("branch", "divergent branch", rules.PerLane, (*function).split),

		scalar("select.32 a b c", "s_and_b64 p1, a, exec; s_cselect_b32 d, b, c"),
		scalar("select.64 a b c", "s_and_b64 p1, a, exec; s_cselect_b64 d, b, c"),
		vector("select.32 a ~b ~c", "v_cndmask_b32 d, c, b, a"),
		vector("select.64 a b c", "v_cndmask_b32 d.lo, c.lo, b.lo, a; v_cndmask_b32 d.hi, c.hi, b.hi, a"),

		vector("and.1 a (*xor b 1)", "s_andn2_b64 d, a, b"),
		vector("or.1 a (*xor b 1)", "s_orn2_b64 d, a, b"),
		vector("and.1 a b", "s_and_b64 d, a, b"),
		vector("or.1 a b", "s_or_b64 d, a, b"),
		vector("xor.1 a b", "s_xor_b64 d, a, b"),
	)
}

func otherRules() []rule {
	return []rule{
		coded("slice", "part of a value", rules.PerWave, (*function).slice),
		coded("slice", "part of a value", rules.PerLane, (*function).slice),
		coded("concat", "parts joined", rules.PerWave, (*function).concat),
		coded("concat", "parts joined", rules.PerLane, (*function).concat),
		coded("perlane", "kept per lane", rules.PerLane, (*function).perLane),

		coded("input", "hardware input", rules.PerLane, (*function).input),
		coded("variable", "address of a variable", rules.PerLane, (*function).symbolAddress),
		coded("func", "address of a function", rules.PerLane, (*function).symbolAddress),
		coded("slot", "address in the frame", rules.PerLane, (*function).slotAddress),
		only(isRenaming, coded("cast", "cast that keeps the address", rules.PerWave, (*function).concat)),
		only(isRenaming, coded("cast", "cast that keeps the address", rules.PerLane, (*function).concat)),
		coded("cast.64", "cast to flat", rules.PerLane, (*function).castToFlat),
		coded("cast.32", "cast from flat", rules.PerLane, (*function).castFromFlat),
		coded("isspace", "aperture test", rules.PerLane, (*function).isSpace),

		only(isScalarLoad, coded("load a", "uniform read-only load", rules.PerWave, (*function).scalarLoad)),
		only(isScalarLoad, coded("orderedload a", "uniform constant load", rules.PerWave, (*function).scalarLoad)),
		coded("load", "load", rules.PerLane, (*function).load),
		coded("orderedload", "ordered load", rules.PerLane, (*function).load),
		coded("store", "store", rules.PerLane, (*function).store),
		coded("orderedstore", "ordered store", rules.PerLane, (*function).store),
		coded("atomic", "atomic update", rules.PerLane, (*function).atomic),
		coded("cmpxchg", "compare and swap", rules.PerLane, (*function).atomic),
		coded("fence", "fence", rules.PerLane, (*function).fence),
		vector("barrier", "s_barrier"),
		coded("warpbarrier", "wave barrier", rules.PerLane, (*function).waveBarrier),

		{Match: "ballot.64 a -1", Unit: rules.Across, Emit: "s_and_b64 d, a, exec"},
		{Match: "ballot.32 a", Unit: rules.Across, Emit: "s_and_b64 p1, a, exec; d = p1.lo"},
		{Match: "readlane.32 a b", Unit: rules.Across, Emit: "v_readlane_b32 d, a, b"},
		{Match: "readfirstlane.32 a", Unit: rules.Across, Emit: "v_readfirstlane_b32 d, a"},
		vector("shuffle.32 a b", "v_lshlrev_b32 t1, 2, b; ds_bpermute_b32 d, t1, a"),
		coded("shuffle.32", "shuffle, lane by lane", rules.PerLane, (*function).shuffleByReadLane),
		{Match: "clock.64", Unit: rules.Across, Emit: "s_memtime d"},
		{Match: "clock.32", Unit: rules.Across, Emit: "s_memtime T1; d = T1.lo"},
		vector("sleep", "s_sleep 1"),
		vector("trap", "s_trap 2"),

		coded("stackalloc", "stack allocation", rules.Across, (*function).stackAlloc),
		coded("stacksave", "stack save", rules.Across, (*function).stackSave),
		coded("stackrestore", "stack restore", rules.PerLane, (*function).stackRestore),
		coded("call", "call", rules.PerLane, (*function).call),
		coded("result", "result of a call", rules.PerLane, (*function).result),
		coded("return", "return", rules.PerLane, (*function).leave),
	}
}
