package isa

import "strings"

const atomic = Loads | Stores

// The operands of each way to address vector memory. A global address is one VGPR, an unsigned offset,
// when the last operand is an SGPR pair and not "off". A buffer address is two when it has idxen and offen,
// or addr64.
var addressModes = [...]struct{ load, store, exchange, compare, compareReturn string }{
	FLAT:    {"W=x2", "=x2,W", "W=x2,W", "=x2,WW", "W=x2,WW"},
	GLOBAL:  {"W=x2,?s.x2", "=x2,W,?s.x2", "W=x2,W,?s.x2", "=x2,WW,?s.x2", "W=x2,WW,?s.x2"},
	SCRATCH: {load: "W=?x1,?s.x1", store: "=?x1,W,?s.x1"},
	MUBUF: {"W=?x1,s.x4,c.u32", "=W,?x1,s.x4,c.u32", "+W=?x1,s.x4,c.u32",
		"=WW,?x1,s.x4,c.u32", "+WW=?x1,s.x4,c.u32"},
}

var memoryFamilies = []family{
	{SMEM, []row{
		{"s_load_dword{,x2,x4,x8,x16}", "W=s.x2,u32", "", Loads, 0},
		{"s_buffer_load_dword{,x2,x4,x8,x16}", "W=s.x4,u32", "", Loads, 0},
		{"s_dcache_inv{,_vol}", "=", "invalidate", CachePolicy, 0},
		{"s_dcache_wb{,_vol}", "=", "nothing", CachePolicy, gfx8Up},
		{"s_memtime", "u64=", "clock", 0, 0},
		{"s_memrealtime", "u64=", "clock", 0, gfx8Up},
	}},
	{DS, []row{
		{"ds_read_{u8,i8,u16,i16,b32,b64,b96,b128}", "W=x1", "", Loads, 0},
		{"ds_read_{u8,i8,u16}_d16{,_hi}", "W=x1", "", Loads, gfx9Up},
		{"ds_write_{b8,b16,b32,b64,b96,b128}", "=x1,W", "", Stores, 0},
		{"ds_write_{b8,b16}_d16_hi", "=x1,W", "", Stores, gfx9Up},
		{"ds_read2_{b32,b64}", "WW=x1", "", Loads | TwoAddresses, 0},
		{"ds_read2st64_{b32,b64}", "WW=x1", "", Loads | TwoAddresses | Stride64, 0},
		{"ds_write2_{b32,b64}", "=x1,W,W", "", Stores | TwoAddresses, 0},
		{"ds_write2st64_{b32,b64}", "=x1,W,W", "", Stores | TwoAddresses | Stride64, 0},
		{"ds_{add,sub,rsub,inc,dec}_{u32,u64}", "=x1,W", "op", atomic, 0},
		{"ds_{add,sub,rsub,inc,dec}_rtn_{u32,u64}", "W=x1,W", "op", atomic, 0},
		{"ds_{min,max}_{i32,u32,f32,i64,u64,f64}", "=x1,W", "op", atomic, 0},
		{"ds_{min,max}_rtn_{i32,u32,f32,i64,u64,f64}", "W=x1,W", "op", atomic, 0},
		{"ds_{and,or,xor}_{b32,b64}", "=x1,W", "op", atomic, 0},
		{"ds_{and,or,xor}_rtn_{b32,b64}", "W=x1,W", "op", atomic, 0},
		{"ds_wrxchg_rtn_{b32,b64}", "W=x1,W", "swap", atomic, 0},
		{"ds_cmpst_{b32,b64}", "=x1,W,W", "cmpswap", atomic, 0}, // the expected value, then the new one
		{"ds_cmpst_rtn_{b32,b64}", "W=x1,W,W", "cmpswap", atomic, 0},
		{"ds_mskor_{b32,b64}", "=x1,W,W", "mskor", atomic, 0},
		{"ds_mskor_rtn_{b32,b64}", "W=x1,W,W", "mskor", atomic, 0},
		{"ds_add_f32", "=x1,W", "add", atomic, gfx8Up},
		{"ds_add_rtn_f32", "W=x1,W", "add", atomic, gfx8Up},
		{"ds_add_f64", "=x1,W", "add", atomic, GFX942},
		{"ds_add_rtn_f64", "W=x1,W", "add", atomic, GFX942},
		{"ds_pk_add_{f16,bf16}", "=x1,W", "pk_add", atomic, GFX942},
		{"ds_pk_add_rtn_{f16,bf16}", "W=x1,W", "pk_add", atomic, GFX942},
		{"ds_swizzle_b32", "T=T", "swizzle", 0, 0},
		{"ds_bpermute_b32", "T=T,T", "pull", 0, gfx8Up},
		{"ds_permute_b32", "T=T,T", "push", 0, gfx8Up},
	}},
	{MUBUF, []row{
		{"buffer_wbinvl1{,_vol}", "=", "invalidate", CachePolicy, before94},
		{"buffer_inv", "=", "invalidate", CachePolicy, GFX942},
		{"buffer_wbl2", "=", "writeBack", CachePolicy, GFX942},
	}},
}

// accessRows exist once for each way to address vector memory, behind its prefix. The data of a
// cmpswap is the new value, then the expected one.
var accessRows = []row{
	{"load_{ubyte,sbyte,ushort,sshort,dword,dwordx2,dwordx3,dwordx4}", "", "", Loads, anyChip},
	{"load_{ubyte,sbyte,short}_d16{,_hi}", "", "", Loads, gfx9Up},
	{"store_{byte,short,dword,dwordx2,dwordx3,dwordx4}", "", "", Stores, anyChip},
	{"store_{byte,short}_d16_hi", "", "", Stores, gfx9Up},
	{"atomic_{swap,cmpswap,add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}{,_x2}{,_rtn}", "", "op", atomic, anyChip},
	{"atomic_{fmin,fmax}{,_x2}{,_rtn}", "", "op", atomic, GFX700},
	{"atomic_{add}_f32{,_rtn}", "", "op", atomic, GFX942},
	{"atomic_{add,min,max}_f64{,_rtn}", "", "op", atomic, GFX942},
	{"atomic_{pk_add}_f16{,_rtn}", "", "op", atomic, GFX942},
	{"atomic_{pk_add}_bf16{,_rtn}", "", "op", atomic, GFX942}, // not for buffers
}

var accessPrefixes = [...]struct {
	prefix string
	format Format
	chips  ChipSet
}{{"flat_", FLAT, anyChip}, {"global_", GLOBAL, gfx9Up}, {"scratch_", SCRATCH, gfx9Up}, {"buffer_", MUBUF, anyChip}}

func eachAccessRow(part int, visit func(format Format, prefix string, r row)) {
	for _, mode := range &accessPrefixes {
		if !strings.HasPrefix(partPrefixes[part], mode.prefix) {
			continue
		}
		for _, r := range accessRows {
			r.chips &= mode.chips
			lacks := mode.format == SCRATCH && r.flags == atomic || mode.format == MUBUF && strings.Contains(r.name, "bf16")
			if r.chips != 0 && !lacks && partOf(mode.prefix+r.name) == part {
				visit(mode.format, mode.prefix, r)
			}
		}
	}
}

// completeAccess reads the width and the like from a memory opcode's name, and returns its slots.
func (op *Opcode) completeAccess(slots string) string {
	op.Bytes = 4
	for word := range strings.SplitSeq(op.Name, "_") {
		switch word {
		case "sbyte", "i8":
			op.Bytes, op.Flags = 1, op.Flags|SignExtends
		case "sshort", "i16":
			op.Bytes, op.Flags = 2, op.Flags|SignExtends
		case "byte", "ubyte", "u8", "b8":
			op.Bytes = 1
		case "short", "ushort", "u16", "b16":
			op.Bytes = 2
		case "x2", "b64", "u64", "i64", "f64":
			op.Bytes = 8
		case "b96", "b128":
			op.Bytes = uint8(decimal(word[1:]) / 8)
		case "d16":
			op.Flags |= LowHalf
		case "hi":
			op.Flags ^= LowHalf | HighHalf
		default:
			if count, found := strings.CutPrefix(word, "dwordx"); found {
				op.Bytes = uint8(4 * decimal(count))
			}
		}
	}
	if !op.Format.IsVMEM() {
		return slots
	}
	mode, returns := &addressModes[op.Format], strings.HasSuffix(op.Name, "_rtn")
	switch {
	case !op.Has(Stores):
		return mode.load
	case op.Variant == "cmpswap" && returns:
		return mode.compareReturn
	case op.Variant == "cmpswap":
		return mode.compare
	case returns:
		return mode.exchange
	}
	return mode.store
}
