// Square and multiply, with a 64-bit remainder at every step.
// volsim: --grid 256 --block 128 --arg 'u32[32768]' --arg 'u32[32768]=random'
__kernel void modular_power(__global uint *out, __global const uint *in) {
  int i = get_global_id(0);
  ulong modulus = in[i] | 1, base = i + 2, result = 1;
  for (int bit = 0; bit < 32; bit++) {
    if (modulus >> bit & 1)
      result = result * base % modulus;
    base = base * base % modulus;
  }
  out[i] = result;
}
