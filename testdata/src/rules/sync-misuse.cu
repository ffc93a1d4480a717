#include "marks.cuh"
#define TILE __shared__ float a[256], b[256]; int t = threadIdx.x;

// warn: sync-misuse
KERNEL half_of_the_block(const float* in, float* out) {
  TILE
  if (t < 128) { a[t] = in[THREAD] + in[THREAD + 128]; __syncthreads(); b[t] = a[t] * a[127 - t]; }
  __syncthreads();
  out[THREAD] = b[t / 2];
}
// cures half_of_the_block by "out of the condition"
KERNEL whole_block(const float* in, float* out) {
  TILE
  if (t < 128) a[t] = in[THREAD] + in[THREAD + 128];
  __syncthreads();
  if (t < 128) b[t] = a[t] * a[127 - t];
  __syncthreads();
  out[THREAD] = b[t / 2];
}
// warn: sync-misuse
KERNEL reduction(const float* in, float* out) {
  TILE
  a[t] = in[THREAD];
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s /= 2)
    if (t < s) { a[t] += a[t + s]; __syncthreads(); }
  out[THREAD] = a[0];
}
// warn: sync-misuse
KERNEL bounds_check(const float* in, float* out, int n) {
  TILE
  if (THREAD < n) {
    a[t] = in[THREAD];
    __syncthreads();
    b[t] = expf(a[255 - t]) / a[t];
  }
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// warn: sync-misuse
KERNEL first_row(const float* in, float* out) {
  TILE
  if (threadIdx.y == 0) { a[t] = in[THREAD]; __syncthreads(); }
  out[THREAD + 4096 * threadIdx.y] = a[255 - t];
}
// warn: sync-misuse
KERNEL by_data(const float* in, float* out) {
  TILE
  float v = in[THREAD];
  if (v > 0) { a[t] = v; __syncthreads(); b[t] = a[255 - t]; }
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// want: sync-misuse
KERNEL uneven_trips(const float* in, float* out, int n) {
  TILE
  float s = 0.0f;
  for (int i = t; i < n; i += blockDim.x) { a[t] = in[i]; __syncthreads(); s += a[255 - t]; __syncthreads(); }
  b[t] = s;
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// not: sync-misuse
KERNEL even_trips(const float* in, float* out) {
  TILE
  float s = 0.0f;
#pragma unroll 1
  for (int i = t; i < 4096; i += 256) { a[t] = in[i]; __syncthreads(); s += a[255 - t]; __syncthreads(); }
  b[t] = s;
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// not: sync-misuse
KERNEL leaves_early(const float* in, float* out, int n) {
  TILE
  if (THREAD >= n) { out[THREAD] = 0; return; }
  a[t] = in[THREAD];
  __syncthreads();
  out[THREAD] = a[t & ~1];
}
// not: sync-misuse
KERNEL by_block(const float* in, const int* wanted, float* out, int n) {
  TILE
  if (blockIdx.x < n && wanted[blockIdx.x]) { a[t] = in[THREAD]; __syncthreads(); b[t] = a[255 - t]; }
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// not: sync-misuse
KERNEL by_vote(const float* in, float* out) {
  TILE
  if (__syncthreads_or(in[THREAD] > 0)) { a[t] = in[THREAD]; __syncthreads(); b[t] = a[255 - t]; }
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// not: sync-misuse
KERNEL by_quotient(const float* in, float* out, int n) {
  TILE
  if (THREAD / 256 < n) { a[t] = in[THREAD]; __syncthreads(); b[t] = a[255 - t]; }
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// cures half_of_the_block by "bar.sync"
KERNEL named_barrier(const float* in, float* out) {
  TILE
  if (t < 128) { a[t] = in[THREAD]; asm volatile("bar.sync 1, 128;" ::: "memory"); b[t] = a[127 - t]; }
  __syncthreads();
  out[THREAD] = b[t / 2];
}
// warn: sync-misuse
KERNEL one_in_each_arm(float* y) {
  TILE
  if (t & 1) { a[t] = expf(y[THREAD]); __syncthreads(); y[THREAD] = a[t - 1]; }
  else { a[t] = 2 * y[THREAD]; __syncthreads(); y[THREAD + 9] = a[t + 1] * logf(a[t]); }
}
// warn: sync-misuse
KERNEL converges_alone(float* y, int n) {
  TILE
  float v = y[THREAD];
  for (int i = 0; i < n && v >= 1e-3f; ++i) { a[t] = v; __syncthreads(); v = 0.4f * (v + a[t ^ 1]); __syncthreads(); }
  b[t] = v;
  __syncthreads();
  y[THREAD] = b[255 - t];
}
// not: sync-misuse
KERNEL two_roles(const float* in, float* out, int n) {
  TILE
  if (t < 128) {
    for (int i = 0; i < n; ++i) { a[t] = in[i * 128 + t]; __syncthreads(); __syncthreads(); }
  } else {
    for (int i = 0; i < n; ++i) { __syncthreads(); out[i * 256 + t] = a[t - 128]; __syncthreads(); }
  }
}
// warn: sync-misuse
KERNEL checked_tiles(const float* in, float* out, int n) {
  TILE
  float s = 0.0f;
  if (THREAD < n)
    for (int k = 0; k < n; k += 256) { a[t] = in[k + t]; __syncthreads(); s += a[255 - t]; __syncthreads(); }
  b[t] = s;
  __syncthreads();
  out[THREAD] = b[t ^ 1];
}
// warn: sync-misuse
KERNEL skips_a_step(const float* in, float* out, int n) {
  TILE
  for (int k = 0; k < n; ++k) {
    if ((t + k) % 4 == 0) continue;
    a[t] = in[k * 256 + t];
    __syncthreads();
    out[k * 256 + t] = a[255 - t];
  }
}
// warn: sync-misuse
KERNEL last_warp(const float* in, float* out) {
  TILE
  a[t] = in[THREAD];
  __syncthreads();
  if (t / 32 == 0) { a[t] += a[t + 32]; __syncthreads(); a[t] += a[t + 16]; }
  out[THREAD] = a[0];
}
// not: sync-misuse
KERNEL short_counters(const short* in, short* out, short n) {
  __shared__ short a[256];
  a[threadIdx.x] = in[THREAD];
  for (short depth = 1; depth < n; ++depth)
    for (short step = depth; step > 0; step /= 2) {
      __syncthreads();
      short other = a[threadIdx.x ^ step];
      __syncthreads();
      if (other > a[threadIdx.x]) a[threadIdx.x] = other;
    }
  __syncthreads();
  out[THREAD] = a[255 - threadIdx.x];
}
// warn: sync-misuse
KERNEL guarded_pair(float* y) {
  __shared__ float cell[256];
  int t = threadIdx.x;
  if (t % 2) { cell[t] = y[t]; __syncthreads(); y[t] = cell[t - 1]; }
  else { cell[t] = 2 * y[t + 256]; __syncthreads(); y[t + 512] = cell[t + 1]; }
}
// note: sync-misuse until 90
KERNEL last_steps_alone(const float* in, float* out) {
  TILE
  a[t] = in[THREAD];
  __syncthreads();
  if (t < 64) { a[t] += a[t + 64]; __syncthreads(); }
  if (t < 32) { a[t] += a[t + 32]; __syncthreads(); a[t] += a[t + 16]; __syncthreads(); a[t] += a[t + 8]; __syncthreads(); }
  if (t == 0) out[blockIdx.x] = a[0] + a[1];
}
// warn: sync-misuse
KERNEL counts_up_to_its_index(int* x) {
  __shared__ int sum[256];
  unsigned t = threadIdx.x;
  sum[t] = x[THREAD];
  for (unsigned d = 1; d <= t; d *= 2) { __syncthreads(); int v = sum[t - d]; __syncthreads(); sum[t] += v; }
  __syncthreads();
  x[THREAD] = sum[t ^ 1];
}
// note: sync-misuse
KERNEL edge_tiles(const float* in, float* out, int n) {
  TILE
  if (THREAD >= n) return;
  float s = 0.0f;
  for (int k = 0; k < n; k += 256) { a[t] = in[k + t]; __syncthreads(); s += a[255 - t]; __syncthreads(); }
  out[THREAD] = s;
}
// cures edge_tiles by "out of the condition"
KERNEL whole_tiles(const float* in, float* out, int n) {
  TILE
  float s = 0.0f;
  for (int k = 0; k < n; k += 256) { a[t] = k + t < n ? in[k + t] : 0; __syncthreads(); s += a[255 - t]; __syncthreads(); }
  if (THREAD < n) out[THREAD] = s;
}
// note: sync-misuse
KERNEL leaves_by_data(const float* in, const int* label, float* out) {
  TILE
  if (label[THREAD] < 0) return;
  a[t] = in[THREAD];
  __syncthreads();
  out[THREAD] = a[255 - t];
}
// not: sync-misuse
KERNEL a_tile_for_each_warp(const float* in, float* out, int rows, int n) {
  TILE
  int row = blockIdx.x * 8 + threadIdx.x / 32;
  if (row >= rows) return;
  float s = 0.0f;
  for (int k = 0; k < n; k += 32) { a[t] = in[row * n + k + t % 32]; __syncthreads(); s += a[t ^ 31]; __syncthreads(); }
  out[THREAD] = s;
}
