// Three small kernels, two of them with a problem that warpvet finds.
// moments.fatbin is this file built for sm_80 and sm_90 with -lineinfo.

// The launch bound asks for 8 resident blocks, which leaves each thread 32 registers.
__global__ void __launch_bounds__(256, 8) moments(const float *x, float *out, int n) {
  float m[40] = {};
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    float v = x[k * 256 + threadIdx.x], p = v;
#pragma unroll
    for (int i = 0; i < 40; ++i) { m[i] += p; p *= v; }
  }
#pragma unroll
  for (int i = 0; i < 40; ++i) out[i * 256 + threadIdx.x] = m[i];
}

__global__ void scale_rows(float *m, const float *scale, long long rows, long long cols) {
#pragma unroll 1
  for (long long i = blockIdx.x * 256LL + threadIdx.x; i < rows * cols; i += gridDim.x * 256LL)
    m[i] *= scale[i / cols];
}

__global__ void add(float *x, const float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += y[i];
}
