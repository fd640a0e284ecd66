#include "frontend/lexer/gpu/lexing_kernels.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "isa/error.h"

namespace heddle::frontend {
namespace {

// Larger tables would leave room for too few blocks, and take too long to copy.
constexpr size_t kMaxSharedTableBytes = 24 << 10;
constexpr size_t kMaxWideSummarySlots = size_t{1} << 27;
constexpr size_t kMaxWindowBytes = size_t{1} << 30;

// Besides the width, the narrow kernels need states that fit in a byte, and both of their tables to
// fit in shared memory.
bool isNarrow(const Transducer& machine) {
  return machine.width <= kNarrowWidth && machine.states <= 256 &&
         machine.symbols * (machine.symbols + 1) * sizeof(uint32_t) <= kMaxSharedTableBytes &&
         machine.steps.size() * sizeof(uint16_t) <= kMaxSharedTableBytes;
}

void requirePowerOfTwo(const char* what, uint32_t value, uint32_t least, uint32_t most) {
  if (value >= least && value <= most && (value & (value - 1)) == 0) return;
  throw InputError(std::string(what) + " must be a power of two from " + std::to_string(least) +
                   " to " + std::to_string(most) + ", not " + std::to_string(value));
}

size_t chooseWindowBytes(const Tables& tables, const GpuOptions& options) {
  requirePowerOfTwo("the chunk size", options.chunkBytes, kRowCells, kRowCells * kWarpLanes);
  requirePowerOfTwo("the block size", options.blockThreads, kWarpLanes, 1024);
  const size_t chunks =
      divideUp(std::clamp<size_t>(options.windowBytes, 1, kMaxWindowBytes), options.chunkBytes);
  const size_t width = std::max(tables.forward.width, tables.backward.width);
  return std::min(chunks, kMaxWideSummarySlots / width) * options.chunkBytes;
}

// The table for `summarise`. A symbol's slots have a meaning only beside that symbol, so the
// summary of one step depends on the previous symbol too.
std::vector<uint32_t> pairSummaries(const Transducer& machine) {
  std::vector<uint32_t> summaries;
  for (uint32_t previous = 0; previous < machine.symbols; ++previous) {
    for (uint32_t symbol = 0; symbol < machine.symbols; ++symbol) {
      uint32_t& summary = summaries.emplace_back(0);
      for (uint32_t slot = 0; slot < machine.width; ++slot) {
        summary |= machine.nextSlot(previous, slot, symbol) << (4 * slot);
      }
    }
    summaries.push_back(kIdentitySummary);
  }
  return summaries;
}

// The table for `mark` and `annotate`, with a byte each for the next state and the output.
std::vector<uint16_t> byteSteps(const Transducer& machine) {
  std::vector<uint16_t> steps;
  steps.reserve(machine.steps.size());
  for (const uint32_t step : machine.steps) steps.push_back(nextOf(step) | outputOf(step) << 8);
  return steps;
}

template <class Entry>
SharedTable uploadSharedTable(DeviceBuffer& buffer, const Transducer& machine,
                              const std::vector<Entry>& entries) {
  const size_t entryBytes = entries.size() * sizeof(Entry);
  std::vector<uint8_t> image(256 + divideUp(entryBytes, 16) * 16);
  for (uint32_t cell = 0; cell < 256; ++cell) {
    image[cell] = machine.symbolOf.empty() ? cell : machine.symbolOf[cell];
  }
  std::memcpy(&image[256], entries.data(), entryBytes);
  return {buffer.upload(image), uint32_t(image.size())};
}

}  // namespace

bool fitsNarrowKernels(const Tables& tables) {
  return isNarrow(tables.forward) && isNarrow(tables.backward) &&
         kMarkFirstKind + tables.kinds.size() <= 256;
}

LexingKernels::Machine::Machine(ComputeDevice& device, const Transducer& tables, bool narrow)
    : tables(tables),
      uploaded(device, tables),
      pairBuffer(device),
      stepBuffer(device),
      output(device) {
  if (!narrow || tables.states == 0) return;
  pairs = uploadSharedTable(pairBuffer, tables, pairSummaries(tables));
  steps = uploadSharedTable(stepBuffer, tables, byteSteps(tables));
}

LexingKernels::LexingKernels(Launcher& launcher, const Tables& tables, const GpuOptions& options)
    : launcher_(launcher),
      tables_(tables),
      narrow_(fitsNarrowKernels(tables)),
      chunkBytes_(options.chunkBytes),
      windowBytes_(chooseWindowBytes(tables, options)),
      backward_(launcher.device(), tables.backward, narrow_),
      forward_(launcher.device(), tables.forward, narrow_),
      chunkSummaries_(launcher.device()),
      tileSummaries_(launcher.device()),
      entrySlots_(launcher.device()),
      exitState_(launcher.device()),
      rowBits_(launcher.device()),
      chunkTallies_(launcher.device()),
      tileTallies_(launcher.device()),
      kinds_(launcher.device()),
      offsets_(launcher.device()),
      lengths_(launcher.device()) {
  launcher.require(narrow_ ? "narrow" : "wide");
  launcher.require("write");
}

uint32_t LexingKernels::sweepBackward(const Window& window) {
  return launcher_.download(runBackward(window).exitState);
}

DeviceTokens LexingKernels::lex(const Window& window) {
  const void* input = tables_.hasLookahead() ? runBackward(window).output : window.text.data();
  const Pass pass = preparePass(forward_, window, input, window.carry.state);
  const uint32_t threads = launcher_.blockThreads();
  const uint32_t rows = pass.chunks * (chunkBytes_ / kRowCells);
  const size_t tiles = divideUp(pass.chunks, threads);
  const MarkIndex index{rowBits_.reserve<RowBits>(rows), chunkTallies_.reserve<Tally>(pass.chunks),
                        tileTallies_.reserve<Tally>(Launcher::scanRoom(tiles))};
  narrow_ ? runNarrow(forward_, pass, &index) : runWide(pass, &index);

  const Tally total = launcher_.download(launcher_.scan("Tallies", index.tileTallies, tiles));
  DeviceTokens tokens;
  tokens.count = total.tokens;
  tokens.columns = {kinds_.reserve<TokenKind>(tokens.count),
                    offsets_.reserve<uint32_t>(tokens.count),
                    lengths_.reserve<uint32_t>(tokens.count)};
  tokens.carry.state = launcher_.download(pass.exitState);
  tokens.carry.tokenStart = total.afterLastBoundary != 0
                                ? window.origin + total.afterLastBoundary - 1
                                : window.carry.tokenStart;
  const WriteArguments arguments{pass.output,
                                 index,
                                 tokens.columns,
                                 rows,
                                 uint32_t(__builtin_ctz(chunkBytes_)),
                                 uint32_t(__builtin_ctz(chunkBytes_ * threads)),
                                 window.origin,
                                 window.carry.tokenStart};
  launcher_.launch(narrow_ ? "writeTokens" : "writeTokensWide", rows, arguments,
                   threads * kRowCells * sizeof(uint16_t));
  return tokens;
}

Pass LexingKernels::preparePass(Machine& machine, const Window& window, const void* input,
                                uint32_t state) {
  // The last window also covers the position after the text, where its last token is seen to end.
  const size_t chunks = divideUp(window.text.size() + window.isLast, chunkBytes_);
  // The kernels take the starting state as a slot. Any symbol that has it among its slots will do.
  const std::vector<uint16_t>& stateOf = machine.tables.stateOf;
  const auto entry = uint32_t(std::find(stateOf.begin(), stateOf.end(), state) - stateOf.begin());
  return {machine.uploaded.view(),
          input,
          machine.output.reserve<uint8_t>(chunks * chunkBytes_ * (narrow_ ? 1 : 2)),
          exitState_.reserve<uint32_t>(1),
          uint32_t(window.text.size()),
          chunkBytes_,
          uint32_t(chunks),
          entry / machine.tables.width,
          entry % machine.tables.width};
}

Pass LexingKernels::runBackward(const Window& window) {
  const Pass pass = preparePass(backward_, window, window.text.data(), window.backwardState);
  narrow_ ? runNarrow(backward_, pass, nullptr) : runWide(pass, nullptr);
  return pass;
}

void LexingKernels::runNarrow(const Machine& machine, const Pass& pass, const MarkIndex* index) {
  const size_t tiles = divideUp(pass.chunks, launcher_.blockThreads());
  NarrowArguments arguments{pass, machine.pairs, chunkSummaries_.reserve<uint32_t>(pass.chunks),
                            tileSummaries_.reserve<uint32_t>(Launcher::scanRoom(tiles)),
                            index ? *index : MarkIndex{}};
  launcher_.launch(index ? "summarise" : "summariseBackward", pass.chunks, arguments,
                   arguments.table.bytes);
  launcher_.scan("Summaries", arguments.tileSummaries, tiles);
  arguments.table = machine.steps;
  launcher_.launch(index ? "mark" : "annotate", pass.chunks, arguments, arguments.table.bytes);
}

void LexingKernels::runWide(const Pass& pass, const MarkIndex* index) {
  const size_t width = pass.machine.width;
  // Count the nodes on all levels of the tree.
  size_t nodes = pass.chunks;
  for (size_t level = pass.chunks; level > kMergeFanIn;)
    nodes += level = divideUp(level, kMergeFanIn);
  const WideArguments arguments{pass, chunkSummaries_.reserve<uint16_t>(nodes * width),
                                entrySlots_.reserve<uint16_t>(nodes), index ? *index : MarkIndex{}};
  launcher_.launch(index ? "summariseWide" : "summariseWideBackward", pass.chunks * width,
                   arguments);
  findEntrySlots(pass, arguments.summaries, arguments.entrySlots, pass.chunks);
  launcher_.launch(index ? "markWide" : "annotateWide", pass.chunks, arguments);
}

// Scans `count` wide summaries. It merges them into their parents, finds by recursion the slot that
// each parent starts in, and spreads those to the children. The parents follow their children in
// memory.
void LexingKernels::findEntrySlots(const Pass& pass, uint16_t* summaries, uint16_t* entrySlots,
                                   size_t count) {
  const uint32_t width = pass.machine.width;
  const size_t parents = divideUp(count, kMergeFanIn);
  uint16_t* parentSlots = parents > 1 ? entrySlots + count : nullptr;
  const MergeArguments tree{summaries,     entrySlots,      summaries + count * width,
                            parentSlots,   uint32_t(count), width,
                            pass.entrySlot};
  if (parents > 1) {
    launcher_.launch("mergeSummaries", parents * width, tree);
    findEntrySlots(pass, tree.summaries, parentSlots, parents);
  }
  launcher_.launch("spreadSlots", parents, tree);
}

}  // namespace heddle::frontend
