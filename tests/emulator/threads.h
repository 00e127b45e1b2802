// A launch on one thread of the host: blocks run one after another, and their threads take turns.
#pragma once
#include <array>
#include <cstddef>
#include <cstdint>

struct Index {
    unsigned x, y;
};
extern Index threadIdx, blockIdx, blockDim, gridDim;

constexpr std::size_t SHARED_MEMORY = 64 << 10;
// What a kernel declares as `extern __shared__`.
extern unsigned char dynamic_shared[SHARED_MEMORY];

using Kernel = void (*)(const void* parameter);
using LaneValues = std::array<std::uint64_t, 32>;

// False if some threads wait for their warp while others of it wait for the block.
bool run_grid(Kernel kernel, const void* parameter, Index blocks, unsigned threads);

void wait_for_block();
// Waits for the warp, and gives the value of each lane. That of a lane that has ended is 0.
const LaneValues& exchange_in_warp(std::uint64_t value);
