// Access patterns of each width. Every kernel makes one global load, one shared store,
// one shared load and one global store, all with the same index, so that a profiler's
// counters for the kernel are those of one instruction.
template <class T> __device__ __forceinline__ void move(T *out, const T *in, unsigned index, bool active) {
  __shared__ T tile[1280];
  if (active) tile[index] = in[index];
  __syncthreads();
  if (active) out[index] = tile[index];
}

#define KERNEL(name, T, index, active)                       \
  extern "C" __global__ void name(T *out, const T *in) {     \
    [[maybe_unused]] unsigned x = threadIdx.x, y = threadIdx.y; \
    move(out, in, index, active);                            \
  }
#define PATTERN(name, index, active)            \
  KERNEL(name##_1, unsigned char, index, active)  \
  KERNEL(name##_2, unsigned short, index, active) \
  KERNEL(name##_4, unsigned, index, active)       \
  KERNEL(name##_8, uint2, index, active)          \
  KERNEL(name##_16, uint4, index, active)

PATTERN(unit, y * blockDim.x + x, true)
PATTERN(shifted, y * 32 + x + 1, true)
PATTERN(reversed, y * 32 + 31 - x, true)
PATTERN(stride2, y * 64 + x * 2, true)
PATTERN(stride3, y * 32 + x * 3, true)
PATTERN(stride8, y * 32 + x * 8, true)
PATTERN(transposed, x * 32 + y, true)
PATTERN(padded, x * 33 + y, true)
PATTERN(swizzled, x * 32 + (y ^ x), true)
PATTERN(broadcast, y, true)
PATTERN(pairs, y * 32 + x / 2, true)
PATTERN(alternate, y * 64 + x % 2 * 32, true)
PATTERN(quads, y * 32 + x / 4 * 8, true)
PATTERN(wrapped, y * 32 + x % 8, true)
PATTERN(halves, y * 32 + x % 16, true)
PATTERN(thirds, y * 32 + x / 3 * 32, true)
PATTERN(masked, x * 32 + y, x < 4)

// ldmatrix reads rows of 16 bytes, so each kernel moves 16 bytes a lane.
#if __CUDA_ARCH__ >= 750
#define MATRIX(name, index)                                                        \
  extern "C" __global__ void name(uint4 *out, const uint4 *in) {                   \
    __shared__ uint4 tile[1280];                                                   \
    unsigned x = threadIdx.x, y = threadIdx.y;                                     \
    tile[index] = in[index];                                                       \
    __syncthreads();                                                               \
    uint4 v;                                                                       \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"   \
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)                      \
                 : "r"(unsigned(__cvta_generic_to_shared(&tile[index]))) : "memory"); \
    out[index] = v;                                                                \
  }
MATRIX(matrix_rows, x * 8 + y)
MATRIX(matrix_half_rows, x * 4 + y)
MATRIX(matrix_padded, x * 9 + y)
MATRIX(matrix_swizzled, x * 8 + (y ^ x % 8))
#endif
