// One kernel for each bottleneck that `warpvet profile` must name, and two with none.
// usage: planted          launches each kernel once
//        planted COUNT    launches `stream` and `scattered` in turn, COUNT small launches in all
#include <cstdio>
#include <cstdlib>

__device__ __forceinline__ float step(float x, float a) { return fmaf(x, a, 0.25f); }

__device__ __forceinline__ float chain(float x, float a, int n) {
#pragma unroll 8
  for (int i = 0; i < n; i++) x = step(x, a);
  return x;
}

__device__ __forceinline__ int thread_id() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void stream(float4 *out, const float4 *in) { out[thread_id()] = in[thread_id()]; }

__global__ void arithmetic(float *out, float a, int n) {
  float x = threadIdx.x, y = x + 1, z = x + 2, w = x + 3;
#pragma unroll 16
  for (int i = 0; i < n; i++) x = step(x, a), y = step(y, a), z = step(z, a), w = step(w, a);
  out[thread_id()] = x + y + z + w;
}

__global__ void scattered(float *out, const float *in, unsigned mask) {
  float sum = 0;
  for (unsigned i = 0; i < 4; i++) sum += in[(thread_id() * 4 + i) * 2654435761u & mask];
  out[thread_id()] = sum;
}

__global__ void divergent(float *out, float a, int n) {
  out[thread_id()] = chain(threadIdx.x, a, threadIdx.x % 32 < 2 ? n : 8);
}

__global__ void conflicts(float *out, int n) {
  __shared__ float tile[32 * 33];
  for (int i = threadIdx.x; i < 32 * 33; i += blockDim.x) tile[i] = i;
  __syncthreads();
  float sum = 0;
#pragma unroll 4
  for (int i = 0; i < n; i++) sum += ((volatile float *)tile)[threadIdx.x % 32 * 32 + i % 32];
  out[thread_id()] = sum;
}

__global__ void __launch_bounds__(256, 8) spills(float *out, const float *in, int n) {
  float v[48];
#pragma unroll
  for (int j = 0; j < 48; j++) v[j] = in[j * 256 + threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < n; i++) {
#pragma unroll
    for (int j = 0; j < 48; j++) v[j] = fmaf(v[j], v[(j + 7) % 48], v[(j + 19) % 48]);
  }
  float sum = 0;
#pragma unroll
  for (int j = 0; j < 48; j++) sum += v[j];
  out[thread_id()] = sum;
}

__global__ void barriers(float *out, float a, int n) {
  float x = threadIdx.x;
  for (int turn = 0; turn < 32; turn++) {
    if (threadIdx.x / 32 == turn) x = chain(x, a, n);
    __syncthreads();
  }
  out[thread_id()] = x;
}

__global__ void small_grid(float *out, float a, int n) { out[thread_id()] = chain(threadIdx.x, a, n); }

// Each warp reads whole lines, but each load needs the one before it, and few warps are resident.
__global__ void chase(int *out, const int *in, unsigned mask, int n) {
  unsigned at = thread_id();
#pragma unroll 1
  for (int i = 0; i < n; i++) at = (at + 132 * 128 + in[at]) & mask;
  out[thread_id()] = at;
}

int main(int argc, char **argv) {
  const unsigned words = 1 << 26;
  float *in, *out;
  cudaMalloc(&in, words * 4), cudaMalloc(&out, words * 4), cudaMemset(in, 0, words * 4);
  if (argc > 1) {
    for (int i = 0; i < atoi(argv[1]); i++) {
      if (i % 2) scattered<<<1056, 256>>>(out, in, words - 1);
      else stream<<<4096, 256>>>((float4 *)out, (float4 *)in);
    }
  } else {
    stream<<<words / 4 / 256, 256>>>((float4 *)out, (float4 *)in);
    arithmetic<<<4224, 256>>>(out, 0.5f, 1024);
    scattered<<<8448, 256>>>(out, in, words - 1);
    divergent<<<4224, 256>>>(out, 0.5f, 2048);
    conflicts<<<2112, 256>>>(out, 64);
    spills<<<2112, 256>>>(out, in, 32);
    barriers<<<528, 1024>>>(out, 0.5f, 512);
    small_grid<<<8, 256>>>(out, 0.5f, 32768);
    chase<<<132, 128>>>((int *)out, (int *)in, words - 1, 256);
  }
  cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess) puts(cudaGetErrorString(status));
  return status != cudaSuccess;
}
