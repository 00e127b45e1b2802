#!/usr/bin/env bash
# Compiles each kernel to PTX, in kernels/ptx or in the folder given. No GPU is needed.
# Only nvcc 12.0 reproduces the committed files; NVCC names it if it is not on the PATH.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/ptx}")
cd "$(dirname "$0")"
mkdir -p "$out"
for source in *.cu; do
    name=${source%.cu}
    arch=compute_75
    [[ $name == *_tensor ]] && arch=compute_80
    "${NVCC:-nvcc}" --ptx -std=c++17 -O3 -arch=$arch --Werror all-warnings -o "$out/$name.ptx" "$source"
done
