#include "threads.h"

#include <algorithm>

Index threadIdx, blockIdx, blockDim, gridDim;
alignas(16) unsigned char dynamic_shared[SHARED_MEMORY];

// Saves the registers and the stack pointer in `from`, and goes on where `to` was saved.
// `swapcontext` does the same, but with a system call that would take most of a kernel's time.
extern "C" void switch_stack(void** from, void* to);
asm(R"(
    .text
switch_stack:
    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
    pop %rax
    jmp *%rax
)");

namespace {

constexpr unsigned WARP = 32, MAX_THREADS = 1024, SAVED_REGISTERS = 6;
// Not a power of two, or the tops of all stacks would compete for the same lines of the cache.
constexpr std::size_t STACK_SLOTS = (32 << 10) / sizeof(void*) + 40;

enum class State { READY, WAITS_FOR_WARP, WAITS_FOR_BLOCK, ENDED };

struct Thread {
    State state;
    void* saved;
    alignas(16) void* stack[STACK_SLOTS];
};

Thread threads[MAX_THREADS];
void* scheduler;
Kernel running_kernel;
const void* running_parameter;
// Of the running warp: what its lanes give to this exchange, and what they gave to the last.
LaneValues given, exchanged;

void pause(State state) {
    Thread& own = threads[threadIdx.x];
    own.state = state;
    switch_stack(&own.saved, scheduler);
}

void run_thread() {
    running_kernel(running_parameter);
    pause(State::ENDED);
}

// Lays the stack out as if the thread had been paused at the start of `run_thread`.
void start(Thread& thread) {
    void** entry = thread.stack + STACK_SLOTS - 2;
    *entry = reinterpret_cast<void*>(run_thread);
    thread.saved = entry - SAVED_REGISTERS;
    thread.state = State::READY;
}

// Makes those of some threads ready that are in `state`. Returns whether there were any.
bool release(unsigned first, unsigned end, State state) {
    bool has_any = false;
    for (unsigned index = first; index < end; ++index) {
        if (threads[index].state != state) continue;
        threads[index].state = State::READY;
        has_any = true;
    }
    return has_any;
}

// Until each lane has ended or waits for the block. False if that can never be.
bool run_warp(unsigned first, unsigned end) {
    const auto waits_for_block = [](const Thread& it) {
        return it.state == State::WAITS_FOR_BLOCK;
    };
    for (;;) {
        given = {};
        for (unsigned index = first; index < end; ++index) {
            threadIdx.x = index;
            if (threads[index].state == State::READY)
                switch_stack(&scheduler, threads[index].saved);
        }
        if (!release(first, end, State::WAITS_FOR_WARP)) return true;
        if (std::any_of(threads + first, threads + end, waits_for_block)) return false;
        exchanged = given;
    }
}

bool run_block() {
    std::for_each(threads, threads + blockDim.x, start);
    do {
        for (unsigned first = 0; first < blockDim.x; first += WARP) {
            if (!run_warp(first, std::min(first + WARP, blockDim.x))) return false;
        }
    } while (release(0, blockDim.x, State::WAITS_FOR_BLOCK));
    return true;
}

}  // namespace

bool run_grid(Kernel kernel, const void* parameter, Index blocks, unsigned threads_in_block) {
    running_kernel = kernel;
    running_parameter = parameter;
    gridDim = blocks;
    blockDim = {threads_in_block, 1};
    for (blockIdx.y = 0; blockIdx.y < blocks.y; ++blockIdx.y) {
        for (blockIdx.x = 0; blockIdx.x < blocks.x; ++blockIdx.x) {
            if (!run_block()) return false;
        }
    }
    return true;
}

void wait_for_block() {
    pause(State::WAITS_FOR_BLOCK);
}

const LaneValues& exchange_in_warp(std::uint64_t value) {
    given[threadIdx.x % WARP] = value;
    pause(State::WAITS_FOR_WARP);
    return exchanged;
}
