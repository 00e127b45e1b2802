#!/usr/bin/env bash
# Assembles the committed PTX for each generation of RTX card, and checks that every kernel can be
# launched there. It needs ptxas and nvdisasm 12.8 or later on the PATH, and no GPU.
set -euo pipefail
cd "$(dirname "$0")/ptx"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

registers_per_block=65536
# Declared in a kernel. What a launch asks for besides is checked against the card's profile.
static_shared_bytes=49152
# A few spilled registers cost little; an array in local memory costs a lot.
stack_bytes=64
# Architecture, and how it runs the 1-bit tensor instruction, as `Profile::of` in src/gpu has it.
cards=("75 missing" "86 native" "89 native" "120 emulated")

# Reads the PTX for each kernel's most threads, then the report of ptxas.
check_limits() {
    awk -v card="$1" -v max_registers=$registers_per_block -v max_shared=$static_shared_bytes \
        -v max_stack=$stack_bytes '
        function number_before(unit) {
            return match($0, "[0-9]+ " unit) ? substr($0, RSTART, RLENGTH) + 0 : 0
        }
        function check(what, used, limit) {
            if (used > limit) {
                printf "%s on %s: %d %s, and the limit is %d\n", kernel, card, used, what, limit
                failed = 1
            }
        }
        /^\.visible \.entry/ { kernel = $3; sub(/\(.*/, "", kernel); threads[kernel] = 1024; ++kernels }
        /^\.maxntid/ { threads[kernel] = $2 + 0 }
        /Compiling entry function/ { split($0, quoted, "\047"); kernel = quoted[2] }
        /bytes stack frame/ { check("bytes of stack", number_before("bytes stack"), max_stack) }
        /Used [0-9]+ registers/ {
            granted = int((number_before("registers") + 7) / 8) * 8
            check("registers a block", granted * threads[kernel], max_registers)
            check("bytes of shared memory", number_before("bytes smem"), max_shared)
            ++checked
        }
        END { exit failed || checked != kernels }' "$2" "$3"
}

for card in "${cards[@]}"; do
    read -r arch bit_tensors <<<"$card"
    for ptx in *.ptx; do
        [[ $ptx == *_tensor.ptx && $bit_tensors == missing ]] && continue
        ptxas --verbose -arch="sm_$arch" -o "$work/cubin" "$ptx" 2>"$work/report" ||
            { cat "$work/report" && exit 1; }
        check_limits "sm_$arch" "$ptx" "$work/report"
        if [[ $ptx == *_tensor.ptx ]]; then
            found=emulated
            [[ $(nvdisasm "$work/cubin") == *BMMA* ]] && found=native
            [[ $found == "$bit_tensors" ]] ||
                { echo "$ptx on sm_$arch: $found, not $bit_tensors" && exit 1; }
        fi
    done
    echo "sm_$arch: every kernel fits"
done
