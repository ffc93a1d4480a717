// Prints the header's choice as the host sees it, then as device code does.
#include <cstdio>

#include "tuned.h"

__global__ void report(int *choice) { *choice = TUNED_GRADIENT_CHOICE; }

int main() {
  cudaDeviceProp gpu;
  cudaGetDeviceProperties(&gpu, 0);
  int *onDevice, choice = 0;
  cudaMalloc(&onDevice, sizeof choice);
  report<<<1, 1>>>(onDevice);
  cudaMemcpy(&choice, onDevice, sizeof choice, cudaMemcpyDeviceToHost);
  printf("%s\n%s\n", tuned_gradient::choose(gpu.major, gpu.minor).name, tuned_gradient::choices[choice].name);
  return cudaGetLastError();
}
