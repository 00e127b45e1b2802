// Counts bytes, byte pairs and characters in shared memory, then adds them to 64-bit totals.
// The host keeps each block's share under 4 GiB, so the shared counters cannot overflow.
#include "utf8.cuh"

constexpr u32 THREADS = 1024;
constexpr u32 LOADS_IN_FLIGHT = 4;

// A block's share of the bytes, and the row of totals that it adds to.
struct Span {
    u64 start;
    u64 end;
    u64 row;
};

struct Counting {
    const u8* data;
    // One for each block.
    const Span* spans;
    u64* totals;
    // How many counters the launch has put in shared memory.
    u32 bins;
};

// Calls `visit(bytes)` for each position of the span, with the byte there lowest in `bytes`.
// With `LOOKS_AHEAD`, the three bytes after it follow; otherwise `bytes` is that byte alone.
template <bool LOOKS_AHEAD, typename Visit>
INLINE void for_each_position(const u8* data, Span span, Visit visit) {
    const auto visit_word = [&](u32 word, u32 next) {
#pragma unroll
        for (u32 byte = 0; byte < 4; ++byte) {
            visit(LOOKS_AHEAD ? __funnelshift_r(word, next, 8 * byte) : byte_of(word, byte));
        }
    };
    const auto visit_vector = [&](uint4 vector, u64 at) {
        visit_word(vector.x, vector.y);
        visit_word(vector.y, vector.z);
        visit_word(vector.z, vector.w);
        visit_word(vector.w, LOOKS_AHEAD ? *reinterpret_cast<const u32*>(data + at + VECTOR) : 0);
    };
    const auto visit_ragged = [&](u64 from, u64 to) {
        const u8* at = data + from + threadIdx.x;
        if (at >= data + to) return;
        visit(LOOKS_AHEAD ? at[0] | at[1] << 8 | at[2] << 16 | u32(at[3]) << 24 : at[0]);
    };
    const u64 body = min((span.start + VECTOR - 1) / VECTOR * VECTOR, span.end);
    const u64 tail = max(span.end / VECTOR * VECTOR, body);
    visit_ragged(span.start, body);
    visit_ragged(tail, span.end);

    constexpr u32 STRIDE = THREADS * VECTOR;
    constexpr u32 LOADS = LOOKS_AHEAD ? 1 : LOADS_IN_FLIGHT;
    u64 at = body + threadIdx.x * VECTOR;
    for (; at + (LOADS - 1) * STRIDE < tail; at += LOADS * STRIDE) {
        uint4 vectors[LOADS];
#pragma unroll
        for (u32 load = 0; load < LOADS; ++load) {
            vectors[load] = load_vector(data + at + load * STRIDE);
        }
#pragma unroll
        for (u32 load = 0; load < LOADS; ++load) visit_vector(vectors[load], at + load * STRIDE);
    }
    for (; LOADS > 1 && at < tail; at += STRIDE) visit_vector(load_vector(data + at), at);
}

INLINE void clear(u32* counters, u32 len) {
    for (u32 index = threadIdx.x; index < len; index += THREADS) counters[index] = 0;
    __syncthreads();
}

INLINE void add_to_totals(const u32* counters, u32 len, u64* totals) {
    __syncthreads();
    for (u32 index = threadIdx.x; index < len; index += THREADS) {
        if (counters[index] > 0) atomicAdd(totals + index, counters[index]);
    }
}

KERNEL void __launch_bounds__(THREADS) count_bytes(const Counting args) {
    // A column for each lane: no two lanes meet in a bank, whatever the data.
    __shared__ u32 counters[256 * WARP];
    clear(counters, 256 * WARP);
    const Span span = args.spans[blockIdx.x];
    u32* column = counters + lane();
    for_each_position<false>(args.data, span,
                             [&](u32 byte) { atomicAdd(column + byte * WARP, 1); });
    __syncthreads();
    if (threadIdx.x >= 256) return;
    u32 count = 0;
    for (u32 step = 0; step < WARP; ++step) {
        count += counters[threadIdx.x * WARP + (lane() + step) % WARP];
    }
    if (count > 0) atomicAdd(args.totals + span.row * 256 + threadIdx.x, count);
}

// Bin = first byte + 256 * second byte. Each row of the grid counts `bins` of them.
KERNEL void __launch_bounds__(THREADS) count_pairs(const Counting args) {
    extern __shared__ u32 counters[];
    clear(counters, args.bins);
    const u32 first_bin = blockIdx.y * args.bins;
    for_each_position<true>(args.data, args.spans[blockIdx.x], [&](u32 bytes) {
        const u32 bin = (bytes & 0xFFFF) - first_bin;
        if (bin < args.bins) atomicAdd(counters + bin, 1);
    });
    add_to_totals(counters, args.bins, args.totals + first_bin);
}

// Characters above the bins get a counter each while there is one free. Otherwise a text of a few
// emoji would have the whole card queue at their totals.
constexpr u32 SPARE_COUNTERS = 1024;

// Counts the characters that start in the span; the lowest `bins` of them in shared memory.
KERNEL void __launch_bounds__(THREADS) count_characters(const Counting args) {
    extern __shared__ u32 counters[];
    __shared__ u32 spare_symbols[SPARE_COUNTERS], spare_counts[SPARE_COUNTERS];
    static_assert(SPARE_COUNTERS == THREADS);
    spare_symbols[threadIdx.x] = NONE;
    spare_counts[threadIdx.x] = 0;
    clear(counters, args.bins);
    for_each_position<true>(args.data, args.spans[blockIdx.x], [&](u32 bytes) {
        if ((bytes & 0xC0) == 0x80) return;
        const u32 symbol = decode(bytes).symbol;
        if (symbol < args.bins) {
            atomicAdd(counters + symbol, 1);
        } else if (symbol != INVALID_SYMBOL) {
            const u32 spare = symbol % SPARE_COUNTERS;
            const u32 holder = atomicCAS(spare_symbols + spare, NONE, symbol);
            if (holder == NONE || holder == symbol) {
                atomicAdd(spare_counts + spare, 1);
            } else {
                // A frequent character can find its counter taken, so its lanes add as one.
                const u32 peers = __match_any_sync(__activemask(), symbol);
                if (lane() == __ffs(peers) - 1) atomicAdd(args.totals + symbol, __popc(peers));
            }
        }
    });
    add_to_totals(counters, args.bins, args.totals);
    const u32 symbol = spare_symbols[threadIdx.x];
    if (symbol != NONE) atomicAdd(args.totals + symbol, spare_counts[threadIdx.x]);
}
