// A driver for one card whose memory is the host's and whose kernels do nothing. The first context
// is lost at its first launch. With CANNOT_RESTART defined, no other can be made.
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, UNKNOWN = 999 };
enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76 };
static int is_lost, contexts;
static int status(void) {
    return is_lost ? UNKNOWN : SUCCESS;
}

int cuDriverGetVersion(int *version) {
    return *version = 12000, SUCCESS;
}
int cuInit(void) {
    return SUCCESS;
}
int cuDeviceGetCount(int *count) {
    return *count = 1, SUCCESS;
}
int cuDeviceGet(int *device) {
    return *device = 0, SUCCESS;
}
int cuDeviceGetName(char *name) {
    return strcpy(name, "Mock"), SUCCESS;
}
int cuDeviceTotalMem_v2(size_t *bytes) {
    return *bytes = 1 << 30, SUCCESS;
}
int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == MULTIPROCESSORS               ? 30
             : attribute == MAJOR || attribute == MINOR ? 8
                                                        : 65536;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void) {
    return ++contexts, SUCCESS;
}
int cuDevicePrimaryCtxRelease_v2(void) {
    return SUCCESS;
}
#ifdef CANNOT_RESTART
int cuCtxCreate_v2(void) {
    return UNKNOWN;
}
#else
int cuCtxCreate_v2(void) {
    return ++contexts, is_lost = 0, SUCCESS;
}
#endif
int cuLaunchKernel(void) {
    return is_lost = contexts == 1, status();
}

int cuMemGetInfo_v2(size_t *left) {
    return *left = 1 << 30, status();
}
int cuMemAlloc_v2(void **memory, size_t len) {
    return *memory = calloc(len, 1), status();
}
int cuMemHostAlloc(void **memory, size_t len) {
    return cuMemAlloc_v2(memory, len);
}
int cuMemsetD8Async(void *to, int byte, size_t len) {
    return memset(to, byte, len), status();
}
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t len) {
    return memcpy(to, from, len), status();
}
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t len) {
    return memcpy(to, from, len), status();
}

#define DOES_NOTHING(name) \
    int name(void) {       \
        return status();   \
    }
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuStreamCreate)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuEventCreate)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuEventElapsedTime)
DOES_NOTHING(cuModuleLoadData)
DOES_NOTHING(cuModuleGetFunction)
DOES_NOTHING(cuFuncSetAttribute)
