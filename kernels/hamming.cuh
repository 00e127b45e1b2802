// What the two searches for Hamming pairs share: the layout of codes, and what a pair is used for.
#pragma once
#include "common.cuh"

// Distinct codes in bucket order. Word `w` of code `i` is `planes[w * len + i]`.
struct Side {
    const u64* planes;
    const u32* records;
    const u32* keys;
    u64 len;

    INLINE u64 word(u32 index, u32 code) const { return __ldg(planes + index * len + code); }
};

struct Pair {
    u32 row;
    u32 column;
    u32 distance;
};

struct Findings {
    // By record: how many later records hold the same code.
    const u32* row_copies;
    const u32* column_copies;
    u64* by_distance;
    // The number of wanted pairs; above `capacity` if they did not all fit.
    u64* found;
    Pair* pairs;
    // A union-find forest over the records, or null. A root's parent is NONE.
    u32* parents;
    u64 capacity;
    u32 first_column_node;
    u32 least_wanted;
    // A changed letter changes two bits.
    u32 bits_per_difference;
};

constexpr u32 SHARED_DISTANCES = 256;

INLINE u32 find_root(volatile u32* parents, u32 node) {
    for (u32 parent; (parent = parents[node]) != NONE; node = parent) {
        const u32 grandparent = parents[parent];
        if (grandparent != NONE) parents[node] = grandparent;
    }
    return node;
}

// Parents are always lower than their children, so no race can close a cycle.
INLINE void unite(u32* parents, u32 a, u32 b) {
    do {
        a = find_root(parents, a);
        b = find_root(parents, b);
    } while (a != b && atomicCAS(parents + max(a, b), NONE, min(a, b)) != NONE);
}

// A block's own counts, so that dense results do not queue at a few global counters.
struct Tally {
    u64 by_distance[SHARED_DISTANCES];

    INLINE void open() {
        for (u32 index = threadIdx.x; index < SHARED_DISTANCES; index += blockDim.x) {
            by_distance[index] = 0;
        }
        __syncthreads();
    }

    INLINE void add(const Findings& findings, u32 row, u32 column, u32 differing_bits) {
        const u32 distance = differing_bits / findings.bits_per_difference;
        const u64 weight = (findings.row_copies[row] + 1ull) * (findings.column_copies[column] + 1);
        if (distance < SHARED_DISTANCES) {
            atomicAdd(by_distance + distance, weight);
        } else {
            atomicAdd(findings.by_distance + distance, weight);
        }
        if (distance < findings.least_wanted) return;
        if (findings.parents) unite(findings.parents, row, findings.first_column_node + column);
        // A stale count only means one more turn at the global counter.
        if (__ldca(findings.found) > findings.capacity) return;
        const u64 place = atomicAdd(findings.found, 1);
        if (place < findings.capacity) findings.pairs[place] = {row, column, distance};
    }

    INLINE void close(const Findings& findings) {
        __syncthreads();
        for (u32 index = threadIdx.x; index < SHARED_DISTANCES; index += blockDim.x) {
            if (by_distance[index] > 0) atomicAdd(findings.by_distance + index, by_distance[index]);
        }
    }
};
