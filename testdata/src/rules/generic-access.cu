#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <mma.h>
#include "marks.cuh"
using namespace nvcuda::wmma;
template <class Load> __device__ __forceinline__ void product(const __nv_bfloat16* a, float* c, int n, Load load) {
  fragment<matrix_a, 16, 16, 16, __nv_bfloat16, row_major> left;
  fragment<matrix_b, 16, 16, 16, __nv_bfloat16, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(right, __nv_bfloat16(1.0f));
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < n; k += 16) {
    load(left, a + blockIdx.x * 16 * n + k);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + blockIdx.x * 256, sum, 16, mem_row_major);
}

// note: generic-access
KERNEL fragments(const __nv_bfloat16* a, float* c, int n) { product(a, c, n, [&](auto& f, auto* p) { load_matrix_sync(f, p, n); }); }
// cures fragments by "wmma.load"
KERNEL named_space(const __nv_bfloat16* a, float* c, int n) {
  product(a, c, n, [&](auto& f, auto* p) {
    unsigned* r = (unsigned*)f.x;
    asm("wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 {%0,%1,%2,%3}, [%4], %5;"
        : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "l"(p), "r"(n));
  });
}
// note: generic-access from 120
KERNEL loaded_pointer(const unsigned long long* rows) { ((float*)rows[blockIdx.x])[threadIdx.x] *= 2; }
// cures loaded_pointer by "__isGlobal"
KERNEL assumed_global(const unsigned long long* rows) {
  float* row = (float*)rows[blockIdx.x];
  __builtin_assume(__isGlobal(row));
  row[threadIdx.x] *= 2;
}
// not: generic-access
KERNEL waits_for_the_grid(float* y) {
  y[THREAD] += 1.0f;
  cooperative_groups::this_grid().sync();
  y[THREAD + 65536] = y[0];
}
