// volsim: -t gfx900 -t sm_80 --block 64 --arg i32[256]
#define T threadIdx.x
#define ARRAYS __shared__ int before[64], s[48], after[64]; before[T] = T; if (T < 48) s[T] = T; after[T] = T; __syncthreads();
#define USE __syncthreads(); out[T] += before[63 - T] + s[T % 48] + after[63 - T];

__global__ void too_small_for_the_block(int *out) {
  ARRAYS
  s[T] = 1;                                 // finds bad-address: offset 192 is outside s \(shared memory\), which has 192 bytes.*reaches offset 0 of after
  USE
}

__device__ int left_of(volatile int *p) {
  return p[-1];                             // finds bad-address: offset -4 is outside s .*volatile load reaches offset 252 of before
}

__global__ void through_a_call(int *out) {
  ARRAYS
  out[T] = left_of(s + T % 48);
  USE
}

__global__ void a_pointer_that_advances(int *out) {
  ARRAYS
  for (int *p = s; p <= s + 48 + out[128]; p++)
    atomicAdd(p, 1);                        // finds bad-address: offset 192 is outside s
  USE
}

__global__ void clean_either_array(int *out) {
  ARRAYS
  int *from = before, *to = after;
  for (int i = 0; i < out[128] + 3; i++) {
    to[T] = from[63 - T] + (T < 48 ? s : before)[T];
    __syncthreads();
    int *swapped = from; from = to, to = swapped;
    if (to == before) break;
  }
  USE
}

__global__ void clean_narrow_atomics(int *out) {
  __shared__ char first[2], second[2];
  if (T < 2) first[T] = second[T] = 0;
  __syncthreads();
  __atomic_fetch_add(&second[T % 2], 1, __ATOMIC_RELAXED);
  __syncthreads();
  out[T] = first[T % 2] + second[T % 2];
}
