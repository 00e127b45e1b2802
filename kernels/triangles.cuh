// What building a ranked graph and counting on it agree on.
#pragma once
#include "common.cuh"

// A vertex with at most this many quads of targets is light: one warp takes it, not a block.
constexpr u32 LIGHT_QUADS = 8;
