// One of each thing that a reader must report: templates, overloads, shared memory,
// barriers, a stack, launch bounds, a call and inlined code.
namespace geometry {
__device__ __forceinline__ float square(float x) { return x * x; }
__device__ __forceinline__ float norm(float x, float y) { return square(x) + square(y); }
__device__ __noinline__ float damp(float x) { return x / (1 + x * x); }

template <class T, int N> __global__ void __launch_bounds__(128) reverse(T *x) {
  __shared__ T tile[N];
  tile[threadIdx.x % N] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[N - 1 - threadIdx.x % N];
}
template __global__ void reverse<float, 100>(float *);
template __global__ void reverse<double, 128>(double *);

__global__ void length(float *x, float y) { x[threadIdx.x] = damp(norm(x[threadIdx.x], y)); }
__global__ void length(float *x, const int *order, char first) {
  float kept[12];
  for (int i = 0; i < 12; i++) kept[order[i]] = x[i];
  x[threadIdx.x] = kept[first];
}
}  // namespace geometry
