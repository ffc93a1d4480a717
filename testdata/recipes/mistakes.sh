# For each rule of src/rules, kernels that have its problem, their cures and near misses, by both toolkits.
mkdir -p bin/rules
for source in src/rules/*.cu; do
  name=$(basename "$source" .cu)
  targets=$(sass 80 90 120)
  [ "$name" != emulated-instruction ] || targets=$(sass 80 90 100 120)
  nvcc -fatbin -w -lineinfo -compress-mode=size $targets -o "bin/rules/$name.12.fatbin" "$source"
  nvcc13 -fatbin -w -lineinfo -compress-mode=size $targets -o "bin/rules/$name.13.fatbin" "$source"
done
nvcc -fatbin -w -lineinfo -compress-mode=size -rdc=true $(sass 80 120) -o bin/rules/stray-fp64.unlinked.fatbin src/rules/stray-fp64.cu
nvcc -fatbin -w -compress-mode=size -rdc=true $(sass 80) -o bin/rules/slow-math.unlinked.fatbin src/rules/slow-math.cu
nvcc -fatbin -w -compress-mode=size $(sass 61) -o bin/rules/contended-atomic.old.fatbin src/rules/contended-atomic.cu
nvcc -fatbin -w -compress-mode=size $(sass 120a) -o bin/rules/emulated-instruction.specific.fatbin src/rules/emulated-instruction.cu
nvcc -fatbin -compress-mode=size $(sass 90) -o bin/strides.old.fatbin src/strides.cu
nvcc -fatbin -compress-mode=size $(sass 90) -DSTRIDED -o bin/strides.new.fatbin src/strides.cu
nvcc -fatbin -compress-mode=size $(ptx 80) -o bin/strides.ptx.fatbin src/strides.cu
nvcc -fatbin -compress-mode=size $(sass 80 90) -o bin/strides.fat.fatbin src/strides.cu
nvcc -fatbin -compress-mode=size $(sass 61) -o bin/products.fatbin src/products.cu
nvcc -fatbin -compress-mode=size -rdc=true $(sass 90) -o bin/callees.fatbin src/callees.cu
nvcc -fatbin -compress-mode=size $(sass 90) -o bin/instances.fatbin src/instances.cu
