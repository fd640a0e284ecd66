#include "sim/execute/warps/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/model/kernel_name.h"

namespace heddle::sim {
namespace {

// Our frames are not ptxas's, so a program that fits its stack on a GPU gets this much slack.
constexpr uint64_t kStackSlack = 4;
constexpr uint64_t kWorkspaceBytes = 64;

uint32_t valueOf(const Constant& constant, const Launch& launch, const DeviceMemory& memory) {
  switch (constant.kind) {
    case Constant::Kind::Immediate:
      return constant.value;
    case Constant::Kind::BlockSize:
      return launch.block[constant.value];
    case Constant::Kind::GridSize:
      return launch.grid[constant.value];
    case Constant::Kind::ParameterWord:
    case Constant::Kind::ConstWord:
      break;
  }
  uint32_t word = 0;
  if (constant.kind == Constant::Kind::ConstWord) {
    const Address address = launch.program->constantBank + constant.value;
    if (const Allocation* bank = memory.find(address))
      std::memcpy(&word, bank->hostAt(address), sizeof word);
  } else if (constant.value < launch.parameters.size()) {
    std::memcpy(&word, &launch.parameters[constant.value],
                std::min(sizeof word, launch.parameters.size() - constant.value));
  }
  return word;
}

}  // namespace

Grid::Grid(uint64_t id, Launch started, const DeviceResources& resources) : device(resources) {
  result.id = id;
  result.launch = std::move(started);
  // Kernels read parameters by whole words.
  result.launch.parameters.resize((launch().parameters.size() + 3) / 4 * 4);
  result.occupancy = occupancyOf(config(), launch());
  result.ptxBlocks.resize(program().ptxBlocks.size());

  const Dim3& blocks = launch().grid;
  clusterShape = launch().cluster.value_or(Dim3{});
  clusters = {blocks.x / clusterShape.x, blocks.y / clusterShape.y, blocks.z / clusterShape.z};
  blocksPerCluster = clusterShape.volume();
  warpsPerBlock = (launch().block.volume() + kWarpSize - 1) / kWarpSize;
  sharedBytes = launch().dynamicSharedBytes == 0
                    ? config().shared.reservedPerBlock + program().staticSharedBytes
                    : program().dynamicSharedOffset + launch().dynamicSharedBytes;
  const uint64_t stack = program().growsStack ? kStackSlack * launch().stackBytes : 0;
  localBytes = std::min(program().localBytes + stack, kWindowBytes);
  if (launch().cooperative) workspace = device.memory.allocate(kWorkspaceBytes).value_or(0);
  uops = program().uops.data();

  constants.resize(program().constants.size());
  for (size_t i = 0; i < constants.size(); ++i) {
    std::ranges::fill(constants[i].lane, valueOf(program().constants[i], launch(), device.memory));
  }
  threadIndices.resize(3 * warpsPerBlock);
  const Dim3 block = launch().block;
  Dim3 position{0, 0, 0};
  for (Row* rows = threadIndices.data(); rows != std::to_address(threadIndices.end()); rows += 3) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      for (unsigned axis = 0; axis < 3; ++axis) rows[axis][lane] = position[axis];
      if (++position.x == block.x) position = {0, position.y + 1, position.z};
      if (position.y == block.y) position = {0, 0, position.z + 1};
    }
  }
}

Grid::~Grid() {
  if (workspace != 0) device.memory.release(workspace);
}

Dim3 Grid::blockIndex(const Dim3& cluster, unsigned rank) const {
  const Dim3 within = positionIn(clusterShape, rank);
  return {cluster.x * clusterShape.x + within.x, cluster.y * clusterShape.y + within.y,
          cluster.z * clusterShape.z + within.z};
}

Dim3 Grid::threadIndex(unsigned warp, unsigned lane) const {
  return positionIn(launch().block, warp * kWarpSize + lane);
}

std::string Grid::kernelName() const { return demangle(program().name); }

const Origin* Grid::originOf(uint32_t index) const {
  const Program& code = program();
  while (index < code.info.size() && code.info[index].originCount == 0) ++index;
  return index < code.info.size() ? &code.origins[code.info[index].firstOrigin] : nullptr;
}

std::string Grid::describeUop(uint32_t index) const {
  const Program& code = program();
  const Origin* found = originOf(index);
  if (found == nullptr) return code.ptxFile;
  const Origin& origin = *found;
  std::string place = fmt::format("{}:{}", code.ptxFile, origin.ptxLine);
  if (origin.sourceLine != 0 && origin.sourceFile < code.sourceFiles.size()) {
    place += fmt::format(" ({}:{})", code.sourceFiles[origin.sourceFile], origin.sourceLine);
  }
  return place;
}

void Grid::countInstructions(const std::vector<ExecutionCount>& ptxBlocks,
                             Counters& counters) const {
  for (size_t i = 0; i < ptxBlocks.size(); ++i) {
    const PtxBlock& block = program().ptxBlocks[i];
    countExecutions(counters, ptxBlocks[i], block.instructionCount, block.flop);
  }
}

LaunchResult Grid::takeResult() {
  countInstructions(result.ptxBlocks, result.counters);
  result.counters[Counter::Blocks] = clusterCount() * blocksPerCluster;
  result.counters[Counter::Warps] = result.counters[Counter::Blocks] * warpsPerBlock;
  return std::move(result);
}

}  // namespace heddle::sim
