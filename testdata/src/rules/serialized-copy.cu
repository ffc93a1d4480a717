#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
#include "marks.cuh"
namespace cg = cooperative_groups;

__device__ __forceinline__ float consume(const void* tile, float s) {
#pragma unroll
  for (int k = 0; k < 32; ++k) s = 0.5f * s + ((const float*)tile)[k * 32 + threadIdx.x % 32];
  return s;
}
template <int Stages, int Pending, bool WaitsFirst = false> __device__ __forceinline__ void run(const float4* in, float* out, int tiles) {
  __shared__ float4 buf[Stages][256];
  const float4* src = in + (size_t)blockIdx.x * tiles * 256 + threadIdx.x;
  for (int t = 0; t < Stages - 1; ++t) {
    __pipeline_memcpy_async(&buf[t][threadIdx.x], src + t * 256, 16);
    __pipeline_commit();
  }
  float s = 0.0f;
  for (unsigned t = 0; t < tiles; ++t) {
    if (WaitsFirst) { __pipeline_wait_prior(Pending); __syncthreads(); }
    unsigned next = t + Stages - 1;
    if (next < tiles) __pipeline_memcpy_async(&buf[next % Stages][threadIdx.x], src + next * 256, 16);
    __pipeline_commit();
    if (!WaitsFirst) { __pipeline_wait_prior(Pending); __syncthreads(); }
    s = consume(buf[t % Stages], s);
    __syncthreads();
  }
  out[THREAD] = s;
}
#define ARGUMENTS const float4* in, float* out, int tiles

// warn: serialized-copy
KERNEL two_stages(ARGUMENTS) { run<2, 0>(in, out, tiles); }
// cures two_stages by "__pipeline_wait_prior(1)"
KERNEL two_stages_overlapped(ARGUMENTS) { run<2, 1>(in, out, tiles); }
// warn: serialized-copy
KERNEL four_stages(ARGUMENTS) { run<4, 0>(in, out, tiles); }
// want: serialized-copy
KERNEL one_stage(ARGUMENTS) { run<1, 0>(in, out, tiles); }
// cures one_stage by "second buffer"
KERNEL waits_first(ARGUMENTS) { run<2, 0, true>(in, out, tiles); }
// want: serialized-copy
KERNEL group_copy(ARGUMENTS) {
  __shared__ float4 buf[256];
  auto block = cg::this_thread_block();
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) {
    cg::memcpy_async(block, buf, in + t * 256, cuda::aligned_size_t<16>(sizeof buf));
    cg::wait(block);
    s = consume(buf, s);
    block.sync();
  }
  out[THREAD] = s;
}
// want: serialized-copy until 90
KERNEL barrier_copy(ARGUMENTS) {
  __shared__ float4 buf[256];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&arrived, blockDim.x);
  block.sync();
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) {
    cuda::memcpy_async(block, buf, in + t * 256, cuda::aligned_size_t<16>(sizeof buf), arrived);
    arrived.arrive_and_wait();
    s = consume(buf, s);
    block.sync();
  }
  out[THREAD] = s;
}
// not: serialized-copy
KERNEL barrier_stages(ARGUMENTS) {
  __shared__ float4 buf[2][256];
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived[2];
  auto block = cg::this_thread_block();
  if (threadIdx.x < 2) init(&arrived[threadIdx.x], blockDim.x);
  block.sync();
  cuda::memcpy_async(block, buf[0], in, cuda::aligned_size_t<16>(4096), arrived[0]);
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) {
    cuda::memcpy_async(block, buf[~t & 1], in + (t + 1) * 256, cuda::aligned_size_t<16>(4096), arrived[~t & 1]);
    arrived[t & 1].arrive_and_wait();
    s = consume(buf[t & 1], s);
    block.sync();
  }
  out[THREAD] = s;
}
// not: serialized-copy
KERNEL copies_once(ARGUMENTS) {
  __shared__ float4 buf[256];
  __pipeline_memcpy_async(&buf[threadIdx.x], in + THREAD, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) s = consume(buf, s);
  out[THREAD] = s;
}
// not: serialized-copy
KERNEL drains_at_the_end(ARGUMENTS) {
  __shared__ float4 buf[2][256];
  __pipeline_memcpy_async(&buf[0][threadIdx.x], in + threadIdx.x, 16);
  __pipeline_commit();
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) {
    if (t + 1 < tiles) {
      __pipeline_memcpy_async(&buf[~t & 1][threadIdx.x], in + (t + 1) * 256 + threadIdx.x, 16);
      __pipeline_commit();
      __pipeline_wait_prior(1);
    } else {
      __pipeline_wait_prior(0);
    }
    __syncthreads();
    s = consume(buf[t & 1], s);
    __syncthreads();
  }
  out[THREAD] = s;
}
template <bool Prefetches, class Pipeline> __device__ __forceinline__ void through(Pipeline& pipeline, const float4* in, float* out, int tiles) {
  __shared__ float4 buf[2][256];
  auto start = [&](int t) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&buf[t & 1][threadIdx.x], in + t * 256 + threadIdx.x, cuda::aligned_size_t<16>(16), pipeline);
    pipeline.producer_commit();
  };
  if (Prefetches) start(0);
  float s = 0.0f;
  for (int t = 0; t < tiles; ++t) {
    start(t + Prefetches);
    pipeline.consumer_wait();
    __syncthreads();
    s = consume(buf[t & 1], s);
    pipeline.consumer_release();
    __syncthreads();
  }
  out[THREAD] = s;
}
// note: serialized-copy
KERNEL counted_groups(ARGUMENTS) { auto pipeline = cuda::make_pipeline(); through<false>(pipeline, in, out, tiles); }
// cures counted_groups by "start the next tile's copy"
KERNEL counted_groups_ahead(ARGUMENTS) { auto pipeline = cuda::make_pipeline(); through<true>(pipeline, in, out, tiles); }
#define OF_BLOCK __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state; \
  auto pipeline = cuda::make_pipeline(cg::this_thread_block(), &state);
// note: serialized-copy from 90
KERNEL counted_stages(ARGUMENTS) { OF_BLOCK through<false>(pipeline, in, out, tiles); }
// not: serialized-copy
KERNEL counted_stages_ahead(ARGUMENTS) { OF_BLOCK through<true>(pipeline, in, out, tiles); }
template <bool WaitsForEach> __device__ __forceinline__ void rows(const float* in, float* out) {
  __shared__ float tile[8][256];
  for (int r = 0; r < 8; ++r) {
    __pipeline_memcpy_async(&tile[r][threadIdx.x], in + r * 65536 + THREAD, 4);
    if (WaitsForEach || r == 7) { __pipeline_commit(); __pipeline_wait_prior(0); }
  }
  __syncthreads();
  out[THREAD] = consume(tile, 0.0f);
}
// note: serialized-copy
KERNEL row_by_row(const float* in, float* out) { rows<true>(in, out); }
// cures row_by_row by "wait once"
KERNEL all_rows(const float* in, float* out) { rows<false>(in, out); }
