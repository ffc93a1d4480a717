# The cases of the first six rules, and control flow, on each kind of encoding.
for name in aggregate spill_launch_bounds div64_in_loop ieee_div_in_loop regs_block_too_large; do
  nvcc -fatbin -lineinfo -compress-mode=size $(sass 61 70 90 120) -o "bin/$name.fatbin" "src/$name.cu"
done
nvcc -fatbin -lineinfo -compress-mode=size $(sass 50 61 70 75 80 86 90 100 120) -o bin/control.fatbin src/control.cu
nvcc -fatbin -lineinfo -compress-mode=size $(sass 61 90) -o bin/search.fatbin src/search.cu
nvcc -fatbin -G -compress-mode=size $(sass 86) -o bin/debug_build.fatbin src/debug_build.cu
nvcc -fatbin -compress-mode=size $(sass 86) -o bin/unroll_code_size.fatbin src/unroll_code_size.cu
nvcc -fatbin -compress-mode=size $(sass 60) -o bin/straight.fatbin src/straight.cu
nvcc -fatbin $(sass 80 90a) $(ptx 90a) -o bin/arch_specific_no_fallback.fatbin src/arch_specific_no_fallback.cu

# ptxas 12.4 marks no spills.
for name in spill_launch_bounds local_array_dynamic_index; do
  nvcc -ptx -arch=sm_80 -o - "src/$name.cu" | sed 's/^\.version .*/.version 8.4/' >"$name.ptx"
  "$CUDA_12_4/bin/ptxas" -arch=sm_80 -o "bin/$name.unmarked.cubin" "$name.ptx"
done
