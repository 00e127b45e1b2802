// What CUDA C++ has beyond C++, as far as the kernels use it. Only one thread runs at a time, so an
// atomic is a plain update.
#pragma once
#include <type_traits>
#include <utility>

#include "threads.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

template <typename A, typename B, typename Common = std::common_type_t<A, B>>
Common min(A a, B b) {
    return Common(a) < Common(b) ? a : b;
}
template <typename A, typename B, typename Common = std::common_type_t<A, B>>
Common max(A a, B b) {
    return Common(a) > Common(b) ? a : b;
}

#define __ldg(at) (*(at))
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __stcs(at, value) (*(at) = (value))

#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

#define __clz __builtin_clz
#define __clzll __builtin_clzll

inline unsigned __brev(unsigned word) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 32; ++bit) reversed |= (word >> bit & 1) << (31 - bit);
    return reversed;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (std::uint64_t(high) << 32 | low) >> shift % 32;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (unsigned bit = 0; bit < 32; bit += 8) sum += (a >> bit & 0xFF) * (b >> bit & 0xFF);
    return sum;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const auto byte = [&](unsigned place) -> unsigned {
        return (std::uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * place & 7) & 0xFF;
    };
    return byte(0) | byte(1) << 8 | byte(2) << 16 | byte(3) << 24;
}

#define ATOMIC(name, updated)                      \
    template <typename T>                          \
    T name(T* at, std::type_identity_t<T> value) { \
        return std::exchange(*at, updated);        \
    }
ATOMIC(atomicAdd, *at + value)
ATOMIC(atomicAnd, *at& value)
ATOMIC(atomicOr, *at | value)
ATOMIC(atomicMin, min(*at, value))
ATOMIC(atomicMax, max(*at, value))
#undef ATOMIC

template <typename T>
T atomicCAS(T* at, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
    return std::exchange(*at, *at == expected ? value : *at);
}

#define __threadfence()
#define __syncthreads wait_for_block
inline bool __syncthreads_or(bool vote) {
    static bool any;
    any = false;
    wait_for_block();
    any |= vote;
    wait_for_block();
    const bool outcome = any;
    wait_for_block();
    return outcome;
}
#define __threadfence()
#define __syncwarp() exchange_in_warp(0)

// A lane runs alone, as it may on a card. Any other mask is taken to be the whole warp.
inline unsigned __activemask() {
    return 1u << threadIdx.x % 32;
}
inline unsigned __match_any_sync(unsigned mask, std::uint64_t value) {
    if (mask == __activemask()) return mask;
    unsigned peers = 0, lane = 0;
    for (const auto other : exchange_in_warp(value)) peers |= unsigned(other == value) << lane++;
    return peers;
}
inline unsigned __ballot_sync(unsigned mask, bool vote) {
    const unsigned alike = __match_any_sync(mask, vote);
    return vote ? alike : ~alike;
}
inline bool __all_sync(unsigned mask, bool vote) {
    return __ballot_sync(mask, !vote) == 0;
}
template <typename T>
T __shfl_sync(unsigned, T value, unsigned lane) {
    return T(exchange_in_warp(value)[lane % 32]);
}
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, unsigned bits) {
    return __shfl_sync(mask, value, threadIdx.x ^ bits);
}
template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, threadIdx.x - (threadIdx.x % 32 < distance ? 0 : distance));
}
