// Float sums by compare-and-swap. The terms are small whole numbers, so their order changes no bit.
// volsim: --grid 2048 --block 256 --arg 'f32[4096]' --arg 'u32[524288]=random'
__kernel void float_bins(volatile __global uint *bins, __global const uint *in) {
  uint x = in[get_global_id(0)];
  volatile __global uint *bin = bins + (x & 4095);
  uint expected, found = *bin;
  do {
    expected = found;
    found = atomic_cmpxchg(bin, expected, as_uint(as_float(expected) + (x >> 28)));
  } while (found != expected);
}
