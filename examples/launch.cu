// Launches the committed binaries of the examples, so that record.sh can profile them.
//   launch limbs FATBIN COPIES
//   launch search FATBIN
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(status));
  exit(1);
}

template <class T>
static T *upload(const std::vector<T> &host) {
  T *device;
  check(cudaMalloc(&device, host.size() * sizeof(T)));
  check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class... Arguments>
static void launch(const char *fatbin, const char *name, int blocks, int threads, Arguments... arguments) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  void *pointers[] = {&arguments...};
  check(cudaLibraryLoadFromFile(&library, fatbin, nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cudaLibraryGetKernel(&kernel, library, name));
  check(cudaLaunchKernel(kernel, blocks, threads, pointers));
  check(cudaDeviceSynchronize());
}

// 4,800 squarings in each thread, with 4 and then 16 warps on each SM.
static void limbs(const char *fatbin, int copies, int sms) {
  std::vector<unsigned> words(6 * 512 * sms);
  for (unsigned &word : words) word = rand();
  for (int threads : {128, 512}) launch(fatbin, "limbs", sms, threads, upload(words), upload(words), 4800 / copies);
}

// 1,024 candidates on each SM, each with one of 4 choices for 64 items, over 32 rounds.
static void search(const char *fatbin, int sms) {
  struct Problem { int rounds, items; int ***cost; };
  const int rounds = 32, items = 64, choices = 4, candidates = 1024 * sms;
  std::vector<int **> cost(items);
  for (int **&item : cost) {
    std::vector<int *> rows(choices);
    for (int *&row : rows) row = upload(std::vector<int>(rounds, rand() % 100));
    item = upload(rows);
  }
  std::vector<int> chosen(candidates * items);
  for (int &choice : chosen) choice = rand() % choices;
  int *first = upload(chosen);
  std::vector<int *> all(candidates);
  for (int i = 0; i < candidates; i++) all[i] = first + i * items;
  launch(fatbin, "score", candidates / 256, 256, upload(std::vector<int>(candidates)),
         upload(std::vector<Problem>{{rounds, items, upload(cost)}}), upload(all));
}

int main(int count, char **words) {
  int sms;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  if (count == 4 && !strcmp(words[1], "limbs")) limbs(words[2], atoi(words[3]), sms);
  else if (count == 3 && !strcmp(words[1], "search")) search(words[2], sms);
  else return fputs("usage: launch limbs FATBIN COPIES, or launch search FATBIN\n", stderr), 2;
}
