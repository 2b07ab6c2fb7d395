; A plain load of the same size comes just before the only volatile access to a shared variable, and
; the value that the volatile one finds decides an address.
; volsim: --grid 2 --block 8 --arg i32[128]=iota
target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x i32] undef, align 16

define amdgpu_kernel void @lookalike(ptr addrspace(1) %data) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 8
  %id = add i32 %first, %item
  %own = getelementptr [32 x i8], ptr addrspace(1) %data, i32 %id
  %near = getelementptr [32 x i8], ptr addrspace(3) @shared, i32 %item
  %words = load <8 x i32>, ptr addrspace(1) %own, align 16
  store <8 x i32> %words, ptr addrspace(3) %near, align 16
  call void @llvm.memmove.p1.p3.i32(ptr addrspace(1) align 16 %own, ptr addrspace(3) align 16 %near, i32 26, i1 false)
  %odd = getelementptr i8, ptr addrspace(3) %near, i32 6
  %found = load volatile <2 x i32>, ptr addrspace(3) %odd, align 2
  %high = extractelement <2 x i32> %found, i32 1
  %mixed = lshr i32 %high, 16
  %index = and i32 %mixed, 7
  %chosen = getelementptr i32, ptr addrspace(1) %own, i32 %index
  %last = load volatile i32, ptr addrspace(1) %chosen
  ret void
}
