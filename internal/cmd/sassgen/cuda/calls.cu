// Calls, stack frames, switches and collectives in divergent code.
#include <cassert>
#include <cstdio>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <mma.h>
namespace cg = cooperative_groups;

struct Shape { __device__ virtual float area(float x) const = 0; };
struct Square : Shape { __device__ float area(float x) const override { return x * x; } };
struct Circle : Shape { __device__ float area(float x) const override { __syncwarp(); return 3.14f * x * x; } };
struct Curve { float knot[300]; short count; char flags[6]; };
__constant__ Curve curves[8];
__device__ int counter;

__device__ __noinline__ int walk(const int *tree, int node) {
  return node > 999 ? 0 : tree[node] + walk(tree, 2 * node + 1) * walk(tree, 2 * node + 2);
}
__device__ __noinline__ float sample(const Curve &c, int i) { return c.knot[i] * c.count + c.flags[i & 3]; }
__device__ __noinline__ int total(int x) {
  auto group = cg::coalesced_threads();
  __syncthreads();
  return cg::reduce(group, x, cg::plus<int>()) + __ballot_sync(__activemask(), x > 3);
}

__global__ void dispatch(Shape **shapes, float *x, float (*f)(float), const Curve curve) {
  int t = threadIdx.x;
  shapes[t] = t & 1 ? static_cast<Shape *>(new Square) : new Circle;
  x[t] = shapes[t ^ 5]->area(x[t]) + f(x[t]) + sample(curve, t) + sample(curves[t], blockIdx.x) + curves[blockIdx.x].knot[t];
}
__global__ void recurse(int *tree, int n) {
  int *scratch = static_cast<int *>(alloca(n * sizeof(int)));
  for (int i = 0; i < n; i++) scratch[tree[i]] = walk(tree, i);
  assert(scratch[0] != 7);
  if (scratch[n / 2] > 3) printf("%d %f\n", total(scratch[1]), 0.5 * atomicAdd(&counter, 1));
}
template <bool Uniform> __global__ void choose(float *x, const int *op, int n) {
  for (int i = 0; i < n; i++) {
    float &v = x[threadIdx.x + i];
    switch (op[Uniform ? i : threadIdx.x + i]) {
      case 0: v = sinf(v); break;
      case 1: v = expf(v); continue;
      case 2: v = logf(v); break;
      case 3: v = __shfl_down_sync(~0u, v, 1); break;
      case 4: return;
      case 5: v = atomicAdd(x, v); break;
      case 6: v /= x[1]; break;
      case 7: __syncthreads(); break;
      case 8: v = sqrtf(v); break;
    }
    v += 1;
  }
}
template __global__ void choose<true>(float *, const int *, int);
template __global__ void choose<false>(float *, const int *, int);

__global__ void flags(int *x, int n) {
  bool set[24];
#pragma unroll
  for (int i = 0; i < 24; i++) set[i] = x[threadIdx.x + i * 32] > n;
  for (int k = 0; k < n; k++)
#pragma unroll
    for (int i = 0; i < 24; i++)
      if (set[i]) x[k * 1024 + i * 32 + threadIdx.x] = k;
  cg::this_grid().sync();
}

#if __CUDA_ARCH__ >= 700
template <class Sum, class Layout> __global__ void tile(const half *a, Sum *c, int n) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, Layout> left;
  fragment<matrix_b, 16, 16, 16, half, Layout> right;
  fragment<accumulator, 16, 16, 16, Sum> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + k, n);
    load_matrix_sync(right, a + k * n, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c, sum, n, mem_row_major);
}
template __global__ void tile<float, nvcuda::wmma::row_major>(const half *, float *, int);
template __global__ void tile<half, nvcuda::wmma::col_major>(const half *, half *, int);
#endif

#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM120_ALL)
template <int Few, int Many> __global__ void __launch_bounds__(384, 1) specialise(float *x) {
  if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Few));
  else asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Many));
  x[threadIdx.x] = 0;
}
template __global__ void specialise<24, 240>(float *);
template __global__ void specialise<40, 232>(float *);
template __global__ void specialise<152, 256>(float *);
template __global__ void specialise<96, 208>(float *);
#endif
