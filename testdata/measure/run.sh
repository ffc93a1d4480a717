#!/usr/bin/env bash
# Measures the rules' cases on an H100. `run.sh build DIR` needs nvcc;
# `run.sh measure DIR` needs the GPU and ncu, and leaves the three tables in DIR.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$2"
cd "$2"

build() {
  cubin() { nvcc -cubin -arch=sm_90a -o "$1.cubin" "$here/../src/${1%.*}.cu" "${@:2}"; }
  for name in accesses lanes divisions field spill_launch_bounds local_array_dynamic_index param_struct_copy recursion_unknown_stack \
    register_cliff smem_limits_occupancy unroll_code_size div64_in_loop ieee_div_in_loop double_literal printf_left_in \
    shared_atomic_cas_loop generic_shared_pointer unaligned_struct_loads \
    debug_build.good rdc_call_registers.good wgmma_serialized_by_assert.bad; do
    cubin "$name"
  done
  cubin gradient -DROWS=4
  cubin debug_build.bad -G
  cubin rdc_call_registers.bad -rdc=true -dlink
  cubin wgmma_serialized_by_assert.good -DNDEBUG
  nvcc -arch=sm_90 -o measure "$here/measure.cu"
  nvcc -arch=sm_90 -o sweeps "$here/sweeps.cu"
}

measure() {
  ./measure costs >costs.h100.tsv
  ./sweeps >sweeps.h100.tsv
  metrics=(l1tex__t_{requests,sectors}_pipe_lsu_mem_global_op_{ld,st}.sum l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{ld,st}.sum)
  ncu --csv --page raw --metrics "$(IFS=,; echo "${metrics[*]}")" ./measure accesses | grep '^"' | python3 -c '
import csv, sys
print("kernel", "block", "load_requests", "store_requests", "load_sectors", "store_sectors", "load_wavefronts", "store_wavefronts", sep="\t")
for row in sorted((r for r in csv.DictReader(sys.stdin) if r["ID"]), key=lambda r: r["Kernel Name"]):
    print(row["Kernel Name"], row["Block Size"].strip("()").replace(", ", "x"), *(row[m] for m in sys.argv[1:]), sep="\t")
' "${metrics[@]}" >accesses.h100.tsv
}

"$1"
