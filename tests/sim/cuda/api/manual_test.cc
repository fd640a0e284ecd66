// The rules that NVIDIA's API manuals give for arguments and errors, as tables of calls.

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <string>
#include <thread>

#include "tests/sim/cuda/api/fixture.h"

#define CALL(...) {#__VA_ARGS__, static_cast<int>(__VA_ARGS__)}

namespace heddle::test {
namespace {

using testing::ElementsAre;

// The calls are made in order.
void expectAll(int wanted, std::initializer_list<std::pair<const char*, int>> calls) {
  for (const auto& [text, result] : calls) EXPECT_EQ(result, wanted) << text;
}

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

class Manual : public Api {
 protected:
  static constexpr cudaChannelFormatDesc kFloat{32, 0, 0, 0, cudaChannelFormatKindFloat};
  static constexpr cudaMemcpyKind kAny = cudaMemcpyDefault;
  static constexpr cudaMemLocation kDevice{.type = cudaMemLocationTypeDevice};

  void SetUp() override {
    device_ = upload(std::vector<int>(64));
    stream_ = newStream();
    ASSERT_OK(cudaGraphCreate(&graph_, 0));
  }

  int* device_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t exec_ = nullptr;
  cudaGraphNode_t node_ = nullptr;
  void* pointer_ = nullptr;
  int number_ = 0;
};

TEST_F(Manual, EveryFunctionSurvivesNullsAndZeros) {
  constexpr const char* kNames[] = {
#define HEDDLE_CUDA_FUNCTION(name) #name,
#include "sim/cuda/every_function.inc"
  };
  const auto isNoOrdinaryCall =
      testing::ContainsRegex("^__|^cudaGetError|ExportTable|cudaCreateChannelDesc");
  const auto acceptsThem = testing::MatchesRegex(
      "cu(da)?(Memcpy(2D|Peer|[HD]to[HD])?(Async)?|Memset.*|(Mem)?Free.*|MemGetInfo|Init.*|"
      "(Device|Ctx|Stream)(Synchronize|Query|CopyAttributes)|Profiler.*|.*PriorityRange|"
      "(Device|Ctx|DevicePrimaryCtx)?(Set|Reset).*|.*LastError|CtxPopCurrent|.*GraphMemTrim|"
      "Destroy.*Object|.*ObjectDestroy)(_v2)?(_pt..)?|.*Stream(Begin|End)Capture.*_ptsz");
  struct Zeros {
    void* onTheStack[16];
  };
  using Function = int (*)(long, long, long, long, long, long, Zeros);
  testing::internal::CaptureStderr();
  for (const std::string name : kNames) {
    if (testing::Value(name, isNoOrdinaryCall)) continue;
    EXPECT_OK(cudaSetDevice(0));
    const auto function = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name.c_str()));
    const int result = function(0, 0, 0, 0, 0, 0, {});
    EXPECT_NE(result, cudaErrorUnknown) << name;
    EXPECT_TRUE(result != 0 || testing::Value(name, acceptsThem)) << name;
  }
  testing::internal::GetCapturedStderr();
}

TEST_F(Manual, Devices) {
  size_t size = 0;
  expectAll(0, {CALL(cudaDeviceGetByPCIBusId(&number_, "00000000:01:00.0")),
                CALL(cudaDeviceGetByPCIBusId(&number_, "0:1:0")),
                CALL(cudaDeviceGetByPCIBusId(&number_, "01:00.0")),
                CALL(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, SIZE_MAX)),
                CALL(cudaDeviceGetLimit(&size, cudaLimitPersistingL2CacheSize)),
                CALL(cudaDeviceGetAttribute(&number_, cudaDevAttrMaxPersistingL2CacheSize, 0))});
  EXPECT_EQ(size, number_);
  ASSERT_OK(cudaDeviceGetAttribute(&number_, cudaDevAttrSingleToDoublePrecisionPerfRatio, 0));
  EXPECT_EQ(number_, 2);
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaDeviceGetByPCIBusId(&number_, "gpu")), CALL(cudaSetDeviceFlags(3)),
             CALL(cudaInitDevice(0, 3, cudaInitDeviceFlagsAreValid)), CALL(cuCtxSetFlags(1 << 20)),
             CALL(cuDevicePrimaryCtxSetFlags(0, 3)), CALL(cudaDeviceEnablePeerAccess(1, 1))});
  expectAll(cudaErrorInvalidDevice,
            {CALL(cudaDeviceGetByPCIBusId(&number_, "0000:02:00.0")),
             CALL(cuKernelSetCacheConfig(static_cast<CUkernel>(kernel("add")), {}, 1))});
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4), cudaErrorUnsupportedLimit);
}

TEST_F(Manual, CopiesAndFills) {
  int host[64] = {};
  cudaArray_t array = nullptr;
  ASSERT_OK(cudaMallocArray(&array, &kFloat, 4, 4, 0));
  const cudaPitchedPtr box{device_, 16, 16, 4};
  const auto copyFrom = [&](cudaPos corner) {
    const cudaMemcpy3DParms request{.srcPos = corner,
                                    .srcPtr = box,
                                    .dstPtr = {host, 8, 8, 2},
                                    .extent = {8, 2, 2},
                                    .kind = kAny};
    return cudaMemcpy3D(&request);
  };
  const auto batch = [&](cudaMemcpySrcAccessOrder order, size_t start, cudaStream_t stream) {
    void* to = device_;
    const void* from = host;
    const size_t bytes = 4;
    cudaMemcpyAttributes attributes{order};
    return cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &attributes, &start, 1, stream);
  };
  const cudaMemcpy3DPeerParms peer{.srcPtr = box, .dstPtr = {host, 8, 8, 2}, .extent = {8, 2, 2}};
  expectAll(0, {CALL(copyFrom({8, 2, 0})), CALL(batch(cudaMemcpySrcAccessOrderStream, 0, stream_)),
                CALL(cudaMemcpy3DPeer(&peer)), CALL(cudaMemset2D(device_, 0, 0, 4, 0)),
                CALL(cudaHostRegister(host + 32, 128, 0))});
  expectAll(cudaErrorInvalidValue, {CALL(copyFrom({12, 0, 0})), CALL(copyFrom({0, 3, 0})),
                                    CALL(batch(cudaMemcpySrcAccessOrderInvalid, 0, stream_)),
                                    CALL(batch(cudaMemcpySrcAccessOrderStream, 1, stream_)),
                                    CALL(batch(cudaMemcpySrcAccessOrderStream, 0, nullptr)),
                                    CALL(cudaMemcpy(device_, host, sizeof host, kAny)),
                                    CALL(cudaMemcpy2DToArray(array, 2, 0, host, 4, 4, 1, kAny)),
                                    CALL(cudaMemset3D(box, 0, {16, 5, 2})),
                                    CALL(cuMemsetD32(address(device_), 0, (1ULL << 62) + 1))});
  EXPECT_EQ(cudaMemcpy2D(device_, 1ULL << 31, host, 4, 4, 1, kAny), cudaErrorInvalidPitchValue);
}

TEST_F(Manual, TheDriverTakesAMissingPitchForPackedRows) {
  const int host[] = {1, 2, 3, 4};
  const CUDA_MEMCPY2D request{.srcMemoryType = CU_MEMORYTYPE_HOST,
                              .srcHost = host,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstDevice = address(device_),
                              .dstPitch = 12,
                              .WidthInBytes = 8,
                              .Height = 2};
  ASSERT_OK(cuMemcpy2D(&request));
  EXPECT_THAT(download(device_, 5), ElementsAre(1, 2, 0, 3, 4));
}

TEST_F(Manual, TheDriverCopiesWholeElementsOutOfArrays) {
  const auto arrayOf = [](CUarray_format format) {
    CUarray array = nullptr;
    const CUDA_ARRAY_DESCRIPTOR shape{8, 0, format, 1};
    EXPECT_OK(cuArrayCreate(&array, &shape));
    return array;
  };
  CUarray first = arrayOf(CU_AD_FORMAT_SIGNED_INT32);
  CUarray second = arrayOf(CU_AD_FORMAT_FLOAT);
  const int host[] = {1, 2, 3};
  expectAll(0, {CALL(cuMemcpyHtoA(first, 0, host, sizeof host)),
                CALL(cuMemcpyAtoA(second, 8, first, 4, 8)),
                CALL(cuMemcpyAtoD(address(device_), second, 8, 8))});
  EXPECT_THAT(download(device_, 3), ElementsAre(2, 3, 0));
  expectAll(CUDA_ERROR_INVALID_VALUE,
            {CALL(cuMemcpyAtoA(arrayOf(CU_AD_FORMAT_HALF), 0, first, 0, 4)),
             CALL(cuMemcpyAtoA(second, 0, first, 0, 6)),
             CALL(cuMemcpyAtoD(address(device_) + 2, first, 0, 4))});
}

TEST_F(Manual, WhichCopiesAndFillsWait) {
  int* host = pinned(2);
  const auto waits = [&](const std::function<int()>& call) {
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_OK(launch(nullptr, "spin", 40000LL));
    cudaEvent_t spun = record(nullptr);
    EXPECT_OK(call());
    return cudaEventQuery(spun) == cudaSuccess;
  };
  const auto withinDevice = [&] { return cudaMemcpy(device_, device_ + 1, 4, kAny); };
  expectAll(0, {CALL(waits(withinDevice)), CALL(waits([&] { return cudaMemset(device_, 0, 4); })),
                CALL(waits([&] { return cudaMemcpyAsync(device_, host, 4, kAny, stream_); })),
                CALL(waits([&] { return cudaMemcpyAsync(host, device_, 4, kAny, stream_); }))});
  const bool yes = true;
  ASSERT_OK(cuPointerSetAttribute(&yes, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address(device_)));
  expectAll(1, {CALL(waits(withinDevice)), CALL(waits([&] { return cudaMemset(host, 0, 4); })),
                CALL(waits([&] { return cudaMemcpy(device_, host, 4, kAny); })),
                CALL(waits([&] { return cudaMemcpyAsync(&number_, device_, 4, kAny, stream_); })),
                CALL(waits([&] { return cudaMemcpyAsync(host, host + 1, 4, kAny, stream_); }))});
}

TEST_F(Manual, HostAndManagedMemory) {
  unsigned flags = 0;
  void* unmapped = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_OK(cudaMallocManaged(&pointer_, 3 * 4096ULL, cudaMemAttachGlobal));
  munmap(unmapped, 4096);
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaHostRegister(unmapped, 4096, 0)), CALL(cudaHostGetFlags(&flags, pointer_)),
             CALL(cudaStreamAttachMemAsync(nullptr, pointer_, 0, cudaMemAttachSingle)),
             CALL(cudaStreamAttachMemAsync(stream_, pointer_, 4, cudaMemAttachSingle)),
             CALL(cudaMemAdvise(pointer_, 4, cudaMemAdviseSetAccessedBy,
                                {cudaMemLocationTypeHostNuma}))});

  char* pages = static_cast<char*>(pointer_);
  const auto isReadMostly = [&](size_t first, size_t count) {
    EXPECT_OK(cudaMemRangeGetAttribute(&number_, 4, cudaMemRangeAttributeReadMostly,
                                       pages + first * 4096, count * 4096));
    return number_;
  };
  ASSERT_OK(cudaMemAdvise(pages, 3 * 4096ULL, cudaMemAdviseSetReadMostly, {}));
  ASSERT_OK(cudaMemAdvise(pages + 5000, 1, cudaMemAdviseUnsetReadMostly, {}));
  expectAll(1, {CALL(isReadMostly(0, 1)), CALL(isReadMostly(2, 1))});
  expectAll(0, {CALL(isReadMostly(1, 1)), CALL(isReadMostly(0, 3))});
}

TEST_F(Manual, PoolsOfEachKind) {
  cudaMemLocation host{.type = cudaMemLocationTypeHost};
  cudaMemLocation nowhere{};
  cudaMemPool_t pool = nullptr;
  const auto typeFrom = [&](cudaMemLocation* location, cudaMemAllocationType type) {
    cudaPointerAttributes attributes{};
    cudaMemPool_t owner = nullptr;
    expectAll(0,
              {CALL(cudaMemGetDefaultMemPool(&pool, location, type)),
               CALL(cudaMallocFromPoolAsync(&pointer_, 4, pool, stream_)),
               CALL(cudaPointerGetAttributes(&attributes, pointer_)),
               CALL(cuPointerGetAttribute(static_cast<void*>(&owner),
                                          CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address(pointer_))),
               CALL(cudaFreeHost(pointer_) != cudaErrorInvalidValue),
               CALL(cudaFreeAsync(pointer_, stream_))});
    EXPECT_EQ(owner, pool);
    return attributes.type;
  };
  EXPECT_EQ(typeFrom(&nowhere, cudaMemAllocationTypeManaged), cudaMemoryTypeManaged);
  EXPECT_EQ(typeFrom(&host, cudaMemAllocationTypePinned), cudaMemoryTypeHost);
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaMemPoolDestroy(pool)), CALL(cudaDeviceSetMemPool(0, pool)),
             CALL(cudaMemSetMemPool(&host, cudaMemAllocationTypeManaged, pool)),
             CALL(cudaMemGetMemPool(&pool, &nowhere, cudaMemAllocationTypePinned))});
  ASSERT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  cudaPointerAttributes captured{};
  expectAll(0, {CALL(cudaMallocFromPoolAsync(&pointer_, 4, pool, stream_)),
                CALL(cudaStreamEndCapture(stream_, &graph_)),
                CALL(cudaPointerGetAttributes(&captured, pointer_))});
  EXPECT_EQ(captured.type, cudaMemoryTypeHost);
}

TEST_F(Manual, ArraysAndTextures) {
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t tooWide = nullptr;
  cudaTextureObject_t texture = 0;
  cudaResourceDesc mipmap{.resType = cudaResourceTypeMipmappedArray};
  ASSERT_OK(cudaMallocMipmappedArray(&mipmap.res.mipmap.mipmap, &kFloat, {4, 4, 0}, 2, 0));
  const auto create = [&](const cudaTextureDesc& sampling) {
    return cudaCreateTextureObject(&texture, &mipmap, &sampling, nullptr);
  };
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaMallocArray(&array, &kFloat, 1, 65537, 0)),
             CALL(cudaMallocArray(&array, &kFloat, 32769, 0, cudaArraySurfaceLoadStore)),
             CALL(cudaMalloc3DArray(&array, &kFloat, {16385, 1, 1}, 0)),
             CALL(cudaMalloc3DArray(&array, &kFloat, {1, 1, 2049}, cudaArrayLayered)),
             CALL(cudaMallocMipmappedArray(&tooWide, &kFloat, {32769, 1, 0}, 1, 0)),
             CALL(create({})), CALL(create({.normalizedCoords = 1, .seamlessCubemap = 1}))});
  EXPECT_EQ(cuArrayDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);

  CUDA_RESOURCE_DESC resource{
      .resType = CU_RESOURCE_TYPE_PITCH2D,
      .res = {.pitch2D = {address(device_), CU_AD_FORMAT_HALF, 2, 3, 4, 32}}};
  CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_NORMALIZED_COORDINATES};
  ASSERT_OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  resource = {};
  sampling = {};
  expectAll(0, {CALL(cuTexObjectGetResourceDesc(&resource, texture)),
                CALL(cuTexObjectGetTextureDesc(&sampling, texture))});
  const auto& plane = resource.res.pitch2D;
  EXPECT_THAT((std::vector<size_t>{plane.devPtr, plane.format, plane.numChannels, plane.width,
                                   plane.height, plane.pitchInBytes, sampling.flags}),
              ElementsAre(address(device_), CU_AD_FORMAT_HALF, 2, 3, 4, 32,
                          CU_TRSF_NORMALIZED_COORDINATES));
}

TEST_F(Manual, StreamsAndLaunches) {
  cudaStreamAttrValue value{};
  const char* name = nullptr;
  cudaLaunchAttribute timedEvent{.id = cudaLaunchAttributeLaunchCompletionEvent,
                                 .val = {.launchCompletionEvent = {record(stream_)}}};
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaStreamSetAttribute(stream_, cudaLaunchAttributeCooperative, &value)),
             CALL(cuFuncGetName(&name, nullptr)),
             CALL(launchWith({1, 1, 0, stream_, &timedEvent, 1}, "appendDigit", device_, 1))});
  char arguments[64] = {};
  size_t bytes = sizeof arguments;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  EXPECT_EQ(cuLaunchKernel(static_cast<CUfunction>(kernel("appendDigit")), 1, 1, 1, 1, 1, 1, 0,
                           stream_, nullptr, extra),
            CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EXPECT_EQ(read(device_), 0);
  EXPECT_EQ(cuLaunchKernel(static_cast<CUfunction>(kernel("countUp")), 1, 1, 1, 1, 1, 1, 0, stream_,
                           &pointer_, extra),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuFuncSetBlockShape(static_cast<CUfunction>(kernel("add")), 32, 1, 1));

  ASSERT_OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(cudaStreamEndCapture(stream_, &graph_), cudaErrorStreamCaptureInvalidated);

  CUstreamBatchMemOpParams operations[] = {
      {.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, address(device_), {7}}},
      {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, address(device_), {7}}}};
  ASSERT_OK(cuStreamBatchMemOp(stream_, 2, operations, 0));
  EXPECT_EQ(read(device_), 7);
}

TEST_F(Manual, Contexts) {
  CUcontext context = nullptr;
  CUcontext found = nullptr;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr memory = 0;
  expectAll(0, {CALL(cuCtxCreate(&context, nullptr, 0, 0)), CALL(cuStreamCreate(&stream, 0)),
                CALL(cuMemAlloc(&memory, 4)), CALL(cudaDeviceReset()), CALL(cuMemFree(memory)),
                CALL(cuCtxAttach(&found, 0)), CALL(cuCtxDetach(found)),
                CALL(cuLibraryGetModule(&module, library()))});
  EXPECT_EQ(cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
  std::thread([&] {
    expectAll(0, {CALL(cuMemsetD32Async(address(device_), 0, 1, stream)),
                  CALL(cuStreamSynchronize(stream)), CALL(cuStreamGetCtx(stream, &found))});
    EXPECT_EQ(found, context);
    expectAll(CUDA_ERROR_INVALID_CONTEXT,
              {CALL(cuStreamSynchronize(nullptr)), CALL(cuStreamGetCtx(nullptr, &found)),
               CALL(cuCtxDetach(context))});
    EXPECT_OK(cuCtxDestroy(context));
  }).join();
  expectAll(
      CUDA_ERROR_CONTEXT_IS_DESTROYED,
      {CALL(cuMemAlloc(&memory, 4)), CALL(cuCtxGetDevice(&number_)), CALL(cudaFree(nullptr))});
  EXPECT_OK(cuCtxPopCurrent(&found));
}

TEST_F(Manual, GraphsWithMemoryOrConditions) {
  cudaGraph_t other = nullptr;
  cudaGraphExec_t second = nullptr;
  cudaMemAllocNodeParams allocation{.poolProps = {.location = kDevice}, .bytesize = 4};
  cudaGraphNodeParams choice{.type = cudaGraphNodeTypeConditional,
                             .conditional = {0, cudaGraphCondTypeIf, 1}};
  expectAll(0, {CALL(cudaGraphAddMemAllocNode(&node_, graph_, nullptr, 0, &allocation)),
                CALL(cudaGraphAddMemFreeNode(&node_, graph_, &node_, 1, allocation.dptr)),
                CALL(cudaGraphInstantiate(&exec_, graph_, 0)), CALL(cudaGraphCreate(&other, 0)),
                CALL(cudaGraphConditionalHandleCreate(&choice.conditional.handle, other, 0, 0)),
                CALL(cudaGraphAddNode(&node_, other, nullptr, nullptr, 0, &choice))});
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaGraphAddMemFreeNode(&node_, graph_, nullptr, 0, allocation.dptr)),
             CALL(cudaGraphAddMemFreeNode(&node_, other, nullptr, 0, allocation.dptr)),
             CALL(cudaGraphInstantiate(&second, graph_, 0)),
             CALL(cudaGraphInstantiate(&second, other, cudaGraphInstantiateFlagUpload))});
  expectAll(cudaErrorNotSupported,
            {CALL(cudaGraphAddMemAllocNode(&node_, choice.conditional.phGraph_out[0], nullptr, 0,
                                           &allocation)),
             CALL(cudaGraphAddChildGraphNode(&node_, graph_, nullptr, 0, other)),
             CALL(cudaGraphNodeSetParams(node_, &choice)), CALL(cudaGraphClone(&other, other))});
  expectAll(0, {CALL(cudaGraphExecDestroy(exec_)), CALL(cudaGraphInstantiate(&second, graph_, 0))});
}

TEST_F(Manual, ChangingGraphs) {
  cudaGraph_t other = nullptr;
  cudaGraphNode_t child = nullptr;
  cudaGraphNode_t copy = nullptr;
  cudaGraphNode_t fill = nullptr;
  cudaMemsetParams rows{device_, 16, 0, 4, 2, 2};
  const cudaMemsetParams nothing{device_, 16, 0, 4, 0, 1};
  const cudaGraphEdgeData programmatic{1, 0, cudaGraphDependencyTypeProgrammatic};
  cudaGraphExecUpdateResultInfo outcome{};
  expectAll(
      0, {CALL(cudaGraphCreate(&other, 0)),
          CALL(cudaGraphAddChildGraphNode(&child, graph_, nullptr, 0, other)),
          CALL(cudaGraphAddMemcpyNode1D(&copy, graph_, &child, 1, device_, device_ + 1, 4, kAny)),
          CALL(cudaGraphAddMemsetNode(&fill, graph_, &copy, 1, &rows)),
          CALL(cudaGraphInstantiate(&exec_, graph_, 0)),
          CALL(cudaGraphExecChildGraphNodeSetParams(exec_, child, other)),
          CALL(cudaGraphAddEmptyNode(&node_, other, nullptr, 0))});
  expectAll(cudaErrorInvalidValue,
            {CALL(cudaGraphExecChildGraphNodeSetParams(exec_, child, other)),
             CALL(cudaGraphExecMemcpyNodeSetParams1D(exec_, copy, device_, device_, 0, kAny)),
             CALL(cudaGraphExecMemsetNodeSetParams(exec_, fill, &nothing)),
             CALL(cudaGraphRemoveDependencies(graph_, &copy, &fill, &programmatic, 1))});
  rows.height = 3;
  EXPECT_EQ(cudaGraphExecMemsetNodeSetParams(exec_, fill, &rows), cudaErrorInvalidValue);
  ASSERT_OK(cudaGraphMemsetNodeSetParams(fill, &rows));
  EXPECT_EQ(cudaGraphExecUpdate(exec_, graph_, &outcome), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(outcome.result, cudaGraphExecUpdateErrorParametersChanged);

  cudaGraphInstantiateParams request{};
  ASSERT_OK(cudaGraphAddDependencies(graph_, &fill, &child, nullptr, 1));
  EXPECT_EQ(cudaGraphInstantiateWithParams(&exec_, graph_, &request), cudaErrorInvalidValue);
  EXPECT_EQ(request.result_out, cudaGraphInstantiateInvalidStructure);
}

TEST_F(Manual, TheDriverBuildsGraphsAsCuda12AndCuda13Do) {
  int digit = 4;
  void* arguments[] = {static_cast<void*>(&device_), &digit};
  CUgraphNodeParams kernelNode{.type = CU_GRAPH_NODE_TYPE_KERNEL,
                               .kernel = {nullptr, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr,
                                          static_cast<CUkernel>(kernel("appendDigit"))}};
  CUgraphNodeParams copyNode{.type = CU_GRAPH_NODE_TYPE_MEMCPY};
  copyNode.memcpy.copyParams = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = address(device_),
                                .dstMemoryType = CU_MEMORYTYPE_HOST,
                                .dstHost = &number_,
                                .WidthInBytes = 4,
                                .Height = 1,
                                .Depth = 1};
  ASSERT_OK(cuGetProcAddress("cuGraphAddNode", &pointer_, 12020, 0, nullptr));
  const auto addAsCuda12 = reinterpret_cast<CUresult (*)(CUgraphNode*, CUgraph, const CUgraphNode*,
                                                         size_t, CUgraphNodeParams*)>(pointer_);
  CUDA_MEMCPY3D held{.srcMemoryType = CU_MEMORYTYPE_ARRAY, .dstMemoryType = CU_MEMORYTYPE_ARRAY};
  expectAll(0, {CALL(cuGraphAddNode(&node_, graph_, nullptr, nullptr, 0, &kernelNode)),
                CALL(addAsCuda12(&node_, graph_, &node_, 1, &copyNode)),
                CALL(cuGraphMemcpyNodeGetParams(node_, &held)),
                CALL(cuGraphInstantiate(&exec_, graph_, 0)), CALL(cuGraphLaunch(exec_, stream_)),
                CALL(cuStreamSynchronize(stream_))});
  EXPECT_EQ(number_, 4);
  EXPECT_EQ(held.dstMemoryType, CU_MEMORYTYPE_HOST);
  EXPECT_EQ(held.srcDevice, address(device_));
}

TEST_F(Manual, AddressRanges) {
  CUdeviceptr start = 0;
  CUmemGenericAllocationHandle piece = 0;
  const CUmemAllocationProp untyped{.location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  expectAll(
      0, {CALL(cuMemAddressReserve(&start, 4096, 0, 0, 0)), CALL(cuMemAddressFree(start, 4096))});
  expectAll(CUDA_ERROR_INVALID_VALUE, {CALL(cuMemAddressReserve(&start, 100, 0, 0, 0)),
                                       CALL(cuMemAddressReserve(&start, 4096, 3, 0, 0)),
                                       CALL(cuMemCreate(&piece, 2 << 20, &untyped, 0))});
}

}  // namespace
}  // namespace heddle::test
