// Hamming pairs by popcount: collapsing equal codes, bucketing, and comparing within buckets.
// Input codes are `words` 64-bit words each, record after record.
#include "hamming.cuh"

constexpr u32 JOIN_THREADS = 256;

// `mask` may be null.
INLINE u64 hash_code(const u64* code, u32 words, const u64* mask) {
    u64 hash = 0;
    for (u32 word = 0; word < words; ++word) {
        hash = scramble(hash + (mask ? code[word] & mask[word] : code[word]));
    }
    return hash;
}

// Finds each record's slot in a hash set of codes. A slot ends up holding its first record.
KERNEL void insert_codes(const u64* codes, u32 words, u64 len, u32* slots, u64 slot_count,
                         u32* slot_of) {
    const u64 record = thread_index();
    if (record >= len) return;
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

// Lists first records, and copies as `first << 32 | record`. `lens` counts the two lists.
KERNEL void separate_copies(const u32* slots, const u32* slot_of, u64 len, u32* firsts, u64* copies,
                            u32* copy_counts, u32* lens) {
    const u64 record = thread_index();
    if (record >= len) return;
    const u32 first = slots[slot_of[record]];
    if (first == record) {
        firsts[atomicAdd(lens, 1)] = first;
    } else {
        copies[atomicAdd(lens + 1, 1)] = u64(first) << 32 | record;
        atomicAdd(copy_counts + first, 1);
    }
}

KERNEL void key_by_mask(const u64* codes, u32 words, const u32* records, u64 len, u32* keys,
                        const u64* mask, u32 key_bits) {
    const u64 item = thread_index();
    if (item >= len) return;
    keys[item] = hash_code(codes + u64(records[item]) * words, words, mask) >> (64 - key_bits);
}

KERNEL void key_by_weight(const u64* codes, u32 words, const u32* records, u64 len, u32* keys) {
    const u64 item = thread_index();
    if (item >= len) return;
    u32 weight = 0;
    for (u32 word = 0; word < words; ++word) {
        weight += __popcll(codes[u64(records[item]) * words + word]);
    }
    keys[item] = weight;
}

// Scattered writes cost far more than scattered reads, so only this one word is scattered.
KERNEL void place_records(const u32* records, const u32* keys, const u32* places, u64 len,
                          uint2* placed) {
    const u64 item = thread_index();
    if (item < len) placed[places[item]] = {records[item], keys[item]};
}

KERNEL void gather_codes(const u64* codes, u32 words, const uint2* placed, u64 len, u64* planes,
                         u32* records, u32* keys) {
    const u64 place = thread_index();
    if (place >= len) return;
    const uint2 own = placed[place];
    for (u32 word = 0; word < words; ++word) {
        planes[word * len + place] = codes[u64(own.x) * words + word];
    }
    records[place] = own.x;
    keys[place] = own.y;
}

// The sum over buckets of rows times columns.
KERNEL void count_candidates(const u32* row_starts, const u32* column_starts, u64 buckets,
                             u64* total) {
    u64 sum = 0;
    for (u64 bucket = thread_index(); bucket < buckets; bucket += thread_count()) {
        sum += u64(row_starts[bucket + 1] - row_starts[bucket]) *
               (column_starts[bucket + 1] - column_starts[bucket]);
    }
    add_to_total(total, sum);
}

struct Join {
    Side rows;
    Side columns;
    const u32* column_starts;
    u32 words;
    u32 radius_bits;
    // Rows and columns are one list, and a row meets only the columns after it.
    bool is_self;
    const u64* block_masks;
    // The table's blocks in rising order, each plus one, 16 bits apiece from the low end.
    u64 table_blocks;
    const Findings* findings;
    // A launch takes every `round_count`th tile of rows, which spreads a crowded bucket over all.
    u32 round;
    u32 round_count;
};

// A pair belongs to the table whose blocks are the first ones in which its codes agree.
INLINE bool belongs_to_table(const Join& join, u32 row, u32 column) {
    u64 blocks = join.table_blocks;
    for (u32 block = 0; blocks != 0; ++block) {
        u64 difference = 0;
        for (u32 word = 0; word < join.words && difference == 0; ++word) {
            difference = (join.rows.word(word, row) ^ join.columns.word(word, column)) &
                         join.block_masks[block * join.words + word];
        }
        const bool is_in_table = (blocks & 0xFFFF) == block + 1;
        if (is_in_table != (difference == 0)) return false;
        if (is_in_table) blocks >>= 16;
    }
    return true;
}

// A thread holds the first `HEAD` words of a row and slides over its bucket. Its neighbours read
// the same columns, so each tile of them is fetched once and then comes from the L1 cache.
template <u32 HEAD>
INLINE void join_buckets(const Join& join) {
    constexpr u32 BATCH = HEAD == 1 ? 4 : 2;
    __shared__ Tally tally;
    tally.open();
    const u64 row = (u64(blockIdx.x) * join.round_count + join.round) * JOIN_THREADS + threadIdx.x;
    if (row < join.rows.len) {
        u64 head[HEAD];
#pragma unroll
        for (u32 word = 0; word < HEAD; ++word) head[word] = join.rows.word(word, row);
        const u32 key = join.rows.keys[row], end = join.column_starts[key + 1];
        for (u32 first = join.is_self ? row + 1 : join.column_starts[key]; first < end;
             first += BATCH) {
            u32 close = 0;
#pragma unroll
            for (u32 item = 0; item < BATCH; ++item) {
                u32 bits = 0;
#pragma unroll
                for (u32 word = 0; word < HEAD; ++word) {
                    bits +=
                        __popcll(head[word] ^ join.columns.word(word, min(first + item, end - 1)));
                }
                close |= (bits <= join.radius_bits) << item;
            }
            for (; close != 0; close &= close - 1) {
                const u32 column = first + __ffs(close) - 1;
                if (column >= end) break;
                u32 bits = 0;
                for (u32 word = 0; word < join.words && bits <= join.radius_bits; ++word) {
                    bits += __popcll(join.rows.word(word, row) ^ join.columns.word(word, column));
                }
                if (bits > join.radius_bits || !belongs_to_table(join, row, column)) continue;
                tally.add(*join.findings, join.rows.records[row], join.columns.records[column],
                          bits);
            }
        }
    }
    tally.close(*join.findings);
}

#define JOIN_KERNEL(name, HEAD)                                                                   \
    KERNEL void __launch_bounds__(JOIN_THREADS) name(                                             \
        const u64* row_planes, const u32* row_records, const u32* row_keys, u64 rows,             \
        const u64* column_planes, const u32* column_records, const u32* column_keys, u64 columns, \
        u32 words, u32 radius_bits, bool is_self, const Findings* findings, u32 round,            \
        u32 round_count, const u32* column_starts, const u64* block_masks, u64 table_blocks) {    \
        join_buckets<HEAD>({{row_planes, row_records, row_keys, rows},                            \
                            {column_planes, column_records, column_keys, columns},                \
                            column_starts,                                                        \
                            words,                                                                \
                            radius_bits,                                                          \
                            is_self,                                                              \
                            block_masks,                                                          \
                            table_blocks,                                                         \
                            findings,                                                             \
                            round,                                                                \
                            round_count});                                                        \
    }

JOIN_KERNEL(join_64, 1)
JOIN_KERNEL(join_128, 2)
JOIN_KERNEL(join_256, 4)
