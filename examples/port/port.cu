// Three kernels that change when they move from sm_61 to sm_70, or from CUDA 12.9 to 13.2.

// Warp-aggregated append: the lanes that are active together share one atomic.
__device__ __forceinline__ int claim(int *count) {
  unsigned peers = __activemask();
  unsigned lane = threadIdx.x & 31;
  int first = __ffs(peers) - 1;
  int base = 0;
  if (lane == first) base = atomicAdd(count, __popc(peers));
  base = __shfl_sync(peers, base, first);
  return base + __popc(peers & ((1u << lane) - 1));
}

#ifdef MENDED
__device__ __forceinline__
#else
__device__ __noinline__
#endif
int next_slot(int *count) { return claim(count); }

extern "C" __global__ void __launch_bounds__(256) append(float *kept, int *count, const float *in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] > 0.5f) kept[next_slot(count)] = in[i];
}

#ifndef BINS
#define BINS 24
#endif
// Sums of the first BINS powers, each in a register.
extern "C" __global__ void __launch_bounds__(256) powers(float *out, const float *x, int n) {
  float sum[BINS] = {};
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    float v = x[k * 256 + threadIdx.x], p = v;
#pragma unroll
    for (int i = 0; i < BINS; ++i) { sum[i] += p; p *= v; }
  }
#pragma unroll
  for (int i = 0; i < BINS; ++i) out[i * 256 + threadIdx.x] = sum[i];
}

extern "C" __global__ void __launch_bounds__(256) reserve(int *won, int *owner, const int *wanted) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  won[t] = atomicCAS(&owner[wanted[t]], -1, t) == -1;
}
