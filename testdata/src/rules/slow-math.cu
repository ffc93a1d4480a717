#include "marks.cuh"
#define STEPS(T, step) int i = THREAD; T v = y[i]; _Pragma("unroll 1") for (int s = 0; s < n; ++s) v -= step; y[i] = v;

// warn: slow-math
KERNEL square_and_cube(double* y, int n) { STEPS(double, 1e-3 * pow(v, 2) + 1e-4 * pow(v, 3)) }
// cures square_and_cube by "x * x"
KERNEL multiplied(double* y, int n) { STEPS(double, 1e-3 * (v * v) + 1e-4 * (v * v * v)) }
// warn: slow-math
KERNEL float_square(float* y, int n) { STEPS(float, 1e-3f * powf(v, 2.0f)) }
// want: slow-math
KERNEL float_cube_once(float* y) { y[THREAD] = tanhf(0.8f * (y[THREAD] + 0.044715f * powf(y[THREAD], 3.0f))); }
// warn: slow-math
KERNEL float_root(float* y, int n) { STEPS(float, powf(v, 0.5f)) }
// cures float_root by "sqrt"
KERNEL float_sqrt(float* y, int n) { STEPS(float, sqrtf(v)) }
// warn: slow-math
KERNEL float_gravity(float* y, int n) { STEPS(float, powf(v * v + 0.1f, -1.5f)) }
// cures float_gravity by "rsqrt"
KERNEL float_rsqrt(float* y, int n) { STEPS(float, rsqrtf(v * v + 0.1f) * rsqrtf(v * v + 0.1f) * rsqrtf(v * v + 0.1f)) }
// warn: slow-math
KERNEL double_gravity(double* y, int n) { STEPS(double, pow(v * v + 0.1, 1.5)) }
// warn: slow-math
KERNEL potential(float* y, int n) { STEPS(float, powf(v, 12.0f) - powf(v, 6.0f)) }
// warn: slow-math, want: stray-fp64
KERNEL promoted(float* y, int n) { STEPS(float, pow(v, 2.0)) }
// warn: slow-math
KERNEL distance(const double* a, const double* b, double* y) {
  y[THREAD] = sqrt(pow(a[THREAD] - 1, 2.0) + pow(b[THREAD] - 2, 2.0));
}
// warn: slow-math
KERNEL base_two(double* y, int n) { STEPS(double, pow(2.0, v)) }
// cures base_two by "exp2"
KERNEL exponential(double* y, int n) { STEPS(double, exp2(v)) }
// not: slow-math
KERNEL any_power(double* y, int n, double e) { STEPS(double, pow(v, e) + 2) }
// not: slow-math
KERNEL any_float_power(float* y, int n, float e) { STEPS(float, 2.0f * powf(v + 2.0f, e) + 3.0f) }
// not: slow-math
KERNEL gamma_curve(float* y, int n) { STEPS(float, powf(v, 2.2f)) }
// not: slow-math
KERNEL double_gamma(double* y, int n) { STEPS(double, pow(v, 2.4)) }
// not: slow-math
KERNEL logarithms(float* y, int n) { STEPS(float, expf(2.0f * logf(v)) + exp2f(3.0f * log2f(v)) + tgammaf(v)) }
// want: slow-math
KERNEL only_use(double* y) { y[THREAD] = pow(y[THREAD], -2); }
// want: slow-math
KERNEL of_a_parameter(double* y, double h) { y[THREAD] *= pow(h, 4.0); }
// warn: slow-math
KERNEL decibels(float* y, int n) { STEPS(float, powf(10.0f, v)) }
// cures decibels by "exp10f"
KERNEL ten_to_the(float* y, int n) { STEPS(float, exp10f(v)) }
// not: slow-math, not: stray-fp64
KERNEL other_bases(double* y, int n) { STEPS(double, pow(3.0, v) + powf(0.5f, v)) }
// warn: slow-math
KERNEL three_quarters(float* y, int n) { STEPS(float, powf(v, -0.75f)) }
// cures three_quarters by "a root of a root"
KERNEL root_of_root(float* y, int n) { STEPS(float, rsqrtf(v) * rsqrtf(sqrtf(v))) }
// warn: slow-math
KERNEL double_third(double* y, int n) { STEPS(double, pow(v, 1.0 / 3)) }
// cures double_third by "cbrt(x)"
KERNEL cube_root(double* y, int n) { STEPS(double, cbrt(v)) }
// warn: slow-math
KERNEL natural(float* y, int n) { STEPS(float, powf(2.718282f, v)) }
// cures natural by "expf(x)"
KERNEL natural_exponential(float* y, int n) { STEPS(float, expf(v)) }
// warn: slow-math
KERNEL alternates(double* y, int n) { STEPS(double, v * pow(-1.0, s + i)) }
// cures alternates by "lowest bit"
KERNEL by_lowest_bit(double* y, int n) { STEPS(double, v * (1 - 2 * (s + i & 1))) }
// want: slow-math
KERNEL widened(const float* x, double* y) { y[THREAD] = pow(double(x[THREAD] + 1.0f), 2); }
// want: slow-math
KERNEL of_an_integer(const int* x, double* y) { y[THREAD] = pow(double(x[THREAD]), 2); }
// want: slow-math
KERNEL to_an_integer(const int* x, double* y) { y[THREAD] = pow(2.0, double(x[THREAD])); }
