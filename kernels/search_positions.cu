// Counts the matching lines of the chunks that a table left unsure, with a bit for each position of
// the pattern. That takes several times as long as a lookup, but its size follows the pattern's
// length where a table's can double with each position. `automaton/positions.rs` builds the sets.
//
// A thread takes the lines that end in one chunk, from the start of the first.
#include "search.cuh"
#include "slices.cuh"

constexpr u32 THREADS = 128;

// What an assertion can see on either side: a line's edge, or one of three kinds of symbol.
// A context is NEIGHBOURS * before + after.
constexpr u32 NEIGHBOURS = 4;
constexpr u32 LINE_EDGE = 0;

// A class's entry is its number, its kind of neighbour above that, and these flags.
constexpr u32 NEIGHBOUR_SHIFT = 8;
constexpr u32 CLASS_IS_UNSURE = 0x4000;
// For a byte that may start a character, or a CR: its meaning depends on the bytes after it.
constexpr u32 LOOKS_AHEAD = 0x8000;

// The order of the sets of positions. The steps and the starts are by context. They are followed by
// what reads each class, and then by the sources and the targets of each jump.
constexpr u32 LOOPS_SET = 0;
constexpr u32 JUMPERS_SET = 1;
constexpr u32 REJECTED_SET = 2;
constexpr u32 FIRST_STEP_SET = 3;
constexpr u32 FIRST_START_SET = 19;
constexpr u32 FIRST_READER_SET = 35;
static_assert(FIRST_START_SET == FIRST_STEP_SET + NEIGHBOURS * NEIGHBOURS);
static_assert(FIRST_READER_SET == FIRST_START_SET + NEIGHBOURS * NEIGHBOURS);

constexpr u32 MAX_JUMPS = 128;
constexpr u8 ESCAPE = 27;

struct Confirm {
    Items items;
    const u32* candidates;
    const u8* text;
    // The lowest byte of the text that is on the card.
    const u8* lowest;
    Block* counts;
    Verdicts verdicts;
    // By byte, or with `reads_characters` by code point.
    const u8* classes;
    // By class.
    const u16* entries;
    const u32* sets;
    // By jump: a bit for each context in which it can be made.
    const u16* jump_contexts;
    // A line that starts further before its chunk is left to the CPU, so that no thread takes long.
    u32 look_back;
    u32 class_count;
    u32 jump_count;
    bool lowest_starts_line;
    bool reads_characters;
    // Whether a line with a terminal's control sequence is left to the CPU.
    bool doubts_escapes;
};

template <u32 WORDS>
struct alignas(WORDS < 4 ? 4 * WORDS : VECTOR) Positions {
    u32 words[WORDS];

    INLINE bool meets(const Positions& other) const {
        u32 common = 0;
#pragma unroll
        for (u32 word = 0; word < WORDS; ++word) common |= words[word] & other.words[word];
        return common != 0;
    }
};

template <u32 WORDS>
struct Walker {
    using Set = Positions<WORDS>;

    const Confirm& args;
    const u16* byte_entries;
    const u16* jump_contexts;
    const Set* sets;
    const Verdicts verdicts;
    const u32 lines;
    // Bytes ahead that are before the first line, or belong to a character which has been read.
    u32 skipped;
    const Set loops = sets[LOOPS_SET], jumpers = sets[JUMPERS_SET];
    // The positions that have just read a symbol.
    Set state = {};
    u32 before = LINE_EDGE;
    u32 lines_left = lines;
    u32 matching = 0;
    // The entries of all symbols so far, for their flags.
    u32 seen = 0;

    INLINE void add_jumps(Set& next, u32 context) const {
        const Set* jump = sets + FIRST_READER_SET + args.class_count;
#pragma unroll 1
        for (u32 index = 0; index < args.jump_count; ++index, jump += 2) {
            const Set sources = jump[0], targets = jump[1];
            const bool is_allowed = jump_contexts[index] >> context & 1;
            if (!(is_allowed & state.meets(sources))) continue;
#pragma unroll
            for (u32 word = 0; word < WORDS; ++word) next.words[word] |= targets.words[word];
        }
    }

    INLINE void read(u32 entry) {
        const u32 after = entry >> NEIGHBOUR_SHIFT & (NEIGHBOURS - 1);
        const u32 context = NEIGHBOURS * before + after;
        const Set readers = sets[FIRST_READER_SET + (entry & 0xFF)];
        const Set steps = sets[FIRST_STEP_SET + context];
        Set next = sets[FIRST_START_SET + context];
#pragma unroll
        for (u32 word = 0; word < WORDS; ++word) {
            const u32 own = state.words[word], above = word + 1 < WORDS ? state.words[word + 1] : 0;
            next.words[word] |=
                (__funnelshift_r(own, above, 1) & steps.words[word]) | (own & loops.words[word]);
        }
        if (state.meets(jumpers)) add_jumps(next, context);
#pragma unroll
        for (u32 word = 0; word < WORDS; ++word) {
            state.words[word] = next.words[word] & readers.words[word];
        }
        before = after;
        seen |= entry;
        if (after == LINE_EDGE) end_line();
    }

    // Position 0 stands for a match.
    INLINE void end_line() {
        if (lines_left > 0) {
            const bool matches = (state.words[0] & 1) && !state.meets(sets[REJECTED_SET]);
            matching += matches;
            if (matches && verdicts.words) verdicts.set(lines - lines_left);
            --lines_left;
        }
        state = {};
    }

    // Reads what starts at the lowest byte of `bytes`.
    INLINE void read_byte(u32 bytes) {
        constexpr u32 CRLF = '\r' | '\n' << 8;
        u32 entry = byte_entries[bytes & 0xFF];
        // One test for all that is rare, since the walk is bound by its instructions.
        if ((entry & LOOKS_AHEAD) | skipped) {
            if (skipped > 0) {
                --skipped;
                return;
            }
            if ((bytes & 0xFFFF) == CRLF) return;
            if (bytes & 0x80) {
                const Decoded decoded = decode(bytes);
                entry = __ldg(args.entries + __ldg(args.classes + decoded.symbol));
                skipped = decoded.len - 1;
            }
        }
        read(entry);
    }

    INLINE void read_lines(const u8* at) {
        uint4 next = load_vector(at);
        while (lines_left > 0) {
            uint4 words = next;
            next = load_vector(at += VECTOR);
#pragma unroll 1
            for (u32 word = 0; word < 4; ++word) {
#pragma unroll
                for (u32 byte = 0; byte < 4; ++byte) {
                    read_byte(__funnelshift_r(words.x, words.y, 8 * byte));
                }
                words = {words.y, words.z, words.w, next.x};
            }
        }
    }
};

// Where the line that holds the first byte of `chunk` starts; null if that is too far back.
INLINE const u8* line_start(const Confirm& args, const u8* chunk) {
    const bool is_lowest_near = chunk - args.lowest <= args.look_back;
    const u8* limit = is_lowest_near ? args.lowest : chunk - args.look_back;
    const u8* at = chunk < limit ? limit : chunk;
    while (at - limit >= VECTOR && count_line_feeds(load_vector(at - VECTOR)) == 0) at -= VECTOR;
    while (at > limit && at[-1] != '\n') --at;
    return at > limit || (is_lowest_near && args.lowest_starts_line) ? at : nullptr;
}

template <u32 WORDS>
INLINE void confirm_chunks(const Confirm& args) {
    __shared__ u16 byte_entries[256], jump_contexts[MAX_JUMPS];
    extern __shared__ uint4 sets[];
    for (u32 byte = threadIdx.x; byte < 256; byte += THREADS) {
        const bool looks_ahead = byte == '\r' || (args.reads_characters && byte >= 0x80);
        byte_entries[byte] = args.entries[args.classes[byte]] | (looks_ahead ? LOOKS_AHEAD : 0);
        if (args.doubts_escapes && byte == ESCAPE) byte_entries[byte] |= CLASS_IS_UNSURE;
    }
    static_assert(MAX_JUMPS <= THREADS);
    if (threadIdx.x < args.jump_count) jump_contexts[threadIdx.x] = args.jump_contexts[threadIdx.x];
    const u32 set_words = WORDS * (FIRST_READER_SET + args.class_count + 2 * args.jump_count);
    for (u32 word = threadIdx.x; word < set_words; word += THREADS) {
        reinterpret_cast<u32*>(sets)[word] = args.sets[word];
    }
    __syncthreads();

    if (args.items.own() >= args.items.end) return;
    const u64 chunk = args.candidates[args.items.own()];
    const u8* start = line_start(args, args.text + chunk * CHUNK);
    if (!start) return;
    const u32 skipped = reinterpret_cast<u64>(start) % VECTOR;
    Walker<WORDS> walker{args,
                         byte_entries,
                         jump_contexts,
                         reinterpret_cast<const Positions<WORDS>*>(sets),
                         args.verdicts.of_chunk(chunk),
                         args.counts[chunk].lines,
                         skipped};
    walker.verdicts.clear();
    walker.read_lines(start - skipped);
    if (!(walker.seen & CLASS_IS_UNSURE)) args.counts[chunk].matching = walker.matching;
}

KERNEL void __launch_bounds__(THREADS, 8) confirm_64(const Confirm args) {
    confirm_chunks<2>(args);
}
KERNEL void __launch_bounds__(THREADS) confirm_128(const Confirm args) {
    confirm_chunks<4>(args);
}
KERNEL void __launch_bounds__(THREADS) confirm_256(const Confirm args) {
    confirm_chunks<8>(args);
}
KERNEL void __launch_bounds__(THREADS) confirm_512(const Confirm args) {
    confirm_chunks<16>(args);
}
KERNEL void __launch_bounds__(THREADS) confirm_1024(const Confirm args) {
    confirm_chunks<32>(args);
}
