// Control flow with a known shape.
#include <cassert>
#include <cstdio>

__device__ __noinline__ float inner(const float *x, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}

extern "C" __global__ void nested(float *x, int n) {
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 32)
#pragma unroll 1
    for (int j = 0; j < i; j++) x[i] += inner(x + j, n);
}

extern "C" __global__ void guarded(float *x, int n) {
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 32) {
    assert(x[i] >= 0);
    if (x[i] > 1e9f) __trap();
    x[i] = sinf(x[i]) / x[0];
  }
  if (n == 0) printf("empty\n");
}

extern "C" __global__ void choose(float *x, const int *op, float (*f)(float)) {
  float v = x[threadIdx.x];
  switch (op[threadIdx.x]) {
    case 0: v = __expf(v); break;
    case 1: v = atomicAdd(x, v); break;
    case 2: v = __logf(x[2]); break;
    case 3: x[7] = v; break;
    case 4: v = __sinf(x[9]); break;
    case 5: v = atomicExch(x + 3, v); break;
    case 6: return;
  }
  x[threadIdx.x] = f(v);
}
