// Reads memory and does nothing else, to measure how fast that can be.
#include "common.cuh"

struct Reading {
    const uint4* vectors;
    u64 len;
    u32* sink;
};

KERNEL void read_memory(const Reading args) {
    u32 folded = 0;
#pragma unroll 4
    for (u64 index = thread_index(); index < args.len; index += thread_count()) {
        const uint4 vector = __ldg(args.vectors + index);
        folded |= vector.x | vector.y | vector.z | vector.w;
    }
    // The compiler may not drop loads whose value could be stored.
    if (folded == NONE) *args.sink = folded;
}
