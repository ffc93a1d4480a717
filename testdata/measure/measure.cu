// Launches the cubins that run.sh builds. `measure costs` times each rule's bad case against
// its good one; `measure accesses` launches every access pattern, for a profiler to count.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call)                                                          \
  if (cudaError_t status = (call); status != cudaSuccess) {                  \
    fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(status));          \
    exit(1);                                                                 \
  }

constexpr size_t WORDS = 1 << 26;
float *a, *b, *c;
int *indexes;

__global__ void fill(float *a, float *b, float *c, int *indexes) {
  unsigned i = blockIdx.x * 256 + threadIdx.x, hash = i * 2654435761u;
  a[i] = b[i] = c[i] = 0.75f + (hash >> 8) * 0x1p-25f;
  indexes[i] = i * 7919u % 12288;
}

cudaLibrary_t load(const std::string &name) {
  cudaLibrary_t library;
  CHECK(cudaLibraryLoadFromFile(&library, (name + ".cubin").c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  return library;
}

struct Variant { std::string file, kernel; };
struct Shape { unsigned grid, block = 256, shared = 0; };

// The median of nine launches, in microseconds, each on fresh data.
float time(Variant variant, Shape shape, void **arguments) {
  cudaKernel_t kernel;
  CHECK(cudaLibraryGetKernel(&kernel, load(variant.file), variant.kernel.c_str()));
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  std::vector<float> times(9);
  for (float &ms : times) {
    fill<<<WORDS / 256, 256>>>(a, b, c, indexes);
    CHECK(cudaEventRecord(start));
    CHECK(cudaLaunchKernel(kernel, shape.grid, shape.block, arguments, shape.shared, nullptr));
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
  }
  std::sort(times.begin(), times.end());
  return 1000 * times[times.size() / 2];
}

template <class... Arguments> void compare(const char *rule, Variant bad, Variant good, Shape shape, Arguments... arguments) {
  void *pointers[] = {&arguments...};
  float slow = time(bad, shape, pointers), fast = time(good, shape, pointers);
  printf("%s\t%s\t%u\t%u\t%.1f\t%.1f\t%.2f\n", rule, (bad.file + ":" + bad.kernel).c_str(), shape.grid, shape.block, slow, fast, slow / fast);
  fflush(stdout);
}

template <class... Arguments> void kernels(const char *rule, std::string file, Shape shape, Arguments... arguments) {
  compare(rule, {file, "bad"}, {file, "good"}, shape, arguments...);
}

template <class... Arguments> void builds(const char *rule, std::string file, Shape shape, Arguments... arguments) {
  compare(rule, {file + ".bad", "kernel"}, {file + ".good", "kernel"}, shape, arguments...);
}

void costs() {
  constexpr unsigned FULL = 132 * 8, STREAM = 1 << 15;
  struct { float knot[64]; int count; } curve = {{}, 64};
  puts("rule\tcase\tblocks\tthreads\tbad_us\tgood_us\tratio");
  builds("debug-build", "debug_build", {STREAM}, a, b, 0.5f);
  kernels("spill", "spill_launch_bounds", {FULL}, a, b, 1024);
  kernels("local-array", "local_array_dynamic_index", {FULL}, indexes, a, b, 65536);
  kernels("param-copy", "param_struct_copy", {STREAM}, curve, a);
  kernels("unbounded-stack", "recursion_unknown_stack", {FULL}, a, b, 4096);
  kernels("register-cliff", "register_cliff", {STREAM}, a, b, c);
  kernels("shared-limit", "smem_limits_occupancy", {FULL}, a, indexes, b);
  kernels("code-size", "unroll_code_size", {132, 128}, a, 16);
  kernels("code-size", "unroll_code_size", {FULL}, a, 16);
  kernels("slow-division", "div64_in_loop", {FULL}, a, b, 4224LL, 4096LL);
  kernels("slow-division", "ieee_div_in_loop", {FULL}, a, b, 16384);
  for (std::string kind : {"wide", "float"})
    compare("slow-division", {"divisions", kind + "_bad"}, {"divisions", kind + "_good"}, {FULL}, a, 12345, 1024);
  compare("sqrt-divide", {"field", "field_divide"}, {"field", "field_rsqrt"}, {3168}, a, b, 8192);
  kernels("stray-fp64", "double_literal", {1, 1024}, a, b, 1 << 20);
  kernels("debug-call", "printf_left_in", {STREAM}, a, b, indexes, 12288, c);
  builds("abi-call", "rdc_call_registers", {FULL}, a, b, 65536);
  kernels("cas-loop", "shared_atomic_cas_loop", {FULL}, a, b, 65536);
  kernels("generic-access", "generic_shared_pointer", {STREAM, 256, 2048}, a);
  kernels("narrow-access", "unaligned_struct_loads", {STREAM}, a, b);
  compare("uncoalesced", {"lanes", "sectors_bad"}, {"lanes", "sectors_good"}, {FULL}, a, b);
  compare("bank-conflict", {"lanes", "banks_bad"}, {"lanes", "banks_good"}, {FULL}, a, 1024);
  compare("shared-staging", {"gradient", "gradient_shared"}, {"gradient", "gradient_direct"}, {1 << 17, 128}, a, b);
  builds("serialized-mma", "wgmma_serialized_by_assert", {132, 128, 48 << 10}, a, 64ULL, 64ULL, 256);
}

void accesses() {
  cudaLibrary_t library = load("accesses");
  unsigned count;
  CHECK(cudaLibraryGetKernelCount(&count, library));
  std::vector<cudaKernel_t> all(count);
  CHECK(cudaLibraryEnumerateKernels(all.data(), count, library));
  void *arguments[] = {&a, &b};
  for (dim3 block : {dim3(32, 8), dim3(8, 8)})
    for (cudaKernel_t kernel : all) CHECK(cudaLaunchKernel(kernel, 1, block, arguments, 0, nullptr));
  CHECK(cudaDeviceSynchronize());
}

int main(int count, char **words) {
  bool timing = count > 1 && words[1] == std::string("costs");
  // A profiler saves all device memory before each launch.
  size_t bytes = timing ? WORDS * 4 : 1 << 20;
  for (void **buffer : {(void **)&a, (void **)&b, (void **)&c, (void **)&indexes}) CHECK(cudaMalloc(buffer, bytes));
  timing ? costs() : accesses();
}
