#include "marks.cuh"
#define LOAD extern __shared__ float part[]; unsigned t = threadIdx.x; part[t] = in[THREAD]; __syncthreads();
#define STORE if (t == 0) out[blockIdx.x] = part[0];
__device__ __forceinline__ float heat(float v) { return expf(v) * v + sqrtf(v + 2.0f); }
__device__ __forceinline__ float cool(float v) { return logf(v + 3.0f) * v - tanhf(v); }
#define ARMS(condition) \
  float v = y[THREAD]; \
  _Pragma("unroll 1") for (int i = 0; i < n; ++i) { if (condition) v = heat(v); else v = cool(v); } \
  y[THREAD] = v;

// want: divergence, warn: divergence until 90
KERNEL interleaved(const float* in, float* out) {
  LOAD
  for (unsigned s = 1; s < blockDim.x; s *= 2) { if (t % (2 * s) == 0) part[t] += part[t + s]; __syncthreads(); }
  STORE
}
// want: divergence, warn: divergence until 90
KERNEL interleaved_signed(const float* in, float* out) {
  LOAD
  for (int s = 1; s < blockDim.x; s *= 2) { if (int(t) % (2 * s) == 0) part[t] += part[t + s]; __syncthreads(); }
  STORE
}
// note: divergence
KERNEL masked(const float* in, float* out) {
  LOAD
  for (unsigned s = 1; s < blockDim.x; s *= 2) { if ((t & (2 * s - 1)) == 0) part[t] += part[t + s]; __syncthreads(); }
  STORE
}
// want: divergence
KERNEL unrolled(const float* in, float* out) {
  LOAD
  for (unsigned s = 1; s < 256; s *= 2) { if (t % (2 * s) == 0) part[t] += part[t + s]; __syncthreads(); }
  STORE
}
// cures interleaved by "threadIdx.x < count", not: bank-conflict
KERNEL sequential(const float* in, float* out) {
  LOAD
  for (unsigned s = blockDim.x / 2; s > 0; s /= 2) { if (t < s) part[t] += part[t + s]; __syncthreads(); }
  STORE
}
// warn: divergence
KERNEL odd_and_even(float* y, int n) { ARMS(threadIdx.x % 2) }
// warn: divergence
KERNEL every_third(float* y, int n) { ARMS((THREAD + i) % 3 == 0) }
// warn: divergence
KERNEL signed_quarter(float* y, int n) { ARMS(int(THREAD) % 4 < 2) }
// warn: divergence
KERNEL two_loops(float* y, int n) {
  float v = y[THREAD];
  if (THREAD % 2 == 0) for (int i = 0; i < n; ++i) v = heat(v);
  else for (int i = 0; i < n; ++i) v = cool(v);
  y[THREAD] = v;
}
// cures odd_and_even by "threadIdx.x / 32"
KERNEL by_warp(float* y, int n) { ARMS(threadIdx.x / 32 % 2) }
// not: divergence
KERNEL by_iteration(float* y, int n) { ARMS((blockIdx.x + i) % 3) }
// not: divergence
KERNEL leaders_store(const float* in, float* out, int n) {
  for (int i = 0; i < n; ++i) {
    float v = in[i * 256 + threadIdx.x];
    v += __shfl_xor_sync(~0u, v, 1);
    v += __shfl_xor_sync(~0u, v, 2);
    if (threadIdx.x % 4 == 0) out[i * 64 + threadIdx.x / 4] = v;
  }
}
// warn: divergence
KERNEL one_side(float* y, int n) {
  float v = y[THREAD];
  for (int i = 0; i < n; ++i) if ((threadIdx.x + i) % 4 == 0) v = heat(cool(v));
  y[THREAD] = v;
}
// want: divergence, warn: divergence until 90
KERNEL checked_maximum(const float* in, float* out) {
  LOAD
  for (int s = 1; s < blockDim.x; s *= 2) { if (t % (2 * s) == 0 && t + s < blockDim.x) part[t] = fmaxf(part[t], part[t + s]); __syncthreads(); }
  STORE
}
// warn: divergence
KERNEL four_ways(float* y, int n) {
  float v = y[THREAD];
  for (int i = 0; i < n; ++i) {
    switch (int(THREAD) % 4) {
      case 0: v = expf(v); break;
      case 1: v = logf(v + 2); break;
      case 2: v = sqrtf(v + 3); break;
      default: v = tanhf(v);
    }
  }
  y[THREAD] = v;
}
// warn: divergence
KERNEL by_argument(float* y, int n, int k) { ARMS(threadIdx.x % k == 0) }
// not: divergence
KERNEL column_in_bounds(float* y, int n, int cols) { ARMS(int(THREAD) % cols - i >= 0) }
// want: divergence
KERNEL masked_double_maximum(const double* in, double* out) {
  __shared__ double most[1024];
  unsigned t = threadIdx.x;
  most[t] = in[THREAD];
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) { if ((t & (2 * s - 1)) == 0) most[t] = fmax(most[t], most[t + s]); __syncthreads(); }
  if (t == 0) out[blockIdx.x] = most[0];
}
// want: divergence
KERNEL red_and_black(const float* in, float* out, int n) {
  LOAD
  for (int i = 0; i < n; ++i) { if ((t + i) % 2 == 0) part[t + 1] = heat(cool(part[t] + part[t + 2])); __syncthreads(); }
  STORE
}
// note: divergence
KERNEL from_a_loaded_offset(float* y, const int* offset, int n) { int first = offset[blockIdx.x]; ARMS((first + threadIdx.x + i) % 2) }
// not: divergence
KERNEL aligned_groups(float* y, int n, int size) { ARMS(threadIdx.x / 16 * size % 4 == 0) }
