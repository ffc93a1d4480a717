// Small helpers that the realistic loops share.
#include "loop.cuh"
#include <cuda_bf16.h>
typedef unsigned u32;
typedef unsigned long long u64;
#define LANE (threadIdx.x & 31)
#define STATE(type, name, count, load) type name[count]; EACH(k, count) name[k] = load(k)
#define SUM(name, count) { float total = 0; EACH(k, count) total += name[k]; out[ID] = total; }
#define U64(k) ((u64)U(k) * 0x9e3779b97f4a7c15ull)
#define HALVES(k) __floats2half2_rn(F(k), F((k) + 16))
#define SMALL(k) (U(k) & 0x23ff23ff)
__device__ __forceinline__ u32 rotl(u32 x, int by) { return __funnelshift_l(x, x, by); }
__device__ __forceinline__ u64 rotl64(u64 x, int by) { return x << by | x >> (64 - by); }
__device__ __forceinline__ void mma(float (&c)[4], const u32 *a, const u32 *b) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
    : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}
__device__ __forceinline__ void load_matrices(u32 (&v)[4], const void *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
    : "=r"(v[0]), "=r"(v[1]), "=r"(v[2]), "=r"(v[3]) : "r"((u32)__cvta_generic_to_shared(row)));
}
