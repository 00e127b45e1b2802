// Strict UTF-8: no overlong forms, no surrogates, nothing above U+10FFFF.
#pragma once
#include "common.cuh"

// Stands for one byte that is no part of a character.
constexpr u32 INVALID_SYMBOL = 0x110000;

struct Decoded {
    u32 symbol;
    u32 len;
};

// Decodes what starts at the lowest byte of `bytes`.
INLINE Decoded decode(u32 bytes) {
    if ((bytes & 0x80) == 0) return {bytes & 0x7F, 1};
    const u32 two = (bytes & 0x1F) << 6 | (bytes >> 8 & 0x3F);
    if ((bytes & 0xC0E0) == 0x80C0 && two >= 0x80) return {two, 2};
    const u32 three = two << 6 | (bytes >> 16 & 0x3F);
    if ((bytes & 0xC0C0F0) == 0x8080E0 && three >= 0x800 && three >> 11 != 0x1B) return {three, 3};
    const u32 four = (three << 6 | (bytes >> 24 & 0x3F)) & 0x1FFFFF;
    if ((bytes & 0xC0C0C0F8) == 0x808080F0 && four - 0x10000 < 0x100000) return {four, 4};
    return {INVALID_SYMBOL, 1};
}

INLINE Decoded decode_at(const u8* at) {
    return decode(at[0] | at[1] << 8 | at[2] << 16 | u32(at[3]) << 24);
}
