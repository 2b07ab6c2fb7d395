; Up to gfx900 a compiler waits before every barrier. On gfx942 only a fence makes it.
; volsim: -t gfx900 -t gfx942 --block 128
@words = internal addrspace(3) global [128 x i32] undef
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()

define amdgpu_kernel void @without_fences(ptr addrspace(1) %out) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @words, i32 %item
  store i32 %item, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier() ; finds missing-wait on gfx942: put fence syncscope\("workgroup"\) acq_rel before line 11
  %first = load i32, ptr addrspace(3) @words
  store i32 %first, ptr addrspace(1) %out
  ret void
}
