// A 5 by 5 convolution that repeats the picture's edges.
// volsim: --grid 64,64 --block 16,16 --arg 'f32[1048576]' --arg 'f32[1048576]=random' --arg 'f32[25]=random' --arg i32:1024
__kernel void blur5x5(__global float *out, __global const float *in, __global const float *weights, int size) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++)
      sum += in[clamp(y + dy, 0, size - 1) * size + clamp(x + dx, 0, size - 1)] * weights[5 * dy + dx + 12];
  out[y * size + x] = sum;
}
