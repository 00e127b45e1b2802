// The share of a job that one launch takes. The host's slicer keeps it short, since a launch cannot
// be cancelled and a card that drives a display is reset after a long one.
#pragma once
#include "common.cuh"

// For kernels with a thread for each item. `start` is a multiple of the block's size.
struct Items {
    u64 start;
    u64 end;

    // At or past `end` for the spare threads of the last block.
    INLINE u64 own() const { return start + thread_index(); }
};

struct Tile {
    u32 row;
    u32 column;

    INLINE bool is_padding() const { return row == NONE; }
};

// `count` tiles of a table whose tiles differ in cost. A group is 2^group_bits neighbours, which
// share what they read through the cache. The groups are taken in steps of `stride`, so each launch
// gets a fair sample of the table, and its time predicts that of the next.
struct Tiles {
    u64 first;
    u64 count;
    u64 rows;
    u64 columns;
    u64 groups;
    u64 stride;
    u32 group_bits;

    INLINE Tile at(u64 index) const {
        u64 place = first + index;
        if (stride > 1) {
            const u64 group = place >> group_bits;
            place += (group * stride % groups - group) << group_bits;
        }
        if (place >= rows * columns) return {NONE, NONE};
        return columns == 1 ? Tile{u32(place), 0} : Tile{u32(place % rows), u32(place / rows)};
    }
};
