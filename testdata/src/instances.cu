// One template has an instance for 32-bit indexes beside that for 64-bit ones, and the other has not.
#define STEPS Index v = y[threadIdx.x]; _Pragma("unroll 1") for (int i = 0; i < n; ++i) v += (v + i) / by; y[threadIdx.x + blockIdx.x] = v;
template <class Index> __global__ void paired(Index* y, int n, Index by) { STEPS }
template <class Index> __global__ void alone(Index* y, int n, Index by) { STEPS }
template __global__ void paired(long*, int, long);
template __global__ void paired(int*, int, int);
template __global__ void alone(long*, int, long);

// The names alone say whose code these are, and for which GPU.
#define CONFLICTS(name) \
  __global__ void name(float* y, int n) { \
    __shared__ float tile[32][32]; \
    tile[threadIdx.x / 32][threadIdx.x % 32] = y[threadIdx.x]; \
    __syncthreads(); \
    float sum = 0.0f; \
    _Pragma("unroll 1") for (int k = 0; k < n; ++k) sum += tile[threadIdx.x % 32][k & 31]; \
    y[blockIdx.x * 1024 + threadIdx.x] = sum; \
  }
namespace wrapper {
CONFLICTS(own)
namespace cub {
CONFLICTS(theirs)
}
}
namespace cutlass::arch {
struct Sm70;
struct Sm80;
}
template <class Arch> __global__ void products(uint4* y, int n) {
  uint4 d = y[threadIdx.x];
#pragma unroll 1
  for (int k = 0; k < n; ++k)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {%0,%1,%2,%3},{%4,%4},{%4,%4},{%0,%1,%2,%3};"
                 : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w) : "r"(k));
  y[threadIdx.x] = d;
}
template __global__ void products<cutlass::arch::Sm70>(uint4*, int);
template __global__ void products<cutlass::arch::Sm80>(uint4*, int);
