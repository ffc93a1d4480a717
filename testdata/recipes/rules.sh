# The rules' cases, on each kind of encoding.
targets=$(sass 61 75 86 90 120)
case_of() { nvcc -fatbin -w -lineinfo -compress-mode=size -o "bin/$1.fatbin" "src/${1%.*}.cu" "${@:2}"; }
case_of variants $targets $(sass 70)
for name in lanes field gradient double_literal generic_shared_pointer local_array_dynamic_index printf_left_in \
  recursion_unknown_stack shared_atomic_cas_loop smem_limits_occupancy unaligned_struct_loads rdc_call_registers.good; do
  case_of "$name" $targets
done
case_of rdc_call_registers.bad -rdc=true $targets
case_of param_struct_copy $(sass 75 80 90 120)
case_of spin $(sass 70 75)
case_of spill_beside_array -rdc=true -maxrregcount=32 $(sass 61 86 120)
case_of causes $(sass 90a)
case_of register_cliff $(sass 80)
case_of debug_build.good $(sass 86)
case_of arch_guard_stub.bad $(sass 61 90 120)
case_of arch_guard_stub.good $(sass 90a)
case_of arch_specific_no_fallback.good $(sass 80 90a) $(ptx 90)
case_of wgmma_serialized_by_assert.bad $(sass 90a)
case_of wgmma_serialized_by_assert.good -DNDEBUG $(sass 90a)
case_of variants.rdc -rdc=true $(sass 61)
case_of variants.ptx $(ptx 80)
nvcc -fatbin -compress-mode=size $(sass 61 75 86 90a 120) -o bin/accesses.fatbin src/accesses.cu
