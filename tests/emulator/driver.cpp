// The driver of a small card without tensor cores, whose memory is the host's. Each call has taken
// effect when it returns.
#include <dlfcn.h>
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "threads.h"

namespace {

enum Status { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_FOUND = 500, FAILED = 719 };
enum Attribute { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, MOST_SHARED_MEMORY = 97 };
constexpr std::size_t MEMORY = 4ull << 30, ALIGNMENT = 256;
// Fills new memory, so that a kernel which counts on zeros gives a wrong answer.
constexpr int GARBAGE = 0xA5;

using Clock = std::chrono::steady_clock;
std::mutex stream;
std::atomic<std::size_t> allocated;

template <typename T, typename Value>
Status give(T* out, Value value) {
    *out = value;
    return SUCCESS;
}

}  // namespace

extern "C" {

Status cuDriverGetVersion(int* version) {
    return give(version, 12000);
}
Status cuDeviceGetCount(int* count) {
    return give(count, 1);
}
Status cuDeviceGet(int* device) {
    return give(device, 0);
}
Status cuDeviceGetName(char* name) {
    std::strcpy(name, "Emulator");
    return SUCCESS;
}
Status cuDeviceTotalMem_v2(std::size_t* bytes) {
    return give(bytes, MEMORY);
}
Status cuDeviceGetAttribute(int* value, Attribute attribute) {
    switch (attribute) {
        case MULTIPROCESSORS:
            return give(value, 4);
        case MAJOR:
            return give(value, 7);
        case MINOR:
            return give(value, 5);
        case MOST_SHARED_MEMORY:
            return give(value, SHARED_MEMORY);
    }
    return INVALID_VALUE;
}

Status cuEventCreate(Clock::time_point** event) {
    return give(event, new Clock::time_point);
}
Status cuEventDestroy_v2(Clock::time_point* event) {
    delete event;
    return SUCCESS;
}
Status cuEventRecord(Clock::time_point* event) {
    return give(event, Clock::now());
}
Status cuEventElapsedTime(float* ms, Clock::time_point* start, Clock::time_point* end) {
    return give(ms, std::chrono::duration<float, std::milli>(*end - *start).count());
}

Status cuMemGetInfo_v2(std::size_t* left, std::size_t* total) {
    *total = MEMORY;
    return give(left, MEMORY - allocated);
}
Status cuMemAlloc_v2(void** memory, std::size_t len) {
    if (len > MEMORY - allocated || posix_memalign(memory, ALIGNMENT, len)) return OUT_OF_MEMORY;
    allocated += malloc_usable_size(std::memset(*memory, GARBAGE, len));
    return SUCCESS;
}
Status cuMemFree_v2(void* memory) {
    allocated -= malloc_usable_size(memory);
    std::free(memory);
    return SUCCESS;
}
Status cuMemHostAlloc(void** memory, std::size_t len) {
    return give(memory, std::calloc(len, 1));
}
Status cuMemFreeHost(void* memory) {
    std::free(memory);
    return SUCCESS;
}
Status cuMemsetD8Async(void* to, unsigned char byte, std::size_t len) {
    std::memset(to, byte, len);
    return SUCCESS;
}
Status cuMemcpyDtoDAsync_v2(void* to, const void* from, std::size_t len) {
    std::memmove(to, from, len);
    return SUCCESS;
}
Status cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t len) {
    return cuMemcpyDtoDAsync_v2(to, from, len);
}
Status cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t len) {
    return cuMemcpyDtoDAsync_v2(to, from, len);
}

// The PTX is ignored: this library has each kernel, compiled from its source.
Status cuModuleGetFunction(void** function, void*, const char* name) {
    *function = dlsym(RTLD_DEFAULT, name);
    return *function ? SUCCESS : NOT_FOUND;
}
Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks) {
    return give(blocks, 1);
}
Status cuLaunchKernel(Kernel kernel, unsigned x, unsigned y, unsigned, unsigned threads, unsigned,
                      unsigned, unsigned shared, void*, void** parameters) {
    if (x == 0 || y == 0 || y > 65535 || threads > 1024 || shared > SHARED_MEMORY) {
        return INVALID_VALUE;
    }
    const std::lock_guard turn(stream);
    std::memset(dynamic_shared, GARBAGE, shared);
    return run_grid(kernel, parameters[0], {x, y}, threads) ? SUCCESS : FAILED;
}

#define DOES_NOTHING(name) \
    Status name() {        \
        return SUCCESS;    \
    }
DOES_NOTHING(cuInit)
DOES_NOTHING(cuDevicePrimaryCtxRetain)
DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuCtxCreate_v2)
DOES_NOTHING(cuCtxDestroy_v2)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuStreamCreate)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuModuleLoadData)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuFuncSetAttribute)

}  // extern "C"
