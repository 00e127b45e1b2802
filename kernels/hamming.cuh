// What the two searches for Hamming pairs share: the layout of codes, and what a pair is used for.
#pragma once
#include "slices.cuh"

constexpr u32 THREADS = 256;

// Distinct codes in bucket order. Word `w` of code `i` is `planes[w * len + i]`.
struct Side {
    const u64* planes;
    const u32* records;
    const u32* keys;
    u64 len;

    INLINE u64 word(u32 index, u32 code) const { return __ldg(planes + index * len + code); }
};

struct Link {
    u32 row;
    u32 column;
    u32 distance;
};

struct Findings {
    // By record: how many later records hold the same code.
    const u32* row_copies;
    const u32* column_copies;
    u64* by_distance;
    // The number of wanted links; above `capacity` if they did not all fit.
    u64* found;
    Link* links;
    // A union-find forest over the records, or null. A root's parent is NONE.
    u32* parents;
    u64 capacity;
    u32 first_column_node;
    u32 least_wanted;
    // Distances below this are counted in the shared memory that the launch gives each block.
    u32 shared_distances;
    // A changed letter changes two bits.
    bool is_letters;
    bool has_copies;
};

// A block takes one tile: its own number of rows, against `tile_columns` columns.
struct Comparison {
    Side rows;
    Side columns;
    Findings findings;
    Tiles tiles;
    u32 tile_columns;
    u32 words;
    u32 radius_bits;
    // Rows and columns are one list, and a row meets only the columns after it.
    bool is_self;
};

// Reads through the L1 cache. That may give an old parent, but an ancestor stays an ancestor.
// A node that was far from its root points at it afterwards, so the next look is short.
INLINE u32 cached_root(u32* parents, u32 node) {
    u32 root = node, steps = 0;
    for (u32 parent; (parent = __ldca(parents + root)) != NONE; ++steps) root = parent;
    if (steps > 1) parents[node] = root;
    return root;
}

INLINE u32 find_root(volatile u32* parents, u32 node) {
    for (u32 parent; (parent = parents[node]) != NONE; node = parent) {
        const u32 grandparent = parents[parent];
        if (grandparent != NONE) parents[node] = grandparent;
    }
    return node;
}

// Parents are always lower than their children, so no race can close a cycle.
INLINE void unite(u32* parents, u32 a, u32 b) {
    // Where links are dense nearly all are within a group, and must not all queue at its root.
    if (cached_root(parents, a) == cached_root(parents, b)) return;
    do {
        a = find_root(parents, a);
        b = find_root(parents, b);
    } while (a != b && atomicCAS(parents + max(a, b), NONE, min(a, b)) != NONE);
}

// A block's own counts by distance, so that dense results do not queue at a few global counters.
// A tile has fewer than 2^32 pairs, so only copies can make one overflow.
extern __shared__ u32 shared_counts[];

// What one thread does with the pairs that it finds. The whole block must open and close it.
struct Tally {
    const Comparison& comparison;
    bool are_links_full = false;

    INLINE void open() const {
        const u32 len = comparison.findings.shared_distances;
        for (u32 index = threadIdx.x; index < len; index += THREADS) shared_counts[index] = 0;
        __syncthreads();
    }

    INLINE void add(u32 row, u32 column, u32 differing_bits) {
        const Findings& findings = comparison.findings;
        const u32 distance = differing_bits >> findings.is_letters;
        const bool is_plain = !findings.has_copies && distance < findings.shared_distances;
        if (is_plain) atomicAdd(shared_counts + distance, 1);
        const bool is_wanted =
            distance >= findings.least_wanted && (findings.parents || !are_links_full);
        if (is_plain && !is_wanted) return;
        const Link link{__ldg(comparison.rows.records + row),
                        __ldg(comparison.columns.records + column), distance};
        if (!is_plain) count_with_copies(link);
        if (is_wanted) keep(link);
    }

    INLINE void count_with_copies(Link link) const {
        const Findings& findings = comparison.findings;
        u64 pairs = (__ldg(findings.row_copies + link.row) + 1ull) *
                    (__ldg(findings.column_copies + link.column) + 1);
        if (link.distance < findings.shared_distances) {
            // The shared counter takes the low half, and passes its carry on with the high half.
            const u32 before = atomicAdd(shared_counts + link.distance, u32(pairs));
            pairs = (pairs + before) >> 32 << 32;
        }
        if (pairs > 0) atomicAdd(findings.by_distance + link.distance, pairs);
    }

    INLINE void keep(Link link) {
        const Findings& findings = comparison.findings;
        if (findings.parents) {
            unite(findings.parents, link.row, findings.first_column_node + link.column);
        }
        if (are_links_full) return;
        const u64 place = atomicAdd(findings.found, 1);
        are_links_full = place >= findings.capacity;
        if (!are_links_full) findings.links[place] = link;
    }

    INLINE void close() const {
        const Findings& findings = comparison.findings;
        __syncthreads();
        for (u32 index = threadIdx.x; index < findings.shared_distances; index += THREADS) {
            const u32 count = shared_counts[index];
            if (count > 0) atomicAdd(findings.by_distance + index, count);
        }
    }
};
