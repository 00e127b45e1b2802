// From a list of stored entries to a ranked graph: each edge once, from its end of lower degree.
// A vertex's targets are padded with NONE to whole quads, so that they load 16 bytes at a time.
#include "triangles.cuh"

constexpr u64 EMPTY_SLOT = ~0ull;

struct Totals {
    u64 self_loops;
    u64 vertices;
    u64 edge_ends;
    u64 wedges;
    u64 probes;
    u64 heavy_vertices;
};

// Files list a vertex's edges together, and atomics on one counter would take turns.
INLINE void count_once_a_warp(u32* degrees, u32 vertex) {
    const u32 peers = __match_any_sync(ALL_LANES, vertex);
    if (vertex != NONE && lane() == __ffs(peers) - 1) atomicAdd(degrees + vertex, __popc(peers));
}

// Marks self loops and repeats with NONE in `places`, and counts the degrees of what is left.
KERNEL void drop_repeats(const uint2* entries, u64 len, u64* slots, u64 slot_count, u32* places,
                         u32* degrees, Totals* totals) {
    const u64 index = thread_index();
    const uint2 entry = index < len ? entries[index] : uint2{0, 0};
    bool is_new = false;
    if (entry.x != entry.y) {
        const u64 edge = u64(min(entry.x, entry.y)) << 32 | max(entry.x, entry.y);
        u64 slot = __umul64hi(scramble(edge), slot_count), holder;
        while ((holder = atomicCAS(slots + slot, EMPTY_SLOT, edge)) != EMPTY_SLOT &&
               holder != edge) {
            slot = slot + 1 == slot_count ? 0 : slot + 1;
        }
        is_new = holder == EMPTY_SLOT;
    }
    count_once_a_warp(degrees, is_new ? entry.x : NONE);
    count_once_a_warp(degrees, is_new ? entry.y : NONE);
    if (index < len) places[index] = is_new ? 0 : NONE;
    add_to_total(&totals->self_loops, index < len && entry.x == entry.y);
}

KERNEL void key_by_degree(const u32* degrees, u64 vertices, u32 max_key, u32* keys) {
    const u64 vertex = thread_index();
    if (vertex < vertices) keys[vertex] = min(degrees[vertex], max_key);
}

// Gives each edge its place among the targets of its lower end.
KERNEL void count_targets(const uint2* entries, u64 len, const u32* ranks, u32* places,
                          u32* target_counts) {
    const u64 index = thread_index();
    if (index >= len || places[index] == NONE) return;
    const uint2 entry = entries[index];
    places[index] = atomicAdd(target_counts + min(ranks[entry.x], ranks[entry.y]), 1);
}

// Turns target counts into quad counts, lists the heavy vertices, and adds up the totals.
KERNEL void survey_vertices(const u32* degrees, const u32* ranks, u64 vertices, u32* target_counts,
                            u32* heavy, Totals* totals) {
    Totals sum{};
    for (u64 vertex = thread_index(); vertex < vertices; vertex += thread_count()) {
        const u64 degree = degrees[vertex];
        const u32 rank = ranks[vertex], targets = target_counts[rank], quads = (targets + 3) / 4;
        target_counts[rank] = quads;
        if (quads > LIGHT_QUADS) heavy[atomicAdd(&totals->heavy_vertices, 1)] = rank;
        sum.vertices += degree > 0;
        sum.edge_ends += degree;
        sum.wedges += degree * (degree - 1) / 2;
        sum.probes += (degree - targets) * targets;
    }
    add_to_total(&totals->vertices, sum.vertices);
    add_to_total(&totals->edge_ends, sum.edge_ends);
    add_to_total(&totals->wedges, sum.wedges);
    add_to_total(&totals->probes, sum.probes);
}

KERNEL void place_targets(const uint2* entries, u64 len, const u32* ranks, const u32* places,
                          const u32* starts, u32* targets) {
    const u64 index = thread_index();
    if (index >= len || places[index] == NONE) return;
    const u32 a = ranks[entries[index].x], b = ranks[entries[index].y];
    targets[u64(starts[min(a, b)]) * 4 + places[index]] = max(a, b);
}

KERNEL void order_by_vertex(const u64* by_rank, const u32* ranks, u64 vertices, u64* by_vertex) {
    const u64 vertex = thread_index();
    if (vertex < vertices) by_vertex[vertex] = by_rank[ranks[vertex]];
}
