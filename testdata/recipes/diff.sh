# Two versions of one source; the old one also with line tables, and from another toolkit.
nvcc -fatbin -compress-mode=size $(sass 61 80) -o bin/versions.old.fatbin src/versions.cu
nvcc -fatbin -compress-mode=size $(sass 61 80) -o bin/versions.new.fatbin -lineinfo -DNEW src/versions.cu
nvcc -fatbin -compress-mode=size $(sass 61 80) -o bin/versions.lines.fatbin -lineinfo src/versions.cu
nvcc13 -fatbin -compress-mode=size $(sass 80) -o bin/versions.13.fatbin -DNEW src/versions.cu
for version in OLD NEW; do
  nvcc -fatbin -rdc=true -compress-mode=size $(sass 90) -o "bin/versions.${version,,}.rdc.fatbin" "-D$version" src/versions.cu
done
