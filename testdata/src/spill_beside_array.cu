// A called function that both spills and hands on an address in its frame.
__device__ __noinline__ void fill(float *pair, const float *x) { pair[0] = x[0], pair[1] = x[1]; }

__device__ __noinline__ float powers(const float *x, int n) {
  float pair[2], sums[48] = {};
  fill(pair, x);
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    float v = x[i], power = pair[0];
#pragma unroll
    for (int k = 0; k < 48; k++) sums[k] += power *= v;
  }
  float total = pair[1];
#pragma unroll
  for (int k = 0; k < 48; k++) total = total * 0.5f + sums[k];
  return total;
}

extern "C" __global__ void calls(float *x, int n) { x[threadIdx.x] = powers(x, n); }
