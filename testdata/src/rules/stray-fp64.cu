#include "marks.cuh"
#define EACH for (int i = THREAD; i < n; i += gridDim.x * blockDim.x)
template <class Zero> __device__ __forceinline__ void masked_sum(const float* x, const int* label, int want, float* out, int n) {
  float s = 0.0f;
  for (int i = 0; i < n; ++i) s += label[i] == want ? x[i * 128 + threadIdx.x] : Zero(0);
  out[threadIdx.x] = s * sinf(s);
}

// want: stray-fp64
KERNEL double_zero(const float* x, const int* label, int want, float* out, int n) { masked_sum<double>(x, label, want, out, n); }
// cures double_zero by "literals with an f"
KERNEL float_zero(const float* x, const int* label, int want, float* out, int n) { masked_sum<float>(x, label, want, out, n); }
// want: stray-fp64
KERNEL double_sine(float* y, int n) { EACH y[i] = sin((double)y[i]); }
// cures double_sine by "float functions"
KERNEL float_sine(float* y, int n) { EACH y[i] = sinf(y[i]); }
// not: stray-fp64
KERNEL running_sum(const float* x, float* out, int n) {
  double s = 0;
#pragma unroll 1
  EACH out[i] = s += x[i];
}
// not: stray-fp64
KERNEL table_of_doubles(const double* __restrict__ table, float* y, int n) { EACH y[i] = y[i] * table[i] + 0.5; }
// want: stray-fp64, warn: stray-fp64 from 120
KERNEL masked_stream(const float* x, const int* label, float* out, int n) {
  float s = 0.0f;
  for (int i = 0; i < n; ++i) s += label[i] == 7 ? x[i * 128 + threadIdx.x] : 0.0;
  out[threadIdx.x] = s;
}
// want: stray-fp64, warn: stray-fp64 from 120
KERNEL phases(const float* frequency, float* out, int n) {
  float s = 0.0f;
  for (int k = 0; k < n; ++k) s += sin(6.283185307179586 * frequency[k] * THREAD);
  out[THREAD] = s;
}
// not: stray-fp64
KERNEL wide_integers(const long* x, float* y, int n) { EACH y[i] = x[i] * 0.001 + y[i]; }
// note: stray-fp64
KERNEL on_request(float* y, int n, bool scales) {
#pragma unroll 1
  for (int i = 0; i < n; ++i) {
    float v = y[THREAD + i % 4];
#pragma unroll
    for (int k = 0; k < 200; ++k) v = v * v + k;
    __syncthreads();
    if (scales) v /= sqrt(v + 0.1);
    y[THREAD + i % 4] = v;
  }
}
