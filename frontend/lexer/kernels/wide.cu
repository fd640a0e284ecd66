// Runs any transducer in parallel. The idea is that of narrow.cu: find each chunk's summary, the
// function from its starting slot to its final slot, and scan the summaries under composition. But
// here a summary is an array in global memory, and the scan is an explicit tree:
//
// 1. `summariseWide` has a thread for each chunk and slot, which runs the chunk from that slot.
// 2. `mergeSummaries` is the up-sweep. Each launch composes the summaries of one level of the tree.
// 3. `spreadSlots` is the down-sweep. It passes down only the true starting slot of each node.
// 4. `markWide` runs each chunk from its true starting slot, and writes the outputs.
//
// The backward pass uses `summariseWideBackward` and `annotateWide` for the first and last steps.

#include <cstdint>

#include "frontend/lexer/kernels/chunk.cuh"

namespace heddle::frontend {

// The Machine of chunk.cuh, over tables in global memory. It reads either bytes of text or the
// 16-bit symbols that the backward pass wrote.
struct WideMachine {
  using Cell = uint16_t;

  __device__ void readRow(uint32_t position, Row& symbols) const {
    if (pass.machine.symbolOf == nullptr) return loadRow<uint16_t>(pass.input, position, symbols);
    loadRow<uint8_t>(pass.input, position, symbols);
#pragma unroll
    for (uint32_t& cell : symbols) cell = __ldg(pass.machine.symbolOf + cell);
  }
  __device__ uint32_t symbolAt(uint32_t position) const {
    if (pass.machine.symbolOf == nullptr) return static_cast<const uint16_t*>(pass.input)[position];
    return pass.machine.symbolOf[static_cast<const uint8_t*>(pass.input)[position]];
  }
  __device__ uint32_t step(uint32_t symbol, uint32_t& state) const {
    const uint32_t entry = __ldg(pass.machine.steps + (symbol * pass.machine.states + state));
    state = nextOf(entry);
    return outputOf(entry);
  }

  const Pass& pass;
};

template <Direction direction>
__device__ void summariseSlot(const WideArguments& arguments) {
  const Pass& pass = arguments.pass;
  const WideMachine machine{pass};
  const uint32_t chunk = threadIndex() / pass.machine.width;
  const uint32_t slot = threadIndex() % pass.machine.width;
  if (chunk >= pass.chunks) return;
  const uint32_t start = stateBefore<direction>(machine, pass, chunk, slot);
  uint32_t endSlot = 0;
  // A symbol with fewer slots than the width repeats its first state. No chunk starts in those
  // slots.
  const bool isPadding = slot > 0 && start == stateBefore<direction>(machine, pass, chunk, 0);
  if (!isPadding) {
    const uint32_t end =
        runChunk<direction>(machine, pass, chunk, start, [](uint32_t, const Row&) {});
    endSlot =
        pass.machine
            .slotOf[symbolBefore<direction>(machine, pass, chunk + 1) * pass.machine.states + end];
  }
  arguments.summaries[threadIndex()] = endSlot;
}

HEDDLE_KERNEL summariseWide(WideArguments arguments) { summariseSlot<kForward>(arguments); }
HEDDLE_KERNEL summariseWideBackward(WideArguments arguments) {
  summariseSlot<kBackward>(arguments);
}

// A thread computes one entry of a node's summary, by following one slot through the node's
// children.
HEDDLE_KERNEL mergeSummaries(MergeArguments tree) {
  const uint32_t first = threadIndex() / tree.width * kMergeFanIn;
  if (first >= tree.children) return;
  uint32_t slot = threadIndex() % tree.width;
  for (uint32_t child = first; child < min(first + kMergeFanIn, tree.children); ++child) {
    slot = tree.childSummaries[child * tree.width + slot];
  }
  tree.summaries[threadIndex()] = slot;
}

// A thread follows a node's true starting slot through its children, and notes where each starts.
HEDDLE_KERNEL spreadSlots(MergeArguments tree) {
  const uint32_t first = threadIndex() * kMergeFanIn;
  if (first >= tree.children) return;
  uint32_t slot = tree.entrySlots != nullptr ? tree.entrySlots[threadIndex()] : tree.rootSlot;
  for (uint32_t child = first; child < min(first + kMergeFanIn, tree.children); ++child) {
    tree.childEntrySlots[child] = slot;
    slot = tree.childSummaries[child * tree.width + slot];
  }
}

HEDDLE_KERNEL annotateWide(WideArguments arguments) {
  const uint32_t chunk = threadIndex();
  if (chunk >= arguments.pass.chunks) return;
  annotateChunk(WideMachine{arguments.pass}, arguments.pass, chunk, arguments.entrySlots[chunk]);
}

HEDDLE_KERNEL markWide(WideArguments arguments) {
  const uint32_t chunk = threadIndex();
  const uint32_t slot = chunk < arguments.pass.chunks ? arguments.entrySlots[chunk] : 0;
  markChunk(WideMachine{arguments.pass}, arguments.pass, arguments.index, chunk, slot);
}

}  // namespace heddle::frontend
