// Kernels that are each written to be bound by one thing. "// blamed" marks the line at fault.

__device__ int threadNumber() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void streams(const float4* in, float* out) {
  const float4 value = in[threadNumber()];  // blamed
  if (value.x + value.y + value.z + value.w == 1) *out = 1;
}

__global__ void strides(const float* in, float* out) {
  float sum = in[threadNumber()];
  for (int i = 0; i < 32; ++i) {
    sum += in[(threadNumber() * 32 + i * 4104) % (1 << 20)];  // blamed
  }
  out[threadNumber()] = sum;
}

template <class Real>
__global__ void multiplies(Real* out, Real factor) {
  Real a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 64
  for (int i = 0; i < 256; ++i) {
    a = a * factor + 1, b = b * factor + 1, c = c * factor + 1, d = d * factor + 1;  // blamed
  }
  out[threadNumber()] = a + b + c + d;
}
template __global__ void multiplies<double>(double*, double);

__global__ void chases(const int* next, int* out) {
  int at = 0;
#pragma unroll 1
  for (int i = 0; i < 32; ++i) {
    const int step = next[at + blockIdx.x * 1024 + i * 32];  // blamed
    at += step + 1;
  }
  out[threadNumber()] = at;
}

__global__ void chains(float* out, float factor) {
  float value = threadIdx.x;
#pragma unroll 128
  for (int i = 0; i < 2048; ++i) value = value * factor + 1;  // blamed
  out[threadNumber()] = value;
}

__global__ void waits(float* out, float factor) {
  __shared__ float result;
  if (threadIdx.x < 32) {
    float value = blockIdx.x;
#pragma unroll 128
    for (int i = 0; i < 8192; ++i) value = value * factor + 1;
    result = value;
  }
  __syncthreads();  // blamed
  out[threadNumber()] = result;
}

__global__ void contends(int* total, int step) {
  atomicAdd(total + threadIdx.x % 2 * step, threadIdx.x);  // blamed
}

__global__ void sums(float* total) {
  atomicAdd(total, 1.0F);  // blamed
}

__global__ void retries(float* out) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1.0F);  // blamed
  __syncthreads();
  out[threadNumber()] = total;
}

__global__ void alone(float* out, float factor) {
  float value = threadIdx.x;
  for (int i = 0; i < 8192; ++i) value = value * factor + 1;
  out[threadNumber()] = value;
}

__global__ void lags(float* out, float factor) {
  float value = threadIdx.x;
  for (int i = 0; i < (blockIdx.x == 0 ? 4096 : 0); ++i) value = value * factor + 1;
  out[threadNumber()] = value;
}

__global__ void idles() {}

__global__ void swarms() {}
