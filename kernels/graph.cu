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
    u64 huge_vertices;
    // Of any huge vertex.
    u64 most_targets;
};

struct DropRepeats {
    Items items;
    const uint2* entries;
    // A hash set of edges.
    u64* slots;
    u64 slot_count;
    u32* places;
    u32* degrees;
    Totals* totals;
};

// Marks self loops and repeats with NONE in `places`, and counts the degrees of what is left.
KERNEL void drop_repeats(const DropRepeats args) {
    const auto& [items, entries, slots, slot_count, places, degrees, totals] = args;
    const u64 index = items.own();
    const bool is_entry = index < items.end;
    const uint2 entry = is_entry ? entries[index] : uint2{0, 0};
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
    if (is_entry) places[index] = is_new ? 0 : NONE;
    add_to_total(&totals->self_loops, is_entry && entry.x == entry.y);
}

struct KeyByDegree {
    Items vertices;
    const u32* degrees;
    u32* keys;
    u32 max_key;
};

KERNEL void key_by_degree(const KeyByDegree args) {
    const u64 vertex = args.vertices.own();
    if (vertex < args.vertices.end) args.keys[vertex] = min(args.degrees[vertex], args.max_key);
}

struct Targets {
    Items items;
    const uint2* entries;
    const u32* ranks;
    u32* places;
    // By rank: first the number of targets, then of quads, then of the quads before.
    u32* starts;
    // Null until the starts are known.
    uint4* quads;
};

// Gives each edge its place among the targets of its lower end.
KERNEL void count_targets(const Targets args) {
    const auto& [items, entries, ranks, places, starts, quads] = args;
    const u64 index = items.own();
    if (index >= items.end || places[index] == NONE) return;
    const uint2 entry = entries[index];
    places[index] = atomicAdd(starts + min(ranks[entry.x], ranks[entry.y]), 1);
}

KERNEL void place_targets(const Targets args) {
    const auto& [items, entries, ranks, places, starts, quads] = args;
    const u64 index = items.own();
    if (index >= items.end || places[index] == NONE) return;
    const u32 a = ranks[entries[index].x], b = ranks[entries[index].y];
    reinterpret_cast<u32*>(quads + starts[min(a, b)])[places[index]] = max(a, b);
}

struct Survey {
    Items vertices;
    const u32* degrees;
    const u32* ranks;
    u32* target_counts;
    // Heavy vertices are listed from the first place on, and huge ones from the last one back.
    u32* listed;
    u64 listed_len;
    Totals* totals;
};

// Turns target counts into quad counts, lists the vertices that are not light, and adds up the
// totals. Each thread takes many vertices, so that few of them meet at the totals.
KERNEL void survey_vertices(const Survey args) {
    const auto& [vertices, degrees, ranks, target_counts, listed, listed_len, totals] = args;
    Totals sum{};
    for (u64 vertex = vertices.own(); vertex < vertices.end; vertex += thread_count()) {
        const u64 degree = degrees[vertex];
        const u32 rank = ranks[vertex], targets = target_counts[rank], quads = (targets + 3) / 4;
        target_counts[rank] = quads;
        if (targets > MAX_HEAVY_TARGETS) {
            listed[listed_len - 1 - atomicAdd(&totals->huge_vertices, 1)] = rank;
            atomicMax(&totals->most_targets, targets);
        } else if (quads > LIGHT_QUADS) {
            listed[atomicAdd(&totals->heavy_vertices, 1)] = rank;
        }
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

struct OrderByEdge {
    Items edges;
    const uint2* ends;
    const u32* ranks;
    const u32* starts;
    const u32* by_target;
    const u32* places;
    u32* by_edge;
};

KERNEL void order_by_edge(const OrderByEdge args) {
    const auto& [edges, ends, ranks, starts, by_target, places, by_edge] = args;
    const u64 edge = edges.own();
    if (edge >= edges.end) return;
    const u32 lower = min(ranks[ends[edge].x], ranks[ends[edge].y]);
    by_edge[edge] = by_target[4 * u64(starts[lower]) + places[edge]];
}
