// What the kernels that count matching lines share.
#pragma once
#include "utf8.cuh"

// A thread's share of the text, in bytes.
constexpr u32 CHUNK = 4096;
constexpr u16 COUNT_IS_UNSURE = 0xFFFF;

// The lines that end in a chunk, or in a block of chunks.
struct Block {
    u16 lines;
    u16 matching;
};

// Room for a bit on each of the first lines that end in a chunk: whether it matches.
struct Verdicts {
    // Null if only counts are wanted.
    u32* words;
    u32 words_per_chunk;

    INLINE u32 capacity() const { return 32 * words_per_chunk; }

    INLINE Verdicts of_chunk(u64 chunk) const {
        return {words ? words + chunk * words_per_chunk : nullptr, words_per_chunk};
    }

    INLINE void clear() const {
#pragma unroll 1
        for (u32 word = 0; words && word < words_per_chunk; ++word) words[word] = 0;
    }

    // Only one thread writes here. The atomic spares it waiting for the old word.
    INLINE void set(u32 line) const {
        if (line < capacity()) atomicOr(words + line / 32, 1u << line % 32);
    }
};

// One high bit for each line feed in `word`.
INLINE u32 line_feeds(u32 word) {
    return ~((((word ^ 0x0A0A0A0A) & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080;
}

INLINE u32 count_line_feeds(uint4 vector) {
    return __popc(line_feeds(vector.x) >> 3 | line_feeds(vector.y) >> 2 |
                  line_feeds(vector.z) >> 1 | line_feeds(vector.w));
}
