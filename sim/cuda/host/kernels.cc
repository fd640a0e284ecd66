#include "sim/cuda/host/kernels.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "sim/cuda/host/context.h"
#include "sim/model/blocks_as_clusters.h"

namespace heddle::sim::cuda {
namespace {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kPortableCluster = 8;
constexpr uint32_t kLargestCluster = 16;

Dim3 toDim3(const KernelInfo::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

[[noreturn]] void reject(cudaError_t code, const Kernel& kernel, const std::string& why) {
  fail(code, fmt::format("kernel '{}' cannot be launched: {}", kernel.name, why));
}

std::optional<Dim3> requiredCluster(const Kernel& kernel) {
  if (const auto& compiled = kernel.info().requiredCluster) return toDim3(*compiled);
  const Dim3 set = kernel.settings.cluster;
  if (set == Dim3{0, 0, 0}) return std::nullopt;
  return Dim3{std::max(set.x, 1U), std::max(set.y, 1U), std::max(set.z, 1U)};
}

uint32_t clusterLimit(const Kernel& kernel) {
  return std::min(kernel.settings.nonPortableCluster ? kLargestCluster : kPortableCluster,
                  kernel.info().maxClusterBlocks.value_or(kLargestCluster));
}

uint32_t dynamicSharedLimit(const Kernel& kernel, const Program& program) {
  const Bytes most = context().config().shared.defaultMaxPerBlock;
  return kernel.settings.maxDynamicShared.value_or(
      most - std::min<Bytes>(most, program.staticSharedBytes));
}

// A launch of one block, with all that does not depend on the call.
Launch launchOf(const Kernel& kernel, std::shared_ptr<const Program> program) {
  Context& gpu = context();
  Launch launch{.program = std::move(program)};
  launch.cluster = requiredCluster(kernel);
  if (const auto& compiled = launch.program->compiled) launch.registers = compiled->registers;
  launch.carveoutPercent = kernel.settings.carveoutPercent;
  if (!launch.carveoutPercent) launch.carveoutPercent = carveoutFor(gpu.cachePreference);
  launch.stackBytes = gpu.limits[cudaLimitStackSize];
  return launch;
}

void apply(const cudaLaunchAttribute& attribute, Launch& launch) {
  const cudaLaunchAttributeValue& value = attribute.val;
  if (attribute.id == cudaLaunchAttributeCooperative) {
    launch.cooperative = value.cooperative != 0;
  } else if (attribute.id == cudaLaunchAttributePriority) {
    launch.priority = std::clamp(value.priority, kGreatestPriority, kLeastPriority);
  } else if (attribute.id == cudaLaunchAttributePreferredSharedMemoryCarveout) {
    if (value.sharedMemCarveout <= 100) launch.carveoutPercent = value.sharedMemCarveout;
  } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
    const Dim3 cluster{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (cluster != Dim3{0, 0, 0}) launch.cluster = cluster;
  }
  // The others are hints, or allow an overlap with the previous kernel that need not happen.
}

std::span<const cudaLaunchAttribute> attributesIn(const cudaLaunchConfig_t& config) {
  require(config.numAttrs == 0 || config.attrs != nullptr);
  return {config.attrs, config.numAttrs};
}

Launch launchOf(const Kernel& kernel, const cudaLaunchConfig_t& config) {
  Launch launch = launchOf(kernel, kernel.program());
  launch.grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z};
  launch.block = {config.blockDim.x, config.blockDim.y, config.blockDim.z};
  launch.dynamicSharedBytes = std::min<size_t>(config.dynamicSmemBytes, INT32_MAX);
  for (const cudaLaunchAttribute& attribute : attributesIn(config)) apply(attribute, launch);
  countInBlocks(kernel.info(), launch);
  return launch;
}

void checkCluster(const Kernel& kernel, const Launch& launch) {
  if (const Dim3 set = kernel.settings.cluster; set != Dim3{0, 0, 0} && set.volume() == 0) {
    reject(cudaErrorInvalidClusterSize, kernel, "only some sides of its cluster have been set");
  }
  const std::optional<Dim3> required = requiredCluster(kernel);
  if (required && launch.cluster != required) {
    reject(cudaErrorInvalidClusterSize, kernel, "its cluster's shape is not the one it requires");
  }
  if (!launch.cluster && kernel.info().explicitCluster) {
    reject(cudaErrorInvalidClusterSize, kernel, "it needs the shape of its cluster");
  }
  if (launch.cluster && launch.cluster->volume() > std::max(clusterLimit(kernel), 1U)) {
    reject(cudaErrorInvalidClusterSize, kernel,
           fmt::format("a cluster of {} blocks is over its limit of {}", launch.cluster->volume(),
                       clusterLimit(kernel)));
  }
}

cudaError_t errorOf(LaunchError::Kind kind) {
  switch (kind) {
    case LaunchError::Kind::InvalidShape:
      return cudaErrorInvalidConfiguration;
    case LaunchError::Kind::OutOfResources:
      return cudaErrorLaunchOutOfResources;
    case LaunchError::Kind::InvalidCluster:
      return cudaErrorInvalidClusterSize;
    case LaunchError::Kind::TooLargeToCooperate:
      return cudaErrorCooperativeLaunchTooLarge;
  }
  return cudaErrorUnknown;
}

void check(const Kernel& kernel, const Launch& launch) {
  const uint32_t sharedLimit = dynamicSharedLimit(kernel, *launch.program);
  if (launch.dynamicSharedBytes > sharedLimit) {
    reject(cudaErrorInvalidValue, kernel,
           fmt::format("{} bytes of dynamic shared memory are over its limit of {}, which "
                       "cudaFuncAttributeMaxDynamicSharedMemorySize sets",
                       launch.dynamicSharedBytes, sharedLimit));
  }
  checkCluster(kernel, launch);
  try {
    validateLaunch(context().config(), launch);
  } catch (const LaunchError& error) {
    fail(errorOf(error.kind()), error.what());
  }
  const KernelInfo& info = kernel.info();
  if (info.maxThreads && launch.block.volume() > *info.maxThreads) {
    reject(cudaErrorInvalidValue, kernel,
           fmt::format("a block of {} threads is over its launch bound of {}",
                       launch.block.volume(), *info.maxThreads));
  }
  if (info.requiredBlock && launch.block != toDim3(*info.requiredBlock)) {
    reject(cudaErrorInvalidValue, kernel,
           "its block's shape is not the one that .reqntid requires");
  }
}

std::vector<std::byte> packParameters(const KernelInfo& info, void** arguments, void** extra) {
  std::vector<std::byte> parameters(info.parameterBytes);
  require(arguments == nullptr || extra == nullptr);
  if (parameters.empty()) return parameters;
  require(arguments != nullptr || extra != nullptr);
  if (arguments != nullptr) {
    for (const KernelParameter& parameter : info.parameters) {
      require(*arguments != nullptr);
      std::memcpy(&parameters[parameter.offset], *arguments++, parameter.size);
    }
    return parameters;
  }
  const void* buffer = nullptr;
  size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else {
      require(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = required(static_cast<const size_t*>(extra[1]));
    }
  }
  require(buffer != nullptr);
  // A struct of the parameters may end in padding.
  constexpr size_t kPadding = 16;
  if (bytes > (parameters.size() + kPadding - 1) / kPadding * kPadding) {
    fail(cudaErrorLaunchOutOfResources,
         fmt::format("a launch passes {} bytes of arguments to a kernel that takes {}", bytes,
                     parameters.size()));
  }
  std::memcpy(parameters.data(), buffer, std::min(bytes, parameters.size()));
  return parameters;
}

bool launchesBlock() {
  static const char* const setting = std::getenv("CUDA_LAUNCH_BLOCKING");
  return setting != nullptr && *setting == '1';
}

// Nothing fits if a block has more threads or shared memory than it may be launched with.
// Answers go by the count of registers that the kernel's attributes give, even if it is an
// estimate.
Occupancy queryOccupancy(const Kernel& kernel, Launch launch) {
  launch.registers = launch.registers.value_or(launch.program->estimatedRegisters);
  const GpuConfig& config = context().config();
  const bool isAllowed = launch.block.volume() <= config.sm.maxThreadsPerBlock &&
                         launch.dynamicSharedBytes <= dynamicSharedLimit(kernel, *launch.program);
  return isAllowed ? occupancyOf(config, launch) : Occupancy{};
}

}  // namespace

KernelTask kernelTask(Kernel& kernel, const cudaLaunchConfig_t& config, void** arguments,
                      void** extra) {
  KernelTask task{kernel.shared_from_this(), launchOf(kernel, config)};
  task.launch.parameters = packParameters(kernel.info(), arguments, extra);
  check(kernel, task.launch);
  task.attributes.assign(config.attrs, config.attrs + config.numAttrs);
  return task;
}

void setLaunchAttribute(KernelTask& task, const cudaLaunchAttribute& attribute) {
  Launch launch = task.launch;
  apply(attribute, launch);
  check(modules().kernel(task.kernel.get()), launch);
  task.launch = std::move(launch);
  std::erase_if(task.attributes, [&](const auto& old) { return old.id == attribute.id; });
  task.attributes.push_back(attribute);
}

void launchKernel(Kernel& kernel, const cudaLaunchConfig_t& config, void** arguments,
                  void** extra) {
  Streams& streams = context().streams;
  Stream& stream = streams[config.stream];
  std::vector<Event*> events;
  for (const cudaLaunchAttribute& attribute : attributesIn(config)) {
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent) {
      events.push_back(&streams.events[attribute.val.programmaticEvent.event]);
    } else if (attribute.id == cudaLaunchAttributeLaunchCompletionEvent) {
      events.push_back(&streams.events[attribute.val.launchCompletionEvent.event]);
    } else if (attribute.id == cudaLaunchAttributeDeviceUpdatableKernelNode) {
      require(stream.capture != nullptr ||
              attribute.val.deviceUpdatableKernelNode.deviceUpdatable == 0);
    }
  }
  for (const Event* event : events) {
    require((event->flags & (cudaEventDisableTiming | cudaEventInterprocess)) ==
            cudaEventDisableTiming);
  }
  KernelTask task = kernelTask(kernel, config, arguments, extra);
  if (std::ranges::count(task.attributes, cudaLaunchAttributePriority, &cudaLaunchAttribute::id) ==
      0) {
    task.launch.priority = stream.priority;
  }
  const OperationPtr launched = streams.enqueue(stream, std::move(task));
  for (Event* event : events) streams.record(*event, stream);
  if (launchesBlock()) context().scheduler.waitFor({launched});
}

cudaFuncAttributes attributesOf(const Kernel& kernel) {
  const GpuConfig& config = context().config();
  const KernelInfo& info = kernel.info();
  Launch launch = launchOf(kernel, kernel.measured());
  const Program& program = *launch.program;
  const Dim3 cluster = launch.cluster.value_or(Dim3{0, 0, 0});

  uint32_t threads = std::min(config.sm.maxThreadsPerBlock, info.maxThreads.value_or(UINT32_MAX));
  if (info.requiredBlock) threads = toDim3(*info.requiredBlock).volume();
  for (launch.block.x = threads;
       launch.block.x > kWarpSize && queryOccupancy(kernel, launch).blocksPerSm == 0;) {
    launch.block.x -= kWarpSize;
  }

  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = program.staticSharedBytes;
  attributes.constSizeBytes = program.constantBankBytes;
  attributes.localSizeBytes = program.localBytes;
  attributes.maxThreadsPerBlock = launch.block.x;
  attributes.numRegs = launch.registers.value_or(program.estimatedRegisters);
  attributes.ptxVersion = kernel.module->loaded().module().target.sm;
  attributes.binaryVersion = config.architecture;
  attributes.maxDynamicSharedSizeBytes = dynamicSharedLimit(kernel, program);
  attributes.preferredShmemCarveout = kernel.settings.carveoutPercent.value_or(-1);
  attributes.clusterDimMustBeSet = info.explicitCluster;
  attributes.requiredClusterWidth = cluster.x;
  attributes.requiredClusterHeight = cluster.y;
  attributes.requiredClusterDepth = cluster.z;
  attributes.clusterSchedulingPolicyPreference = kernel.settings.clusterPolicy;
  attributes.nonPortableClusterSizeAllowed = kernel.settings.nonPortableCluster;
  return attributes;
}

void setAttribute(Kernel& kernel, cudaFuncAttribute attribute, int value) {
  KernelSettings& settings = kernel.settings;
  const auto setClusterSide = [&](uint32_t& side) {
    require(value >= 0);
    require(!kernel.info().requiredCluster, cudaErrorNotPermitted);
    side = value;
  };
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      require(value >= 0 && value + Bytes{kernel.measured()->staticSharedBytes} <=
                                context().config().shared.maxPerBlock);
      settings.maxDynamicShared = value;
      break;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      require(value >= -1 && value <= 100);
      settings.carveoutPercent = value < 0 ? std::nullopt : std::optional<uint32_t>(value);
      break;
    case cudaFuncAttributeRequiredClusterWidth:
      return setClusterSide(settings.cluster.x);
    case cudaFuncAttributeRequiredClusterHeight:
      return setClusterSide(settings.cluster.y);
    case cudaFuncAttributeRequiredClusterDepth:
      return setClusterSide(settings.cluster.z);
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
      settings.nonPortableCluster = value != 0;
      break;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
      require(value >= 0 && value <= cudaClusterSchedulingPolicyLoadBalancing);
      settings.clusterPolicy = value;
      break;
    default:
      fail(cudaErrorInvalidValue);
  }
}

std::optional<uint32_t> carveoutFor(cudaFuncCache preference) {
  if (preference == cudaFuncCachePreferNone) return std::nullopt;
  return preference == cudaFuncCachePreferShared ? 100
         : preference == cudaFuncCachePreferL1   ? 0
                                                 : 50;
}

int blocksPerSm(const Kernel& kernel, int threads, size_t dynamicSharedBytes) {
  require(threads > 0);
  const cudaLaunchConfig_t config{.blockDim = dim3(threads),
                                  .dynamicSmemBytes = dynamicSharedBytes};
  return queryOccupancy(kernel, launchOf(kernel, config)).blocksPerSm;
}

int activeClusters(const Kernel& kernel, const cudaLaunchConfig_t& config) {
  const Launch launch = launchOf(kernel, config);
  require(launch.block.volume() > 0);
  require(launch.cluster.has_value(), cudaErrorInvalidClusterSize);
  checkCluster(kernel, launch);
  return queryOccupancy(kernel, launch).clustersPerGpu;
}

int largestCluster(const Kernel& kernel, const cudaLaunchConfig_t& config) {
  if (const std::optional<Dim3> required = requiredCluster(kernel)) return required->volume();
  Launch launch = launchOf(kernel, config);
  require(launch.block.volume() > 0);
  for (uint32_t blocks = clusterLimit(kernel); blocks > 0; --blocks) {
    launch.cluster = Dim3{blocks};
    if (queryOccupancy(kernel, launch).clustersPerGpu != 0) return blocks;
  }
  return 0;
}

}  // namespace heddle::sim::cuda
