// Times the installed CUB's byte histogram on a file that is already on the GPU.
#include <algorithm>
#include <cstdio>
#include <cub/device/device_histogram.cuh>
#include <fstream>
#include <vector>

int main(int, char** arguments) {
    std::ifstream file(arguments[1], std::ios::binary | std::ios::ate);
    const long long len = file.tellg();
    std::vector<char> bytes(len);
    file.seekg(0).read(bytes.data(), len);

    // Halves of at most 2 GiB each let CUB use 32-bit counters, with which it is fastest.
    constexpr int PARTS = 2, BINS = 256, RUNS = 7;
    unsigned char* samples;
    unsigned* counts;
    cudaMalloc(&samples, len);
    cudaMalloc(&counts, PARTS * BINS * sizeof(unsigned));
    cudaMemcpy(samples, bytes.data(), len, cudaMemcpyHostToDevice);
    void* scratch = nullptr;
    size_t scratch_len = 0;
    const auto count_part = [&](int part) {
        cub::DeviceHistogram::HistogramEven(scratch, scratch_len, samples + part * (len / PARTS),
                                            counts + part * BINS, BINS + 1, 0, BINS, len / PARTS);
    };
    count_part(0);
    cudaMalloc(&scratch, scratch_len);

    cudaEvent_t started, ended;
    cudaEventCreate(&started);
    cudaEventCreate(&ended);
    std::vector<float> times(RUNS);
    for (float& ms : times) {
        cudaEventRecord(started);
        for (int part = 0; part < PARTS; ++part) count_part(part);
        cudaEventRecord(ended);
        cudaEventSynchronize(ended);
        cudaEventElapsedTime(&ms, started, ended);
    }
    std::sort(times.begin(), times.end());

    unsigned found[PARTS][BINS];
    if (cudaMemcpy(found, counts, sizeof found, cudaMemcpyDeviceToHost) != cudaSuccess) return 2;
    std::printf("{\"ms\": %f, \"answer\": {", times[RUNS / 2]);
    const char* separator = "";
    for (int bin = 0; bin < BINS; ++bin) {
        const unsigned long long count = 0ull + found[0][bin] + found[1][bin];
        if (count == 0) continue;
        std::printf("%s\"%d\": %llu", separator, bin, count);
        separator = ", ";
    }
    std::puts("}}");
}
