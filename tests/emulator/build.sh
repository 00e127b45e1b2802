#!/usr/bin/env bash
# Builds FOLDER/libcuda.so, a driver that runs the kernels' sources on the CPU. For x86-64 Linux.
set -euo pipefail
out=$(realpath -m "${1:?usage: build.sh FOLDER}")
cd "$(dirname "$0")"
mkdir -p "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Dynamic shared memory becomes a pointer, and each kernel takes its parameter by its address.
for source in ../../kernels/*.cu ../../kernels/*.cuh; do
    sed -E -e 's/extern __shared__ (\w+) (\w+)\[\]/\1* const \2 = (\1*)dynamic_shared/' \
        -e '/^KERNEL/s/\(const (\w+) /(const \1\& /' "$source" >"$work/$(basename "$source")"
done
rm "$work"/*_tensor.cu

# A misaligned access would fault on a card, and a shift past a word's width would differ.
compile=("${CXX:-c++}" -std=c++20 -O2 -mpopcnt -fPIC -fno-strict-aliasing -fno-semantic-interposition
    -fcf-protection=none '-fsanitize=alignment,shift-exponent' -fsanitize-undefined-trap-on-error)
for source in "$work"/*.cu; do
    # Files may give their own meanings to the same names, which the linker must not merge.
    { echo "namespace of_$(basename "$source" .cu) {" && cat "$source" && echo '}'; } |
        "${compile[@]}" -I "$work" -include builtins.h -xc++ -c - -o "$source.o"
done
"${compile[@]}" -Wall -Wextra -Werror -shared -Wl,-Bsymbolic threads.cpp driver.cpp "$work"/*.o \
    -o "$out/libcuda.so.1"
ln -sf libcuda.so.1 "$out/libcuda.so"
