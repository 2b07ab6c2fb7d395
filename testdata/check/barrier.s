; volsim: -t gfx900 --block 128 --arg i32[256]
.macro start name
.text
.globl \name
.type \name,@function
\name:
	v_lshlrev_b32 v0, 2, v0
	v_xor_b32 v1, 256, v0 ; the other wave's word
.endm
.macro finish name
	s_endpgm
.amdhsa_kernel \name
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_group_segment_fixed_size 1024
	.amdhsa_next_free_vgpr 8
	.amdhsa_next_free_sgpr 16
.end_amdhsa_kernel
.endm

start store_then_load
	ds_write_b32 v0, v0
	s_barrier                  ; finds missing-wait: its store at offset 256 .*another wave's load.*lgkmcnt\(0\) before line 22
	ds_read_b32 v2, v1
finish store_then_load

start load_then_store
	ds_write_b32 v0, v0
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_b32 v2, v1
	s_barrier                  ; finds missing-wait: its load at .*another wave's store
	ds_write_b32 v0, v1
finish load_then_store

start flat_store
	s_mov_b64 s[6:7], src_shared_base
	v_mov_b32 v2, v0
	v_mov_b32 v3, s7
	flat_store_dword v[2:3], v0
	s_waitcnt vmcnt(0)
	s_barrier                  ; finds missing-wait: its store at
	ds_read_b32 v2, v1
finish flat_store

start clean_only_its_own
	ds_write_b32 v0, v0
	ds_write_b32 v0, v0 offset:512
	s_waitcnt lgkmcnt(1)
	s_barrier
	ds_read_b32 v2, v1
	ds_read_b32 v3, v0 offset:512
	s_waitcnt lgkmcnt(0)
	s_barrier
	ds_read_b32 v3, v1 offset:512
finish clean_only_its_own
