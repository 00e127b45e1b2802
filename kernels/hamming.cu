// Hamming pairs by popcount: collapsing equal codes, bucketing, and comparing within buckets.
// Input codes are `words` 64-bit words each, record after record.
#include "hamming.cuh"

// `mask` may be null.
INLINE u64 hash_code(const u64* code, u32 words, const u64* mask) {
    u64 hash = 0;
    for (u32 word = 0; word < words; ++word) {
        hash = scramble(hash + (mask ? code[word] & mask[word] : code[word]));
    }
    return hash;
}

struct InsertCodes {
    Items records;
    const u64* codes;
    u32 words;
    u32* slots;
    u64 slot_count;
    u32* slot_of;
};

// Finds each record's slot in a hash set of codes. A slot ends up holding its first record.
KERNEL void insert_codes(const InsertCodes args) {
    const auto& [records, codes, words, slots, slot_count, slot_of] = args;
    const u64 record = records.own();
    if (record >= records.end) return;
    const u64* code = codes + record * words;
    u64 slot = __umul64hi(hash_code(code, words, nullptr), slot_count);
    for (;; slot = slot + 1 == slot_count ? 0 : slot + 1) {
        const u32 holder = atomicCAS(slots + slot, NONE, record);
        if (holder == NONE) break;
        u32 word = 0;
        while (word < words && codes[u64(holder) * words + word] == code[word]) ++word;
        if (word < words) continue;
        if (record < holder) atomicMin(slots + slot, record);
        break;
    }
    slot_of[record] = slot;
}

struct SeparateCopies {
    Items records;
    const u32* slots;
    const u32* slot_of;
    u32* firsts;
    u64* copies;
    u32* copy_counts;
    u32* lens;
};

// Lists first records, and copies as `first << 32 | record`. `lens` counts the two lists.
KERNEL void separate_copies(const SeparateCopies args) {
    const auto& [records, slots, slot_of, firsts, copies, copy_counts, lens] = args;
    const u64 record = records.own();
    if (record >= records.end) return;
    const u32 first = slots[slot_of[record]];
    if (first == record) {
        firsts[atomicAdd(lens, 1)] = first;
    } else {
        copies[atomicAdd(lens + 1, 1)] = u64(first) << 32 | record;
        atomicAdd(copy_counts + first, 1);
    }
}

// The distinct codes, on their way from `firsts` to a `Side`.
struct Arranging {
    Items items;
    const u64* codes;
    u32 words;
    const u32* firsts;
    u64 len;
    // In the order of `firsts` at first, and in bucket order once the codes are gathered.
    u32* keys;

    INLINE const u64* code_of(u32 record) const { return codes + u64(record) * words; }
};

struct KeyByMask {
    Arranging arranging;
    const u64* mask;
    u32 key_bits;
};

KERNEL void key_by_mask(const KeyByMask args) {
    const Arranging& all = args.arranging;
    const u64 item = all.items.own();
    if (item >= all.items.end) return;
    const u64 hash = hash_code(all.code_of(all.firsts[item]), all.words, args.mask);
    all.keys[item] = hash >> (64 - args.key_bits);
}

KERNEL void key_by_weight(const Arranging all) {
    const u64 item = all.items.own();
    if (item >= all.items.end) return;
    const u64* code = all.code_of(all.firsts[item]);
    u32 weight = 0;
    for (u32 word = 0; word < all.words; ++word) weight += __popcll(code[word]);
    all.keys[item] = weight;
}

struct Placing {
    Arranging arranging;
    // Each item's place at first, and each place's record once the codes are gathered.
    u32* places;
    // Record and key, by place.
    uint2* placed;
    u64* planes;
};

// Scattered writes cost far more than scattered reads, so only this one word is scattered.
KERNEL void place_records(const Placing args) {
    const Arranging& all = args.arranging;
    const u64 item = all.items.own();
    if (item < all.items.end) args.placed[args.places[item]] = {all.firsts[item], all.keys[item]};
}

KERNEL void gather_codes(const Placing args) {
    const Arranging& all = args.arranging;
    const u64 place = all.items.own();
    if (place >= all.items.end) return;
    const uint2 own = args.placed[place];
    for (u32 word = 0; word < all.words; ++word) {
        args.planes[word * all.len + place] = all.code_of(own.x)[word];
    }
    args.places[place] = own.x;
    all.keys[place] = own.y;
}

struct Crowding {
    // The sum over buckets of rows times columns.
    u64 products;
    // Of any bucket that has a row.
    u64 most_columns;
};

struct CountCandidates {
    Items buckets;
    const u32* row_starts;
    const u32* column_starts;
    Crowding* crowding;
};

// Each thread takes many buckets, so that few of them meet at the totals.
KERNEL void count_candidates(const CountCandidates args) {
    const auto& [buckets, row_starts, column_starts, crowding] = args;
    u64 products = 0;
    u32 most_columns = 0;
    for (u64 bucket = buckets.own(); bucket < buckets.end; bucket += thread_count()) {
        const u32 rows = row_starts[bucket + 1] - row_starts[bucket];
        const u32 columns = column_starts[bucket + 1] - column_starts[bucket];
        products += u64(rows) * columns;
        if (rows > 0) most_columns = max(most_columns, columns);
    }
    add_to_total(&crowding->products, products);
    for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
        most_columns = max(most_columns, __shfl_xor_sync(ALL_LANES, most_columns, distance));
    }
    if (lane() == 0 && most_columns > __ldcg(&crowding->most_columns)) {
        atomicMax(&crowding->most_columns, most_columns);
    }
}

// A tile has a row for each thread. Its columns are counted from the first that the row meets.
struct Join {
    Comparison comparison;
    const u32* column_starts;
    const u64* block_masks;
    // The table's blocks in rising order, each plus one, 16 bits apiece from the low end.
    u64 table_blocks;
};

// A pair belongs to the table whose blocks are the first ones in which its codes agree.
INLINE bool belongs_to_table(const Join& join, u32 row, u32 column) {
    const Comparison& all = join.comparison;
    u64 blocks = join.table_blocks;
#pragma unroll 1
    for (u32 block = 0; blocks != 0; ++block) {
        u64 difference = 0;
#pragma unroll 1
        for (u32 word = 0; word < all.words && difference == 0; ++word) {
            difference = (all.rows.word(word, row) ^ all.columns.word(word, column)) &
                         join.block_masks[block * all.words + word];
        }
        const bool is_in_table = (blocks & 0xFFFF) == block + 1;
        if (is_in_table != (difference == 0)) return false;
        if (is_in_table) blocks >>= 16;
    }
    return true;
}

// A thread holds the first `HEAD` words of a row and slides over its columns. Its neighbours read
// the same ones, so each is fetched once and then comes from the L1 cache.
template <u32 HEAD>
INLINE void join_row(const Join& join, u32 row, u32 first, u32 end, Tally& tally) {
    constexpr u32 BATCH = HEAD == 1 ? 4 : 2;
    const Comparison& all = join.comparison;
    u64 head[HEAD];
#pragma unroll
    for (u32 word = 0; word < HEAD; ++word) head[word] = all.rows.word(word, row);
    for (; first < end; first += BATCH) {
        u32 head_bits[BATCH] = {}, least = NONE;
#pragma unroll
        for (u32 item = 0; item < BATCH; ++item) {
            const u32 column = min(first + item, end - 1);
#pragma unroll
            for (u32 word = 0; word < HEAD; ++word) {
                head_bits[item] += __popcll(head[word] ^ all.columns.word(word, column));
            }
            least = min(least, head_bits[item]);
        }
        if (least > all.radius_bits) continue;
#pragma unroll
        for (u32 item = 0; item < BATCH; ++item) {
            const u32 column = first + item;
            u32 bits = column < end ? head_bits[item] : NONE;
#pragma unroll 1
            for (u32 word = HEAD; HEAD > 1 && word < all.words && bits <= all.radius_bits; ++word) {
                bits += __popcll(all.rows.word(word, row) ^ all.columns.word(word, column));
            }
            if (bits <= all.radius_bits && belongs_to_table(join, row, column)) {
                tally.add(row, column, bits);
            }
        }
    }
}

template <u32 HEAD>
INLINE void join_tile(const Join& join) {
    const Comparison& all = join.comparison;
    const Tile tile = all.tiles.at(blockIdx.x);
    if (tile.is_padding()) return;
    Tally tally{all};
    tally.open();
    const u32 row = tile.row * THREADS + threadIdx.x;
    if (row < all.rows.len) {
        const u32 key = all.rows.keys[row];
        const u32 first_met = all.is_self ? row + 1 : join.column_starts[key];
        const u32 first = first_met + tile.column * all.tile_columns;
        const u32 end = min(first + all.tile_columns, join.column_starts[key + 1]);
        join_row<HEAD>(join, row, first, end, tally);
    }
    tally.close();
}

KERNEL void __launch_bounds__(THREADS) join_64(const Join join) {
    join_tile<1>(join);
}
KERNEL void __launch_bounds__(THREADS, 4) join_128(const Join join) {
    join_tile<2>(join);
}
KERNEL void __launch_bounds__(THREADS, 4) join_256(const Join join) {
    join_tile<4>(join);
}
