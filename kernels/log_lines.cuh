// Giving each line of a log to a thread.
//
// A block takes the lines that end in one tile. It stages the tile and the `lookback` bytes before
// it, and after them a bit for each of those bytes that is a line feed. So no index of lines is
// kept.
#pragma once
#include "log_text.cuh"
#include "scan.cuh"

// A block of a scan, which has counted its lines.
constexpr u32 TILE_LEN = 16384;
constexpr u32 LINE_THREADS = 128;
// Each thread ranks the line feeds in so many words of bits.
constexpr u32 OWN_WORDS = TILE_LEN / 32 / LINE_THREADS;

struct Tiling {
    const u8* text;
    u64 start;
    u64 end;
    // For each tile and one more, how many lines end before it.
    const u32* lines_before;
    // The first and the end of each run of lines that are read alike. Other lines are passed over.
    const uint2* runs;
    // The lines that are left to the host. Those beyond `most_left` are only counted.
    u32* left;
    u32* left_count;
    u32 most_left;
    u32 run_count;
    u32 first_tile;
    // A multiple of 32. A line that starts further back is left to the host.
    u32 lookback;

    INLINE u32 tile() const { return first_tile + blockIdx.x; }
    INLINE u32 first_line() const { return __ldg(lines_before + tile()); }
    INLINE u32 line_count() const { return __ldg(lines_before + tile() + 1) - first_line(); }
    INLINE u32 staged_len() const { return lookback + TILE_LEN; }

    // The staged place of an offset in the text, or the nearest.
    INLINE u32 place_of(u64 offset) const {
        const u64 tile_start = u64(tile()) * TILE_LEN;
        return min(max(offset + lookback, tile_start) - tile_start, u64(staged_len()));
    }
    INLINE u32 feeds(u32 index) const { return staged_word(staged_len() / 4 + index); }

    INLINE void leave_to_host(u32 line) const {
        const u32 place = atomicAdd(left_count, 1u);
        if (place < most_left) left[place] = line;
    }

    // NONE for a line in no run.
    INLINE u32 run_of(u32 line) const {
        u32 run = 0;
        for (u32 step = 1u << (31 - __clz(run_count)); step > 0; step /= 2) {
            if (run + step < run_count && __ldg(runs + run + step).x <= line) run += step;
        }
        const uint2 lines = __ldg(runs + run);
        return lines.x <= line && line < lines.y ? run : NONE;
    }
};

struct Line {
    u32 number;
    u32 run;
    // As shown: without its line end and its colour codes.
    Span text;
};

// A bit for each byte of `vector` that is a line feed.
INLINE u32 feeds_in(uint4 vector) {
    // A dot product gives each mark the weight of its bit, 128 times over.
    const auto of_pair = [](u32 low, u32 high) {
        return __dp4a(marks_of(low, '\n'), 0x08040201u,
                      __dp4a(marks_of(high, '\n'), 0x80402010u, 0u));
    };
    return (of_pair(vector.x, vector.y) + 256 * of_pair(vector.z, vector.w)) / 128;
}

// Stages the bytes and their bits, of which those in `valid` are of the text. Returns whether this
// thread met an escape byte. Only the first and the last tiles are not `IS_ALL_VALID`.
template <bool IS_ALL_VALID>
INLINE bool stage(const Tiling& tiling, Span valid) {
    // Loads that are under way together hide each other's wait.
    constexpr u32 BATCH = 3;
    const u32 count = tiling.staged_len() / VECTOR;
    const uint4* const first = reinterpret_cast<const uint4*>(
        tiling.text + u64(tiling.tile()) * TILE_LEN - tiling.lookback);
    u16* const feeds = reinterpret_cast<u16*>(&staged(tiling.staged_len()));
    u32 escapes = 0;
    for (u32 batch = threadIdx.x; batch < count; batch += BATCH * LINE_THREADS) {
        uint4 vectors[BATCH];
#pragma unroll
        for (u32 item = 0; item < BATCH; ++item) {
            const u32 index = batch + item * LINE_THREADS, place = index * VECTOR;
            const bool is_valid =
                IS_ALL_VALID ? index < count : place + VECTOR > valid.start && place < valid.end;
            vectors[item] = is_valid ? __ldcs(first + batch + item * LINE_THREADS) : uint4{};
        }
#pragma unroll
        for (u32 item = 0; item < BATCH; ++item) {
            const u32 index = batch + item * LINE_THREADS;
            if (index >= count) continue;
            const uint4 vector = staged_vectors[index] = vectors[item];
            // Those after the text's end come after the last line, and do no harm.
            const u32 before_text =
                IS_ALL_VALID ? 0 : min(valid.start - min(valid.start, index * VECTOR), VECTOR);
            feeds[index] = feeds_in(vector) >> before_text << before_text;
            escapes |= marks_of(vector.x, ESCAPE) | marks_of(vector.y, ESCAPE) |
                       marks_of(vector.z, ESCAPE) | marks_of(vector.w, ESCAPE);
        }
    }
    return escapes != 0;
}

// The place of the tile's line feed that has `rank` others before it, or NONE.
INLINE u32 feed_of_rank(const Tiling& tiling, const u16* feeds_before, u32 rank) {
    u32 owner = 0;
#pragma unroll
    for (u32 step = LINE_THREADS / 2; step > 0; step /= 2) {
        if (feeds_before[owner + step] <= rank) owner += step;
    }
    rank -= feeds_before[owner];
    for (u32 item = 0; item < OWN_WORDS; ++item) {
        const u32 index = tiling.lookback / 32 + owner * OWN_WORDS + item;
        u32 bits = tiling.feeds(index);
        if (rank < u32(__popc(bits))) {
            for (; rank > 0; --rank) bits &= bits - 1;
            return 32 * index + __ffs(bits) - 1;
        }
        rank -= __popc(bits);
    }
    return NONE;
}

// The place after the last line feed before `end`, or 0 if none is staged.
INLINE u32 after_feed_before(const Tiling& tiling, u32 end) {
    u32 wanted = NONE >> (31 - (end - 1) % 32);
    for (u32 index = (end - 1) / 32; index != NONE; --index, wanted = NONE) {
        if (const u32 bits = tiling.feeds(index) & wanted) return 32 * index + 32 - __clz(bits);
    }
    return 0;
}

// Removes control sequences in place, as `as_shown` does.
INLINE Span without_colour_codes(Span text) {
    enum { TEXT, AFTER_ESCAPE, PARAMETERS } mode = TEXT;
    u32 end = text.start;
    for (u32 place = text.start; place < text.end; ++place) {
        const u32 byte = staged(place);
        if (byte == ESCAPE) {
            mode = AFTER_ESCAPE;
        } else if (mode == AFTER_ESCAPE ? byte == '[' : mode == PARAMETERS && byte - 0x20 < 0x20) {
            mode = PARAMETERS;
        } else {
            if (mode != PARAMETERS || byte - 0x40 >= 0x3F) staged(end++) = byte;
            mode = TEXT;
        }
    }
    return text.until(end);
}

// The tile's line of some `rank`. Its run is NONE if it is not to be read here.
INLINE Line line_of_rank(const Tiling& tiling, Span valid, const u16* feeds_before, u32 rank) {
    const u32 number = tiling.first_line() + rank;
    const u32 run = rank < tiling.line_count() ? tiling.run_of(number) : NONE;
    if (run == NONE) return {number, NONE, {}};
    const u32 end = min(feed_of_rank(tiling, feeds_before, rank), valid.end);
    const Span text = {max(after_feed_before(tiling, end), valid.start), end};
    if (text.start == 0) {
        tiling.leave_to_host(number);
        return {number, NONE, {}};
    }
    return {number, run, text.until(end - (end < valid.end && text.last() == '\r'))};
}

// The whole block must call it.
template <typename Visit>
INLINE void for_each_line(const Tiling& tiling, Visit visit) {
    __shared__ u16 feeds_before[LINE_THREADS];
    const u32 count = tiling.line_count();
    if (count == 0) return;
    const Span valid = {tiling.place_of(tiling.start), tiling.place_of(tiling.end)};
    const bool has_escapes =
        __syncthreads_or(valid.len() == tiling.staged_len() ? stage<true>(tiling, valid)
                                                            : stage<false>(tiling, valid));

    u32 own_feeds = 0;
#pragma unroll
    for (u32 item = 0; item < OWN_WORDS; ++item) {
        own_feeds += __popc(tiling.feeds(tiling.lookback / 32 + threadIdx.x * OWN_WORDS + item));
    }
    feeds_before[threadIdx.x] = sum_before<LINE_THREADS>(own_feeds);
    __syncthreads();

    for (u32 first = 0; first < count; first += LINE_THREADS) {
        Line line = line_of_rank(tiling, valid, feeds_before, first + threadIdx.x);
        // Readers load whole words, and with them bytes of their neighbours.
        if (has_escapes) {
            __syncthreads();
            line.text = without_colour_codes(line.text);
            __syncthreads();
        }
        if (line.run != NONE) visit(line);
        __syncwarp();
    }
}
