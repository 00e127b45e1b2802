// Prefix sums, a counting sort and a gather.
#include "scan.cuh"
#include "slices.cuh"

// A thread adds up a run of this many values, and a block a tile of runs.
constexpr u32 RUN_LEN = 8;

struct Summing {
    Items runs;
    u32* values;
    u64 len;
    // One for each tile: first its sum, then the sum of those before it. Null if there is one tile.
    u32* tile_sums;

    INLINE u64 tile() const { return runs.own() / SCAN_THREADS; }
};

// Loads this thread's run, and returns the sum of it.
INLINE u32 load_run(const Summing& args, u32 (&run)[RUN_LEN]) {
    u32 sum = 0;
#pragma unroll
    for (u32 item = 0; item < RUN_LEN; ++item) {
        const u64 index = args.runs.own() * RUN_LEN + item;
        sum += run[item] = index < args.len ? args.values[index] : 0;
    }
    return sum;
}

KERNEL void sum_tiles(const Summing args) {
    u32 run[RUN_LEN];
    const u32 own = load_run(args, run);
    const u32 before = sum_before(own);
    if (threadIdx.x == SCAN_THREADS - 1) args.tile_sums[args.tile()] = before + own;
}

KERNEL void scan_tiles(const Summing args) {
    u32 run[RUN_LEN];
    u32 sum = sum_before(load_run(args, run));
    if (args.tile_sums) sum += args.tile_sums[args.tile()];
#pragma unroll
    for (u32 item = 0; item < RUN_LEN; ++item) {
        const u64 index = args.runs.own() * RUN_LEN + item;
        if (index < args.len) args.values[index] = sum;
        sum += run[item];
    }
}

struct Sorting {
    Items items;
    const u32* keys;
    // One for each key: first its count, then where its bucket starts.
    u32* buckets;
    u32* places;
};

// Counts each key, and gives each item its place within its bucket.
KERNEL void count_keys(const Sorting args) {
    const u64 item = args.items.own();
    const bool is_item = item < args.items.end;
    const u32 key = is_item ? args.keys[item] : NONE;
    // Lanes with one key share an atomic, so that a crowded bucket is no slower than others.
    const u32 peers = __match_any_sync(ALL_LANES, key);
    const u32 leader = __ffs(peers) - 1;
    u32 first = 0;
    if (is_item && lane() == leader) first = atomicAdd(args.buckets + key, __popc(peers));
    first = __shfl_sync(ALL_LANES, first, leader);
    if (is_item) args.places[item] = first + __popc(peers & ((1u << lane()) - 1));
}

KERNEL void place_items(const Sorting args) {
    const u64 item = args.items.own();
    if (item < args.items.end) args.places[item] += args.buckets[args.keys[item]];
}

struct Gather {
    Items items;
    const u64* values;
    const u32* places;
    u64* gathered;
};

KERNEL void gather(const Gather args) {
    const u64 item = args.items.own();
    if (item < args.items.end) args.gathered[item] = args.values[args.places[item]];
}
