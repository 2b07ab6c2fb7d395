; Each work-item has 64 bytes of the buffer. The last 64 hold a message and what the atomics update.
; volsim: -t sm_80 --block 64 --arg i32[1040]=random
target triple = "nvptx64-nvidia-cuda"
@near = internal addrspace(3) global [64 x i32] undef, align 256
@flag = addrspace(1) global i32 0
define ptx_kernel void @k(ptr %buffer) {
start:
  %item = call i32 asm "mov.u32 $0, %tid.x;", "=r"()
  %lane = call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"()
  %below = call i32 asm "mov.u32 $0, %lanemask_lt;", "=r"()
  %active = call i32 asm sideeffect "activemask.b32 $0;", "=r"()
  %own = getelementptr [64 x i8], ptr %buffer, i32 %item
  %common = getelementptr i8, ptr %buffer, i32 4096
  %global = call i64 asm "cvta.to.global.u64 $0, $1;", "=l,l"(ptr %own)
  %word = call i32 asm sideeffect "ld.volatile.global.u32 $0, [$1];", "=r,l,~{memory}"(i64 %global)
  %signed = call i32 asm sideeffect "ld.volatile.s8 $0, [$1+$2];", "=r,l,n"(ptr %own, i32 5)
  %pair = call {float, float} asm "ld.global.cg.v2.f32 {$0, $1}, [$2 + 8];", "=f,=f,l"(i64 %global)
  %x = extractvalue {float, float} %pair, 0
  %y = extractvalue {float, float} %pair, 1
  %mixed = call i32 asm "{ .reg .b32 t;\0A\09mul.lo.s32 t, $1, -3; sub.u32 t, t, $2; xor.b32 $0, $0, t; }", "=r,r,r,0"(i32 %signed, i32 %below, i32 %word)
  %other = call i32 asm sideeffect "shfl.sync.down.b32 $0, $1, 3, 0x1f, $2;", "=r,r,r"(i32 %mixed, i32 %active)
  call void asm sideeffect "st.volatile.global.v4.b32 [$0+16], {$1, $2, $3, $4};", "l,r,r,f,f"(i64 %global, i32 %other, i32 %lane, float %y, float %x)

  %slot = getelementptr i32, ptr addrspace(3) @near, i32 %item
  %offset = ptrtoint ptr addrspace(3) %slot to i32
  call void asm sideeffect "st.volatile.shared.u32 [$0], $1;", "r,r"(i32 %offset, i32 %mixed)
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  %neighbour = call i32 asm sideeffect "{ .reg .b32 a; xor.b32 a, $1, 128; ld.volatile.shared.u32 $0, [a]; }", "=r,r"(i32 %offset)
  call void asm sideeffect "st.global.u16 [$0+32], $1;", "l,r"(i64 %global, i32 %neighbour)

  call void asm sideeffect "red.add.u32 [$0], $1; red.min.s32 [$0+4], $1; red.min.u32 [$0+8], $1;", "l,r"(ptr %common, i32 %mixed)
  %old = call i32 asm sideeffect "atom.cas.b32 $0, [$1], $2, $3;", "=r,l,r,r"(ptr %own, i32 %word, i32 %lane)
  call void asm sideeffect "st.release.gpu.u32 [$0+36], $1;", "l,r"(ptr %own, i32 %old)
  switch i32 %item, label %done [i32 0, label %wait
                                 i32 63, label %send]
send:
  call void asm sideeffect "st.u32 [$0+12], 42; membar.gl; st.volatile.global.u32 [$1], 1;", "l,l,~{memory}"(ptr %common, ptr addrspace(1) @flag)
  br label %done
wait:
  %raised = call i32 asm sideeffect "ld.volatile.global.u32 $0, [$1];", "=r,l"(ptr addrspace(1) @flag)
  %down = icmp eq i32 %raised, 0
  br i1 %down, label %wait, label %receive
receive:
  call void asm sideeffect "{ .reg .b32 t; ld.u32 t, [$0+12]; st.u32 [$0+16], t; }", "l,~{memory}"(ptr %common)
  br label %done
done:
  ret void
}
