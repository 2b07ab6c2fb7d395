; volsim: -t gfx900 --arg i32[256]
.macro start name
.text
.globl \name
.type \name,@function
\name:
	s_load_dwordx2 s[6:7], s[4:5], 0
	v_lshlrev_b32 v0, 2, v0
.endm
.macro finish name
	s_endpgm
.amdhsa_kernel \name
	.amdhsa_user_sgpr_private_segment_buffer 1
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_group_segment_fixed_size 256
	.amdhsa_private_segment_fixed_size 8
	.amdhsa_next_free_vgpr 8
	.amdhsa_next_free_sgpr 16
.end_amdhsa_kernel
.endm

start scalar
	s_load_dword s8, s[4:5], 0
	s_waitcnt lgkmcnt(1)
	global_store_dword v0, v0, s[6:7]            ; finds missing-wait: lgkmcnt\(0\)
finish scalar

start one_short
	s_waitcnt lgkmcnt(0)
	global_load_dword v1, v0, s[6:7]
	global_load_dword v2, v0, s[6:7] offset:256
	global_load_dword v3, v0, s[6:7] offset:512
	s_waitcnt vmcnt(2)
	v_add_u32 v1, v1, v1
	v_add_u32 v1, v1, v2                         ; finds missing-wait: uses a register.*vmcnt\(1\)
finish one_short

start overwritten
	ds_write_b32 v0, v0
	ds_read_b32 v1, v0
	v_mov_b32 v1, 0                              ; finds missing-wait: on top of the new value.*lgkmcnt\(0\)
finish overwritten

start clean_in_order
	s_waitcnt lgkmcnt(0)
	global_load_short_d16 v1, v0, s[6:7]
	global_load_short_d16_hi v1, v0, s[6:7] offset:2
	global_store_dword v0, v0, s[6:7] offset:256
	s_waitcnt vmcnt(1)
	global_store_dword v0, v1, s[6:7]
finish clean_in_order

start wrong_slot
	buffer_store_dword v0, off, s[0:3], 0
	buffer_load_dword v1, off, s[0:3], 0 offset:4 ; finds uninitialised: offset 4 of private memory
	s_waitcnt vmcnt(0) lgkmcnt(0)
	global_store_dword v0, v1, s[6:7]
finish wrong_slot

start clean_swap
	buffer_load_dword v1, off, s[0:3], 0
	s_waitcnt vmcnt(0) lgkmcnt(0)
	v_xor_b32 v0, v0, v1
	v_xor_b32 v1, v0, v1
	v_xor_b32 v0, v0, v1
	global_store_dword v1, v1, s[6:7]
finish clean_swap

start swapped_in
	buffer_load_dword v1, off, s[0:3], 0         ; finds uninitialised: goes into a result
	s_waitcnt vmcnt(0) lgkmcnt(0)
	v_xor_b32 v0, v0, v1
	v_xor_b32 v1, v0, v1
	v_xor_b32 v0, v0, v1
	global_store_dword v1, v0, s[6:7]
finish swapped_in
