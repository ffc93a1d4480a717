#include "marks.cuh"

template <class Slot> __device__ __forceinline__ void reorder(const float* x, const int* order, float* out) {
  __shared__ Slot slot[12288];
#pragma unroll 1
  for (int i = threadIdx.x; i < 12288; i += 256) slot[order[i]] = i;
  __syncthreads();
#pragma unroll 1
  for (int i = threadIdx.x; i < 12288; i += 256) out[i] = x[slot[i]];
}
// note: shared-limit
KERNEL __launch_bounds__(256) wide_slots(const float* x, const int* order, float* out) { reorder<int>(x, order, out); }
// cures wide_slots by "narrower types"
KERNEL __launch_bounds__(256) narrow_slots(const float* x, const int* order, float* out) { reorder<short>(x, order, out); }

__device__ __forceinline__ void filter(const float* __restrict__ x, const float* __restrict__ tap, float* out) {
  int base = blockIdx.x * 256 + threadIdx.x;
  float s = 0.0f;
#pragma unroll
  for (int i = 0; i < 13; ++i) s += x[base + i] * tap[i];
  out[base] = s;
}
// note: register-cliff until 80
KERNEL __launch_bounds__(256, 1) past_a_step(const float* x, const float* tap, float* out) { filter(x, tap, out); }
// cures past_a_step by "__launch_bounds__(256, ", not: spill
KERNEL __launch_bounds__(256, 8) on_the_step(const float* x, const float* tap, float* out) { filter(x, tap, out); }

// note: shared-staging
KERNEL __launch_bounds__(256) staged(const float* in, float* out) {
  __shared__ float tile[288];
  tile[threadIdx.x] = in[THREAD];
  if (threadIdx.x < 32) tile[256 + threadIdx.x] = in[THREAD + 256];
  __syncthreads();
  out[THREAD] = tile[threadIdx.x + 1] - tile[threadIdx.x];
}
// cures staged by "reads global memory directly"
KERNEL __launch_bounds__(256) direct(const float* in, float* out) { out[THREAD] = in[THREAD + 1] - in[THREAD]; }

template <class Count> __device__ __forceinline__ void histogram(const unsigned char* in, Count* out, int n) {
  __shared__ Count count[256];
  count[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 1
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) atomicAdd(&count[in[i]], Count(1));
  __syncthreads();
  out[THREAD] = count[threadIdx.x];
}
// warn: cas-loop
KERNEL wide_counts(const unsigned char* in, unsigned long long* out, int n) { histogram(in, out, n); }
// note: cas-loop
KERNEL float_counts(const unsigned char* in, float* out, int n) { histogram(in, out, n); }
// cures float_counts by "32-bit integers"
KERNEL integer_counts(const unsigned char* in, unsigned* out, int n) { histogram(in, out, n); }
// note: cas-loop
KERNEL swapped_maximum(const float* in, const int* bin, int* most) {
  int* at = most + bin[THREAD];
  for (int old = *at, seen = ~old; seen != old;) old = atomicCAS(at, seen = old, __float_as_int(fmaxf(in[THREAD], __int_as_float(old))));
}
// cures swapped_maximum by "atomicMax on the bits"
KERNEL native_maximum(const float* in, const int* bin, int* most) { atomicMax(most + bin[THREAD], __float_as_int(in[THREAD])); }

#define GUARDED(least) if (__CUDA_ARCH__ >= least) y[THREAD] += 1;
// note: stub-kernel until 80, not: stub-kernel from 90
KERNEL from_hopper(float* y) { GUARDED(900) }
// cures from_hopper by "__CUDA_ARCH__ guards"
KERNEL from_ampere(float* y) { GUARDED(800) }
