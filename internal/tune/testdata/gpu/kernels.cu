// Kernels for the tests that need a GPU. Every one ends by itself.
#include <cstdio>

#if BROKEN
#error this candidate does not compile
#endif

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Its time grows with steps, and its result does not depend on them.
__global__ void chain(float *out, const float *in, int steps) {
  float x = in[thread()];
#pragma unroll 10
  for (int i = 0; i < steps; i++) x = x * 0.5f + 1.f;
  out[thread()] = x + in[thread()];
}

__global__ void plain(float *out, const float *in, int) { out[thread()] = 2.f + in[thread()]; }

__global__ void talkative(float *out, const float *in, int) {
  if (thread() == 0) printf("hello\n");
  out[thread()] = 2.f + in[thread()];
}

__global__ void past_end(float *out, const float *in, int) {
  out[thread()] = 2.f + in[thread()];
  if (thread() == 0) out[gridDim.x * blockDim.x + 3] = 1.f;
}

__global__ void faulting(float *out, const float *in, int) {
  out[thread()] = 2.f + in[thread()];
  if (thread() == 0) __trap();
}

// About four seconds.
__global__ void overlong(float *out, const float *in, int) {
  for (int i = 0; i < 4000 && thread() == 0; i++) __nanosleep(1000000);
  out[thread()] = 2.f + in[thread()];
}

struct Update {
  char tag;
  float *data;
  float factor;
};

template <class T, int PARTS> __global__ void scale(Update u) { u.data[thread()] *= T(u.factor) / PARTS; }

__global__ void twice(float *data) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = data[thread()];
  data[thread()] = 2 * staged[threadIdx.x];
}
