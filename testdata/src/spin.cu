// A called function that spins. For sm_70 the compiler reads the active lanes in such a loop,
// which is not the programmer's __activemask().
__device__ __noinline__ int await(volatile int *flag, volatile int *abort, int step) {
  int seen;
  for (int spins = 0; (seen = flag[threadIdx.x]) < step;)
    if (++spins == 10000 && *abort) break;
  return __shfl_sync(~0u, seen, 0);
}
extern "C" __global__ void spins(int *flag, int *abort, int step) { flag[threadIdx.x + 32] = await(flag, abort, step); }
