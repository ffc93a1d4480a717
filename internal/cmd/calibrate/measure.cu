// Measures the loops of cubins, and prints a table for calibrate.
//   nvcc -arch=native -o measure measure.cu && ./measure FILE.fatbin > FILE.tsv
// Every kernel must take (float *out, const float *in, int n). One block runs on each SM. The
// figure is the SM clock's advance over 2n iterations less that over n, divided by n: the median of three.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#define CHECK(call) if (cudaError_t error = (call)) { fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); exit(1); }

// Keeps the GPU busy while the host queues the launches that follow.
__global__ void hold() { for (long long start = clock64(); clock64() - start < 200000;) {} }

__global__ void stamp(long long *cycles) {
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  if (sm == 0) *cycles = clock64();
}

struct Bench {
  int sms;
  float *out, *in;
  long long *stamps;

  double cycles(cudaKernel_t kernel, int warps, int n) {
    void *arguments[] = {&out, &in, &n};
    hold<<<1, 1>>>();
    stamp<<<sms, 1>>>(stamps);
    CHECK(cudaLaunchKernel(kernel, sms, warps * 32, arguments));
    stamp<<<sms, 1>>>(stamps + 1);
    long long at[2];
    CHECK(cudaMemcpy(at, stamps, sizeof at, cudaMemcpyDeviceToHost));
    return at[1] - at[0];
  }

  double perIteration(cudaKernel_t kernel, int warps) {
    cycles(kernel, warps, 10);
    int n = std::clamp(int(4e6 / (cycles(kernel, warps, 100) / 100)), 100, 20000);
    double runs[3];
    for (double &run : runs) run = (cycles(kernel, warps, 2 * n) - cycles(kernel, warps, n)) / n;
    std::sort(runs, runs + 3);
    return runs[1];
  }
};

int main(int argc, char **argv) {
  if (argc != 2) return fprintf(stderr, "usage: measure FILE\n"), 2;
  Bench bench;
  CHECK(cudaDeviceGetAttribute(&bench.sms, cudaDevAttrMultiProcessorCount, 0));
  std::vector<float> values((bench.sms + 64) * 1024 * 8);
  std::mt19937 random;
  for (float &value : values) value = std::uniform_real_distribution<float>(.25f, .75f)(random);
  size_t bytes = values.size() * sizeof(float);
  CHECK(cudaMalloc(&bench.out, bytes));
  CHECK(cudaMalloc(&bench.in, bytes));
  CHECK(cudaMalloc(&bench.stamps, 2 * sizeof(long long)));
  CHECK(cudaMemcpy(bench.in, values.data(), bytes, cudaMemcpyHostToDevice));

  cudaLibrary_t library;
  unsigned count;
  CHECK(cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  CHECK(cudaLibraryGetKernelCount(&count, library));
  std::vector<cudaKernel_t> kernels(count);
  CHECK(cudaLibraryEnumerateKernels(kernels.data(), count, library));
  std::vector<std::pair<std::string, cudaKernel_t>> named;
  for (cudaKernel_t kernel : kernels) {
    const char *name;
    CHECK(cudaFuncGetName(&name, kernel));
    named.emplace_back(name, kernel);
  }
  std::sort(named.begin(), named.end());
  puts("kernel\twarps_per_sm\tcycles_per_iteration");
  for (auto &[name, kernel] : named)
    for (int warps : {4, 8, 16, 32}) printf("%s\t%d\t%.1f\n", name.c_str(), warps, bench.perIteration(kernel, warps));
}
