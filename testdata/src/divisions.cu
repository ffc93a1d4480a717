// Divisions in loops that touch no memory, so that nothing hides their cost. Blocks have 256 threads.
template <class Index> __device__ __forceinline__ void sum_quotients(unsigned *out, Index divisor, int n) {
  Index at = blockIdx.x * 256 + threadIdx.x;
  unsigned sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; ++k, at += gridDim.x * 256) sum += at / divisor;
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}
extern "C" __global__ void wide_bad(unsigned *out, int divisor, int n) { sum_quotients<long long>(out, divisor, n); }
extern "C" __global__ void wide_good(unsigned *out, int divisor, int n) { sum_quotients<unsigned>(out, divisor, n); }

template <bool Divide> __device__ __forceinline__ void sum_scaled(float *x, float total, int n) {
  float v = x[blockIdx.x * 256 + threadIdx.x], sum = 0, reciprocal = 1 / total;
#pragma unroll 1
  for (int k = 0; k < n; ++k, v += 1) sum += Divide ? v / total : v * reciprocal;
  x[blockIdx.x * 256 + threadIdx.x] = sum;
}
extern "C" __global__ void float_bad(float *x, int total, int n) { sum_scaled<true>(x, total, n); }
extern "C" __global__ void float_good(float *x, int total, int n) { sum_scaled<false>(x, total, n); }
