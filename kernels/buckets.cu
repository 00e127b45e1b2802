// Prefix sums and a counting sort.
#include "common.cuh"

constexpr u32 SCAN_THREADS = 256;
constexpr u32 SCAN_ITEMS = 8;

// The sum of `value` over the threads of the block that come before this one.
INLINE u32 sum_before(u32 value) {
    __shared__ u32 warp_sums[SCAN_THREADS / WARP];
    u32 through = value;
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const u32 lower = __shfl_up_sync(ALL_LANES, through, distance);
        if (lane() >= distance) through += lower;
    }
    if (lane() == WARP - 1) warp_sums[threadIdx.x / WARP] = through;
    __syncthreads();
    for (u32 warp = 0; warp < threadIdx.x / WARP; ++warp) through += warp_sums[warp];
    return through - value;
}

// Loads this thread's share of its block's tile, and returns the sum of it.
INLINE u32 load_items(const u32* values, u64 len, u32 (&items)[SCAN_ITEMS]) {
    u32 sum = 0;
#pragma unroll
    for (u32 item = 0; item < SCAN_ITEMS; ++item) {
        const u64 index = thread_index() * SCAN_ITEMS + item;
        sum += items[item] = index < len ? values[index] : 0;
    }
    return sum;
}

KERNEL void sum_tiles(const u32* values, u64 len, u32* tile_sums) {
    u32 items[SCAN_ITEMS];
    const u32 own = load_items(values, len, items);
    const u32 before = sum_before(own);
    if (threadIdx.x == SCAN_THREADS - 1) tile_sums[blockIdx.x] = before + own;
}

// `tile_starts` may be null if there is one tile.
KERNEL void scan_tiles(u32* values, u64 len, const u32* tile_starts) {
    u32 items[SCAN_ITEMS];
    u32 sum = sum_before(load_items(values, len, items));
    if (tile_starts) sum += tile_starts[blockIdx.x];
#pragma unroll
    for (u32 item = 0; item < SCAN_ITEMS; ++item) {
        const u64 index = thread_index() * SCAN_ITEMS + item;
        if (index < len) values[index] = sum;
        sum += items[item];
    }
}

// Counts each key, and gives each item its place within its bucket.
KERNEL void count_keys(const u32* keys, u64 len, u32* counts, u32* places) {
    const u64 item = thread_index();
    const u32 key = item < len ? keys[item] : NONE;
    // Lanes with one key share an atomic, so that a crowded bucket is no slower than others.
    const u32 peers = __match_any_sync(ALL_LANES, key);
    const u32 leader = __ffs(peers) - 1;
    u32 first = 0;
    if (item < len && lane() == leader) first = atomicAdd(counts + key, __popc(peers));
    first = __shfl_sync(ALL_LANES, first, leader);
    if (item < len) places[item] = first + __popc(peers & ((1u << lane()) - 1));
}

KERNEL void place_items(const u32* keys, u64 len, const u32* starts, u32* places) {
    const u64 item = thread_index();
    if (item < len) places[item] += starts[keys[item]];
}
