// Times mistakes against their cures over the sizes that a binary does not show, to find where each starts to matter.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define THREAD int(blockIdx.x * blockDim.x + threadIdx.x)
#define ACROSS int(blockIdx.y * blockDim.y + threadIdx.y)

constexpr int WORDS = 1 << 26, SIDE = 1 << 13;

__global__ void fill(float *a) { a[THREAD] = (THREAD * 2654435761u >> 8) * 0x1p-24f; }

template <bool Bad> __device__ int place(int row, int k, int rows, int cols) { return Bad ? row * cols + k : k * rows + row; }

template <bool Bad> __global__ void read_rows(const float *in, float *out, int rows, int cols) {
  float s = 0.0f;
  for (int k = 0; k < cols; ++k) s += in[place<Bad>(THREAD, k, rows, cols)];
  out[THREAD] = s;
}

template <bool Bad> __global__ void copy_rows(const float *in, float *out, int rows, int cols) {
  for (int k = 0; k < cols; ++k) out[place<Bad>(THREAD, k, rows, cols)] = in[place<Bad>(THREAD, k, rows, cols)];
}

template <bool Bad> __global__ void reread_rows(const float *in, float *out, int rows, int cols) {
  float best = INFINITY;
  for (int other = 0; other < 64; ++other) {
    float s = 0.0f;
    for (int k = 0; k < cols; ++k) s += fabsf(in[place<Bad>(THREAD, k, rows, cols)] - in[other * cols + k]);
    best = fminf(best, s);
  }
  out[THREAD] = best;
}

template <bool BadLoad, bool BadStore> __global__ void copy_square(const float *in, float *out, int side) {
  out[place<BadStore>(THREAD, ACROSS, side, side)] = in[place<BadLoad>(THREAD, ACROSS, side, side)];
}

__global__ void transpose_in_tiles(const float *in, float *out, int side) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int j = threadIdx.y; j < 32; j += 8) tile[j][threadIdx.x] = in[(y + j) * side + x + threadIdx.x];
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += 8) out[(x + j) * side + y + threadIdx.x] = tile[threadIdx.x][j];
}

template <bool Bad> __global__ void column_sums(const float *in, float *out, int rows, int cols) {
  float s = out[THREAD];
  for (int k = 0; k < cols; ++k) (Bad ? out[THREAD] : s) += in[k * rows + THREAD];
  if (!Bad) out[THREAD] = s;
}

template <class Sum> __global__ void histogram(const float *in, float *out, int bins) {
  __shared__ Sum sum[4096];
  for (int b = threadIdx.x; b < bins; b += blockDim.x) sum[b] = 0;
  __syncthreads();
  for (int i = THREAD; i < WORDS; i += gridDim.x * blockDim.x) {
    unsigned mixed = i * 2654435761u;
    atomicAdd(&sum[(mixed ^ mixed >> 15) * 2246822519u >> 16 & (bins - 1)], Sum(in[i] * 100.0f));
  }
  __syncthreads();
  for (int b = threadIdx.x; b < bins; b += blockDim.x) out[blockIdx.x * bins + b] = sum[b];
}

template <bool Bad, int Size> __global__ void counts(const float *in, float *out, int steps) {
  __shared__ float in_shared[Bad ? 1 : Size][32];
  float own[Size];
  auto at = [&](int k) -> float & { return Bad ? own[k] : in_shared[k][threadIdx.x]; };
  for (int k = 0; k < Size; ++k) at(k) = 0.0f;
  unsigned state = THREAD;
  for (int i = 0; i < steps; ++i) {
    state = state * 1664525u + 1013904223u;
    at((state >> 16) % Size) += in[i];
  }
  out[THREAD] = at(state % Size);
}

// The median of nine launches, in microseconds.
template <class Launch> float time(Launch launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(9);
  for (float &ms : times) {
    cudaEventRecord(start);
    launch();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
  }
  if (cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(1);
  }
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}

template <class Bad, class Good> void compare(const char *rule, const char *name, int size, Bad bad, Good good) {
  float slow = time(bad), fast = time(good);
  printf("%s\t%s\t%d\t%.1f\t%.1f\t%.2f\n", rule, name, size, slow, fast, slow / fast);
}

float *in, *out;

template <class Kernel> void compareRows(const char *rule, const char *name, Kernel bad, Kernel good, int words) {
  for (int cols : {2, 3, 4, 8, 16, 64, 256}) {
    int blocks = words / cols / 256;
    compare(rule, name, cols, [=] { bad<<<blocks, 256>>>(in, out, blocks * 256, cols); },
            [=] { good<<<blocks, 256>>>(in, out, blocks * 256, cols); });
  }
}

template <int Size> void compareCounts() {
  compare("local-array", "bytes", 4 * Size, [] { counts<true, Size><<<1 << 14, 32>>>(in, out, 1024); },
          [] { counts<false, Size><<<1 << 14, 32>>>(in, out, 1024); });
}

int main() {
  cudaMalloc(&in, WORDS * sizeof(float));
  cudaMalloc(&out, WORDS * sizeof(float));
  fill<<<WORDS / 256, 256>>>(in);
  fill<<<WORDS / 256, 256>>>(out);
  printf("rule\tcase\tsize\tbad_us\tgood_us\tratio\n");
  compareRows("uncoalesced", "read_rows", read_rows<true>, read_rows<false>, WORDS);
  compareRows("uncoalesced", "copy_rows", copy_rows<true>, copy_rows<false>, WORDS);
  compareRows("uncoalesced", "reread_rows", reread_rows<true>, reread_rows<false>, WORDS / 4);
  for (int width : {8, 16, 32}) {
    dim3 block(width, 256 / width), grid(SIDE / block.x, SIDE / block.y);
    auto tiled = [] { transpose_in_tiles<<<dim3(SIDE / 32, SIDE / 32), dim3(32, 8)>>>(in, out, SIDE); };
    compare("uncoalesced", "swapped_indexes", width, [=] { copy_square<true, true><<<grid, block>>>(in, out, SIDE); },
            [=] { copy_square<false, false><<<grid, block>>>(in, out, SIDE); });
    compare("uncoalesced", "transposed_load", width, [=] { copy_square<true, false><<<grid, block>>>(in, out, SIDE); }, tiled);
    compare("uncoalesced", "transposed_store", width, [=] { copy_square<false, true><<<grid, block>>>(in, out, SIDE); }, tiled);
  }
  compareRows("global-accumulator", "column_sums", column_sums<true>, column_sums<false>, WORDS);
  for (int bins : {16, 256, 4096}) {
    auto integers = [=] { histogram<unsigned><<<1056, 256>>>(in, out, bins); };
    compare("cas-loop", "float_bins", bins, [=] { histogram<float><<<1056, 256>>>(in, out, bins); }, integers);
    compare("cas-loop", "wide_bins", bins, [=] { histogram<unsigned long long><<<1056, 256>>>(in, out, bins); }, integers);
  }
  compareCounts<8>();
  compareCounts<32>();
  compareCounts<128>();
  compareCounts<256>();
}
