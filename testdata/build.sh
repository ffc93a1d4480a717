#!/usr/bin/env bash
# Rebuilds the committed fixtures: testdata/build.sh [RECIPE...]
# A recipe is a file of testdata/recipes. It runs beside a copy of src and writes into bin.
# CUDA_12_4, CUDA_12_9 and CUDA_13_2 name the toolkits; of 12.4, only ptxas is needed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
: "${CUDA_12_4:=/usr/local/cuda-12.4}" "${CUDA_12_9:=/usr/local/cuda-12.9}" "${CUDA_13_2:=/usr/local/cuda-13.2}"

nvcc() { "$CUDA_12_9/bin/nvcc" -Wno-deprecated-gpu-targets "$@"; }
nvcc13() { "$CUDA_13_2/bin/nvcc" "$@"; }
# sass 80 90a gives the flags for those targets' machine code; ptx 90 gives them for PTX.
sass() { for sm; do echo "-gencode=arch=compute_$sm,code=sm_$sm"; done; }
ptx() { for sm; do echo "-gencode=arch=compute_$sm,code=compute_$sm"; done; }

# Line tables record the source's folder, so it must be the same on every machine.
work=/tmp/warpvet
recipes=("$@")
[ $# -gt 0 ] || mapfile -t recipes < <(basename -s .sh "$root"/testdata/recipes/*.sh)
exec 9>"$work.lock"
flock 9
rm -rf "$work"
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/bin"
cp -r "$root/testdata/src" "$root/examples" "$work"
cd "$work"
for recipe in "${recipes[@]}"; do
  # shellcheck source=/dev/null
  source "$root/testdata/recipes/$recipe.sh"
done
cp -r bin "$root/testdata"
cp -r examples "$root"
