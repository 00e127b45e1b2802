// Types and small helpers that every kernel file uses.
//
// A kernel takes one struct. The host declares each struct and constant that it shares with a
// kernel in `gpu::interface!`, and a test compares the two. For its sake, write one field on each
// line, with any functions after the fields, and give a shared constant as a plain number.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

#define KERNEL extern "C" __global__
#define INLINE __device__ __forceinline__

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xFFFFFFFF;
constexpr u32 NONE = 0xFFFFFFFF;
constexpr u32 VECTOR = sizeof(uint4);

INLINE u32 lane() {
    return threadIdx.x % WARP;
}
INLINE u64 thread_index() {
    return u64(blockIdx.x) * blockDim.x + threadIdx.x;
}
INLINE u64 thread_count() {
    return u64(gridDim.x) * blockDim.x;
}

INLINE u32 byte_of(u32 word, u32 index) {
    return __byte_perm(word, 0, 0x4440 + index);
}
INLINE uint4 load_vector(const u8* at) {
    return __ldg(reinterpret_cast<const uint4*>(at));
}

// The sum over each aligned group of `LANES` lanes. The whole warp must call it.
template <u32 LANES = WARP, typename T>
INLINE T lane_sum(T value) {
#pragma unroll
    for (u32 distance = LANES / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// One atomic for the warp. The whole warp must call it.
INLINE void add_to_total(u64* total, u64 value) {
    value = lane_sum(value);
    if (lane() == 0 && value > 0) atomicAdd(total, value);
}

// Every bit of the result depends on every bit of `value`.
INLINE u64 scramble(u64 value) {
    value = (value ^ (value >> 32)) * 0x9E3779B97F4A7C15;
    return (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9;
}
