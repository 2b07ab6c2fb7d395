; Group 0's words are all zeros, so its atomics do not show where in a word each variable starts.
; volsim: -t gfx900 --grid 3 --block 5 --arg i32[64]
target triple = "amdgcn-amd-amdhsa"
@changed = internal addrspace(3) global [8 x i8] undef, align 4
@read = internal addrspace(3) global [8 x i8] undef, align 4
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()
define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %step = trunc i32 %group to i8
  store i32 %group, ptr addrspace(3) @changed
  store i32 %group, ptr addrspace(3) @read
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %old = atomicrmw volatile add ptr addrspace(3) @changed, i8 %step monotonic
  %same = atomicrmw volatile umax ptr addrspace(3) @read, i8 0 monotonic
  %sum = add i8 %old, %same
  store volatile i8 %sum, ptr addrspace(1) %out
  ret void
}
