// The cost function of a local search: a small nested loop over a table reached through pointers.
struct Problem { int rounds, items; int ***cost; };
struct Candidate { int *choice; };

extern "C" __global__ void score(int *out, const Problem *p, const Candidate *all) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  const Candidate *c = all + id;
  int total = 0;
  for (int r = 0; r < p->rounds; r++) {
#ifdef ROLLED
#pragma unroll 1
#endif
    for (int i = 0; i < p->items; i++) total += p->cost[i][c->choice[i]][r];
  }
  out[id] = total;
}
