// Realistic loops that the model's parameters were chosen on.
#include "realistic.cuh"

KERNEL(sha256) {
  STATE(u32, h, 8, U);
  LOOP { EACH(r, 8) {
    u32 &a = h[(8 - r) & 7], &b = h[(9 - r) & 7], &c = h[(10 - r) & 7], &d = h[(11 - r) & 7];
    u32 &e = h[(12 - r) & 7], &f = h[(13 - r) & 7], &g = h[(14 - r) & 7], &t = h[(15 - r) & 7];
    t += (rotl(e, 26) ^ rotl(e, 21) ^ rotl(e, 7)) + ((e & f) ^ (~e & g)) + 0x428a2f98 * (r + 1) + i; d += t;
    t += (rotl(a, 30) ^ rotl(a, 19) ^ rotl(a, 10)) + ((a & b) ^ (a & c) ^ (b & c));
  } } SUM(h, 8)
}
KERNEL(murmur) {
  STATE(u32, h, 2, U);
  LOOP { EACH(r, 4) EACH(k, 2) { u32 x = rotl((h[k ^ 1] + i) * 0xcc9e2d51, 15) * 0x1b873593; h[k] = rotl(h[k] ^ x, 13) * 5 + 0xe6546b64; } } SUM(h, 2)
}
KERNEL(siphash) {
  STATE(u64, v, 4, U64);
  LOOP { EACH(r, 2) {
    v[0] += v[1]; v[1] = rotl64(v[1], 13) ^ v[0]; v[0] = rotl64(v[0], 32); v[2] += v[3]; v[3] = rotl64(v[3], 16) ^ v[2];
    v[0] += v[3]; v[3] = rotl64(v[3], 21) ^ v[0]; v[2] += v[1]; v[1] = rotl64(v[1], 17) ^ v[2]; v[2] = rotl64(v[2], 32);
  } } SUM(v, 4)
}
KERNEL(philox) {
  STATE(u32, c, 6, U);
  LOOP { EACH(r, 10) {
    u64 p = (u64)0xd2511f53 * c[0], q = (u64)0xcd9e8d57 * c[2];
    c[0] = q >> 32 ^ c[1] ^ c[4]; c[1] = q; c[2] = p >> 32 ^ c[3] ^ c[5]; c[3] = p; c[4] += 0x9e3779b9; c[5] += 0xbb67ae85;
  } } SUM(c, 4)
}
KERNEL(splitmix) {
  STATE(u64, s, 2, U64);
  LOOP { EACH(r, 2) EACH(k, 2) { u64 z = s[k] + 0x9e3779b97f4a7c15; z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9; z = (z ^ z >> 27) * 0x94d049bb133111eb; s[k] = z ^ z >> 31; } } SUM(s, 2)
}
KERNEL(box_muller) {
  u32 s = U(0); float sum = 0;
  LOOP { EACH(r, 2) {
    s = s * 1664525 + 1013904223; float u = (s >> 8) * 0x1p-24f + 1e-7f; s = s * 1664525 + 1013904223;
    float t = s * 1.46e-9f, l = -2 * __logf(u), m = l * rsqrtf(l); sum += m * __sinf(t) * m * __cosf(t);
  } } out[ID] = sum;
}
KERNEL(lennard_jones) {
  SHARED(float4, tile); STATE(float, p, 6, F);
  LOOP { EACH(k, 4) {
    float4 o = tile[(i & 127) * 4 + k]; float x = p[0] - o.x, y = p[1] - o.y, z = p[2] - o.z, d = x * x + y * y + z * z;
    float r = __fdividef(1, d), r6 = r * r * r, f = d < 6.25f ? r * r6 * (48 * r6 - 24) : 0; p[3] += f * x; p[4] += f * y; p[5] += f * z;
  } } SUM(p, 6)
}
KERNEL(lorenz) {
  STATE(float, p, 4, F);
  LOOP { float x = p[0], y = p[1], z = p[2], h = p[3] * .01f; EACH(r, 4) {
    float a = 10 * (y - x), b = x * (28 - z) - y, c = x * y - 2.66f * z;
    x = p[0] + h * a; y = p[1] + h * b; z = p[2] + h * c; p[0] += h * .3f * a; p[1] += h * .3f * b; p[2] += h * .3f * c;
  } } SUM(p, 3)
}
KERNEL(fft8) {
  STATE(float, v, 18, F);
  LOOP { EACH(s, 3) EACH(k, 8) if (!(k >> s & 1)) {
    int j = k | 1 << s; float re = v[j] * v[16] - v[j + 8] * v[17], im = v[j] * v[17] + v[j + 8] * v[16];
    v[j] = v[k] - re; v[j + 8] = v[k + 8] - im; v[k] += re; v[k + 8] += im;
  } } SUM(v, 16)
}
KERNEL(hadamard_warp) {
  STATE(float, v, 4, F);
  LOOP { EACH(s, 5) EACH(k, 4) { float o = __shfl_xor_sync(~0u, v[k], 1 << s); v[k] = (LANE >> s & 1 ? o - v[k] : o + v[k]) * .7f; } } SUM(v, 4)
}
KERNEL(softmax_warp) {
  STATE(float, v, 4, F);
  LOOP {
    float m = fmaxf(fmaxf(v[0], v[1]), fmaxf(v[2], v[3])), s = 0;
    EACH(k, 5) m = fmaxf(m, __shfl_xor_sync(~0u, m, 1 << k));
    EACH(k, 4) s += v[k] = __expf(v[k] - m);
    EACH(k, 5) s += __shfl_xor_sync(~0u, s, 1 << k);
    EACH(k, 4) v[k] = __fdividef(v[k], s);
  } SUM(v, 4)
}
KERNEL(gelu) { STATE(float, v, 4, F); LOOP { EACH(k, 4) v[k] = .5f * v[k] * (1 + erff(v[k] * .7071f)) + .1f; } SUM(v, 4) }
KERNEL(exp_log) { STATE(float, v, 3, F); LOOP { EACH(k, 3) v[k] = logf(1 + expf(-v[k])); } SUM(v, 3) }
KERNEL(dot_int8) {
  SHARED(int4, tile); STATE(int, a, 8, U); int s[4] = {};
  LOOP { EACH(k, 4) { int4 w = tile[(i & 127) * 4 + k]; EACH(j, 2) {
    int &t = s[(k & 1) * 2 + j]; t = __dp4a(w.w, a[j * 4 + 3], __dp4a(w.z, a[j * 4 + 2], __dp4a(w.y, a[j * 4 + 1], __dp4a(w.x, a[j * 4], t))));
  } } } SUM(s, 4)
}
KERNEL(dequantise_int4) {
  SHARED(u32, tile); STATE(__half2, x, 4, HALVES); __half2 s[2] = {x[0], x[1]}, zero = HALVES(5), scale = HALVES(6);
  LOOP { EACH(r, 4) { u32 w = tile[(threadIdx.x + i & 511) + r * 32]; EACH(k, 4) {
    u32 bits = (w >> 4 * k & 0x000f000f) | 0x64006400; s[k & 1] = __hfma2(__hmul2(__hsub2(*(__half2 *)&bits, zero), scale), x[k], s[k & 1]);
  } } } out[ID] = __low2float(s[0] + s[1]) + __high2float(s[0] + s[1]);
}
KERNEL(sgemm_4x4) {
  SHARED(float4, tile); float c[16] = {};
  LOOP { EACH(r, 4) {
    float4 a = tile[(i & 7) * 64 + r * 16 + (threadIdx.x >> 4 & 15)], b = tile[512 + (i & 7) * 64 + r * 16 + (threadIdx.x & 15)];
    EACH(k, 16) c[k] += (&a.x)[k / 4] * (&b.x)[k % 4];
  } } SUM(c, 16)
}
KERNEL(tensor_gemm) {
  SHARED(float4, tile); float c[4][4] = {};
  LOOP { EACH(r, 2) {
    u32 a[2][4], b[4]; const float4 *row = tile + (i & 3) * 192 + r * 96 + LANE;
    load_matrices(a[0], row); load_matrices(a[1], row + 32); load_matrices(b, row + 64);
    EACH(k, 4) mma(c[k], a[k / 2], b + k % 2 * 2);
  } } SUM((&c[0][0]), 16)
}
KERNEL(sorting_network) {
  STATE(int, v, 8, U);
  LOOP { EACH(r, 8) EACH(k, 7) if ((k ^ r) & 1) { int low = min(v[k], v[k + 1]); v[k + 1] = max(v[k], v[k + 1]); v[k] = low; }
    EACH(k, 8) v[k] = v[k] * 48271 + i; } SUM(v, 8)
}
KERNEL(bitonic_warp) {
  STATE(float, v, 2, F);
  LOOP { EACH(s, 4) EACH(j, s + 1) EACH(k, 2) {
    float o = __shfl_xor_sync(~0u, v[k], 1 << (s - j)); v[k] = (LANE >> (s + 1) ^ LANE >> (s - j)) & 1 ? fmaxf(v[k], o) : fminf(v[k], o);
  } } SUM(v, 2)
}
KERNEL(double_horner) { STATE(double, x, 2, F); LOOP { EACH(k, 2) { double p = .01; EACH(j, 12) p = p * x[k] + 1. / (j + 7); x[k] = p * .5; } } SUM(x, 2) }
KERNEL(double_gravity) {
  SHARED(double2, tile); STATE(double, p, 4, F);
  LOOP { EACH(k, 2) {
    double2 o = tile[(i & 127) * 2 + k]; double x = p[0] - o.x, y = p[1] - o.y, d = x * x + y * y + 1e-3, r = rsqrtf(d);
    r *= 1.5 - .5 * d * r * r; r = r * r * r; p[2] += x * r; p[3] += y * r;
  } } SUM(p, 4)
}
KERNEL(stencil_barrier) {
  __shared__ float row[1026]; float v = F(0);
  LOOP { row[threadIdx.x + 1] = v; __syncthreads(); v = .5f * v + .25f * (row[threadIdx.x] + row[threadIdx.x + 2]); __syncthreads(); } out[ID] = v;
}
KERNEL(block_sum) {
  __shared__ float part[32]; float v = F(0);
  LOOP { float s = v * v; EACH(k, 5) s += __shfl_xor_sync(~0u, s, 1 << k);
    part[threadIdx.x / 32] = s; __syncthreads(); s = part[LANE & 3];
    EACH(k, 2) s += __shfl_xor_sync(~0u, s, 1 << k);
    v *= rsqrtf(s + 1); __syncthreads(); } out[ID] = v;
}
KERNEL(hamming) {
  SHARED(uint4, tile); STATE(u32, q, 4, U); int best = 999;
  LOOP { EACH(k, 4) { uint4 c = tile[(i & 127) * 4 + k]; best = min(best, __popc(c.x ^ q[0]) + __popc(c.y ^ q[1]) + __popc(c.z ^ q[2]) + __popc(c.w ^ q[3])); } } out[ID] = best;
}
KERNEL(barrett) {
  STATE(u32, v, 8, U);
  LOOP { EACH(r, 2) EACH(k, 2) { u32 &a = v[r ? k : k * 2], &b = v[r ? k + 2 : k * 2 + 1], t = b * v[4] - __umulhi(b, v[5]) * v[6];
    t = min(t, t - v[6]); b = a - t + v[6]; a += t; a = min(a, a - v[6]); b = min(b, b - v[6]); } } SUM(v, 4)
}
KERNEL(ray_box) {
  SHARED(float2, tile); STATE(float, r, 7, F);
  LOOP { EACH(b, 3) { float near = 0, far = 1e9f; EACH(k, 3) {
    float2 s = tile[(i & 63) * 9 + b * 3 + k]; float t = (s.x - r[k]) * r[k + 3], u = (s.y - r[k]) * r[k + 3];
    near = fmaxf(near, fminf(t, u)); far = fminf(far, fmaxf(t, u)); } r[6] = near < far ? fminf(r[6], near) : r[6]; } } out[ID] = r[6];
}
KERNEL(column_sums) {
  SHARED(float, tile); float s[2] = {};
  LOOP { EACH(k, 6) s[k & 1] += tile[LANE * 8 + (i & 7) + k * 129] * (k + 1); } SUM(s, 2)
}
KERNEL(exact_division) { STATE(float, v, 3, F); LOOP { EACH(k, 2) v[k] = v[2] / sqrtf(v[k] + 1); } SUM(v, 2) }
KERNEL(quantise) {
  STATE(float, v, 6, F); u32 packed = 0;
  LOOP { EACH(k, 4) { int q = max(-127, min(127, __float2int_rn(v[k] * v[4]))); packed = packed << 8 ^ q; v[k] += v[5] - q * .01f; } } out[ID] = packed;
}
KERNEL(bfloat_norm) {
  STATE(u32, w, 4, U); float g = F(5);
  LOOP { float2 v[4]; float s = 1; EACH(k, 4) { v[k] = __bfloat1622float2(*(__nv_bfloat162 *)&w[k]); s += v[k].x * v[k].x + v[k].y * v[k].y; }
    s = rsqrtf(s) * g; EACH(k, 4) *(__nv_bfloat162 *)&w[k] = __floats2bfloat162_rn(v[k].x * s, v[k].y * s); } SUM(w, 4)
}
KERNEL(sha1) {
  STATE(u32, h, 9, U);
  LOOP { EACH(r, 10) { u32 a = h[(10 - r) % 5], &b = h[(11 - r) % 5], c = h[(12 - r) % 5], d = h[(13 - r) % 5];
    h[(14 - r) % 5] += rotl(a, 5) + (b ^ c ^ d) + h[5 + r % 4] + 0x6ed9eba1; b = rotl(b, 30); } } SUM(h, 5)
}
KERNEL(tea) { STATE(u32, v, 6, U); u32 s = 0; LOOP { EACH(r, 4) { s += 0x9e3779b9; EACH(k, 2) v[k] += ((v[!k] << 4) + v[2 + 2 * k]) ^ (v[!k] + s) ^ ((v[!k] >> 5) + v[3 + 2 * k]); } } SUM(v, 2) }
KERNEL(threefry) { STATE(u32, v, 4, U); LOOP { EACH(r, 8) { v[0] += v[1]; v[1] = rotl(v[1], 5 + 3 * r) ^ v[0]; if (r % 4 == 3) { v[0] += v[2]; v[1] += v[3] + r; } } } SUM(v, 2) }
KERNEL(crc_bits) { u32 c = U(0); LOOP { c ^= i; EACH(k, 8) c = c >> 1 ^ (0xedb88320 & -(c & 1)); } out[ID] = c; }
KERNEL(xoshiro) { STATE(u32, s, 4, U); float sum = 0;
  LOOP { EACH(r, 4) { sum += (rotl(s[0] + s[3], 7) + s[0]) * 0x1p-32f; u32 t = s[1] << 9; s[2] ^= s[0]; s[3] ^= s[1]; s[1] ^= s[2]; s[0] ^= s[3]; s[2] ^= t; s[3] = rotl(s[3], 11); } } out[ID] = sum; }
KERNEL(mandelbrot) { STATE(float, z, 4, F); int count = 0;
  LOOP { EACH(r, 6) { float x = z[0] * z[0], y = z[1] * z[1]; count += x + y < 4; z[1] = 2 * z[0] * z[1] + z[3]; z[0] = x - y + z[2]; } } out[ID] = count; }
KERNEL(matrix_vector) { STATE(float, m, 20, F);
  LOOP { EACH(r, 2) { float v[4] = {}; EACH(k, 16) v[k / 4] += m[k] * m[16 + k % 4]; EACH(k, 4) m[16 + k] = v[k]; } } SUM((m + 16), 4) }
KERNEL(biquads) { STATE(float, s, 12, F);
  LOOP { float x = i; EACH(k, 4) { float y = s[8] * x + s[2 * k]; s[2 * k] = s[9] * x - s[10] * y + s[2 * k + 1]; s[2 * k + 1] = s[8] * x - s[11] * y; x = y; } } SUM(s, 8) }
KERNEL(kahan) { SHARED(float, tile); float s = 0, c = 0;
  LOOP { EACH(k, 6) { float y = tile[(threadIdx.x + i & 511) + k * 32] - c, t = s + y; c = (t - s) - y; s = t; } } out[ID] = s; }
KERNEL(modular_power) { STATE(u32, v, 3, U); LOOP { EACH(k, 2) v[k] = (u64)v[k] * v[2] % 998244353; } SUM(v, 2) }
KERNEL(index_division) { STATE(u32, v, 3, U); LOOP { EACH(k, 2) v[k] = v[k] / (v[2] >> 20) + (v[k] + i) % 1000 * 77777; } SUM(v, 2) }
KERNEL(lstm_gates) { STATE(float, v, 8, F);
  LOOP { float g[3]; EACH(k, 3) g[k] = __fdividef(1, 1 + __expf(v[0] * v[2 + k] + v[5])); v[1] = g[0] * v[1] + g[1] * tanhf(v[0] * v[6]); v[0] = g[2] * tanhf(v[1]); } SUM(v, 2) }
KERNEL(scalar_tile) { SHARED(float, tile); float c = 0;
  LOOP { EACH(k, 16) c += tile[(threadIdx.x / 32 & 15) * 16 + k] * tile[512 + k * 32 + LANE]; __syncthreads(); tile[threadIdx.x] = c * 1e-3f; __syncthreads(); } out[ID] = c; }
KERNEL(argmax_warp) { float v = F(0); int at = threadIdx.x;
  LOOP { EACH(k, 5) { float o = __shfl_down_sync(~0u, v, 16 >> k); int j = __shfl_down_sync(~0u, at, 16 >> k); at = o > v ? j : at; v = fmaxf(o, v); } v = v * .9f + at; } out[ID] = v; }
KERNEL(double_complex) { STATE(double, v, 10, F);
  LOOP { EACH(r, 2) EACH(k, 4) { double re = v[k] * v[8] - v[k + 4] * v[9]; v[k + 4] = v[k] * v[9] + v[k + 4] * v[8]; v[k] = re; } } SUM(v, 8) }
KERNEL(tensor_relu) { STATE(u32, a, 8, SMALL);
  LOOP { EACH(r, 2) { float c[2][4] = {}; EACH(k, 2) mma(c[k], a, a + 4 + 2 * k);
    EACH(k, 4) *(__half2 *)&a[k] = __floats2half2_rn(fmaxf(c[k / 2][k % 2 * 2] + .1f, 0), fmaxf(c[k / 2][k % 2 * 2 + 1] + .1f, 0)); } } SUM(a, 4) }
