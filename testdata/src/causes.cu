// Findings whose cause or price is easily mistaken.

// The warps trade registers, so the launch bound is not what limits the ones that spill.
extern "C" __global__ void __launch_bounds__(384, 1) trades_registers(float *x, int n) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    return;
  }
  asm volatile("setmaxnreg.inc.sync.aligned.u32 184;");
  float sums[200] = {};
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    float v = x[i], power = v;
#pragma unroll
    for (int k = 0; k < 200; k++) sums[k] += power *= v;
  }
#pragma unroll
  for (int k = 0; k < 200; k++) x[threadIdx.x + k * n] = sums[k];
}

// A loop fills an array that is indexed once. The generic load has nothing to do with it.
extern "C" __global__ void fills_for_an_index(float *x, float *const *rows, int n, int pick) {
  volatile float latest[16] = {};
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += blockDim.x)
#pragma unroll
    for (int k = 0; k < 16; k++) latest[k] = x[i + k * n];
  float scale;
  asm volatile("ld.f32 %0, [%1];" : "=f"(scale) : "l"(rows[0]));
  x[threadIdx.x] = latest[pick & 15] * scale;
}

// Four loads share each sector and use half of it, so no layout can save more than half of the traffic.
extern "C" __global__ void __launch_bounds__(256) real_parts(float *out, const float *pairs, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = threadIdx.x; i < n; i += 256) sum += pairs[8 * i] + pairs[8 * i + 2] + pairs[8 * i + 4] + pairs[8 * i + 6];
  out[threadIdx.x] = sum;
}
