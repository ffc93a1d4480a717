#include "marks.cuh"
#define COUNT(count, add) \
  _Pragma("unroll") for (int k = 0; k < 32; ++k) count = 0.0f; \
  _Pragma("unroll 1") for (int i = 0; i < n; ++i) { int bin = bins[i] + threadIdx.x & 31; add; } \
  _Pragma("unroll") for (int k = 0; k < 32; ++k) out[k * n + THREAD] = count;
#define BINS const int* bins, float* out, int n

// warn: local-array
KERNEL indexed(BINS) { float count[32]; COUNT(count[k], count[bin] += i) }
// cures indexed by "a comparison for each element"
KERNEL compared(BINS) { float count[32]; COUNT(count[k], _Pragma("unroll") for (int k = 0; k < 32; ++k) count[k] += k == bin ? i : 0) }
// cures indexed by "shared memory"
KERNEL in_shared(BINS) { __shared__ float count[32][256]; COUNT(count[k][threadIdx.x], count[bin][threadIdx.x] += i) }

struct Table { float weight[32]; int first; };
__device__ __noinline__ float look_up(const Table& table, int k) { return table.weight[k & 31]; }
__device__ __forceinline__ float look_up_inline(const Table& table, int k) { return table.weight[k & 31]; }
// warn: param-copy until 90
KERNEL by_reference(Table table, BINS) { out[THREAD] = look_up(table, bins[blockIdx.x]); }
// cures by_reference by "__grid_constant__"
KERNEL grid_constant(const __grid_constant__ Table table, BINS) { out[THREAD] = look_up(table, bins[blockIdx.x]); }
// cures by_reference by "inline the function"
KERNEL inlined(Table table, BINS) { out[THREAD] = look_up_inline(table, bins[blockIdx.x]); }
// warn: param-copy until 90, not: local-array
KERNEL reads_two_copies(Table a, Table b, BINS) {
  float s = look_up(a, bins[THREAD]) + look_up(b, bins[0]);
#pragma unroll 1
  for (int i = 0; i < n; ++i) s += a.weight[bins[i] & 31] * b.weight[bins[i + 1] & 31];
  out[THREAD] = s;
}
// want: param-copy until 90, want: local-array
KERNEL copy_beside_an_array(Table table, BINS) { float count[32]; COUNT(count[k], count[bin] += look_up(table, i)) }

template <int Count> __device__ __forceinline__ void moments(const float* x, float* out, int n) {
  float sum[Count] = {};
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    float v = x[k * 256 + THREAD], power = v;
#pragma unroll
    for (int i = 0; i < Count; ++i) { sum[i] += power; power *= v; }
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) out[i * n + THREAD] = sum[i];
}
// warn: spill
KERNEL __launch_bounds__(256, 6) bounded(const float* x, float* out, int n) { moments<56>(x, out, n); }
// cures bounded by "fewer resident blocks"
KERNEL __launch_bounds__(256, 2) fewer_blocks(const float* x, float* out, int n) { moments<56>(x, out, n); }
// cures bounded by "Keep fewer values live"
KERNEL __launch_bounds__(256, 6) fewer_values(const float* x, float* out, int n) { moments<16>(x, out, n); }
// warn: spill
KERNEL __maxnreg__(40) capped(const float* x, float* out, int n) { moments<56>(x, out, n); }
// cures capped by "Raise or drop the cap"
KERNEL __maxnreg__(96) raised(const float* x, float* out, int n) { moments<56>(x, out, n); }
// note: param-copy until 90
KERNEL one_thread(Table table, BINS) { *out = look_up(table, *bins); }
template <int Size, bool IsConstant> __device__ __forceinline__ void centre(const float* x, float* out, int n, int count) {
  float row[Size], sum = 0.0f;
  constexpr int unrolled = IsConstant ? Size : 1;
  if (IsConstant) count = Size;
#pragma unroll unrolled
  for (int k = 0; k < count; ++k) sum += row[k] = x[k * 256 + threadIdx.x];
#pragma unroll 1
  for (int step = 0; step < n; ++step) {
#pragma unroll unrolled
    for (int k = 0; k < count; ++k) sum += row[k] -= sum;
  }
  out[THREAD] = sum;
}
// warn: local-array
KERNEL counted(const float* x, float* out, int n, int count) { centre<32, false>(x, out, n, count); }
// cures counted by "a constant bound"
KERNEL constant_bound(const float* x, float* out, int n) { centre<32, true>(x, out, n, 0); }
// note: local-array
KERNEL more_than_the_registers(const float* x, float* out, int n, int count) { centre<512, false>(x, out, n, count); }
template <int Size, class Counts> __device__ __forceinline__ void count_into(Counts count, BINS) {
  for (int k = 0; k < Size; ++k) count(k) = 0.0f;
#pragma unroll 1
  for (int i = 0; i < n; ++i) count((bins[i] + threadIdx.x) % Size) += i;
  out[THREAD] = count(n % Size);
}
// warn: local-array
KERNEL many_bins(BINS) { float own[64]; count_into<64>([&](int k) -> float& { return own[k]; }, bins, out, n); }
// cures many_bins by "a column for each thread"
KERNEL columns(BINS) { __shared__ float all[64][128]; count_into<64>([&](int k) -> float& { return all[k][threadIdx.x]; }, bins, out, n); }
// note: local-array
KERNEL more_than_shared_memory(BINS) { float own[256]; count_into<256>([&](int k) -> float& { return own[k]; }, bins, out, n); }
// warn: spill
KERNEL __launch_bounds__(1024, 1) largest_block(const float* x, float* out, int n) { moments<96>(x, out, n); }
// cures largest_block by "Ask for fewer threads"
KERNEL __launch_bounds__(256, 1) smaller_block(const float* x, float* out, int n) { moments<96>(x, out, n); }
// warn: spill
KERNEL __launch_bounds__(256, 6) with_dynamic_shared(const float* x, float* out, int n) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[THREAD];
  __syncthreads();
  moments<56>(tile, out, n);
}
// note: spill
KERNEL long_formula(const float* x, float* out) {
  float term[400], sum = 0.0f;
#pragma unroll
  for (int k = 0; k < 400; ++k) term[k] = sum = sum * sum + x[THREAD];
#pragma unroll
  for (int k = 399; k >= 0; --k) sum = sum * term[k] + 1.0f;
  out[THREAD] = sum;
}
// warn: local-array
KERNEL swaps_a_pivot(const float* x, float* out, int n, int count) {
  float row[32], sum = 0.0f;
#pragma unroll
  for (int k = 0; k < 32; ++k) row[k] = x[k * 256 + threadIdx.x];
#pragma unroll 1
  for (int step = 0; step < n; ++step) {
#pragma unroll 16
    for (int k = 0; k < count; ++k) sum += row[k] -= sum;
  }
  out[THREAD] = row[int(sum) & 31];
}
// cures swaps_a_pivot by "a comparison for each element"
KERNEL selects_a_pivot(const float* x, float* out, int n) {
  float row[32], sum = 0.0f, chosen = 0.0f;
#pragma unroll
  for (int k = 0; k < 32; ++k) row[k] = x[k * 256 + threadIdx.x];
#pragma unroll 1
  for (int step = 0; step < n; ++step) {
#pragma unroll
    for (int k = 0; k < 32; ++k) sum += row[k] -= sum;
  }
#pragma unroll
  for (int k = 0; k < 32; ++k) chosen = k <= (int(sum) & 31) ? row[k] : chosen;
  out[THREAD] = chosen;
}
