#include "marks.cuh"
#define GATHER const float* table, const int* index, float* out, int n

// warn: idle-lanes
KERNEL __launch_bounds__(1) one_thread(GATHER) { if (blockIdx.x < n) out[blockIdx.x] = table[index[blockIdx.x]]; }
// cures one_thread by "multiple of 32"
KERNEL __launch_bounds__(256) whole_warps(GATHER) { if (THREAD < n) out[THREAD] = table[index[THREAD]]; }
// warn: idle-lanes
KERNEL __launch_bounds__(8) eight_threads(GATHER) { for (int i = THREAD; i < n; i += 8 * gridDim.x) out[i] = table[index[i]]; }
// warn: idle-lanes
KERNEL no_thread_index(GATHER) { out[blockIdx.x] = table[index[blockIdx.x]]; }
// want: idle-lanes
KERNEL first_thread_works(GATHER) {
  if (threadIdx.x != 0) return;
  float s = 0.0f;
  for (int i = 0; i < n; ++i) s += table[blockIdx.x * n + i];
  out[blockIdx.x] = s;
}
// not: idle-lanes
KERNEL __launch_bounds__(1) sets_a_flag(int* flag, int value) { *flag = value; }
// not: idle-lanes
KERNEL __launch_bounds__(32) one_warp(GATHER) { out[THREAD] = table[index[THREAD]]; }
// not: idle-lanes
KERNEL first_thread_finishes(GATHER) {
  __shared__ float part[256];
  part[threadIdx.x] = table[THREAD];
  __syncthreads();
  if (threadIdx.x != 0) return;
  float s = 0.0f;
  for (int i = 0; i < n; ++i) s += part[i];
  out[blockIdx.x] = s;
}
// warn: idle-lanes
KERNEL adds_alone(const float* x, float* y, int n) { for (int i = 0; i < n; ++i) y[i] += x[i]; }
// note: idle-lanes
KERNEL sums_alone(const float* x, float* total, int n) { float s = 0.0f; for (int i = 0; i < n; ++i) s += x[i]; *total = s; }
// note: idle-lanes
KERNEL first_of_the_grid(const int* x, int* total, int n) {
  if (THREAD != 0) return;
  int s = 0;
  for (int i = 0; i < n; ++i) s += x[i];
  *total = s;
}
// note: idle-lanes
KERNEL one_for_each_of_a_batch(GATHER) { out[blockIdx.y] = table[index[blockIdx.y]]; }
// warn: idle-lanes
KERNEL block_for_each_pixel(int* image, float step) {
  float x = blockIdx.x * step, y = blockIdx.y * step;
  int k = 0;
  for (; k < 300 && x * x + y * y < 4; ++k) { float next = x * x - y * y - 0.7f; y = 2 * x * y + 0.27f; x = next; }
  image[blockIdx.y * gridDim.x + blockIdx.x] = k;
}
// cures first_thread_works by "Share the loop's iterations"
KERNEL all_threads_work(GATHER) {
  float s = 0.0f;
  for (int i = threadIdx.x; i < n; i += 32) s += table[blockIdx.x * n + i];
  for (int d = 16; d; d /= 2) s += __shfl_xor_sync(~0u, s, d);
  if (threadIdx.x == 0) out[blockIdx.x] = s;
}
