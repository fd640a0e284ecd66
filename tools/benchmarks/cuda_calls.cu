// Makes one kind of CUDA call many times, for tools/benchmarks/commands: cuda_calls KIND COUNT.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

__global__ void increment(int* value) { ++*value; }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string kind = argv[1];
  const int count = std::atoi(argv[2]);
  int* device = nullptr;
  std::vector<int> host(256);
  const size_t bytes = host.size() * sizeof(int);
  cudaStream_t stream = nullptr;
  cudaMalloc(&device, bytes);
  cudaStreamCreate(&stream);

  if (kind == "query") {
    cudaDeviceProp properties;
    cudaPointerAttributes attributes;
    for (int i = 0; i < count; ++i) {
      cudaGetDeviceProperties(&properties, 0);
      cudaPointerGetAttributes(&attributes, device);
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(host.data(), increment, 128, 0);
    }
  } else if (kind == "allocate") {
    std::vector<void*> buffers(count);
    for (int i = 0; i < count; ++i) cudaMalloc(&buffers[i], 256 + i % 64 * 1024);
    for (void* buffer : buffers) cudaFree(buffer);
  } else if (kind == "copy") {
    for (int i = 0; i < count; ++i) {
      cudaMemcpy(device, host.data(), bytes, cudaMemcpyHostToDevice);
      cudaMemsetAsync(device, 0, bytes, stream);
      cudaMemcpy(host.data(), device, bytes, cudaMemcpyDeviceToHost);
    }
  } else if (kind == "event") {
    std::vector<cudaEvent_t> events(count);
    for (cudaEvent_t& event : events) {
      cudaEventCreate(&event);
      cudaEventRecord(event, stream);
      cudaStreamWaitEvent(nullptr, event);
    }
    for (cudaEvent_t event : events) cudaEventSynchronize(event), cudaEventDestroy(event);
  } else if (kind == "stream") {
    std::vector<cudaStream_t> streams(count / 10);
    for (cudaStream_t& each : streams) cudaStreamCreate(&each);
    for (int i = 0; i < count; ++i) cudaMemsetAsync(device, 0, bytes, streams[i % streams.size()]);
    for (cudaStream_t each : streams) cudaStreamSynchronize(each), cudaStreamDestroy(each);
  } else if (kind == "launch") {
    for (int i = 0; i < count; ++i) increment<<<1, 1, 0, stream>>>(device);
  } else if (kind == "graph") {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < count; ++i) increment<<<1, 1, 0, stream>>>(device);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphLaunch(executable, stream);
  } else {
    return 2;
  }
  cudaDeviceSynchronize();
  const cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  return error == cudaSuccess ? 0 : 1;
}
