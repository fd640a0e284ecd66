// Rotates an image with bilinear texture filtering, four taps a pixel. Usage: texture [side]
#include "common.cuh"

constexpr int kSide = 1024;
__host__ __device__ inline float2 source(int x, int y, int n) {
  const float u = (x + 0.5f) / n - 0.5f, v = (y + 0.5f) / n - 0.5f;
  return {512 + 600 * (0.8f * u - 0.6f * v), 512 + 600 * (0.6f * u + 0.8f * v)};
}

__global__ void rotate(int n, cudaTextureObject_t image, float* out) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= n || y >= n) return;
  const float2 p = source(x, y, n);
  float sum = 0;
  for (int k = 0; k < 4; ++k)
    sum += tex2D<float>(image, p.x + (k & 1) - 0.5f, p.y + (k >> 1) - 0.5f);
  out[y * n + x] = sum / 4;
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 768);
  std::vector<float> ramp(kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i) ramp[i] = i % kSide + 2 * (i / kSide);
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  check(cudaMallocArray(&array, &format, kSide, kSide));
  check(cudaMemcpy2DToArray(array, 0, 0, ramp.data(), 4 * kSide, 4 * kSide, kSide,
                            cudaMemcpyHostToDevice));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  cudaTextureDesc sampling{};
  sampling.filterMode = cudaFilterModeLinear;
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
  cudaTextureObject_t image;
  check(cudaCreateTextureObject(&image, &resource, &sampling, nullptr));
  float* out = zeros<float>(n * n);
  rotate<<<dim3((n + 15) / 16, (n + 15) / 16), dim3(16, 16)>>>(n, image, out);
  const auto got = download(out, n * n);
  for (int i = 0; i < n * n; i += 61) {
    const float2 p = source(i % n, i / n, n);
    expect(std::fabs(got[i] - (p.x - 0.5f + 2 * (p.y - 0.5f))) < 0.05f, "a result is wrong");
  }
  std::puts("PASS");
}
