// Two versions of one file: build with and without -DNEW.
#ifdef NEW
#define RENAMED(before, after) after
#else
#define RENAMED(before, after) before
#endif

namespace {
// The same code under other names, with its callees and globals in another order.
#ifdef NEW
__device__ float gain, bias;
#else
__device__ float offset, scale;
#endif

__device__ __noinline__ float RENAMED(alpha, zeta)(const float *x, int n) {
  float sum = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) sum += x[i];
  return sum;
}

__device__ __noinline__ float RENAMED(omega, beta)(float x) { return x * RENAMED(scale, gain) + RENAMED(offset, bias); }
}  // namespace

extern "C" __global__ void RENAMED(calibrate, adjust)(float gain_, float bias_) {
  RENAMED(scale, gain) = gain_;
  RENAMED(offset, bias) = bias_;
}

extern "C" __global__ void RENAMED(reduce, total)(float *x, int n) {
  x[threadIdx.x] = RENAMED(omega, beta)(RENAMED(alpha, zeta)(x, n));
}

// One modifier differs.
extern "C" __global__ void claim(int *owner) { RENAMED(atomicCAS, atomicCAS_system)(owner + threadIdx.x, -1, 1); }

// Only a literal differs, and that lies in a constant bank on older targets.
extern "C" __global__ void literal(double *x) { x[threadIdx.x] *= RENAMED(1.2345678901, 1.2345678902); }

// The operands of a subtraction change places.
extern "C" __global__ void subtract(float *x, const float *y) {
  float a = x[threadIdx.x], b = y[threadIdx.x];
  x[threadIdx.x] = RENAMED(a - b, b - a);
}

// A template gains a parameter.
#ifdef NEW
template <bool Clamp, int N>
#else
template <int N>
#endif
__global__ void power(float *x) {
  float v = x[threadIdx.x], p = v;
  for (int i = 1; i < N; i++) p *= v;
  x[threadIdx.x] = RENAMED(p, Clamp ? fminf(p, 9) : p);
}
#ifdef NEW
template __global__ void power<true, 5>(float *);
template __global__ void power<true, 3>(float *);
#else
template __global__ void power<3>(float *);
template __global__ void power<5>(float *);
#endif

template <int N>
__device__ __forceinline__ void accumulate(const float *x, float *out, int n) {
  float m[N] = {};
#pragma unroll 1
  for (int k = 0; k < n; ++k) {
    float v = x[k * 256 + threadIdx.x], p = v;
    for (int i = 0; i < N; ++i) m[i] += p, p *= v;
  }
  for (int i = 0; i < N; ++i) out[i * 256 + threadIdx.x] = m[i];
}

// A tighter bound makes it spill.
extern "C" __global__ void __launch_bounds__(256, RENAMED(4, 8)) squeezed(const float *x, float *out, int n) { accumulate<48>(x, out, n); }

// More registers: past a step of occupancy, and short of one.
extern "C" __global__ void __launch_bounds__(256) stepped(const float *x, float *out, int n) { accumulate<RENAMED(20, 36)>(x, out, n); }
extern "C" __global__ void roomy(const float *x, float *out, int n) { accumulate<RENAMED(2, 12)>(x, out, n); }

// Renamed and edited at once, and spilling all along.
extern "C" __global__ void __launch_bounds__(128, 16) RENAMED(series, expansion)(const float *x, float *out, int n) {
  accumulate<RENAMED(72, 73)>(x, out, n);
}

#ifdef NEW
extern "C" __global__ void ballot(unsigned *x) { x[blockIdx.x] = __popc(__ballot_sync(~0u, x[threadIdx.y] > 3)); }
#else
extern "C" __global__ void angle(float *x) { x[threadIdx.x] = atan2f(x[0], x[1]); }
#endif
