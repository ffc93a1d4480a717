# The loops whose cycles are in testdata/cycles. Another compiler gives other code: measure again after using one.
for name in mechanisms fitted heldout; do
  nvcc13 -fatbin -compress-mode=size -diag-suppress 177,550 $(sass 90) -o "bin/ceiling_$name.fatbin" "src/ceiling/$name.cu"
done

# These were measured as CUDA 13.0 builds them, and are kept as they are without it.
if [ -n "${CUDA_13_0:-}" ]; then
  "$CUDA_13_0/bin/nvcc" -cubin -arch=sm_90 -o bin/ceiling_basic.cubin src/ceiling/basic.cu
  "$CUDA_13_0/bin/nvcc" -fatbin -compress-mode=size $(sass 90) -o bin/ceiling_field.fatbin src/field.cu
  for copies in 4 12 24 32 48; do
    "$CUDA_13_0/bin/nvcc" -fatbin -compress-mode=size $(sass 90) -DCOPIES=$copies -o "bin/ceiling_limbs_$copies.fatbin" src/ceiling/limbs.cu
  done
fi
