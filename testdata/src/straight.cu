// 122 KiB of code with no loop when built for sm_60.
extern "C" __global__ void straight(unsigned *state) {
  unsigned x = state[threadIdx.x], y = x + 1;
#pragma unroll
  for (int r = 0; r < 2926; ++r) {
    x = (x >> 7) ^ y;
    y = (y << 3) + x;
    x += y;
  }
  state[threadIdx.x] = x + y;
}
