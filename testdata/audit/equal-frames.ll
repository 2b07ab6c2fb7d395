; Each frame stores the same bytes, so an inner frame's accesses also fit an outer frame's copy.
; volsim: -t gfx803 -O0 --block 2 --arg i32:6
target triple = "amdgcn-amd-amdhsa"
declare void @llvm.memset.p5.i32(ptr addrspace(5), i8, i32, i1)
define internal void @down(i32 %depth, ptr addrspace(5) byval([8 x i32]) align 16 %copied) noinline {
  %slot = alloca [8 x i32], align 16, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 1 %copied, i8 0, i32 27, i1 true)
  %deeper = icmp ne i32 %depth, 0
  br i1 %deeper, label %call, label %done
call:
  %less = sub i32 %depth, 1
  store <8 x i32> zeroinitializer, ptr addrspace(5) %slot
  call void @down(i32 %less, ptr addrspace(5) byval([8 x i32]) align 16 %slot)
  br label %done
done:
  %at = getelementptr i8, ptr addrspace(5) %copied, i32 5
  store volatile i16 0, ptr addrspace(5) %at, align 1
  ret void
}
define amdgpu_kernel void @k(i32 %depth) {
  %slot = alloca [8 x i32], align 16, addrspace(5)
  store <8 x i32> zeroinitializer, ptr addrspace(5) %slot
  call void @down(i32 %depth, ptr addrspace(5) byval([8 x i32]) align 16 %slot)
  ret void
}
