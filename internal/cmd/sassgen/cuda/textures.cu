// Texture and surface objects, whose handles lie at many places among the parameters.
typedef cudaTextureObject_t Handle;
template <int Count> struct Handles { Handle at[Count]; };

template <class T, int Last> __global__ void fetch(const Handles<Last + 1> handles, T *out, const float *in, const int *index) {
  Handle t = handles.at[Last];
  int id = threadIdx.x, i = index[id], j = index[id + 32];
  float x = in[id], y = in[id + 32], z = in[id + 64], w = in[id + 96];
  T v[] = {tex1Dfetch<T>(t, i), tex1Dfetch<T>(t, j), tex1D<T>(t, x), tex2D<T>(t, x, y), tex2D<T>(t, y, z), tex3D<T>(t, x, y, z),
           tex2DLod<T>(t, x, y, w), tex3DLod<T>(t, x, y, z, w), tex1DLayered<T>(t, x, i), tex2DLayered<T>(t, x, y, j),
           texCubemap<T>(t, x, y, z), tex2DGrad<T>(t, x, y, make_float2(z, w), make_float2(w, z)),
           surf1Dread<T>(t, i), surf2Dread<T>(t, i, j), surf3Dread<T>(t, i, j, id, cudaBoundaryModeClamp)};
#pragma unroll
  for (int k = 0; k < sizeof v / sizeof *v; k++) out[k * 32 + id] = v[k];
  if (x > 0) out[0] = tex2D<T>(t, z, w);
  if (y > 0) out[1] = tex1Dfetch<T>(t, id);
  surf2Dwrite(v[0], t, i, j);
  surf3Dwrite(v[1], t, i, j, id);
  surf2DLayeredwrite(v[2], t, i, j, id, cudaBoundaryModeZero);
}

#define PLACES(T) PLACE(T, 0) PLACE(T, 85) PLACE(T, 170) PLACE(T, 403)
#define PLACE(T, N) template __global__ void fetch<T, N>(const Handles<N + 1>, T *, const float *, const int *);
PLACES(float) PLACES(float2) PLACES(float4) PLACE(unsigned char, 11) PLACE(short, 300)
