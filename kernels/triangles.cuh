// What building a ranked graph and counting on it agree on.
#pragma once
#include "slices.cuh"

// A vertex with at most this many quads of targets is light: one warp takes it, not a block.
constexpr u32 LIGHT_QUADS = 8;
// A vertex with more targets than this is huge: it is cut into parts, which several blocks take.
constexpr u32 MAX_HEAVY_TARGETS = 2048;
