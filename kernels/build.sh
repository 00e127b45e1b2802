#!/usr/bin/env bash
# Compiles each kernel to PTX, in kernels/ptx or in the folder given. No GPU is needed.
# Only nvcc 12.0 reproduces the committed files; NVCC names it if it is not on the PATH.
set -euo pipefail
out=$(realpath -m "${1:-$(dirname "$0")/ptx}")
cd "$(dirname "$0")"
mkdir -p "$out"
cubin=$(mktemp)
trap 'rm -f "$cubin"' EXIT
for source in *.cu; do
    name=${source%.cu}
    arch=75
    [[ $name == *_tensor ]] && arch=80
    "${NVCC:-nvcc}" --ptx -std=c++17 -O3 -arch=compute_$arch --Werror all-warnings \
        -o "$out/$name.ptx" "$source"
    # Inline assembly is only checked when it is assembled, which would otherwise be on a user's card.
    "${NVCC:-nvcc}" --cubin -arch=sm_$arch -o "$cubin" "$out/$name.ptx"
done
