#include "marks.cuh"
__device__ __forceinline__ float warp_sum(float v) {
  for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}
__device__ double energy;

// warn: contended-atomic
KERNEL sites(const float* __restrict__ in, float* total, int count, int n) {
  for (int s = 0; s < count; ++s) atomicAdd(&total[s], in[s * n + THREAD]);
}
// cures sites by "__shfl_xor_sync"
KERNEL sites_reduced(const float* __restrict__ in, float* total, int count, int n) {
  for (int s = 0; s < count; ++s) {
    float v = warp_sum(in[s * n + THREAD]);
    if (threadIdx.x % 32 == 0) atomicAdd(&total[s], v);
  }
}
// warn: contended-atomic
KERNEL dot(const float* a, const float* b, float* total, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(total, a[i] * b[i]);
}
// warn: contended-atomic
KERNEL strides(const double* v, int n) {
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) atomicAdd(&energy, v[i] * v[i]);
}
// warn: contended-atomic
KERNEL row_sums(const float* in, float* sums, int rows, int cols) {
  int col = THREAD, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && col < cols) atomicAdd(&sums[row], in[row * cols + col]);
}
// want: contended-atomic
KERNEL after_a_loop(const float* in, float* total, int n) {
  float s = 0.0f;
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) s += in[i];
  atomicAdd(total, s);
}
// want: contended-atomic
KERNEL wide_maximum(const unsigned long long* in, unsigned long long* most) { atomicMax(most, in[THREAD]); }
// not: contended-atomic
KERNEL merged_by_the_compiler(int* count, int n) { if (THREAD < n) atomicAdd(count, 1); }
// not: contended-atomic
KERNEL histogram(const int* bin, const float* w, float* total) { atomicAdd(&total[bin[THREAD]], w[THREAD]); }
// not: contended-atomic
KERNEL column_sums(const float* in, float* sums, int cols) { atomicAdd(&sums[THREAD], in[blockIdx.y * cols + THREAD]); }
// note: contended-atomic
KERNEL rare(const float* in, float* excess) { if (in[THREAD] > 1e6f) atomicAdd(excess, in[THREAD]); }
// not: contended-atomic
KERNEL first_of_block(const float* in, float* total) { float v = warp_sum(in[THREAD]); if (threadIdx.x < 1) atomicAdd(total, v); }
// not: contended-atomic
KERNEL packs_bits(unsigned* words, size_t width) { atomicOr(&words[THREAD * width / 32], 1u << THREAD * width % 32); }
// not: contended-atomic
KERNEL searches(const float* in, const float* edges, float* total, int n) {
  int bin = 0;
  while (bin < n && edges[bin] < in[THREAD]) ++bin;
  atomicAdd(&total[bin], 1.0f);
}
// not: contended-atomic
KERNEL chooses(const float* in, float* total) { atomicAdd(in[THREAD] > 0 ? total : total + 7, in[THREAD]); }
// warn: contended-atomic
KERNEL by_quotient(const float* in, float* sums, int n, int cols) { int i = THREAD; if (i < n) atomicAdd(&sums[i / cols], in[i]); }
// cures by_quotient by "each quotient a warp"
KERNEL warp_for_each_row(const float* in, float* sums, int cols) {
  float s = 0.0f;
  for (int k = threadIdx.x % 32; k < cols; k += 32) s += in[THREAD / 32 * cols + k];
  s = warp_sum(s);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[THREAD / 32], s);
}
// warn: contended-atomic
KERNEL by_wide_quotient(const float* in, float* sums, size_t n, size_t cols) {
  for (size_t i = THREAD; i < n; i += gridDim.x * blockDim.x) atomicAdd(&sums[i / cols], in[i]);
}
// warn: contended-atomic
KERNEL by_channel(const float* in, float* sums, int plane, int channels) { int i = THREAD; atomicAdd(&sums[i / plane % channels], in[i]); }
// not: contended-atomic
KERNEL by_remainder(const float* in, float* sums, int cols) { int i = THREAD; atomicAdd(&sums[i % cols], in[i]); }
// not: contended-atomic
KERNEL by_row_and_sign(const float* in, float* sums, int cols) { int i = THREAD; atomicAdd(&sums[i / cols * 2 + (in[i] > 0)], in[i]); }
// note: contended-atomic
KERNEL one_block(const size_t* in, unsigned long long* total) { atomicAdd(total, in[threadIdx.x]); }
// not: contended-atomic
KERNEL resamples(const float* in, float* out, int width, float scale) { int i = THREAD; atomicAdd(&out[int(i % width * scale)], in[i]); }
// not: contended-atomic
KERNEL widened_index(const float* in, float* out) {
  long long bytes;
  asm("{ .reg .b64 t; mov.b64 t, {0, %1}; shr.s64 %0, t, 30; }" : "=l"(bytes) : "r"(int(THREAD)));
  atomicAdd((float*)((char*)out + bytes), in[THREAD]);
}
// not: contended-atomic
KERNEL one_column(const float* in, float* out) { int i = blockIdx.x * blockDim.y + threadIdx.y; atomicAdd(&out[i], in[i]); }
// not: contended-atomic
KERNEL _ZN6Kokkos4Impl6reduceEv(const float* in, float* out) { atomicAdd(&out[blockIdx.x * blockDim.y + threadIdx.y], in[threadIdx.x]); }
// not: contended-atomic
KERNEL by_quotient_and_remainder(const float* in, const int* row, float* sums, int cols) {
  int i = THREAD;
  atomicAdd(&sums[row[i / cols] * cols + i % cols], in[i]);
}
// not: contended-atomic
KERNEL by_remainder_in_a_pitch(const float* in, float* sums, int cols, int pitch) { int i = THREAD; atomicAdd(&sums[i / cols * pitch + i % cols], in[i]); }
// not: contended-atomic
KERNEL __launch_bounds__(128) one_wide_under_a_bound(const float* in, float* sums) {
  int i = blockIdx.x * blockDim.y + threadIdx.y;
  atomicAdd(&sums[i + 65536], in[i]);
}
