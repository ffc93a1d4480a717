# The same kernels in every container.
nvcc -cubin -lineinfo -arch=sm_80 -o bin/shapes.sm_80.cubin src/shapes.cu
nvcc13 -cubin -lineinfo -arch=sm_90a -maxrregcount=40 -o bin/shapes.sm_90a.cubin src/shapes.cu
nvcc -ptx -lineinfo -arch=sm_80 -o bin/shapes.ptx src/shapes.cu
nvcc -fatbin -no-compress $(sass 61 90) -o bin/shapes.plain.fatbin src/shapes.cu
nvcc -fatbin -Xfatbin -compress-all -compress-mode=speed $(sass 61 90) -o bin/shapes.lz4.fatbin src/shapes.cu
nvcc -fatbin -compress-mode=size $(sass 61 90) -o bin/shapes.zstd.fatbin src/shapes.cu
nvcc -fatbin -compress-mode=size $(sass 100f 120a) $(ptx 80) -o bin/shapes.family.fatbin src/shapes.cu
nvcc -fatbin $(ptx 80) -o bin/shapes.ptx.fatbin src/shapes.cu
nvcc -fatbin -rdc=true -gencode=arch=compute_80,code=lto_80 -o bin/shapes.lto.fatbin src/shapes.cu
nvcc -c -Xcompiler -fPIC -compress-mode=size $(sass 61 90) -o bin/shapes.o src/shapes.cu
nvcc -dc -Xcompiler -fPIC $(sass 80) -o a_member_with_a_long_name.o src/search.cu
nvcc -dlink -Xcompiler -fPIC $(sass 80) -o linked.o a_member_with_a_long_name.o
g++ -shared -s -o bin/libsearch.so a_member_with_a_long_name.o linked.o
ar rcD bin/libboth.a bin/shapes.o a_member_with_a_long_name.o
objcopy -I binary -B i386:x86-64 -O pe-x86-64 --rename-section .data=.nv_fatbin,alloc,load,readonly,data,contents bin/shapes.zstd.fatbin bin/shapes.obj
ld -m i386pep --dll -e 0 -s --no-insert-timestamp -o bin/shapes.dll bin/shapes.obj
chmod -x bin/*.so bin/*.dll
nvcc -fatbin -Xptxas -v $(sass 61 90) -o /dev/null src/shapes.cu 2>&1 | grep -v 'Compile time' >bin/shapes.log
