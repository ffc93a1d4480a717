// Microbenchmarks: one mechanism of the SM at a time.
#include "loop.cuh"
#include <cuda_bf16.h>

// An operation is a statement on a 32-bit value x, a 64-bit value w, or both, with fixed inputs b, c and wb.
#define ASM32(text) asm volatile(text : "+r"(x) : "r"(b), "r"(c))
#define ASM64(text) asm volatile(text : "+l"(w) : "l"(wb), "r"(b))
#define FFMA ASM32("fma.rn.f32 %0, %0, %1, %2;")
#define FADD ASM32("add.rn.f32 %0, %0, %1;")
#define FMNMX ASM32("{max.f32 %0, %0, %1; min.f32 %0, %0, %2;}")
#define FSEL ASM32("{.reg .pred p; setp.lt.f32 p, %0, %1; selp.f32 %0, %2, %0, p;}")
#define IMAD ASM32("mad.lo.u32 %0, %0, %0, %1;")
#define IMADHI ASM32("mul.hi.u32 %0, %0, %1;")
#define WIDE ASM64("{.reg .b32 l, h; mov.b64 {l, h}, %0; mul.wide.u32 %0, l, h;}")
#define SHF ASM32("shf.l.wrap.b32 %0, %0, %1, 7;")
#define VIADD ASM32("{add.u32 %0, %0, 0x1234; xor.b32 %0, %0, %1;}")
#define PRMT ASM32("prmt.b32 %0, %0, %1, %0;")
#define IMNMX ASM32("{max.s32 %0, %0, %1; min.u32 %0, %0, %2;}")
#define SAD ASM32("sad.s32 %0, %0, %1, %2;")
#define SAD4 ASM32("vabsdiff4.u32.u32.u32.add %0, %0, %1, %2;")
#define DP4A ASM32("dp4a.s32.s32 %0, %0, %1, %0;")
#define POPC ASM32("popc.b32 %0, %0;")
#define FLO ASM32("bfind.u32 %0, %0;")
#define BREV ASM32("{brev.b32 %0, %0; add.u32 %0, %0, %1;}")
#define EX2 ASM32("ex2.approx.ftz.f32 %0, %0;")
#define TANH ASM32("tanh.approx.f32 %0, %0;")
#define HEX2 ASM32("ex2.approx.f16x2 %0, %0;")
#define F2I ASM32("cvt.rzi.s32.f32 %0, %0;")
#define I2FP ASM32("cvt.rn.f32.s32 %0, %0;")
#define I2F ASM32("cvt.rp.f32.s32 %0, %0;")
#define FRND ASM32("{cvt.rmi.f32.f32 %0, %0; add.f32 %0, %0, %1;}")
#define F2FP ASM32("cvt.rn.f16x2.f32 %0, %0, %1;")
#define H2F ASM32("{.reg .b16 l, h; mov.b32 {l, h}, %0; cvt.f32.f16 %0, h;}")
#define HFMA ASM32("fma.rn.f16x2 %0, %0, %1, %2;")
#define HADD ASM32("add.rn.f16x2 %0, %0, %1;")
#define BFMA ASM32("fma.rn.bf16x2 %0, %0, %1, %2;")
#define HMNMX ASM32("{max.f16x2 %0, %0, %1; min.f16x2 %0, %0, %2;}")
#define HSET ASM32("set.lt.f16x2.f16x2 %0, %0, %1;")
#define DFMA ASM64("fma.rn.f64 %0, %0, %1, %1;")
#define DADD ASM64("add.rn.f64 %0, %0, %1;")
#define DMAX ASM64("{.reg .pred p; setp.lt.f64 p, %0, %1; selp.f64 %0, %1, %0, p; add.f64 %0, %0, %1;}")
#define F2D ASM64("{.reg .b32 l, h; mov.b64 {l, h}, %0; cvt.f64.f32 %0, h;}")
#define D2F ASM64("{.reg .b32 l; cvt.rn.f32.f64 l, %0; mov.b64 %0, {l, l};}")
#define D2L ASM64("cvt.rzi.s64.f64 %0, %0;")
#define DRCP ASM64("rcp.approx.ftz.f64 %0, %0;")
#define SHFL ASM32("shfl.sync.bfly.b32 %0, %0, 1, 31, -1;")
#define SHFLIDX ASM32("shfl.sync.idx.b32 %0, %0, %1, 31, -1;")
#define VOTE ASM32("{.reg .pred p; setp.lt.u32 p, %0, %1; vote.sync.ballot.b32 %0, p, -1;}")
#define REDUX ASM32("{redux.sync.add.u32 %0, %0, -1; xor.b32 %0, %0, %1;}")
#define LEA x = (x << 3) + b ^ c
#define LEAHI x = __funnelshift_l(x, x, 7) + b
#define IADD3 asm volatile("{.reg .b32 t; add.u32 t, %0, %1; add.u32 %0, t, %2;}" : "+r"(x) : "r"(x ^ b), "r"(c))
#define LOP3 ASM32("lop3.b32 %0, %0, %1, %2, 0xe8;")
#define CARRY w += (w ^ wb)
#define IABS x = abs(int(x)) - b
#define SEL x = x < b ? c : x ^ c
#define MINADD x = min(int(x + b), int(c))
#define MIN3 x = max(max(int(x ^ c), int(b)), int(c))
#define NONE

#define MIX(name, chains, first, second) KERNEL(name) { \
  unsigned xs[2][chains], b = U(20), c = U(21); unsigned long long ws[2][chains], wb = __double_as_longlong(F(22)); \
  EACH(s, 2) EACH(k, chains) { xs[s][k] = U(s * 8 + k); ws[s][k] = __double_as_longlong(F(s * 8 + k + 24)); } \
  LOOP { EACH(r, 24 / chains) EACH(k, chains) { \
    { unsigned &x = xs[0][k]; unsigned long long &w = ws[0][k]; first; } \
    { unsigned &x = xs[1][k]; unsigned long long &w = ws[1][k]; second; } } } \
  unsigned long long sum = 0; EACH(s, 2) EACH(k, chains) sum += xs[s][k] ^ ws[s][k]; out[ID] = sum; }
#define ALONE(op) MIX(latency_##op, 1, op, NONE) MIX(rate_##op, 6, op, NONE)
#define PAIR(a, b) MIX(pair_##a##_##b, 4, a, b)

ALONE(FFMA) ALONE(FADD) ALONE(FMNMX) ALONE(FSEL) ALONE(IMAD) ALONE(IMADHI) ALONE(WIDE) ALONE(SHF) ALONE(VIADD) ALONE(PRMT)
ALONE(IMNMX) ALONE(SAD) ALONE(SAD4) ALONE(DP4A) ALONE(POPC) ALONE(FLO) ALONE(BREV) ALONE(EX2) ALONE(TANH) ALONE(HEX2)
ALONE(F2I) ALONE(I2FP) ALONE(I2F) ALONE(FRND) ALONE(F2FP) ALONE(H2F) ALONE(HFMA) ALONE(HADD) ALONE(BFMA) ALONE(HMNMX)
ALONE(HSET) ALONE(DFMA) ALONE(DADD) ALONE(DMAX) ALONE(F2D) ALONE(D2F) ALONE(D2L) ALONE(DRCP) ALONE(SHFL) ALONE(SHFLIDX)
ALONE(VOTE) ALONE(REDUX) ALONE(LEA) ALONE(LEAHI) ALONE(IADD3) ALONE(LOP3) ALONE(CARRY) ALONE(IABS) ALONE(SEL) ALONE(MINADD) ALONE(MIN3)
PAIR(IMAD, LEAHI) PAIR(IMAD, LOP3) PAIR(FFMA, LOP3) PAIR(FFMA, FSEL) PAIR(FFMA, FMNMX)
PAIR(FADD, IMAD) PAIR(FADD, SHF) PAIR(FADD, WIDE) PAIR(FADD, HFMA) PAIR(FADD, DADD) PAIR(FADD, DP4A) PAIR(FADD, H2F)
PAIR(FFMA, IMAD) PAIR(FFMA, SHF) PAIR(FFMA, DFMA) PAIR(FADD, IMADHI)
PAIR(SHF, IMAD) PAIR(SHF, WIDE) PAIR(SHF, DADD) PAIR(SHF, DP4A) PAIR(SHF, I2FP) PAIR(SHF, F2FP) PAIR(SHF, HMNMX)
PAIR(SHF, HFMA) PAIR(SHF, SAD4) PAIR(SHF, H2F) PAIR(SHF, HSET) PAIR(SHF, IMNMX) PAIR(SHF, IMADHI)
PAIR(IMAD, DP4A) PAIR(IMAD, HFMA) PAIR(IMAD, DADD) PAIR(IMAD, VIADD) PAIR(IMAD, H2F) PAIR(IMAD, I2FP) PAIR(IMAD, F2FP)
PAIR(HFMA, DADD) PAIR(EX2, F2I) PAIR(EX2, POPC) PAIR(EX2, SHFL) PAIR(EX2, F2D) PAIR(DADD, F2D) PAIR(EX2, F2FP) PAIR(EX2, FFMA)

// Shared memory, by width and by each lane's element.
#define LANE (threadIdx.x & 31)
#define READS(name, type, words, element) KERNEL(name) { \
  __shared__ type tile[2048]; tile[threadIdx.x] = ((const type *)in)[threadIdx.x]; __syncthreads(); float s[4] = {}; \
  LOOP { EACH(k, 8) { type v = tile[(element) + (i & 7) * 32 + k * 64]; EACH(j, words) s[(k + j) & 3] += ((float *)&v)[j]; } } \
  out[ID] = s[0] + s[1] + s[2] + s[3]; }
READS(lds32, float, 1, LANE) READS(lds32_same, float, 1, 0) READS(lds32_2way, float, 1, LANE * 2)
READS(lds32_4way, float, 1, LANE * 4) READS(lds32_32way, float, 1, LANE * 32)
READS(lds64, float2, 2, LANE) READS(lds64_same, float2, 2, 0) READS(lds64_pairs, float2, 2, LANE / 2) READS(lds64_2way, float2, 2, LANE * 2)
READS(lds128, float4, 4, LANE) READS(lds128_same, float4, 4, 0) READS(lds128_quads, float4, 4, LANE / 4)
READS(lds128_eight, float4, 4, LANE & 7) READS(lds128_2way, float4, 4, LANE * 2)
#define WRITES(name, type, element) KERNEL(name) { \
  __shared__ type tile[2048]; type v = ((const type *)in)[ID & 1023]; \
  LOOP { EACH(k, 8) tile[(element) + (i & 7) * 32 + k * 64] = v; asm volatile("" ::: "memory"); } \
  __syncthreads(); out[ID] = *(float *)&tile[threadIdx.x]; }
WRITES(sts32, float, LANE) WRITES(sts32_4way, float, LANE * 4) WRITES(sts64, float2, LANE) WRITES(sts128, float4, LANE)
#define CHASE(name, type, stride) KERNEL(name) { \
  __shared__ type tile[1024]; tile[threadIdx.x] = ((const type *)in)[threadIdx.x]; __syncthreads(); unsigned x = 0; \
  LOOP { EACH(k, 8) { type v = tile[LANE * stride + k + (x == 1 ? 32 : 0)]; x = 0; EACH(j, sizeof v / 4) x ^= ((unsigned *)&v)[j]; } } \
  out[ID] = x; }
CHASE(latency_lds32, float, 1) CHASE(latency_lds32_4way, float, 4) CHASE(latency_lds64, float2, 1)
CHASE(latency_lds128, float4, 1) CHASE(latency_lds128_same, float4, 0)
KERNEL(shared_atomics) {
  __shared__ unsigned bins[2048]; unsigned x = U(0);
  LOOP { EACH(k, 8) atomicAdd(&bins[threadIdx.x + k * 32], x); }
  __syncthreads(); out[ID] = bins[threadIdx.x];
}
__constant__ float table[1024];
KERNEL(constant_indexed) { float s = F(0); LOOP { EACH(k, 8) s = s * s + table[(i * 8 + k * 3) & 1023]; } out[ID] = s; }
KERNEL(cached_loads) { float s[4] = {}; LOOP { EACH(k, 8) s[k & 3] += in[LANE + (i & 7) * 32 + k * 256]; } out[ID] = s[0] + s[1] + s[2] + s[3]; }
KERNEL(latency_cached_load) { unsigned x = 0; LOOP { EACH(k, 8) x = __float_as_uint(in[LANE + k * 32 + (x == 1 ? 32 : 0)]); } out[ID] = x; }

#define BARRIERS(name, count, work) KERNEL(name) { float a = F(0), b = F(1); \
  LOOP { EACH(r, count) { EACH(k, work) a = a * b + b; asm volatile("bar.sync 0;" : "+f"(a)); } } out[ID] = a; }
BARRIERS(barrier_only, 4, 0) BARRIERS(barrier_short, 4, 2) BARRIERS(barrier_long, 2, 16)
#define SHORT(count) KERNEL(short_loop_##count) { float a[count]; EACH(k, count) a[k] = F(k); \
  LOOP { EACH(k, count) a[k] = a[k] * a[k] + 1.f; } float s = 0; EACH(k, count) s += a[k]; out[ID] = s; }
SHORT(1) SHORT(4) SHORT(12)

// Tensor cores: a chain for the latency, four for the rate, and beside other pipes.
#define MMA(shape, d, a, b) asm volatile("mma.sync.aligned." shape " " d "," a "," b "," d ";" \
  : "+r"(c[k][0]), "+r"(c[k][1]), "+r"(c[k][2]), "+r"(c[k][3]) : "r"(m[0]), "r"(m[1]), "r"(m[2]), "r"(m[3]), "r"(m[4]), "r"(m[5]))
#define FULL(shape) MMA(shape, "{%0,%1,%2,%3}", "{%4,%5,%6,%7}", "{%8,%9}")
#define HALF(shape) MMA(shape, "{%0,%1,%2,%3}", "{%4,%5}", "{%8}")
#define F16 FULL("m16n8k16.row.col.f32.f16.f16.f32")
#define F16K8 HALF("m16n8k8.row.col.f32.f16.f16.f32")
#define F16SUM MMA("m16n8k16.row.col.f16.f16.f16.f16", "{%0,%1}", "{%4,%5,%6,%7}", "{%8,%9}")
#define BF16 FULL("m16n8k16.row.col.f32.bf16.bf16.f32")
#define TF32 FULL("m16n8k8.row.col.f32.tf32.tf32.f32")
#define TF32K4 HALF("m16n8k4.row.col.f32.tf32.tf32.f32")
#define S8 FULL("m16n8k32.row.col.s32.s8.s8.s32")
#define S8K16 HALF("m16n8k16.row.col.s32.s8.s8.s32")
#define F64 asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%2},{%0,%1};" : "+d"(d[k][0]), "+d"(d[k][1]) : "d"(e))
#define TENSOR(name, chains, product, count, other) KERNEL(name) { \
  unsigned m[6], c[chains][4], xs[4], b = U(30); double d[chains][2], e = F(31); unsigned long long ws[4], wb = U(32); \
  EACH(k, 6) m[k] = U(k) & 0x13ff13ff; EACH(k, 4) ws[k] = xs[k] = U(k + 24); \
  EACH(k, chains) EACH(j, 4) d[k][j & 1] = c[k][j] = U(6 + k * 4 + j) & 0x13ff13ff; \
  LOOP { EACH(r, 8 / chains) EACH(k, chains) { product; EACH(j, count) { unsigned &x = xs[j & 3], c = b; unsigned long long &w = ws[j & 3]; other; } } } \
  double s = 0; EACH(k, chains) EACH(j, 4) s += c[k][j] + d[k][j & 1] + xs[j] + ws[j]; out[ID] = s; }
#define TENSORS(op) TENSOR(latency_mma_##op, 1, op, 0, NONE) TENSOR(rate_mma_##op, 4, op, 0, NONE)
TENSORS(F16) TENSORS(F16K8) TENSORS(F16SUM) TENSORS(BF16) TENSORS(TF32) TENSORS(TF32K4) TENSORS(S8) TENSORS(S8K16) TENSORS(F64)
TENSOR(pair_mma_FADD, 4, F16, 8, FADD) TENSOR(pair_mma_FFMA, 4, F16, 4, FFMA) TENSOR(pair_mma_SHF, 4, F16, 4, SHF)
TENSOR(pair_mma_HFMA, 4, F16, 4, HFMA) TENSOR(pair_mma_DADD, 4, F16, 2, DADD)
KERNEL(matrix_loads) {
  SHARED(float4, tile); unsigned s = 0, base = __cvta_generic_to_shared(tile + LANE);
  LOOP { EACH(k, 4) { unsigned v[4];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(v[0]), "=r"(v[1]), "=r"(v[2]), "=r"(v[3]) : "r"(base + (i & 7) * 512 + k * 1024));
    s ^= v[0] ^ v[1] ^ v[2] ^ v[3]; } }
  out[ID] = s;
}

// Instruction fetch: a loop of so many KiB that could issue in every cycle.
#define LONG(kib) KERNEL(fetch_##kib) { float a[8]; EACH(k, 8) a[k] = F(k); \
  LOOP { EACH(r, kib * 8) EACH(k, 8) a[k] = a[k] * a[k] + .1f; } float s = 0; EACH(k, 8) s += a[k]; out[ID] = s; }
LONG(4) LONG(16) LONG(28) LONG(40) LONG(64) LONG(112) LONG(136) LONG(160) LONG(224)
