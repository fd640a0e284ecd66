#include <numeric>

#include "tests/sim/cuda/api/fixture.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using Memory = Api;

TEST_F(Memory, ChecksArgumentsAsTheManualSays) {
  void* pointer = this;
  EXPECT_EQ(cudaMalloc(nullptr, 4), cudaErrorInvalidValue);
  EXPECT_OK(cudaMalloc(&pointer, 0));
  EXPECT_EQ(pointer, nullptr);
  EXPECT_EQ(cudaMalloc(&pointer, SIZE_MAX), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocHost(&pointer, SIZE_MAX), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocManaged(&pointer, 0, cudaMemAttachGlobal), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(nullptr));

  int* device = upload<int>({1, 2});
  int host[3] = {};
  EXPECT_EQ(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, static_cast<cudaMemcpyKind>(7)),
            cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy2D(host, 4, device, 4, 8, 1, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
  EXPECT_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDeviceToHost));
  EXPECT_EQ(cudaMemset(host, 0, 4), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(device), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(device));
  EXPECT_EQ(cudaFree(device), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host, device, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
}

TEST_F(Memory, CountsWhatIsFree) {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  void* pointer = nullptr;
  ASSERT_OK(cudaMemGetInfo(&before, &total));
  ASSERT_OK(cudaMalloc(&pointer, 1 << 30));
  ASSERT_OK(cudaMemset(static_cast<char*>(pointer) + 100, 1, 8000));
  ASSERT_OK(cudaMemset(static_cast<char*>(pointer) + 101, 0, (1 << 30) - 101));
  ASSERT_OK(cudaMemGetInfo(&after, &total));
  EXPECT_EQ(before - after, 1 << 30);
  EXPECT_EQ(total, 80ULL << 30);
  EXPECT_THAT(download(static_cast<char*>(pointer) + 100, 2), ElementsAre(1, 0));
  EXPECT_EQ(read(static_cast<char*>(pointer) + 8000), 0);
}

TEST_F(Memory, CopiesAndFillsBoxesOfPitchedMemory) {
  cudaPitchedPtr device{};
  ASSERT_OK(cudaMalloc3D(&device, {3, 3, 3}));
  ASSERT_OK(cudaMemset3D(device, 9, {3, 3, 3}));
  std::vector<char> host(27);
  std::iota(host.begin(), host.end(), 20);
  const cudaPitchedPtr packed{host.data(), 3, 3, 3};
  const cudaMemcpy3DParms in{.srcPos = {1, 1, 1},
                             .srcPtr = packed,
                             .dstPos = {0, 2, 0},
                             .dstPtr = device,
                             .extent = {2, 1, 2},
                             .kind = cudaMemcpyHostToDevice};
  const cudaMemcpy3DParms out{
      .srcPtr = device, .dstPtr = packed, .extent = {3, 3, 3}, .kind = cudaMemcpyDefault};
  ASSERT_OK(cudaMemcpy3D(&in));
  ASSERT_OK(cudaMemcpy3D(&out));
  std::vector<char> wanted(27, 9);
  wanted[6] = 33, wanted[7] = 34, wanted[15] = 42, wanted[16] = 43;
  EXPECT_EQ(host, wanted);
}

TEST_F(Memory, KernelsReachPinnedRegisteredAndManagedMemory) {
  int registered = 30;
  void* managed = nullptr;
  ASSERT_OK(cudaHostRegister(&registered, sizeof registered, 0));
  EXPECT_EQ(cudaHostRegister(&registered, sizeof registered, 0),
            cudaErrorHostMemoryAlreadyRegistered);
  ASSERT_OK(cudaMallocManaged(&managed, 4, cudaMemAttachGlobal));
  for (const auto& [pointer, type] :
       {std::pair(pinned(1), cudaMemoryTypeHost), std::pair(&registered, cudaMemoryTypeHost),
        std::pair(static_cast<int*>(managed), cudaMemoryTypeManaged)}) {
    *pointer = 40;
    ASSERT_OK(launch(nullptr, "add", pointer, 1, 2));
    ASSERT_OK(cudaDeviceSynchronize());
    EXPECT_EQ(*pointer, 42);
    cudaPointerAttributes attributes{};
    ASSERT_OK(cudaPointerGetAttributes(&attributes, pointer));
    EXPECT_EQ(attributes.type, type);
  }
  ASSERT_OK(cudaHostUnregister(&registered));
  EXPECT_EQ(cudaHostUnregister(&registered), cudaErrorHostMemoryNotRegistered);
}

TEST_F(Memory, APageableSourceMayChangeOnceTheCallReturns) {
  cudaStream_t stream = newStream();
  int* device = upload<int>({0});
  int value = 5;
  ASSERT_OK(launch(stream, "spin", 1000LL));
  ASSERT_OK(cudaMemcpyAsync(device, &value, 4, cudaMemcpyHostToDevice, stream));
  value = 6;
  ASSERT_OK(cudaMemcpyAsync(&value, device, 4, cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(value, 5);
}

TEST_F(Memory, StreamOrderedMemoryLastsUntilItsFreeRuns) {
  cudaStream_t stream = newStream();
  int* result = pinned(1);
  cudaMemPool_t pool = nullptr;
  uint64_t high = 0;
  ASSERT_OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  ASSERT_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
  void* device = nullptr;
  ASSERT_OK(cudaMallocAsync(&device, 400, stream));
  ASSERT_OK(cudaMemsetAsync(device, 0, 400, stream));
  ASSERT_OK(launch(stream, "add", device, 1, 8));
  ASSERT_OK(cudaMemcpyAsync(result, device, 4, cudaMemcpyDefault, stream));
  ASSERT_OK(cudaFreeAsync(device, stream));
  EXPECT_EQ(cudaFreeAsync(device, stream), cudaErrorInvalidValue);
  ASSERT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(*result, 8);
  EXPECT_EQ(cudaMemset(device, 0, 4), cudaErrorInvalidValue);

  uint64_t used = 1;
  ASSERT_OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  ASSERT_OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &high));
  EXPECT_EQ(used, 0);
  EXPECT_EQ(high, 400);
}

TEST_F(Memory, AnAllocationTakesWhatQueuedFreesWillGiveBack) {
  size_t room = 0;
  ASSERT_OK(cudaMemGetInfo(&room, nullptr));
  cudaStream_t stream = newStream();
  void* device = nullptr;
  for (int round = 0; round < 3; ++round) {
    ASSERT_OK(cudaMallocAsync(&device, room / 4 * 3, stream));
    ASSERT_OK(cudaMemsetAsync(device, 0, 4, stream));
    ASSERT_OK(cudaFreeAsync(device, stream));
  }
  EXPECT_OK(cudaMalloc(&device, room / 4 * 3));
  EXPECT_EQ(cudaMallocAsync(&device, room / 4 * 3, stream), cudaErrorMemoryAllocation);
}

TEST_F(Memory, FreeingStreamOrderedMemoryDoesNotWait) {
  cudaStream_t stream = newStream(cudaStreamNonBlocking);
  void* device = nullptr;
  ASSERT_OK(cudaMallocAsync(&device, 4, stream));
  ASSERT_OK(launch(stream, "spin", 40000LL));
  ASSERT_OK(launch(stream, "add", device, 1, 8));
  ASSERT_OK(cudaFree(device));
  EXPECT_EQ(cudaFree(device), cudaErrorInvalidValue);
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(cudaMemset(device, 0, 4), cudaErrorInvalidValue);
}

TEST_F(Memory, AResetLeavesStreamOrderedMemory) {
  void* device = nullptr;
  ASSERT_OK(cudaMallocAsync(&device, 4, nullptr));
  ASSERT_OK(cudaMemset(device, 1, 4));
  ASSERT_OK(cudaDeviceReset());
  EXPECT_EQ(read(static_cast<int*>(device)), 0x01010101);
  EXPECT_OK(cudaFreeAsync(device, nullptr));
}

TEST_F(Memory, ACopyBetweenPeersIsOrderedWithEveryStream) {
  int* numbers = upload<int>({0, 0});
  cudaStream_t before = newStream(cudaStreamNonBlocking);
  ASSERT_OK(launch(before, "spin", 40000LL));
  ASSERT_OK(launch(before, "appendDigit", numbers, 1));
  ASSERT_OK(cudaStreamDestroy(before));
  ASSERT_OK(cudaMemcpyPeer(numbers + 1, 0, numbers, 0, 4));
  ASSERT_OK(launch(newStream(cudaStreamNonBlocking), "appendDigit", numbers + 1, 2));
  EXPECT_EQ(read(numbers + 1), 12);
}

TEST_F(Memory, AResetGivesVariablesTheirFirstValues) {
  for (int round = 0; round < 2; ++round) {
    void* counter = nullptr;
    void* managed = nullptr;
    ASSERT_OK(cudaLibraryGetGlobal(&counter, nullptr, library(), "counter"));
    ASSERT_OK(cudaLibraryGetManaged(&managed, nullptr, library(), "managedCounter"));
    ASSERT_OK(launch(nullptr, "countUp"));
    EXPECT_EQ(read(static_cast<int*>(counter)), 8);
    EXPECT_EQ(*static_cast<int*>(managed), 12);
    ASSERT_OK(cudaDeviceReset());
  }
}

class Textures : public Api {
 protected:
  static constexpr cudaChannelFormatDesc kFloat{32, 0, 0, 0, cudaChannelFormatKindFloat};

  static cudaResourceDesc arrayOf(const std::vector<float>& twoByTwo) {
    cudaResourceDesc resource{.resType = cudaResourceTypeArray};
    cudaArray_t& array = resource.res.array.array;
    EXPECT_OK(cudaMallocArray(&array, &kFloat, 2, 2, cudaArraySurfaceLoadStore));
    EXPECT_OK(cudaMemcpy2DToArray(array, 0, 0, twoByTwo.data(), 8, 8, 2, cudaMemcpyHostToDevice));
    return resource;
  }

  static float sample(const cudaResourceDesc& resource, const cudaTextureDesc& sampling, float x,
                      float y) {
    cudaTextureObject_t texture = 0;
    float* out = upload<float>({0});
    EXPECT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    EXPECT_OK(launch(nullptr, "sample", out, texture, x, y));
    EXPECT_OK(cudaDestroyTextureObject(texture));
    return read(out);
  }
};

TEST_F(Textures, FollowTheirSamplingModes) {
  const cudaResourceDesc array = arrayOf({1, 2, 3, 6});
  EXPECT_EQ(sample(array, {}, 1.5, 0.5), 2);
  EXPECT_EQ(sample(array, {.filterMode = cudaFilterModeLinear}, 1, 1), 3);
  // Wrapping needs normalised coordinates, and clamps without them.
  EXPECT_EQ(sample(array, {}, 2.5, 0.5), 2);
  EXPECT_EQ(sample(array, {.normalizedCoords = 1}, 1.25, 0.25), 1);
  EXPECT_EQ(sample(array, {.addressMode = {cudaAddressModeBorder}, .borderColor = {9}}, -1, 0), 9);
}

TEST_F(Textures, ASurfaceWritesItsArray) {
  const cudaResourceDesc array = arrayOf({1, 2, 3, 4});
  cudaSurfaceObject_t surface = 0;
  ASSERT_OK(cudaCreateSurfaceObject(&surface, &array));
  ASSERT_OK(launch(nullptr, "writeSurface", surface, 0, 1, 7.0F));
  float row[2] = {};
  ASSERT_OK(cudaMemcpy2DFromArray(row, 8, array.res.array.array, 0, 1, 8, 1, cudaMemcpyDefault));
  EXPECT_THAT(row, ElementsAre(7, 4));
  EXPECT_EQ(cudaMemcpy2DFromArray(row, 8, array.res.array.array, 4, 1, 8, 1, cudaMemcpyDefault),
            cudaErrorInvalidValue);
}

TEST_F(Textures, MipmapLevelsHalve) {
  cudaResourceDesc resource{.resType = cudaResourceTypeMipmappedArray};
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  ASSERT_OK(cudaMallocMipmappedArray(&mipmap, &kFloat, {4, 2, 0}, 9, 0));
  cudaArray_t last = nullptr;
  EXPECT_EQ(cudaGetMipmappedArrayLevel(&last, mipmap, 3), cudaErrorInvalidValue);
  ASSERT_OK(cudaGetMipmappedArrayLevel(&last, mipmap, 2));
  const float value = 5;
  ASSERT_OK(cudaMemcpy2DToArray(last, 0, 0, &value, 4, 4, 1, cudaMemcpyHostToDevice));
  const cudaTextureDesc sampling{.normalizedCoords = 1, .maxMipmapLevelClamp = 2};
  cudaTextureObject_t texture = 0;
  float* out = upload<float>({0});
  ASSERT_OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  ASSERT_OK(launch(nullptr, "sampleLevel", out, texture, 2.0F));
  EXPECT_EQ(read(out), 5);
}

TEST_F(Textures, RefuseWhatAGpuRefuses) {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc three{8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  EXPECT_EQ(cudaMallocArray(&array, &three, 4, 4, 0), cudaErrorInvalidChannelDescriptor);
  EXPECT_EQ(cudaMalloc3DArray(&array, &kFloat, {4, 4, 5}, cudaArrayCubemap), cudaErrorInvalidValue);
  const cudaChannelFormatDesc integers{32, 0, 0, 0, cudaChannelFormatKindSigned};
  cudaResourceDesc resource{.resType = cudaResourceTypeArray};
  ASSERT_OK(cudaMallocArray(&resource.res.array.array, &integers, 4, 4, 0));
  const cudaTextureDesc linear{.filterMode = cudaFilterModeLinear};
  cudaTextureObject_t texture = 0;
  EXPECT_EQ(cudaCreateTextureObject(&texture, &resource, &linear, nullptr),
            cudaErrorInvalidFilterSetting);
}

}  // namespace
}  // namespace heddle::test
