// The math library and the idioms of C++ arithmetic, in single and double precision.
#include <cuda_fp16.h>
#include <cuda_bf16.h>

#define UNARY(op) \
  __global__ void op##_float(float *x) { x[threadIdx.x] = op##f(x[threadIdx.x]); } \
  __global__ void op##_double(double *x, double y) { x[threadIdx.x] = op(x[threadIdx.x]) + op(y); }
#define BINARY(op) \
  __global__ void op##_float(float *x, float y) { x[threadIdx.x] = op##f(x[threadIdx.x], y) + op##f(y, x[1]); } \
  __global__ void op##_double(double *x, double y) { x[threadIdx.x] = op(x[threadIdx.x], y) + op(y, x[1]); }

UNARY(sin) UNARY(tan) UNARY(sinpi) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh)
UNARY(asinh) UNARY(atanh) UNARY(exp) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log1p) UNARY(logb)
UNARY(cbrt) UNARY(rsqrt) UNARY(erf) UNARY(erfc) UNARY(erfinv) UNARY(erfcx) UNARY(lgamma) UNARY(tgamma)
UNARY(normcdfinv) UNARY(j0) UNARY(y1) UNARY(cyl_bessel_i0) UNARY(round) UNARY(llround) UNARY(ilogb)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(nextafter) BINARY(fdim) BINARY(ldexp)

template <class T> __global__ void polynomial(T *x, T a, int n) {
  T sum = x[0];
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum = sum * a + x[i] / a - (x[i] > sum ? x[i + 1] : -a);
  x[threadIdx.x] = sum;
}
template __global__ void polynomial(signed char *, signed char, int);
template __global__ void polynomial(unsigned short *, unsigned short, int);
template __global__ void polynomial(long long *, long long, int);
template __global__ void polynomial(__int128 *, __int128, int);
template __global__ void polynomial(__half *, __half, int);
template __global__ void polynomial(__nv_bfloat16 *, __nv_bfloat16, int);
