#include "sim/cuda/host/device_attributes.h"

#include <cuda.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>

#include "sim/cuda/host/textures.h"
#include "sim/cuda/host/transfers.h"

namespace heddle::sim::cuda {
namespace {

// The same for every config. Attributes that are not here, nor in the config, are 0.
constexpr std::pair<int, int> kFixed[] = {
    {cudaDevAttrMaxBlockDimZ, 64},
    {cudaDevAttrMaxGridDimX, INT_MAX},
    {cudaDevAttrMaxGridDimY, 65535},
    {cudaDevAttrMaxGridDimZ, 65535},
    {cudaDevAttrTotalConstantMemory, 65536},
    {cudaDevAttrWarpSize, 32},
    {cudaDevAttrMaxPitch, kMaxPitch},
    {cudaDevAttrTextureAlignment, kTextureAlignment},
    {cudaDevAttrTexturePitchAlignment, kTexturePitchAlignment},
    {cudaDevAttrSurfaceAlignment, kTextureAlignment},
    {cudaDevAttrAsyncEngineCount, 2},
    {cudaDevAttrPciBusId, 1},
    {cudaDevAttrMemSyncDomainCount, 1},
    {cudaDevAttrNumaId, -1},
    {cudaDevAttrHostNumaId, -1},
    {cudaDevAttrGpuOverlap, 1},
    {cudaDevAttrCanMapHostMemory, 1},
    {cudaDevAttrConcurrentKernels, 1},
    {cudaDevAttrUnifiedAddressing, 1},
    {cudaDevAttrStreamPrioritiesSupported, 1},
    {cudaDevAttrGlobalL1CacheSupported, 1},
    {cudaDevAttrLocalL1CacheSupported, 1},
    {cudaDevAttrManagedMemory, 1},
    {cudaDevAttrConcurrentManagedAccess, 1},
    {cudaDevAttrComputePreemptionSupported, 1},
    {cudaDevAttrCanUseHostPointerForRegisteredMem, 1},
    {cudaDevAttrCooperativeLaunch, 1},
    {cudaDevAttrHostRegisterSupported, 1},
    {cudaDevAttrHostRegisterReadOnlySupported, 1},
    {cudaDevAttrMemoryPoolsSupported, 1},
    {cudaDevAttrHostMemoryPoolsSupported, 1},
    {cudaDevAttrMaxTexture1DWidth, 131072},
    {cudaDevAttrMaxTexture1DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
    {cudaDevAttrMaxTexture2DWidth, 131072},
    {cudaDevAttrMaxTexture2DHeight, 65536},
    {cudaDevAttrMaxTexture2DMipmappedWidth, 32768},
    {cudaDevAttrMaxTexture2DMipmappedHeight, 32768},
    {cudaDevAttrMaxTexture2DLinearWidth, 131072},
    {cudaDevAttrMaxTexture2DLinearHeight, 65000},
    {cudaDevAttrMaxTexture2DLinearPitch, 2097120},
    {cudaDevAttrMaxTexture2DGatherWidth, 32768},
    {cudaDevAttrMaxTexture2DGatherHeight, 32768},
    {cudaDevAttrMaxTexture3DWidth, 16384},
    {cudaDevAttrMaxTexture3DHeight, 16384},
    {cudaDevAttrMaxTexture3DDepth, 16384},
    {cudaDevAttrMaxTexture3DWidthAlt, 8192},
    {cudaDevAttrMaxTexture3DHeightAlt, 8192},
    {cudaDevAttrMaxTexture3DDepthAlt, 32768},
    {cudaDevAttrMaxTextureCubemapWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture1DLayeredLayers, 2048},
    {cudaDevAttrMaxTexture2DLayeredWidth, 32768},
    {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
    {cudaDevAttrMaxTexture2DLayeredLayers, 2048},
    {cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurfaceCubemapWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface1DLayeredLayers, 2048},
    {cudaDevAttrMaxSurface2DLayeredWidth, 32768},
    {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
    {cudaDevAttrMaxSurface2DLayeredLayers, 2048},
    {cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
    {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046},
    {cudaDevAttrMaxSurface1DWidth, 32768},
    {cudaDevAttrMaxSurface2DWidth, 131072},
    {cudaDevAttrMaxSurface2DHeight, 65536},
    {cudaDevAttrMaxSurface3DWidth, 16384},
    {cudaDevAttrMaxSurface3DHeight, 16384},
    {cudaDevAttrMaxSurface3DDepth, 16384},
    {CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER, 1},
    {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR, 1},
};

uint32_t busyCycles(const GpuConfig& config, std::string_view machineOp) {
  const auto op = std::ranges::find(config.machineOps, machineOp, &MachineOp::name);
  return op == config.machineOps.end() || op->busy.empty() ? 1 : op->busy.front().cycles;
}

std::optional<uint64_t> fromConfig(const GpuConfig& config, int attribute) {
  switch (attribute) {
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
      return config.sm.maxThreadsPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return config.shared.defaultMaxPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return config.shared.maxPerBlock;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return config.shared.carveouts.back();
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return config.shared.reservedPerBlock;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return config.sm.registers;
    case cudaDevAttrClockRate:
      return config.sm.clock / 1000;
    case cudaDevAttrMemoryClockRate:
      return config.dram.clock / 1000;
    case cudaDevAttrGlobalMemoryBusWidth:
      return config.dram.channels * config.dram.channelBits;
    case cudaDevAttrMultiProcessorCount:
      return config.sm.count;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return config.sm.maxThreads;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return config.sm.maxBlocks;
    case cudaDevAttrL2CacheSize:
      return config.l2.size;
    case cudaDevAttrMaxPersistingL2CacheSize:
      return config.architecture >= 80 ? config.l2.size / 8 * 5 : 0;
    case cudaDevAttrMaxAccessPolicyWindowSize:
      return config.architecture >= 80 ? 128 << 20 : 0;
    case cudaDevAttrComputeCapabilityMajor:
      return config.architecture / 10;
    case cudaDevAttrComputeCapabilityMinor:
      return config.architecture % 10;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      return std::bit_floor(std::max(busyCycles(config, "DFMA") / busyCycles(config, "FFMA"), 1U));
    case cudaDevAttrClusterLaunch:
      return std::ranges::count(config.features, "clusters");
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return std::ranges::count(config.features, "bulk_copy");
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<int> deviceAttribute(const GpuConfig& config, int attribute) {
  if (attribute <= 0 || attribute >= CU_DEVICE_ATTRIBUTE_MAX) return std::nullopt;
  if (const auto value = fromConfig(config, attribute)) return std::min<uint64_t>(*value, INT_MAX);
  const auto* fixed = std::ranges::find(kFixed, attribute, &std::pair<int, int>::first);
  return fixed == std::end(kFixed) ? 0 : fixed->second;
}

cudaDeviceProp deviceProperties(const GpuConfig& config) {
  const auto get = [&](int attribute) { return *deviceAttribute(config, attribute); };
  // The extents of one limit have consecutive numbers.
  const auto getAll = [&](auto& extents, int first) {
    for (int& extent : extents) extent = get(first++);
  };
  cudaDeviceProp p{};
  config.name.copy(p.name, sizeof p.name - 1);
  std::memcpy(p.uuid.bytes, "Heddle simulator", sizeof p.uuid.bytes);
  p.totalGlobalMem = config.dram.size;
  p.sharedMemPerBlock = get(cudaDevAttrMaxSharedMemoryPerBlock);
  p.regsPerBlock = get(cudaDevAttrMaxRegistersPerBlock);
  p.warpSize = get(cudaDevAttrWarpSize);
  p.memPitch = get(cudaDevAttrMaxPitch);
  p.maxThreadsPerBlock = get(cudaDevAttrMaxThreadsPerBlock);
  p.totalConstMem = get(cudaDevAttrTotalConstantMemory);
  p.major = get(cudaDevAttrComputeCapabilityMajor);
  p.minor = get(cudaDevAttrComputeCapabilityMinor);
  p.textureAlignment = get(cudaDevAttrTextureAlignment);
  p.texturePitchAlignment = get(cudaDevAttrTexturePitchAlignment);
  p.multiProcessorCount = get(cudaDevAttrMultiProcessorCount);
  p.canMapHostMemory = get(cudaDevAttrCanMapHostMemory);
  p.surfaceAlignment = get(cudaDevAttrSurfaceAlignment);
  p.concurrentKernels = get(cudaDevAttrConcurrentKernels);
  p.pciBusID = get(cudaDevAttrPciBusId);
  p.asyncEngineCount = get(cudaDevAttrAsyncEngineCount);
  p.unifiedAddressing = get(cudaDevAttrUnifiedAddressing);
  p.memoryBusWidth = get(cudaDevAttrGlobalMemoryBusWidth);
  p.l2CacheSize = get(cudaDevAttrL2CacheSize);
  p.persistingL2CacheMaxSize = get(cudaDevAttrMaxPersistingL2CacheSize);
  p.maxThreadsPerMultiProcessor = get(cudaDevAttrMaxThreadsPerMultiProcessor);
  p.streamPrioritiesSupported = get(cudaDevAttrStreamPrioritiesSupported);
  p.globalL1CacheSupported = get(cudaDevAttrGlobalL1CacheSupported);
  p.localL1CacheSupported = get(cudaDevAttrLocalL1CacheSupported);
  p.sharedMemPerMultiprocessor = get(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  p.regsPerMultiprocessor = get(cudaDevAttrMaxRegistersPerMultiprocessor);
  p.managedMemory = get(cudaDevAttrManagedMemory);
  p.concurrentManagedAccess = get(cudaDevAttrConcurrentManagedAccess);
  p.computePreemptionSupported = get(cudaDevAttrComputePreemptionSupported);
  p.canUseHostPointerForRegisteredMem = get(cudaDevAttrCanUseHostPointerForRegisteredMem);
  p.cooperativeLaunch = get(cudaDevAttrCooperativeLaunch);
  p.sharedMemPerBlockOptin = get(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  p.maxBlocksPerMultiProcessor = get(cudaDevAttrMaxBlocksPerMultiprocessor);
  p.accessPolicyMaxWindowSize = get(cudaDevAttrMaxAccessPolicyWindowSize);
  p.reservedSharedMemPerBlock = get(cudaDevAttrReservedSharedMemoryPerBlock);
  p.hostRegisterSupported = get(cudaDevAttrHostRegisterSupported);
  p.hostRegisterReadOnlySupported = get(cudaDevAttrHostRegisterReadOnlySupported);
  p.memoryPoolsSupported = get(cudaDevAttrMemoryPoolsSupported);
  p.clusterLaunch = get(cudaDevAttrClusterLaunch);
  p.deviceNumaId = get(cudaDevAttrNumaId);
  p.hostNumaId = get(cudaDevAttrHostNumaId);
  getAll(p.maxThreadsDim, cudaDevAttrMaxBlockDimX);
  getAll(p.maxGridSize, cudaDevAttrMaxGridDimX);
  p.maxTexture1D = get(cudaDevAttrMaxTexture1DWidth);
  p.maxTexture1DMipmap = get(cudaDevAttrMaxTexture1DMipmappedWidth);
  getAll(p.maxTexture2D, cudaDevAttrMaxTexture2DWidth);
  getAll(p.maxTexture2DMipmap, cudaDevAttrMaxTexture2DMipmappedWidth);
  getAll(p.maxTexture2DLinear, cudaDevAttrMaxTexture2DLinearWidth);
  getAll(p.maxTexture2DGather, cudaDevAttrMaxTexture2DGatherWidth);
  getAll(p.maxTexture3D, cudaDevAttrMaxTexture3DWidth);
  getAll(p.maxTexture3DAlt, cudaDevAttrMaxTexture3DWidthAlt);
  p.maxTextureCubemap = get(cudaDevAttrMaxTextureCubemapWidth);
  getAll(p.maxTexture1DLayered, cudaDevAttrMaxTexture1DLayeredWidth);
  getAll(p.maxTexture2DLayered, cudaDevAttrMaxTexture2DLayeredWidth);
  getAll(p.maxTextureCubemapLayered, cudaDevAttrMaxTextureCubemapLayeredWidth);
  p.maxSurfaceCubemap = get(cudaDevAttrMaxSurfaceCubemapWidth);
  getAll(p.maxSurface1DLayered, cudaDevAttrMaxSurface1DLayeredWidth);
  getAll(p.maxSurface2DLayered, cudaDevAttrMaxSurface2DLayeredWidth);
  getAll(p.maxSurfaceCubemapLayered, cudaDevAttrMaxSurfaceCubemapLayeredWidth);
  p.maxSurface1D = get(cudaDevAttrMaxSurface1DWidth);
  getAll(p.maxSurface2D, cudaDevAttrMaxSurface2DWidth);
  getAll(p.maxSurface3D, cudaDevAttrMaxSurface3DWidth);
  return p;
}

}  // namespace heddle::sim::cuda
