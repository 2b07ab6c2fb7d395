; NVIDIA's barrier orders memory, so on gfx942 it needs the wait that only a fence brings.
; volsim: -t gfx942 --block 128
; expect text: ds_write_b32.*\s+s_waitcnt lgkmcnt\(0\)\s+s_barrier
@words = internal addrspace(3) global [128 x i32] undef
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.nvvm.barrier0()

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @words, i32 %item
  store i32 %item, ptr addrspace(3) %own
  call void @llvm.nvvm.barrier0()
  %first = load i32, ptr addrspace(3) @words
  store i32 %first, ptr addrspace(1) %out
  ret void
}
