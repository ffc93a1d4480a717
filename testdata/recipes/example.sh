nvcc -fatbin -lineinfo -Xfatbin -compress-all $(sass 80 90) $(ptx 90) -o examples/moments.fatbin examples/moments.cu
