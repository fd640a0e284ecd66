// Things that a program does or ignores, which must not spoil a run's verdict or its own files. The
// first argument picks one, and the second is the exit status.

#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void store(int* place) { *place = 1; }

__global__ void race(int* out) {
  __shared__ int words[64];
  words[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = words[63 - threadIdx.x];
}

#define DRIVER(name) driverFunction<decltype(name)>(#name)

template <class Function>
Function* driverFunction(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, cudaEnableDefault);
  return reinterpret_cast<Function*>(function);
}

// Puts a file of its own on each descriptor, between making device memory and using it.
void reuseDescriptors() {
  constexpr size_t kBytes = 2 << 20;
  constexpr int kDescriptors = 32;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle memory = 0;
  DRIVER(cuMemCreate)(&memory, kBytes, &properties, 0);

  closefrom(3);
  const int own = open("own.txt", O_RDWR | O_CREAT | O_APPEND, 0600);
  for (int descriptor = own + 1; descriptor < kDescriptors; ++descriptor) dup2(own, descriptor);

  CUdeviceptr address = 0;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  DRIVER(cuMemAddressReserve)(&address, kBytes, 0, 0, 0);
  DRIVER(cuMemMap)(address, kBytes, 0, memory, 0);
  DRIVER(cuMemSetAccess)(address, kBytes, &access, 1);
  store<<<1, 1>>>(reinterpret_cast<int*>(address));
  DRIVER(cuMemUnmap)(address, kBytes);
  DRIVER(cuMemRelease)(memory);
  for (int descriptor = own; descriptor < kDescriptors; ++descriptor) dprintf(descriptor, "x");
}

// Each of these fails, as a correct program may expect.
void probeTheDevice(int* out) {
  cudaDeviceProp properties{};
  void* tooMuch = nullptr;
  unsigned flags = 0;
  CUmodule module = nullptr;
  char luid[8];
  store<<<1, 1>>>(out);
  cudaStreamQuery(nullptr);
  cudaSetDevice(1);
  cudaGetDeviceProperties(&properties, 7);
  cudaMalloc(&tooMuch, size_t{1} << 50);
  cudaHostGetFlags(&flags, &flags);
  cudaDeviceEnablePeerAccess(1, 0);
  DRIVER(cuModuleLoad)(&module, "not-cached-yet.cubin");
  DRIVER(cuDeviceGetLuid)(luid, &flags, 0);
}

// Writes behind memory of each kind, and says whether the next allocation is unharmed.
void overrun() {
  constexpr int kWords = 1024;
  int* buffers[4] = {};
  cudaMalloc(&buffers[0], 4 * kWords);
  cudaMalloc(&buffers[1], 4 * kWords);
  cudaMallocManaged(&buffers[2], 4 * kWords);
  cudaMallocHost(&buffers[3], 4 * kWords);
  for (int* buffer : buffers) store<<<1, 1>>>(buffer + kWords + 200);
  int next[kWords + 1];
  if (cudaMemcpy(next, buffers[1], 4 * kWords, cudaMemcpyDeviceToHost) != cudaSuccess) return;
  if (std::count(next, next + kWords, 0) == kWords) std::puts("unharmed");
  if (cudaMemcpy(next, buffers[0], sizeof next, cudaMemcpyDeviceToHost) != cudaSuccess)
    std::puts("no copy");
  cudaFree(buffers[2]);
  cudaFreeHost(buffers[3]);
}

int main(int argc, char** argv) {
  const std::string scenario = argv[1];
  int* out = nullptr;
  cudaIpcMemHandle_t handle{};
  if (scenario == "clearenv") clearenv();
  cudaMalloc(&out, 256);
  if (scenario == "waive") return std::puts("done") < 0;
  store<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  if (scenario == "fault") store<<<1, 1>>>(nullptr);
  if (scenario == "race") race<<<1, 64>>>(out);
  if (scenario == "descriptors") reuseDescriptors();
  if (scenario == "overrun") overrun();
  if (scenario == "probes") probeTheDevice(out);
  if (scenario == "launch") store<<<1, 2048>>>(out);
  if (scenario == "copy") cudaMemcpy(out, &handle, 4, static_cast<cudaMemcpyKind>(99));
  if (scenario == "unsupported") cudaIpcGetMemHandle(&handle, out);
  for (int i = 0; scenario == "many" && i < 500; ++i) store<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  store<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  std::puts("done");
  return argc > 2 ? std::atoi(argv[2]) : 0;
}
