#include "marks.cuh"
#define ACROSS int(blockIdx.y * blockDim.y + threadIdx.y)
__device__ __forceinline__ void cell(const float* a, const float* b, float* c, int n, int row, int col) {
  if (row >= n || col >= n) return;
  float s = 0.0f;
  for (int k = 0; k < n; ++k) s += a[row * n + k] * b[k * n + col];
  c[row * n + col] = s;
}

// warn: uncoalesced
KERNEL product(const float* a, const float* b, float* c, int n) { cell(a, b, c, n, THREAD, ACROSS); }
// cures product by "threadIdx.x"
KERNEL product_swapped(const float* a, const float* b, float* c, int n) { cell(a, b, c, n, ACROSS, THREAD); }
// warn: uncoalesced
KERNEL row_sums(const double* in, double* sums, size_t rows, size_t cols) {
  size_t row = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  double s = 0.0;
  for (size_t k = 0; k < cols; ++k) s += in[row * cols + k];
  sums[row] = s;
}
// cures row_sums by "a warp each row"
KERNEL row_sums_by_warp(const double* in, double* sums, size_t rows, size_t cols) {
  size_t row = THREAD / 32;
  if (row >= rows) return;
  double s = 0.0;
  for (size_t k = threadIdx.x % 32; k < cols; k += 32) s += in[row * cols + k];
  for (int d = 16; d; d /= 2) s += __shfl_xor_sync(~0u, s, d);
  if (threadIdx.x % 32 == 0) sums[row] = s;
}
// warn: uncoalesced
KERNEL softmax(const float* in, float* out, int rows, int cols) {
  int row = THREAD;
  if (row >= rows) return;
  const float* x = in + row * cols;
  float most = -INFINITY, sum = 0.0f;
  for (int k = 0; k < cols; ++k) most = fmaxf(most, x[k]);
  for (int k = 0; k < cols; ++k) sum += out[row * cols + k] = __expf(x[k] - most);
  for (int k = 0; k < cols; ++k) out[row * cols + k] *= __frcp_rn(sum);
}
// want: uncoalesced
KERNEL chunks(const int* in, int* out, int n, int each) {
  int first = THREAD * each, last = min(first + each, n);
  for (int i = first; i < last; ++i) out[i] = in[i] + 1;
}
// warn: uncoalesced
KERNEL transposes(const float* in, float* out, int width, int height) {
  int x = THREAD, y = ACROSS;
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}
// cures transposes by "shared memory"
KERNEL transposes_in_tiles(const float* in, float* out, int width, int height) {
  __shared__ float tile[32][33];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y) * width + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 32 + threadIdx.y) * height + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
// warn: uncoalesced
KERNEL pitched(char* image, size_t pitch, int width) {
  for (int row = THREAD; row < 4096; row += gridDim.x * blockDim.x)
    for (int x = 0; x < width; ++x) ((float*)(image + row * pitch))[x] *= 2.0f;
}
// warn: uncoalesced
KERNEL by_block(const float* in, float* out, int cols) { out[threadIdx.x * cols + blockIdx.x] = in[threadIdx.x * cols + blockIdx.x]; }
// warn: uncoalesced
KERNEL fixed_rows(const float* in, float* sums) {
  float s = 0.0f;
  for (int k = 0; k < 1024; ++k) s += in[THREAD * 1024 + k];
  sums[THREAD] = s;
}
// want: uncoalesced
KERNEL flat_index(const float* in, float* out, int rows, int cols) {
  int i = THREAD, row = i % rows, col = i / rows;
  if (col < cols) out[row * cols + col] = 2.0f * in[row * cols + col];
}
// want: uncoalesced
KERNEL doubling(float* part) {
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    unsigned i = 2 * s * threadIdx.x;
    if (i < blockDim.x) part[blockIdx.x * blockDim.x + i] += part[blockIdx.x * blockDim.x + i + s];
    __syncthreads();
  }
}
// want: bank-conflict
KERNEL doubling_shared(const float* in, float* out) {
  extern __shared__ float part[];
  part[threadIdx.x] = in[THREAD];
  __syncthreads();
  for (unsigned s = 1; s < blockDim.x; s *= 2) {
    unsigned i = 2 * s * threadIdx.x;
    if (i < blockDim.x) part[i] += part[i + s];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
// not: uncoalesced
KERNEL increments(const float* x, float* y, int incx, int incy, int n) {
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) y[i * incy] += x[i * incx];
}
// not: uncoalesced
KERNEL any_layout(const float* in, float* out, int rowStep, int columnStep, int n) {
  float s = 0.0f;
  for (int k = 0; k < n; ++k) s += in[THREAD * rowStep + k * columnStep];
  out[THREAD] = s;
}
// not: uncoalesced
KERNEL flat_in_order(const float* in, float* out, int cols, int pitch) {
  int i = THREAD, row = i / cols, col = i % cols;
  out[row * pitch + col] = in[row * pitch + col];
}
// not: uncoalesced
KERNEL one_lane_walks(const float* in, float* out, int cols) {
  out[THREAD] = 0.0f;
  if (threadIdx.x % 32 == 0) for (int k = 0; k < cols; ++k) out[THREAD * cols + k + 65536] = in[k];
}
// not: uncoalesced
KERNEL rows_from_y(const float* in, float* out, int cols) {
  float s = 0.0f;
  for (int k = threadIdx.x; k < cols; k += blockDim.x) s += in[ACROSS * cols + k];
  out[ACROSS * blockDim.x + threadIdx.x] = s;
}
// note: uncoalesced
KERNEL one_thread_wide(const float* in, float* out, int cols) { if (ACROSS < cols) out[THREAD * cols + ACROSS] = in[THREAD * cols + ACROSS]; }
// warn: uncoalesced
KERNEL adds_by_columns(const float* a, const float* b, float* c, int rows, int cols) {
  if (THREAD < rows && ACROSS < cols) c[THREAD * cols + ACROSS] = a[THREAD * cols + ACROSS] + b[THREAD * cols + ACROSS];
}
// warn: uncoalesced
KERNEL fixed_product(const float* a, const float* b, float* c) { cell(a, b, c, 1024, THREAD, ACROSS); }
// warn: uncoalesced
KERNEL short_rows(const float* in, float* sums, int cols) {
  float s = 0.0f;
  for (int k = 0; k < 16; ++k) s += in[THREAD * cols + k];
  sums[THREAD] = s;
}
// warn: uncoalesced
KERNEL __launch_bounds__(128) volume(const float* in, float* out, int nx, int ny, int nz) {
  int x = THREAD, y = blockIdx.y;
  if (x >= nx) return;
  for (int z = 1; z < nz - 1; ++z) {
    size_t at = ((size_t)x * ny + y) * nz + z;
    out[at] = in[at - 1] - 2.0f * in[at] + in[at + 1];
  }
}
// warn: uncoalesced
KERNEL nearest(const float* points, const float* centres, int* label, int n, int k, int dim) {
  int i = THREAD;
  if (i >= n) return;
  float best = INFINITY;
  for (int c = 0; c < k; ++c) {
    float d = 0.0f;
    for (int j = 0; j < dim; ++j) { float e = points[i * dim + j] - centres[c * dim + j]; d += e * e; }
    if (d < best) { best = d; label[i] = c; }
  }
}
// want: bank-conflict
KERNEL unpadded_tile(const float* in, float* out, int width) {
  __shared__ float tile[32][32];
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y + j) * width + THREAD];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) out[(blockIdx.x * 32 + threadIdx.y + j) * width + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}
// cures unpadded_tile by "Pad every 128 bytes with 4 more"
KERNEL padded_tile(const float* in, float* out, int width) {
  __shared__ float tile[32][33];
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(blockIdx.y * 32 + threadIdx.y + j) * width + THREAD];
  __syncthreads();
  for (int j = 0; j < 32; j += 8) out[(blockIdx.x * 32 + threadIdx.y + j) * width + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}
// cures doubling_shared by "part[t] += part[t + s]"
KERNEL halving(const float* in, float* out) {
  extern __shared__ float part[];
  part[threadIdx.x] = in[THREAD];
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s /= 2) {
    if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
struct Particle { float x, y, z, mass, vx, vy, vz, charge; };
// want: uncoalesced
KERNEL one_field(Particle* p, int n) { for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) p[i].mass *= 2.0f; }
// cures one_field by "structure of arrays"
KERNEL own_array(float* mass, int n) { for (int i = THREAD; i < n; i += gridDim.x * blockDim.x) mass[i] *= 2.0f; }
// warn: uncoalesced
KERNEL rows_by_remainder(const float* a, const float* b, float* c, int n) {
  cell(a, b, c, n, blockIdx.y * 32 + threadIdx.x % 32, blockIdx.x * 32 + threadIdx.x / 32);
}
// warn: uncoalesced
KERNEL sixteen_rows(const float* a, const float* b, float* c, int n) {
  cell(a, b, c, n, blockIdx.y * 16 + threadIdx.x % 16, blockIdx.x * 16 + threadIdx.x / 16);
}
// not: uncoalesced
KERNEL rows_by_quotient(const float* a, const float* b, float* c, int n) {
  cell(a, b, c, n, blockIdx.x * 32 + threadIdx.x / 32, blockIdx.y * 32 + threadIdx.x % 32);
}
// not: uncoalesced
KERNEL four_each(const float* in, float* out, int n) {
  for (unsigned i = 4 * THREAD; i < n; i += 4 * gridDim.x * blockDim.x)
    for (unsigned k = 0; k < 4; ++k)
      if (i + k < n) out[i + k] = 2.0f * in[i + k];
}
// warn: uncoalesced
KERNEL flat_transpose(const float* in, float* out, int rows, int cols) { int i = THREAD; out[i % cols * rows + i / cols] = in[i]; }
// warn: uncoalesced
KERNEL wide_flat_index(const float* in, float* out, size_t rows, size_t cols) {
  size_t i = THREAD, at = i % rows * cols + i / rows;
  out[at] = 2.0f * in[at];
}
// cures wide_flat_index by "remainder of the index pick the column"
KERNEL wide_flat_in_order(const float* in, float* out, size_t cols, size_t pitch) {
  size_t i = THREAD, at = i / cols * pitch + i % cols;
  out[at] = 2.0f * in[at];
}
// warn: uncoalesced
KERNEL clamped_blur(const unsigned char* in, unsigned char* out, int width, int height) {
  int row = THREAD, col = ACROSS, sum = 0;
  if (row >= height || col >= width) return;
  for (int y = -1; y <= 1; ++y)
    for (int x = -1; x <= 1; ++x) sum += in[min(max(row + y, 0), height - 1) * width + min(max(col + x, 0), width - 1)];
  out[row * width + col] = sum / 9;
}
// note: uncoalesced
KERNEL one_block(const int* in, int* sums, int cols) {
  int s = 0;
  for (int k = 0; k < cols; ++k) s += in[threadIdx.x * cols + k];
  sums[threadIdx.x] = s;
}
// note: uncoalesced
KERNEL either_shape(const float* in, float* out, int rows, int cols) {
  float s = 0.0f;
  for (int r = threadIdx.x; r < rows; r += blockDim.x) s += in[r * cols + ACROSS];
  if (blockDim.x > 1) for (int d = 16; d; d /= 2) s += __shfl_xor_sync(~0u, s, d);
  out[ACROSS] = s;
}
// note: uncoalesced
KERNEL diagonal(const float* in, float* out, int n) { for (int k = 0; k < n; ++k) out[k * n + THREAD] *= in[THREAD * n + THREAD + k]; }
// note: uncoalesced
KERNEL transposes_on_loading(const float* in, float* out, int width, int height) {
  int x = THREAD, y = ACROSS;
  if (x < height && y < width) out[y * height + x] = in[x * width + y];
}
// note: uncoalesced
KERNEL components(const float* points, const int* start, float* norms, int dim) {
  int i = start[blockIdx.x] + threadIdx.x;
  float s = 0.0f;
  for (int k = 0; k < dim; ++k) s += points[i * dim + k] * points[i * dim + k];
  norms[i] = s;
}
// note: uncoalesced
KERNEL coordinates(const long* places, long* flat, int rank, long side) {
  long at = 0;
  for (int k = 0; k < rank; ++k) at = at * side + places[THREAD * rank + k];
  flat[THREAD] = at;
}
struct Tensor { const float* data; long size[8], stride[8]; };
// note: uncoalesced
KERNEL any_tensor(const Tensor in, float* sums) {
  float s = 0.0f;
  for (int k = 0; k < in.size[1]; ++k) s += in.data[THREAD * in.stride[0] + k];
  sums[THREAD] = s;
}
// note: uncoalesced
KERNEL wide_or_narrow(const float* in, float* sums, int cols, bool aligned) {
  float s = 0.0f;
  if (aligned) for (int k = 0; k < cols; ++k) { float4 v = ((const float4*)in)[k * 4096 + THREAD]; s += v.x * v.y + v.z * v.w; }
  else for (int k = 0; k < cols; ++k) s += in[THREAD * 1024 + k];
  sums[THREAD] = s;
}
// note: uncoalesced
KERNEL weights_before_the_work(const float* weights, const float* in, float* out, int steps) {
  float w[16], s = 0.0f;
  for (int k = 0; k < 16; ++k) w[k] = weights[THREAD * 64 + k];
#pragma unroll 1
  for (int t = 0; t < steps; ++t) { float v = in[t * 4096 + THREAD]; for (int k = 0; k < 16; ++k) s = s * v + w[k]; }
  out[THREAD] = s;
}
// note: bank-conflict
KERNEL first_warp_gathers(const float* in, float* out) {
  __shared__ float part[1024];
  part[threadIdx.x] = in[THREAD];
  __syncthreads();
  if (threadIdx.x < 32) out[blockIdx.x * 32 + threadIdx.x] = part[threadIdx.x * 32 + 31];
}
__device__ __forceinline__ float window(const float* in, int x, int y, int width, int size, int step) {
  float most = -INFINITY;
  for (int dy = 0; dy < size; ++dy)
    for (int dx = 0; dx < size; ++dx) most = fmaxf(most, in[(y * step + dy) * width + x * step + dx]);
  return most;
}
// note: uncoalesced
KERNEL pools(const float* in, float* out, int width, int size, int step) {
  if (THREAD < width) out[ACROSS * width + THREAD] = window(in, THREAD, ACROSS, width * step, size, step);
}
// note: uncoalesced
KERNEL pools_by_flat_index(const float* in, float* out, int width, int size, int step) {
  int i = THREAD;
  out[i] = window(in, i % width, i / width, width * step, size, step);
}
// warn: uncoalesced
KERNEL by_transposed_factor(const float* a, const float* b, float* c, int n) {
  if (THREAD >= n || ACROSS >= n) return;
  float s = 0.0f;
  for (int k = 0; k < n; ++k) s += a[ACROSS * n + k] * b[THREAD * n + k];
  c[ACROSS * n + THREAD] = s;
}
// note: uncoalesced
KERNEL interleaved(const unsigned char* in, unsigned char* out, int width, int height, int channels) {
  if (THREAD >= width || ACROSS >= height) return;
  for (int c = 0; c < channels; ++c) out[(ACROSS * width + THREAD) * channels + c] = 255 - in[(ACROSS * width + THREAD) * channels + c];
}
// cures interleaved by "a plane of its own"
KERNEL planar(const unsigned char* in, unsigned char* out, int width, int height, int channels) {
  if (THREAD >= width || ACROSS >= height) return;
  for (int c = 0; c < channels; ++c) out[(c * height + ACROSS) * width + THREAD] = 255 - in[(c * height + ACROSS) * width + THREAD];
}
// note: bank-conflict
KERNEL lanes_past_the_end(const int* in, int* out, int n) {
  __shared__ int count[256];
  count[threadIdx.x] = in[THREAD];
  __syncthreads();
  int sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; ++k)
    if (threadIdx.x * 32 + k < 256) sum += count[threadIdx.x * 32 + k];
  out[THREAD] = sum;
}
