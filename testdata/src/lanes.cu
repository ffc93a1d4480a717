// Pairs for the rules that follow each lane's address. Blocks have 256 threads.
template <int Pad> __device__ __forceinline__ void sum_rows(float *out, int n) {
  __shared__ float tile[32][32 + Pad];
  unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
  for (int r = 0; r < 32; r += 8) tile[r + warp][lane] = out[threadIdx.x + r * 32];
  __syncthreads();
  float sum = 0;
#pragma unroll 4
  for (int k = 0; k < n; ++k) sum += tile[lane][k & 31];
  out[(blockIdx.x + 4) * 256 + threadIdx.x] = sum;
}
extern "C" __global__ void __launch_bounds__(256) banks_bad(float *out, int n) { sum_rows<0>(out, n); }
extern "C" __global__ void __launch_bounds__(256) banks_good(float *out, int n) { sum_rows<1>(out, n); }

template <bool ByRow> __device__ __forceinline__ void sum_lines(float *out, const float *in) {
  unsigned line = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (unsigned k = 0; k < 128; ++k) sum += ByRow ? in[line * 128 + k] : in[k * gridDim.x * 256 + line];
  out[line] = sum;
}
extern "C" __global__ void __launch_bounds__(256) sectors_bad(float *out, const float *in) { sum_lines<true>(out, in); }
extern "C" __global__ void __launch_bounds__(256) sectors_good(float *out, const float *in) { sum_lines<false>(out, in); }
