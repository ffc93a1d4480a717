# example NVCC FILE FLAGS... builds examples/FILE with line tables that name its source from the top of the repository.
# nvcc records absolute paths whatever it is told, so this runs its steps and cuts the folder from the PTX between them.
example() {
  "$1" --dryrun -fatbin -lineinfo -compress-mode=size -o "examples/$2" "${@:3}" 2>&1 | sed -n 's/^#\$ //p' |
    sed -E -e '/^(PATH|CICC_PATH)=/b' -e '/^[A-Z_]+=/d' -e 's/^rm /rm -f /' \
      -e "s|^ptxas .*(\"[^\"]+\.ptx\")|sed -i 's,$work/,,' \1; &|" | bash -e
}

example nvcc moments.fatbin $(sass 80 90) $(ptx 90) examples/moments.cu
