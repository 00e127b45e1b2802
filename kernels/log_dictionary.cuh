// A number for each distinct value, for all threads at once. A hash only says where to look.
//
// A slot goes from EMPTY by BUSY to the place of an entry, and then neither changes again. The
// thread that makes it BUSY writes the entry, and the others wait for that.
#pragma once
#include "log_text.cuh"

constexpr u32 EMPTY = 0;
constexpr u32 BUSY = 1;
constexpr u32 FIRST_ENTRY = 2;
// An entry is its id, its length with its writing above it, and its bytes.
constexpr u32 ENTRY_HEAD = 2;
constexpr u32 WRITING_SHIFT = 24;

struct Filling {
    // The number of entries, and below it the words that they take.
    u64 taken;
    // Once it is set, no id means anything.
    u64 is_overfull;
};

// A value that is not in the text.
template <u32 WORDS>
struct Spelled {
    u32 words[WORDS];

    INLINE u32 len() const { return 4 * WORDS; }
    INLINE u32 word(u32 index) const {
        u32 found = 0;
#pragma unroll
        for (u32 own = 0; own < WORDS; ++own) found = own == index ? words[own] : found;
        return found;
    }
};

struct Dictionary {
    u32* slots;
    u32* entries;
    // The place of each entry, by its id less 1.
    u32* places;
    Filling* filling;
    // There are twice as many slots, which is a power of two.
    u32 most_values;
    u32 most_words;
    // Earlier launches wrote the entries before this place, so they can be read through the cache.
    u32 settled;

    // From 1.
    template <typename Value>
    INLINE u32 id_of(u32 writing, const Value& value) const {
        const u32 head = value.len() | writing << WRITING_SHIFT, words = (value.len() + 3) / 4;
        u64 hash = head;
        for (u32 index = 0; index < words; ++index) {
            hash = (hash ^ hash >> 32 ^ value.word(index)) * 0x9E3779B97F4A7C15;
        }
        for (u32 probe = scramble(hash) >> 32;; ++probe) {
            u32* const slot = slots + (probe & (2 * most_values - 1));
            u32 place = __ldca(slot);
            while (place < FIRST_ENTRY) {
                place = *static_cast<volatile u32*>(slot);
                if (place != EMPTY) continue;
                if (*static_cast<volatile u64*>(&filling->is_overfull)) return 0;
                if (atomicCAS(slot, EMPTY, BUSY) == EMPTY) return add(slot, head, words, value);
            }
            const auto load = [&](u32 index) {
                const u32* const word = entries + place + index;
                return place < settled ? __ldca(word) : __ldcg(word);
            };
            const u32 id = load(0);
            bool is_same = load(1) == head;
            for (u32 index = 0; is_same && index < words; ++index) {
                is_same = load(ENTRY_HEAD + index) == value.word(index);
            }
            if (is_same) return id;
        }
    }

    template <typename Value>
    INLINE u32 add(u32* slot, u32 head, u32 words, const Value& value) const {
        const u64 before = atomicAdd(&filling->taken, (u64(1) << 32) + ENTRY_HEAD + words);
        const u32 id = (before >> 32) + 1, place = FIRST_ENTRY + u32(before);
        const bool fits = id <= most_values && u64(place) + ENTRY_HEAD + words <= most_words;
        if (fits) {
            places[id - 1] = place;
            entries[place] = id;
            entries[place + 1] = head;
            for (u32 index = 0; index < words; ++index) {
                entries[place + ENTRY_HEAD + index] = value.word(index);
            }
        } else {
            filling->is_overfull = 1;
        }
        __threadfence();
        *static_cast<volatile u32*>(slot) = fits ? place : EMPTY;
        return fits ? id : 0;
    }
};
