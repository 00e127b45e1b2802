// The shift cipher. Input and output are 16-byte aligned and padded to whole vectors.
#include "common.cuh"

constexpr u32 THREADS = 1024;
constexpr u32 LOADS_IN_FLIGHT = 4;
// In the table of `shift_bytes`, marks the bytes of the alphabet.
constexpr u32 IS_SYMBOL = 0x10000;

struct Piece {
    const u8* input;
    u8* output;
    u64 len;
    u64* counted;
};

struct ShiftBytes {
    Piece piece;
    // Each byte's replacement.
    const u32* table;
};

struct ShiftValues {
    Piece piece;
    u32 key;
    u32 max;
};

// Stores `shift(word, valid_bytes)` for each word of the piece.
template <typename Shift>
INLINE void shift_words(const Piece& piece, Shift shift) {
    const uint4* input = reinterpret_cast<const uint4*>(piece.input);
    uint4* output = reinterpret_cast<uint4*>(piece.output);
    const u64 len = piece.len, vectors = len / VECTOR;
    constexpr u32 TILE = LOADS_IN_FLIGHT * THREADS;
    for (u64 first = u64(blockIdx.x) * TILE + threadIdx.x; first < vectors;
         first += u64(gridDim.x) * TILE) {
        uint4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
        for (u32 load = 0; load < LOADS_IN_FLIGHT; ++load) {
            loaded[load] = __ldcs(input + min(first + load * THREADS, vectors - 1));
        }
#pragma unroll
        for (u32 load = 0; load < LOADS_IN_FLIGHT; ++load) {
            if (first + load * THREADS >= vectors) break;
            const uint4 in = loaded[load];
            const uint4 out{shift(in.x, 4), shift(in.y, 4), shift(in.z, 4), shift(in.w, 4)};
            __stcs(output + first + load * THREADS, out);
        }
    }
    const u64 word = vectors * 4 + thread_index();
    if (word * 4 < len) {
        const u32 in = reinterpret_cast<const u32*>(input)[word];
        reinterpret_cast<u32*>(output)[word] = shift(in, min(len - word * 4, 4ull));
    }
}

// Counts the bytes of the alphabet.
KERNEL void __launch_bounds__(THREADS) shift_bytes(const ShiftBytes args) {
    // A copy for each lane: no two lanes meet in a bank.
    __shared__ u32 entries[256 * WARP];
    for (u32 index = threadIdx.x; index < 256 * WARP; index += THREADS) {
        entries[index] = args.table[index / WARP];
    }
    __syncthreads();
    const u32* column = entries + lane();
    u32 count = 0;
    shift_words(args.piece, [&](u32 word, u32 valid_bytes) {
        u32 found[4];
#pragma unroll
        for (u32 byte = 0; byte < 4; ++byte) {
            found[byte] = byte < valid_bytes ? column[byte_of(word, byte) * WARP] : 0;
        }
        count += (found[0] + found[1] + found[2] + found[3]) / IS_SYMBOL;
        return __byte_perm(found[0] + (found[1] << 8), found[2] + (found[3] << 8), 0x5410);
    });
    add_to_total(args.piece.counted, count);
}

// (value + key) mod (max + 1), for `key` <= `max`. Counts the values above `max`.
KERNEL void __launch_bounds__(THREADS) shift_values(const ShiftValues args) {
    const u32 key = args.key, max = args.max;
    u32 count = 0;
    shift_words(args.piece, [&](u32 value, u32) {
        count += value > max;
        if (value > max) value %= max + 1;
        return value > max - key ? value - (max - key) - 1 : value + key;
    });
    add_to_total(args.piece.counted, count);
}
