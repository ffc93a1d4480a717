#include "marks.cuh"
__constant__ float table[1024];
__constant__ unsigned char box[256];
__device__ float in_global[1024];
#define SUM(lookup) \
  unsigned h = THREAD * 2654435761u; \
  float s = 0.0f; \
  for (int r = 0; r < n; ++r) { h = h * 1664525u + 1013904223u; s += lookup; } \
  out[THREAD] = s;

// warn: divergent-constant
KERNEL hashed(float* out, int n) { SUM(table[h >> 24]) }
// cures hashed by "__ldg"
KERNEL hashed_global(float* out, int n) { SUM(__ldg(&in_global[h >> 24])) }
// cures hashed by "shared memory"
KERNEL hashed_shared(float* out, int n) {
  __shared__ float copy[256];
  copy[threadIdx.x] = in_global[threadIdx.x];
  __syncthreads();
  SUM(copy[h >> 24])
}
// warn: divergent-constant
KERNEL by_lane(float* out, int n) { SUM(table[(threadIdx.x + r) % 1024]) }
// warn: divergent-constant
KERNEL by_data(const uchar4* in, uchar4* out) {
  uchar4 v = in[THREAD];
  out[THREAD] = make_uchar4(box[v.x], box[v.y], box[v.z], box[v.w]);
}
// warn: divergent-constant
KERNEL chained(const unsigned char* in, unsigned char* out, int n) {
  unsigned char state = 0;
  for (int r = 0; r < n; ++r) state = box[state ^ in[r * 4096 + THREAD]];
  out[THREAD] = state;
}
// want: divergent-constant
KERNEL by_value(const float* in, float* out) { out[THREAD] = table[min(max(int(in[THREAD] * 255.0f), 0), 255)]; }
// want: divergent-constant
KERNEL by_remainder(float* out, int n, int period) { SUM(table[(THREAD + r) % period]) }
// not: divergent-constant
KERNEL by_iteration(float* out, int n) { SUM(table[r] * h) }
// not: divergent-constant
KERNEL by_warp(float* out, int n) { SUM(table[threadIdx.x / 32 * 8 + r]) }
// not: divergent-constant
KERNEL by_row(float* out, int n) { SUM(table[threadIdx.y * n + blockIdx.x + r]) }
// not: divergent-constant
KERNEL by_quotient(float* out, int n, int width) { SUM(table[int(THREAD) / width + r]) }
// not: divergent-constant
KERNEL by_fixed_quotient(float* out, int n) { SUM(table[int(THREAD) / 784 + r]) }
// not: divergent-constant
KERNEL by_common_data(const int* kind, float* out, int n) { SUM(table[kind[blockIdx.x + r]]) }
// not: divergent-constant
KERNEL by_broadcast(const int* kind, float* out, int n) { SUM(table[__shfl_sync(~0u, kind[THREAD], r)]) }
// not: divergent-constant
KERNEL by_one_lane(const int* kind, float* out, int n) { if (threadIdx.x % 32 == 0) { SUM(table[kind[THREAD + r]]) } }
__constant__ float strength[64];
// note: divergent-constant
KERNEL by_type(const int* type, float* y, int n) {
#pragma unroll 1
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) {
    float v = y[i], factor = strength[type[i]];
#pragma unroll
    for (int k = 0; k < 80; ++k) v = v * v + factor;
    y[i] = v;
  }
}
