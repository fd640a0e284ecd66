// Textures and surfaces. Expected values are worked out from the CUDA programming guide.
#include <cuda_fp16.h>

#include "expect.h"

#define EXPECT(expression, expected) record(out, __LINE__, expression, expected)

struct Results {
  int count;
  struct {
    int line;
    float got;
    float expected;
  } entries[256];
};

__device__ void record(Results* out, int line, float got, float expected) {
  out->entries[out->count++] = {line, got, expected};
}

template <class... Parameters, class... Arguments>
void run(void (*kernel)(Results*, Parameters...), Arguments... arguments) {
  Results* results = managed<Results>(1);
  kernel<<<1, 1>>>(results, arguments...);
  finishKernel();
  expectEqual("ran", 0, results->count > 0, true);
  for (int i = 0; i < results->count; ++i) {
    expectEqual("line", results->entries[i].line, results->entries[i].got,
                results->entries[i].expected);
  }
}

template <class T>
void fill(cudaArray_t array, cudaExtent extent, const std::vector<T>& values) {
  cudaMemcpy3DParms copy{};
  copy.extent = {extent.width, std::max<size_t>(extent.height, 1),
                 std::max<size_t>(extent.depth, 1)};
  copy.srcPtr = {const_cast<T*>(values.data()), extent.width * sizeof(T), extent.width,
                 copy.extent.height};
  copy.dstArray = array;
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
}

template <class T>
cudaResourceDesc arrayOf(cudaExtent extent, const std::vector<T>& values, unsigned flags = 0,
                         cudaChannelFormatDesc format = cudaCreateChannelDesc<T>()) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
  fill(resource.res.array.array, extent, values);
  return resource;
}

// Texel (x, y, z) holds x + 10 y + 100 z.
cudaResourceDesc numbered(cudaExtent extent, unsigned flags = 0) {
  std::vector<float> values;
  for (size_t z = 0; z < std::max<size_t>(extent.depth, 1); ++z) {
    for (size_t y = 0; y < std::max<size_t>(extent.height, 1); ++y) {
      for (size_t x = 0; x < extent.width; ++x) values.push_back(x + 10 * y + 100 * z);
    }
  }
  return arrayOf(extent, values, flags);
}

cudaTextureDesc sampling(cudaTextureFilterMode filter,
                         cudaTextureAddressMode mode = cudaAddressModeClamp,
                         bool normalized = false) {
  cudaTextureDesc description{{mode, mode, mode}, filter};
  description.normalizedCoords = normalized;
  description.borderColor[0] = -8;
  return description;
}

cudaTextureObject_t textureOf(const cudaResourceDesc& resource,
                              const cudaTextureDesc& description) {
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  return texture;
}

using Texture = cudaTextureObject_t;
constexpr auto kPoint = cudaFilterModePoint;
constexpr auto kLinear = cudaFilterModeLinear;

__global__ void addressModes(Results* out, Texture clamp, Texture border, Texture wrap,
                             Texture mirror) {
  EXPECT(tex1D<float>(clamp, 2.99f), 2);
  EXPECT(tex1D<float>(clamp, -7), 0);
  EXPECT(tex1D<float>(clamp, 1e30f), 3);
  EXPECT(tex1D<float>(border, -0.5f), -8);
  EXPECT(tex1D<float>(border, 4), -2.5f);
  EXPECT(tex1D<float>(wrap, 1.375f), 1);
  EXPECT(tex1D<float>(wrap, -0.125f), 3);
  EXPECT(tex1D<float>(wrap, 0), 1.5f);
  EXPECT(tex1D<float>(mirror, 1.375f), 2);
  EXPECT(tex1D<float>(mirror, -0.375f), 1);
}

__global__ void filters(Results* out, Texture plane, Texture volume, Texture rows, Texture planes) {
  EXPECT(tex2D<float>(plane, 1.75f, 2), 16.25f);
  // The fraction has 8 bits.
  EXPECT(tex2D<float>(plane, 0.5f + 1 / 3.0f, 0.5f), 85 / 256.0f);
  EXPECT(tex2D<float>(plane, 1.499f, 0.5f), 1);
  EXPECT(tex3D<float>(volume, 1, 2.5f, 1.25f), 95.5f);
  EXPECT(tex1DLayered<float>(rows, 2, 1), 101.5f);
  EXPECT(tex2DLayered<float>(planes, 2.5f, 1, 2), 207);
  EXPECT(tex2DLayered<float>(planes, 0.5f, 0.5f, 9), 200);
  const float4 gathered = tex2Dgather<float4>(plane, 2, 1);
  EXPECT(gathered.x, 11);
  EXPECT(gathered.y, 12);
  EXPECT(gathered.z, 2);
  EXPECT(gathered.w, 1);
  float4 moved;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %5}], {-1, 2};"
      : "=f"(moved.x), "=f"(moved.y), "=f"(moved.z), "=f"(moved.w)
      : "l"(plane), "f"(1.5f));
  EXPECT(moved.x, 30);
  bool resident = false;
  EXPECT(tex2D<float>(plane, 0.5f, 1.5f, &resident), 10);
  EXPECT(resident, 1);
  unsigned answer;
  asm("txq.height.b32 %0, [%1];" : "=r"(answer) : "l"(plane));
  EXPECT(answer, 5);
  asm("txq.array_size.b32 %0, [%1];" : "=r"(answer) : "l"(planes));
  EXPECT(answer, 3);
}

__global__ void cubes(Results* out, Texture cube, Texture layers, Texture seamless) {
  EXPECT(texCubemap<float>(cube, 2, 1.5f, 0.5f), 1);
  EXPECT(texCubemap<float>(cube, -2, 1.5f, 0.5f), 102);
  EXPECT(texCubemap<float>(cube, 1.5f, 2, 0.5f), 223);
  EXPECT(texCubemap<float>(cube, 1.5f, -2, 0.5f), 313);
  EXPECT(texCubemap<float>(cube, 1.5f, 0.5f, 2), 413);
  EXPECT(texCubemap<float>(cube, 1.5f, 0.5f, -2), 510);
  EXPECT(texCubemapLayered<float>(layers, -2, 1.5f, 0.5f, 1), 702);
  // Halfway between the last column of +z and the first of +x.
  EXPECT(texCubemap<float>(seamless, 2, 0.5f, 2), (413 + 10) / 2.0f);
  // The corner of +x, +y and +z, whose fourth texel is the mean of the other three.
  EXPECT(texCubemap<float>(seamless, 1, 1, 1), (0 + 233 + 403) / 3.0f);
}

__global__ void mipmaps(Results* out, Texture nearest, Texture blended) {
  EXPECT(tex2D<float>(nearest, 0.5f, 0.5f), 0);
  EXPECT(tex2DLod<float>(nearest, 0.5f, 0.5f, 1.4f), 16);
  EXPECT(tex2DLod<float>(nearest, 0.5f, 0.5f, 1.6f), 32);
  EXPECT(tex2DLod<float>(nearest, 0.5f, 0.5f, 50), 48);
  EXPECT(tex2DLod<float>(blended, 0.5f, 0.5f, 0.25f), 20);
  EXPECT(tex2DLod<float>(blended, 0.5f, 0.5f, 2), 40);
  EXPECT(tex2DGrad<float>(nearest, 0.5f, 0.5f, {0.125f, 0}, {0, 0.5f}), 32);
  unsigned width;
  asm("txq.level.width.b32 %0, [%1], 2;" : "=r"(width) : "l"(nearest));
  EXPECT(width, 2);
}

__global__ void formats(Results* out, Texture buffer, Texture bytes, Texture normalized,
                        Texture halves, Texture srgb) {
  EXPECT(tex1Dfetch<int>(buffer, 3), 4);
  EXPECT(tex1Dfetch<int>(buffer, 8), 0);
  EXPECT(tex1Dfetch<int>(buffer, -1), 0);
  EXPECT(tex1D<char4>(bytes, 0).x, -128);
  EXPECT(tex1D<char4>(bytes, 0).w, 5);
  EXPECT(tex1D<float4>(normalized, 0).x, -1);
  EXPECT(tex1D<float4>(normalized, 0).y, 1);
  EXPECT(tex1D<float4>(normalized, 0).w, 5 / 127.0f);
  EXPECT(tex1D<float>(halves, 1), -1.5f);
  EXPECT(roundf(1e4f * tex1D<float4>(srgb, 0).x), 2159);
  EXPECT(tex1D<float4>(srgb, 0).w, 128 / 255.0f);
}

__global__ void surfaces(Results* out, cudaSurfaceObject_t plane, cudaSurfaceObject_t layers,
                         cudaSurfaceObject_t counters) {
  EXPECT(surf2Dread<float>(plane, 8, 1), 12);
  EXPECT(surf2Dread<float2>(plane, 8, 1).y, 13);
  EXPECT(surf2Dread<float>(plane, 400, -3, cudaBoundaryModeClamp), 3);
  EXPECT(surf2Dread<float>(plane, 16, 1, cudaBoundaryModeZero), 0);
  surf2Dwrite(7.0f, plane, 16, 1, cudaBoundaryModeZero);
  EXPECT(surf2Dread<float>(plane, 0, 2), 20);
  surf2DLayeredwrite(-1.0f, layers, 4, 1, 2);
  EXPECT(surf2DLayeredread<float4>(layers, 0, 1, 2).y, -1);
  EXPECT(surf2DLayeredread<float>(layers, 4, 1, 1), 111);
  surf1Dwrite(uchar2{1, 2}, counters, 4);
  asm volatile("sured.b.add.1d.u32.trap [%0, {4}], 5;" : : "l"(counters) : "memory");
  asm volatile("sust.p.1d.b32.trap [%0, {2}], {9};" : : "l"(counters) : "memory");
  asm volatile("sured.p.min.1d.b32.trap [%0, {2}], -4;" : : "l"(counters) : "memory");
  EXPECT(surf1Dread<int>(counters, 4), 0x206);
  EXPECT(surf1Dread<int>(counters, 8), -4);
  unsigned width;
  asm("suq.width.b32 %0, [%1];" : "=r"(width) : "l"(plane));
  EXPECT(width, 4);
}

// Lanes differ in texture, level and coordinates, and some sit out.
__global__ void diverge(float* out, Texture first, Texture second, Texture levels) {
  const int lane = threadIdx.x;
  if (lane % 5 == 4) return;
  out[lane] = tex2D<float>(lane % 3 == 0 ? first : second, lane % 8 + 0.5f, lane / 8 + 0.5f);
  out[32 + lane] = tex2DLod<float>(levels, 0.5f, 0.5f, lane / 8.0f - 1);
}

__global__ void readOutside(float* to, cudaSurfaceObject_t plane) {
  *to = surf2Dread<float>(plane, 16, 0);
}

void checkMipmaps() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {8, 8, 0}, 4));
  for (size_t level = 0; level < 4; ++level) {
    cudaArray_t array;
    CHECK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, {8U >> level, 8U >> level, 0}, std::vector(64, 16.0f * level));
  }
  cudaTextureDesc nearest = sampling(kPoint, cudaAddressModeClamp, true);
  nearest.maxMipmapLevelClamp = 10;
  cudaTextureDesc blended = nearest;
  blended.mipmapFilterMode = kLinear;
  blended.mipmapLevelBias = 1;
  blended.maxMipmapLevelClamp = 2.5f;
  run(mipmaps, textureOf(resource, nearest), textureOf(resource, blended));

  float* out = managed<float>(64);
  const cudaResourceDesc plane = numbered({6, 4, 0});
  diverge<<<1, 32>>>(out, textureOf(plane, sampling(kPoint)),
                     textureOf(plane, sampling(kLinear, cudaAddressModeBorder)),
                     textureOf(resource, blended));
  finishKernel();
  for (int lane = 0; lane < 32; ++lane) {
    const bool runs = lane % 5 != 4;
    const int texel = lane % 8 >= 6 && lane % 3 != 0 ? -8 : std::min(lane % 8, 5) + lane / 8 * 10;
    expectEqual("two textures", lane, out[lane], runs ? texel : 0);
    expectEqual("many levels", lane, out[32 + lane], runs ? std::min(2 * lane, 40) : 0);
  }
}

void checkFormats() {
  cudaResourceDesc buffer{cudaResourceTypeLinear};
  buffer.res.linear = {upload(ramp(16)), cudaCreateChannelDesc<int>(), 8 * sizeof(int)};
  const cudaResourceDesc bytes = arrayOf<char4>({1, 0, 0}, {{-128, 127, 0, 5}});
  const cudaTextureDesc plain = sampling(kPoint);
  cudaTextureDesc normalized = plain;
  normalized.readMode = cudaReadModeNormalizedFloat;
  cudaTextureDesc srgb = normalized;
  srgb.sRGB = 1;
  run(formats, textureOf(buffer, plain), textureOf(bytes, plain), textureOf(bytes, normalized),
      textureOf(arrayOf<half>({2, 0, 0}, {1.0f, -1.5f}, 0, cudaCreateChannelDescHalf()), plain),
      textureOf(arrayOf<uchar4>({1, 0, 0}, {{128, 0, 0, 128}}), srgb));
}

cudaSurfaceObject_t surfaceOf(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface;
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

int main() {
  const cudaResourceDesc row = numbered({4, 0, 0});
  run(addressModes, textureOf(row, sampling(kPoint)),
      textureOf(row, sampling(kLinear, cudaAddressModeBorder)),
      textureOf(row, sampling(kLinear, cudaAddressModeWrap, true)),
      textureOf(row, sampling(kPoint, cudaAddressModeMirror, true)));
  const cudaTextureDesc linear = sampling(kLinear);
  run(filters, textureOf(numbered({4, 5, 0}, cudaArrayTextureGather), linear),
      textureOf(numbered({4, 4, 4}), linear),
      textureOf(numbered({4, 0, 3}, cudaArrayLayered), linear),
      textureOf(numbered({4, 4, 3}, cudaArrayLayered), linear));
  const cudaResourceDesc cube = numbered({4, 4, 6}, cudaArrayCubemap);
  const cudaTextureDesc point = sampling(kPoint, cudaAddressModeClamp, true);
  cudaTextureDesc seamless = sampling(kLinear, cudaAddressModeClamp, true);
  seamless.seamlessCubemap = 1;
  run(cubes, textureOf(cube, point),
      textureOf(numbered({4, 4, 12}, cudaArrayCubemap | cudaArrayLayered), point),
      textureOf(cube, seamless));
  checkMipmaps();
  checkFormats();

  const cudaSurfaceObject_t plane = surfaceOf(numbered({4, 4, 0}, cudaArraySurfaceLoadStore));
  run(surfaces, plane, surfaceOf(numbered({4, 4, 3}, cudaArraySurfaceLoadStore | cudaArrayLayered)),
      surfaceOf(arrayOf({4, 0, 0}, std::vector(4, 0), cudaArraySurfaceLoadStore)));
  readOutside<<<1, 1>>>(managed<float>(1), plane);
  expectEqual("a read outside a surface traps", 0, cudaDeviceSynchronize(),
              cudaErrorIllegalAddress);
  return verdict();
}
