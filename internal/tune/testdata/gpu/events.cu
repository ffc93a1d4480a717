// Times the kernels of examples/gradient with CUDA events alone, and prints nanoseconds.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../../../../examples/gradient/gradient.cu"

int main() {
  const int cells = 1 << 26, runs = 100;
  std::vector<float> random(cells);
  for (float &x : random) x = drand48();
  float *slope, *height, ms;
  cudaMalloc(&slope, 4 * cells);
  cudaMalloc(&height, 4 * cells);
  cudaMemcpy(height, random.data(), 4 * cells, cudaMemcpyHostToDevice);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (auto kernel : {gradient_shared, gradient_direct}) {
    for (int i = -10; i < runs; i++) {
      if (i == 0) cudaEventRecord(start);
      kernel<<<cells / (ROW * ROWS), ROW>>>(slope, height);
    }
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    printf("%f\n", ms * 1e6 / runs);
  }
  return cudaGetLastError();
}
