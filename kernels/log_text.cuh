// Reading a log's text once it is staged in shared memory. A place is an offset into that memory.
//
// The readers that are built on this give what their namesakes in src/workloads/search/log give on
// the CPU. Where that would take recursion or more than linear time, they leave the line to the
// host.
#pragma once
#include "common.cuh"

extern __shared__ uint4 staged_vectors[];

// What `Span::at` gives for a place outside it.
constexpr u32 BEYOND = 256;
constexpr u32 ESCAPE = 0x1B;

INLINE u8& staged(u32 place) {
    return reinterpret_cast<u8*>(staged_vectors)[place];
}
INLINE u32 staged_word(u32 index) {
    return reinterpret_cast<const u32*>(staged_vectors)[index];
}

INLINE bool is_digit(u32 byte) {
    return byte - '0' < 10;
}
INLINE bool is_capital(u32 byte) {
    return byte - 'A' < 26;
}
INLINE bool is_small_letter(u32 byte) {
    return byte - 'a' < 26;
}
INLINE bool is_letter(u32 byte) {
    return is_small_letter(byte | 0x20);
}
INLINE bool is_letter_or_digit(u32 byte) {
    return is_letter(byte) || is_digit(byte);
}
template <typename... Bytes>
INLINE bool is_one_of(u32 byte, Bytes... bytes) {
    return ((byte == u32(bytes)) || ...);
}
INLINE bool is_white_space(u32 byte) {
    return byte <= ' ' && is_one_of(byte, ' ', '\t', '\n', '\f', '\r');
}

// The top bit of each byte of `word` that is one of `bytes`, all of which are ASCII.
template <typename... Bytes>
INLINE u32 marks_of(u32 word, Bytes... bytes) {
    // Adding carries into a byte's top bit unless its other bits are all clear.
    const u32 unlike = ((((word ^ u32(bytes) * 0x01010101) & 0x7F7F7F7F) + 0x7F7F7F7F) & ...);
    return ~(unlike | word) & 0x80808080;
}

// Bytes that the host gives, as a part of one buffer.
struct Phrase {
    u32 start;
    u32 len;
};

struct Span {
    u32 start;
    u32 end;

    INLINE u32 len() const { return end - start; }
    INLINE bool is_empty() const { return start == end; }
    INLINE u32 at(u32 place) const { return place - start < len() ? staged(place) : BEYOND; }
    INLINE u32 first() const { return at(start); }
    INLINE u32 last() const { return at(end - 1); }
    INLINE Span from(u32 place) const { return {place, end}; }
    INLINE Span until(u32 place) const { return {start, place}; }
    INLINE Span inner() const { return {start + 1, end - 1}; }

    // Its bytes four at a time, with zeros after its end.
    INLINE u32 word(u32 index) const {
        const u32 place = start + 4 * index;
        if (place >= end) return 0;
        const u32 whole =
            __funnelshift_r(staged_word(place / 4), staged_word(place / 4 + 1), 8 * place);
        return end - place >= 4 ? whole : whole & ((1u << 8 * (end - place)) - 1);
    }

    // The first place of one of some ASCII `bytes`, or else `end`. It may start beyond its end.
    template <typename... Bytes>
    INLINE u32 find(Bytes... bytes) const {
        u32 wanted = NONE << 8 * (start % 4);
        for (u32 index = start / 4; 4 * index < end; ++index, wanted = NONE) {
            const u32 marks = marks_of(staged_word(index), bytes...) & wanted;
            if (marks) return min(end, 4 * index + (__ffs(marks) - 1) / 8);
        }
        return end;
    }
    INLINE bool has(u32 byte) const { return find(byte) < end; }

    // The end of the bytes at its start that pass `test`.
    template <typename Test>
    INLINE u32 skip(Test test) const {
        u32 place = start;
        while (place < end && test(staged(place))) ++place;
        return place;
    }
    // The start of the bytes at its end that pass `test`.
    template <typename Test>
    INLINE u32 skip_back(Test test) const {
        u32 place = end;
        while (place > start && test(staged(place - 1))) --place;
        return place;
    }
    // The place after the last of some ASCII `byte`, or else `start`.
    INLINE u32 after_last(u32 byte) const {
        u32 wanted = NONE >> 8 * (-end % 4);
        for (u32 index = (end + 3) / 4; 4 * index > start; --index, wanted = NONE) {
            const u32 marks = marks_of(staged_word(index - 1), byte) & wanted;
            if (marks) return max(start, 4 * index - __clz(marks) / 8);
        }
        return start;
    }
    INLINE u32 skip_digits() const {
        return skip([](u32 byte) { return is_digit(byte); });
    }
    INLINE Span trim_start() const {
        return from(skip([](u32 byte) { return is_white_space(byte); }));
    }
    INLINE Span trim_end() const {
        return until(skip_back([](u32 byte) { return is_white_space(byte); }));
    }

    template <u32 SIZE>
    INLINE bool starts_with(const char (&text)[SIZE]) const {
        bool is_same = len() >= SIZE - 1;
#pragma unroll
        for (u32 index = 0; index < SIZE - 1; ++index) {
            is_same = is_same && staged(start + index) == text[index];
        }
        return is_same;
    }
    template <u32 SIZE>
    INLINE bool is(const char (&text)[SIZE]) const {
        return len() == SIZE - 1 && starts_with(text);
    }
    // Whether it is the start of `bytes`, of which there are enough.
    INLINE bool is_start_of(const u8* bytes) const {
        for (u32 place = start; place < end; ++place) {
            if (staged(place) != __ldg(bytes + (place - start))) return false;
        }
        return true;
    }
};

// How a value is written. The host turns each distinct one that is not plain into its value.
constexpr u32 PLAIN = 0;
constexpr u32 ESCAPED_STRING = 1;
constexpr u32 QUOTED_CELL = 2;
constexpr u32 LEVEL_NUMBER = 3;
constexpr u32 MINUTE = 4;
// In place of those: a reader has found nothing, or cannot tell.
constexpr u32 ABSENT = 5;
constexpr u32 FOR_THE_HOST = 6;

struct Found {
    u32 writing;
    Span span;

    INLINE bool is_there() const { return writing < ABSENT; }
};
