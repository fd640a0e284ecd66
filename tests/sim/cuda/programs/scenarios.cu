// Ways in which a program can start, run and end. The first argument picks one.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

__constant__ int factor = 2;
__device__ int results[2];
__managed__ int shared = 5;

__global__ void scale(int value) {
  results[1] = value * factor;
  shared += 1;
}

// The loop keeps changing memory, so it is never reported as a deadlock.
__global__ void forever() {
  volatile int* const words = results;
  while (words[0] == 0) words[1] = words[1] + 1;
}

// This runs after the runtime's own exit handlers.
struct Buffer {
  void* memory = nullptr;
  ~Buffer() {
    if (memory != nullptr) std::printf("freed: %s\n", cudaGetErrorName(cudaFree(memory)));
  }
} buffer;

int useSymbols() {
  const int three = 3;
  int result = 0;
  shared += 10;
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  scale<<<1, 1>>>(14);
  const cudaError_t launched = cudaGetLastError();
  cudaMemcpyFromSymbol(&result, results, sizeof result, sizeof(int));
  std::printf("%s %d %d\n", cudaGetErrorName(launched), result, shared);
  return 0;
}

int main(int argc, char** argv) {
  const std::string scenario = argc > 1 ? argv[1] : "";
  if (scenario.empty()) return useSymbols();
  if (scenario == "unchecked") {
    scale<<<1, 1>>>(1);
  } else if (scenario == "status") {
    cudaMalloc(&buffer.memory, 4);
    return 17;
  } else if (scenario == "dlopen") {
    for (int round = 0; round < 2; ++round) {
      void* library = dlopen(argv[2], RTLD_NOW);
      std::printf("%d\n", reinterpret_cast<int (*)()>(dlsym(library, "libraryAnswer"))());
      dlclose(library);
    }
  } else if (scenario == "fork") {
    scale<<<1, 1>>>(1);
    if (fork() == 0) std::exit(std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize())));
    wait(nullptr);
    std::printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
  } else if (scenario == "peek") {
    const int before = shared;
    scale<<<1, 1>>>(1);
    std::printf("%d\n", shared - before);
  } else if (scenario == "many") {
    for (int i = 0; i < 3000; ++i) scale<<<1, 1>>>(i);
    cudaDeviceSynchronize();
    std::printf("%d\n", shared);
  } else {
    scale<<<1, 1>>>(1);
    cudaDeviceSynchronize();
    if (scenario == "crash") std::abort();
    if (scenario == "interrupt") kill(getppid(), SIGINT);
    forever<<<1, 1>>>();
    cudaDeviceSynchronize();
  }
}
