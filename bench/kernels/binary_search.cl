// Every load depends on the last, and each lane's is somewhere else.
// volsim: --grid 1024 --block 256 --arg 'u32[262144]' --arg 'u32[65536]=iota' --arg 'u32[262144]=random' --arg i32:65536
__kernel void binary_search(__global uint *out, __global const uint *sorted, __global const uint *keys, uint n) {
  uint i = get_global_id(0), key = keys[i] % n, low = 0, high = n;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  out[i] = low;
}
