// The program of docs/tutorial.md. It sums each row of a matrix, and checks the sums on the host.
// `row_sums` runs the slow kernel, and `row_sums fast` the fast one.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int kRows = 16384;
constexpr int kColumns = 256;
constexpr int kBlockSize = 128;
constexpr int kWarpSize = 32;

__global__ void threadPerRow(const float* matrix, float* sums) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int column = 0; column < kColumns; ++column) {
    sum += matrix[row * kColumns + column];
  }
  sums[row] = sum;
}

__global__ void warpPerRow(const float* matrix, float* sums) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / kWarpSize;
  const int lane = threadIdx.x % kWarpSize;
  float sum = 0;
  for (int first = 0; first < kColumns; first += kWarpSize) {
    sum += matrix[row * kColumns + first + lane];
  }
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(0xffffffff, sum, distance);
  }
  if (lane == 0) sums[row] = sum;
}

int main(int argc, char** argv) {
  const bool fast = argc == 2 && std::strcmp(argv[1], "fast") == 0;
  if (argc > 1 && !fast) {
    std::fputs("usage: row_sums [fast]\n", stderr);
    return 2;
  }

  // Small whole numbers add up exactly in any order.
  std::vector<float> matrix(kRows * kColumns), expected(kRows), sums(kRows);
  for (int i = 0; i < kRows * kColumns; ++i) {
    matrix[i] = i % 251;
    expected[i / kColumns] += matrix[i];
  }

  float *deviceMatrix, *deviceSums;
  cudaMalloc(&deviceMatrix, matrix.size() * sizeof(float));
  cudaMalloc(&deviceSums, sums.size() * sizeof(float));
  cudaMemcpy(deviceMatrix, matrix.data(), matrix.size() * sizeof(float), cudaMemcpyHostToDevice);
  if (fast) {
    warpPerRow<<<kRows * kWarpSize / kBlockSize, kBlockSize>>>(deviceMatrix, deviceSums);
  } else {
    threadPerRow<<<kRows / kBlockSize, kBlockSize>>>(deviceMatrix, deviceSums);
  }
  cudaMemcpy(sums.data(), deviceSums, sums.size() * sizeof(float), cudaMemcpyDeviceToHost);

  std::puts(sums == expected ? "PASS" : "FAIL");
  return sums == expected ? 0 : 1;
}
