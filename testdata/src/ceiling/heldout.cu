// Realistic loops that only test the model. Never choose a parameter by looking at them.
#include "realistic.cuh"

KERNEL(chacha) {
  STATE(u32, x, 16, U);
  LOOP { EACH(r, 2) EACH(k, 4) {
    u32 &a = x[k], &b = x[4 + (k + r) % 4], &c = x[8 + (k + 2 * r) % 4], &d = x[12 + (k + 3 * r) % 4];
    a += b; d = rotl(d ^ a, 16); c += d; b = rotl(b ^ c, 12); a += b; d = rotl(d ^ a, 8); c += d; b = rotl(b ^ c, 7);
  } } SUM(x, 16)
}
KERNEL(md5) {
  STATE(u32, h, 8, U);
  LOOP { EACH(r, 16) { u32 &a = h[(16 - r) & 3], b = h[(17 - r) & 3], c = h[(18 - r) & 3], d = h[(19 - r) & 3];
    a = b + rotl(a + ((b & c) | (~b & d)) + h[4 + r / 4] + 0xd76aa478 * (r + 1), 7 + 5 * (r & 3)); } } SUM(h, 4)
}
KERNEL(pcg) {
  STATE(u64, s, 2, U64); float sum = 0;
  LOOP { EACH(r, 2) EACH(k, 2) { s[k] = s[k] * 6364136223846793005 + 1442695040888963407;
    u32 x = (s[k] >> 18 ^ s[k]) >> 27; sum += __funnelshift_r(x, x, s[k] >> 59) * 0x1p-32f; } } out[ID] = sum;
}
KERNEL(black_scholes) {
  STATE(float, v, 4, F);
  LOOP { EACH(k, 2) { float t = v[2] * rsqrtf(v[2]), d = __fdividef(__logf(v[k]) + .07f * v[2], v[3] * t), q = __fdividef(1, 1 + .2316f * fabsf(d));
    float p = .3989f * __expf(-.5f * d * d) * q * (.3194f + q * (-.3566f + q * (1.781f + q * (-1.821f + q * 1.33f)))); v[k] = 1 + (d > 0 ? 1 - p : p); } } SUM(v, 2)
}
KERNEL(quaternions) {
  STATE(float, q, 8, F);
  LOOP { EACH(r, 2) {
    float w = q[0] * q[4] - q[1] * q[5] - q[2] * q[6] - q[3] * q[7], x = q[0] * q[5] + q[1] * q[4] + q[2] * q[7] - q[3] * q[6];
    float y = q[0] * q[6] - q[1] * q[7] + q[2] * q[4] + q[3] * q[5], z = q[0] * q[7] + q[1] * q[6] - q[2] * q[5] + q[3] * q[4];
    float s = rsqrtf(w * w + x * x + y * y + z * z); q[0] = w * s; q[1] = x * s; q[2] = y * s; q[3] = z * s;
  } } SUM(q, 4)
}
KERNEL(dct8) {
  STATE(float, v, 8, F);
  LOOP { float e[8]; EACH(k, 4) { e[k] = v[k] + v[7 - k]; e[k + 4] = v[k] - v[7 - k]; }
    EACH(k, 8) { v[k] = 0; EACH(j, 4) v[k] += e[(k & 1) * 4 + j] * (.3f - .013f * (k * 4 + j)); } } SUM(v, 8)
}
KERNEL(online_softmax) {
  SHARED(float, tile); STATE(float, o, 4, F); float m = 0, l = 1;
  LOOP { EACH(r, 2) { float s = tile[(threadIdx.x + i & 511) + r * 32], top = fmaxf(m, s), a = __expf(m - top), p = __expf(s - top);
    m = top; l = l * a + p; EACH(k, 4) o[k] = o[k] * a + p * tile[(i & 63) * 8 + r * 4 + k]; } } out[ID] = o[0] + o[1] + o[2] + o[3] + l;
}
KERNEL(dot_nibbles) {
  SHARED(uint2, tile); STATE(int, a, 4, U); float sum = 0, scale = F(5);
  LOOP { EACH(r, 4) { uint2 w = tile[(threadIdx.x + i & 511) + r * 32];
    int s = __dp4a((int)(w.x & 0x0f0f0f0f), a[0], __dp4a((int)(w.x >> 4 & 0x0f0f0f0f), a[1], 0));
    sum += scale * __dp4a((int)(w.y & 0x0f0f0f0f), a[2], __dp4a((int)(w.y >> 4 & 0x0f0f0f0f), a[3], s)); } } out[ID] = sum;
}
KERNEL(dgemm_2x4) {
  SHARED(double, tile); double c[8] = {};
  LOOP { EACH(r, 4) EACH(k, 8) c[k] += tile[(i & 1) * 256 + r * 64 + k / 4 * 32 + LANE] * tile[512 + (i & 15) * 16 + r * 4 + k % 4]; } SUM(c, 8)
}
KERNEL(attention_tile) {
  STATE(u32, q, 8, SMALL); float o[4] = {}, l = 0;
  LOOP { float s[2][4] = {}; u32 p[4]; EACH(k, 2) mma(s[k], q, q + 4 + 2 * k);
    EACH(k, 4) { float a = exp2f(s[k / 2][k % 2 * 2]), b = exp2f(s[k / 2][k % 2 * 2 + 1]); l += a + b; *(__half2 *)&p[k] = __floats2half2_rn(a, b); }
    mma(o, p, q + 4); q[0] ^= i & 1; } out[ID] = o[0] + o[1] + o[2] + o[3] + l;
}
KERNEL(top_four) {
  SHARED(float, tile); STATE(float, best, 4, F); int at[4] = {};
  LOOP { EACH(r, 2) { float v = tile[(threadIdx.x + i & 511) + r * 32]; int j = i * 2 + r; EACH(k, 4) {
    bool less = v < best[k]; float b = best[k]; int a = at[k]; best[k] = less ? v : b; at[k] = less ? j : a; v = less ? b : v; j = less ? a : j; } } } SUM(at, 4)
}
KERNEL(double_double) {
  STATE(double, v, 4, F);
  LOOP { EACH(r, 3) { double p = v[0] * v[2], e = fma(v[0], v[2], -p) + v[0] * v[3] + v[1] * v[2]; v[0] = __dadd_rn(p, e); v[1] = e - (v[0] - p); } } SUM(v, 2)
}
KERNEL(block_scan) {
  __shared__ int part[32]; int v = U(0);
  LOOP { EACH(k, 5) { int o = __shfl_up_sync(~0u, v, 1 << k); v += LANE >= 1 << k ? o : 0; }
    if (LANE == 31) part[threadIdx.x / 32] = v;
    __syncthreads(); EACH(k, 4) v ^= part[k]; __syncthreads(); } out[ID] = v;
}
KERNEL(transpose_tile) {
  __shared__ float tile[4][1056]; STATE(float, v, 4, F);
  LOOP { EACH(k, 4) tile[k][threadIdx.x / 32 * 33 + LANE] = v[k]; __syncthreads();
    EACH(k, 4) v[k] = v[k] * .5f + tile[k][LANE * 33 + threadIdx.x / 32]; __syncthreads(); } SUM(v, 4)
}
KERNEL(half_filter) {
  STATE(__half2, x, 8, HALVES); STATE(__half2, w, 4, HALVES);
  LOOP { EACH(k, 8) { __half2 s = x[k]; EACH(j, 4) s = __hfma2(x[(k + j + 1) & 7], w[j], s); x[k] = __hmax2(s, w[0]); } }
  out[ID] = __low2float(x[0]) + __high2float(x[7]);
}
KERNEL(alignment) {
  STATE(int, h, 8, U); u32 query = U(9), other = U(10); int best = 0;
  LOOP { int diagonal = 0, left = 0; other = rotl(other, 2); EACH(k, 8) {
    int s = max(max(diagonal + ((query >> 2 * k ^ other) & 3 ? -1 : 2), 0), max(h[k], left) - 1); diagonal = h[k]; left = h[k] = s; best = max(best, s); } } out[ID] = best;
}
KERNEL(xxhash) { STATE(u32, h, 4, U); LOOP { EACH(r, 3) EACH(k, 4) h[k] = rotl(h[k] + (h[(k + 2) & 3] ^ i) * 2246822519u, 13) * 2654435761u; } SUM(h, 4) }
KERNEL(speck) { STATE(u32, v, 4, U); LOOP { EACH(r, 6) { v[0] = (rotl(v[0], 24) + v[1]) ^ v[2]; v[1] = rotl(v[1], 3) ^ v[0]; v[3] = (rotl(v[3], 24) + v[2]) ^ r; v[2] = rotl(v[2], 3) ^ v[3]; } } SUM(v, 2) }
KERNEL(springs) { STATE(float, p, 8, F);
  LOOP { EACH(k, 2) { float x = p[0] - __shfl_xor_sync(~0u, p[0], k + 1), y = p[1] - __shfl_xor_sync(~0u, p[1], k + 1), f = p[4] * (p[5] * rsqrtf(x * x + y * y + 1e-6f) - 1);
    p[2] += f * x; p[3] += f * y; } EACH(k, 2) { p[k + 2] *= .99f; p[k] += p[6] * p[k + 2]; } } SUM(p, 2) }
KERNEL(nearest_centre) { SHARED(float4, tile); STATE(float, p, 5, F); int at = 0;
  LOOP { EACH(r, 4) { float4 c = tile[(i & 127) * 4 + r]; float d = 0; EACH(k, 4) d += (p[k] - (&c.x)[k]) * (p[k] - (&c.x)[k]); at = d < p[4] ? i * 4 + r : at; p[4] = fminf(p[4], d); } } out[ID] = at; }
KERNEL(rotary) { STATE(float, v, 9, F); LOOP { EACH(k, 4) { float s, c; __sincosf(i * v[8] / (1 << k), &s, &c); float x = v[k] * c - v[k + 4] * s; v[k + 4] = v[k] * s + v[k + 4] * c; v[k] = x; } } SUM(v, 8) }
KERNEL(double_clenshaw) { STATE(double, v, 3, F); LOOP { EACH(k, 2) { double a = 0, b = 0; EACH(j, 6) { double t = fma(v[k], a, v[2] - b); b = a; a = t; } v[k] = a * .125; } } SUM(v, 2) }
KERNEL(median_filter) { SHARED(float, tile); float sum = 0;
  LOOP { float v[5]; EACH(k, 5) v[k] = tile[(threadIdx.x + i & 511) + k];
    EACH(r, 5) EACH(k, 4) if ((k ^ r) & 1) { float low = fminf(v[k], v[k + 1]); v[k + 1] = fmaxf(v[k], v[k + 1]); v[k] = low; } sum += v[2]; } out[ID] = sum; }
KERNEL(wave_barrier) { __shared__ float row[2][1032]; STATE(float, u, 2, F);
  LOOP { float *at = row[i & 1] + threadIdx.x + 2; *at = u[0]; __syncthreads();
    float next = 2 * u[0] - u[1] + .1f * (16 * (at[-1] + at[1]) - at[-2] - at[2] - 30 * u[0]); u[1] = u[0]; u[0] = next; } out[ID] = u[0]; }
