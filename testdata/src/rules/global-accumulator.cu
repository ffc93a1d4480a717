#include <cuda_fp16.h>
#include "marks.cuh"

// warn: global-accumulator, not: reload
KERNEL column_sums(const float* in, float* total, int rows, int cols) {
  int c = THREAD;
  if (c >= cols) return;
  total[c] = 0.0f;
  for (int r = 0; r < rows; ++r) total[c] += in[(size_t)r * cols + c];
}
// cures column_sums by "local variable"
KERNEL column_sums_local(const float* in, float* total, int rows, int cols) {
  int c = THREAD;
  if (c >= cols) return;
  float s = 0.0f;
  for (int r = 0; r < rows; ++r) s += in[(size_t)r * cols + c];
  total[c] = s;
}
// warn: global-accumulator
KERNEL product(const double* a, const double* b, double* c, int n) {
  int col = THREAD, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < n && col < n)
    for (int k = 0; k < n; ++k) c[row * n + col] += a[row * n + k] * b[k * n + col];
}
// warn: global-accumulator, not: reload
KERNEL two_sums(const float* in, float* sum, float* squares, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    float v = in[r * cols + THREAD];
    sum[THREAD] += v;
    squares[THREAD] += v * v;
  }
}
// warn: global-accumulator
KERNEL largest(const int* in, int* most, int rows, int cols) {
  for (int c = THREAD; c < cols; c += gridDim.x * blockDim.x)
    for (int r = 0; r < rows; ++r) most[c] = max(most[c], in[r * cols + c]);
}
// warn: global-accumulator
KERNEL half_sums(const __half* in, __half* total, int rows, int cols) {
  for (int r = 0; r < rows; ++r) total[THREAD] += in[r * cols + THREAD];
}
// want: global-accumulator
KERNEL unrolled_filter(const float* in, const float* taps, float* out) {
  for (int k = 0; k < 9; ++k) out[THREAD] += in[THREAD + k] * taps[k];
}
// want: global-accumulator
KERNEL counts(const int* in, long long* count, int rows, int cols) {
  for (int r = 0; r < rows; ++r)
    if (in[r * cols + THREAD] > 0) count[THREAD] += 3;
}
// not: global-accumulator, not: reload
KERNEL running_sums(const float* in, float* out, int rows, int cols) {
  float s = 0.0f;
  for (int r = 0; r < rows; ++r) out[r * cols + THREAD] = s += in[r * cols + THREAD];
}
// not: global-accumulator, not: reload
KERNEL adds_each(const float* x, float* y, int n) {
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) y[i] += 2.0f * x[i];
}
// not: global-accumulator, not: reload
KERNEL shared_with_others(float* cells, int steps) {
  for (int s = 0; s < steps; ++s) {
    float next = cells[threadIdx.x + 1];
    __syncthreads();
    cells[threadIdx.x] += next;
    __syncthreads();
  }
}
// not: global-accumulator
KERNEL reports_progress(const float* in, volatile int* done, float* out, int n) {
  float s = 0.0f;
  for (int i = 0; i < n; ++i) { s += in[i]; done[THREAD] += 1; }
  out[THREAD] = s;
}
// not: global-accumulator
KERNEL last_match(const int* in, int* found, int rows, int cols) {
  for (int r = 0; r < rows; ++r)
    if (in[r * cols + THREAD] == 7) found[THREAD] = r + 1;
}
// not: global-accumulator, not: reload
KERNEL scatters(const int* bin, const float* in, float* total, int rows, int cols) {
  for (int r = 0; r < rows; ++r) total[bin[r] * cols + THREAD] += in[r * cols + THREAD];
}
// warn: global-accumulator
KERNEL adds_tests(const int* in, int* count, int rows, int cols) { for (int r = 0; r < rows; ++r) count[THREAD] += in[r * cols + THREAD] > 0; }
// note: global-accumulator
KERNEL best_so_far(const float* in, float* best, int rows, int cols) {
  for (int r = 0; r < rows; ++r)
    if (in[r * cols + THREAD] > best[THREAD]) best[THREAD] = in[r * cols + THREAD];
}
// note: global-accumulator, not: contended-atomic
KERNEL adds_atomically(const float* in, float* total, int rows, int cols) {
  for (int r = 0; r < rows; ++r) atomicAdd(&total[THREAD], in[r * cols + THREAD]);
}
// cures adds_atomically by "one atomic operation at the end"
KERNEL adds_once(const float* in, float* total, int rows, int cols) {
  float s = 0.0f;
  for (int r = 0; r < rows; ++r) s += in[r * cols + THREAD];
  atomicAdd(&total[THREAD], s);
}
// note: global-accumulator
KERNEL short_loop_before_the_work(const float* in, float* total, float* out, int few, int many) {
#pragma unroll 1
  for (int q = 0; q < few; ++q) {
#pragma unroll 1
    for (int r = 0; r < few; ++r) total[THREAD] += in[q * 4 + r];
  }
  float v = out[THREAD];
#pragma unroll 1
  for (int i = 0; i < many; ++i) {
#pragma unroll
    for (int k = 0; k < 96; ++k) v = v * v + k;
  }
  out[THREAD] = v;
}
