// One template has an instance for 32-bit indexes beside that for 64-bit ones, and the other has not.
#define STEPS Index v = y[threadIdx.x]; _Pragma("unroll 1") for (int i = 0; i < n; ++i) v += (v + i) / by; y[threadIdx.x + blockIdx.x] = v;
template <class Index> __global__ void paired(Index* y, int n, Index by) { STEPS }
template <class Index> __global__ void alone(Index* y, int n, Index by) { STEPS }
template __global__ void paired(long*, int, long);
template __global__ void paired(int*, int, int);
template __global__ void alone(long*, int, long);
