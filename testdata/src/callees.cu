// Built with -rdc=true, so that both calls follow the full convention.
template <int Steps> __device__ __noinline__ float series(float v) {
#pragma unroll
  for (int k = 0; k < Steps; ++k) v = v * v + k;
  return v;
}
template <int Steps> __device__ __forceinline__ void repeat(float* y, int n) {
  float v = y[threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < n; ++i) v = series<Steps>(v);
  y[threadIdx.x] = v;
}
extern "C" __global__ void calls_short(float* y, int n) { repeat<2>(y, n); }
extern "C" __global__ void calls_long(float* y, int n) { repeat<300>(y, n); }
