// Counts each triangle u < v < w of a ranked graph once, at u: the targets of u go into a set in
// shared memory, and the targets of each target v are looked up in it.
#include "triangles.cuh"

constexpr u32 THREADS = 256;
constexpr u32 WARPS = THREADS / WARP;
// What a block's set holds at once.
constexpr u32 SET_TARGETS = 1024;
// Most lookups are for the vertices of highest rank, which a bitmap answers in one step.
constexpr u32 TOP_RANKS = 1 << 17;

struct Graph {
    const u32* starts;
    const uint4* quads;
    u32 vertices;
    // Null unless triangles are also counted for each vertex.
    u64* by_rank;
    u64* total;

    INLINE const u32* targets(u32 vertex) const {
        return reinterpret_cast<const u32*>(quads + starts[vertex]);
    }
    INLINE u32 quad_count(u32 vertex) const { return starts[vertex + 1] - starts[vertex]; }
};

// An open-addressed set that `MEMBERS` threads fill together. It is never more than half full.
template <u32 SLOT_BITS, u32 MEMBERS, bool PER_VERTEX>
struct TargetSet {
    static constexpr u32 SLOTS = 1 << SLOT_BITS;
    u32 slots[SLOTS];
    u32 hits[PER_VERTEX ? SLOTS : 1];

    static INLINE u32 home(u32 vertex) { return vertex * 0x9E3779B1 >> (32 - SLOT_BITS); }

    INLINE void clear() {
        for (u32 slot = threadIdx.x % MEMBERS; slot < SLOTS; slot += MEMBERS) {
            slots[slot] = NONE;
            if (PER_VERTEX) hits[slot] = 0;
        }
    }

    INLINE void insert(u32 vertex) {
        u32 slot = home(vertex);
        while (atomicCAS(slots + slot, NONE, vertex) != NONE) slot = (slot + 1) % SLOTS;
    }

    INLINE u32 count(u32 vertex) {
        for (u32 slot = home(vertex);; slot = (slot + 1) % SLOTS) {
            const u32 holder = slots[slot];
            if (holder == NONE) return 0;
            if (holder != vertex) continue;
            if (PER_VERTEX) atomicAdd(hits + slot, 1);
            return 1;
        }
    }

    INLINE void credit_hits(u64* by_rank) {
        for (u32 slot = threadIdx.x % MEMBERS; PER_VERTEX && slot < SLOTS; slot += MEMBERS) {
            if (hits[slot] > 0) atomicAdd(by_rank + slots[slot], hits[slot]);
        }
    }
};

// Looks up all targets of the lanes' vertices `middle` (or NONE), `LANES` lanes to a vertex.
// Only the first `active` lanes hold a vertex. Returns this lane's share of the hits.
template <u32 LANES, bool PER_VERTEX, typename Count>
INLINE u32 look_up_targets(const Graph& graph, u32 middle, u32 active, Count count) {
    const u32 own_start = middle == NONE ? 0 : graph.starts[middle];
    const u32 own_end = middle == NONE ? 0 : graph.starts[middle + 1];
    u32 total = 0;
    for (u32 first = 0; first < active; first += WARP / LANES) {
        const u32 owner = first + lane() / LANES;
        const u32 start = __shfl_sync(ALL_LANES, own_start, owner);
        const u32 end = __shfl_sync(ALL_LANES, own_end, owner);
        u32 hits = 0;
        for (u32 index = start + lane() % LANES; index < end; index += LANES) {
            const uint4 quad = __ldg(graph.quads + index);
            hits += count(quad.x) + count(quad.y) + count(quad.z) + count(quad.w);
        }
        total += hits;
        if (PER_VERTEX) {
            hits = lane_sum<LANES>(hits);
            const u32 vertex = __shfl_sync(ALL_LANES, middle, owner);
            if (lane() % LANES == 0 && hits > 0) atomicAdd(graph.by_rank + vertex, hits);
        }
    }
    return total;
}

// The vertices of a tile, which the warps of a block take in turn.
constexpr u32 LIGHT_TILE = 32;

struct LightCount {
    Graph graph;
    Tiles tiles;
};

template <bool PER_VERTEX>
INLINE void count_by_warps(const LightCount& args) {
    __shared__ TargetSet<8, WARP, PER_VERTEX> sets[WARPS];
    auto& set = sets[threadIdx.x / WARP];
    const Graph& graph = args.graph;
    u64 sum = 0;
    const auto count_at = [&](u32 lowest) {
        const u32 quads = graph.quad_count(lowest);
        if (quads == 0 || quads > LIGHT_QUADS) return;
        const u32 target = lane() < 4 * quads ? graph.targets(lowest)[lane()] : NONE;
        const u32 targets = __popc(__ballot_sync(ALL_LANES, target != NONE));
        if (targets < 2) return;
        set.clear();
        __syncwarp();
        if (target != NONE) set.insert(target);
        __syncwarp();
        const auto count = [&](u32 vertex) { return set.count(vertex); };
        const u32 hits = look_up_targets<8, PER_VERTEX>(graph, target, targets, count);
        sum += hits;
        __syncwarp();
        if (PER_VERTEX) add_to_total(graph.by_rank + lowest, hits);
        set.credit_hits(graph.by_rank);
    };
    for (u64 index = blockIdx.x; index < args.tiles.count; index += gridDim.x) {
        const u64 first = u64(args.tiles.at(index).row) * LIGHT_TILE;
        const u64 end = min(first + LIGHT_TILE, u64(graph.vertices));
#pragma unroll 1
        for (u64 lowest = first + threadIdx.x / WARP; lowest < end; lowest += WARPS)
            count_at(lowest);
    }
    add_to_total(graph.total, sum);
}

// A row of tiles is a vertex. With `cuts` above 1, its targets are cut into that many runs of
// SET_TARGETS, and a column is one run for the set with one run of middle vertices.
struct HeavyCount {
    Graph graph;
    Tiles tiles;
    const u32* vertices;
    u32 cuts;
    // How many of the tiles have been taken; 0 at the launch.
    u32* taken;
};

// The triangles at `lowest` whose highest and middle vertices are in these ranges of its targets.
struct Part {
    u32 lowest;
    u32 set_start;
    u32 set_end;
    u32 middle_start;
    u32 middle_end;
};

// The next part that is not empty; one whose `lowest` is NONE if there are no more.
INLINE Part take_part(const HeavyCount& args) {
    for (u32 index; (index = atomicAdd(args.taken, 1)) < args.tiles.count;) {
        const Tile tile = args.tiles.at(index);
        if (tile.is_padding()) continue;
        const u32 lowest = args.vertices[tile.row], len = 4 * args.graph.quad_count(lowest);
        if (args.cuts == 1) return {lowest, 0, len, 0, len};
        const u32 set = tile.column / args.cuts * SET_TARGETS;
        const u32 middle = tile.column % args.cuts * SET_TARGETS;
        if (set >= len || middle >= len) continue;
        return {lowest, set, min(set + SET_TARGETS, len), middle, min(middle + SET_TARGETS, len)};
    }
    return {NONE};
}

template <bool PER_VERTEX>
INLINE void count_by_blocks(const HeavyCount& args) {
    __shared__ TargetSet<11, THREADS, PER_VERTEX> set;
    static_assert(decltype(set)::SLOTS == 2 * SET_TARGETS);
    // The last word stays zero, for the padding.
    __shared__ u32 top[TOP_RANKS / 32 + 1];
    __shared__ Part next_part;
    const Graph& graph = args.graph;
    const u32 first_top = graph.vertices - min(graph.vertices, TOP_RANKS);
    for (u32 word = threadIdx.x; word <= TOP_RANKS / 32; word += THREADS) top[word] = 0;
    const auto count = [&](u32 vertex) -> u32 {
        if (vertex < first_top) return set.count(vertex);
        const u32 bit = min(vertex - first_top, TOP_RANKS);
        const u32 is_member = top[bit / 32] >> bit % 32 & 1;
        return PER_VERTEX && is_member ? set.count(vertex) : is_member;
    };

    u64 sum = 0;
    for (;;) {
        if (threadIdx.x == 0) next_part = take_part(args);
        __syncthreads();
        const auto [lowest, set_start, set_end, middle_start, middle_end] = next_part;
        if (lowest == NONE) break;
        const u32* targets = graph.targets(lowest);
        u64 hits = 0;
        // More targets than the set holds are taken a slice at a time.
        for (u32 slice = set_start; slice < set_end; slice += SET_TARGETS) {
            const u32 slice_end = min(slice + SET_TARGETS, set_end);
            set.clear();
            __syncthreads();
            for (u32 at = slice + threadIdx.x; at < slice_end; at += THREADS) {
                const u32 target = targets[at], bit = target - first_top;
                if (target == NONE) continue;
                if (target >= first_top) atomicOr(top + bit / 32, 1u << bit % 32);
                if (target < first_top || PER_VERTEX) set.insert(target);
            }
            __syncthreads();
            for (u32 first = middle_start + threadIdx.x / WARP; first < middle_end;
                 first += THREADS) {
                const u32 at = first + lane() * WARPS;
                const u32 active = min((middle_end - first + WARPS - 1) / WARPS, WARP);
                const u32 middle = at < middle_end ? targets[at] : NONE;
                hits += look_up_targets<16, PER_VERTEX>(graph, middle, active, count);
            }
            __syncthreads();
            set.credit_hits(graph.by_rank);
            for (u32 at = slice + threadIdx.x; at < slice_end; at += THREADS) {
                const u32 target = targets[at];
                if (target != NONE && target >= first_top) {
                    atomicAnd(top + (target - first_top) / 32, 0);
                }
            }
        }
        if (PER_VERTEX) add_to_total(graph.by_rank + lowest, hits);
        sum += hits;
    }
    add_to_total(graph.total, sum);
}

KERNEL void __launch_bounds__(THREADS) count_light(const LightCount args) {
    count_by_warps<false>(args);
}
KERNEL void __launch_bounds__(THREADS) count_light_per_vertex(const LightCount args) {
    count_by_warps<true>(args);
}
KERNEL void __launch_bounds__(THREADS) count_heavy(const HeavyCount args) {
    count_by_blocks<false>(args);
}
KERNEL void __launch_bounds__(THREADS) count_heavy_per_vertex(const HeavyCount args) {
    count_by_blocks<true>(args);
}
