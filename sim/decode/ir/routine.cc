#include "sim/decode/ir/routine.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

namespace heddle::sim::decode {
namespace {

// This is tuning for the host: a pass over a large kernel's nodes otherwise waits for its TLB.
void preferHugePages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes)) madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace

bool Node::readsClock() const {
  using enum isa::SpecialRegister;
  if (kind != NodeKind::Special) return false;
  const auto which = static_cast<isa::SpecialRegister>(offsets[0]);
  return which == Clock || which == ClockHi || which == Clock64 || which == Pm || which == Pm64 ||
         which == Globaltimer || which == GlobaltimerLo || which == GlobaltimerHi;
}

Behaviour Node::behaviour() const {
  switch (kind) {
    case NodeKind::Operation:
      return op->behaviour;
    case NodeKind::Special:
      return readsClock() ? Behaviour::Ordered : Behaviour::Pure;
    case NodeKind::Intrinsic:
      return offsets[1] == static_cast<int32_t>(Intrinsic::TestOperands) ? Behaviour::Pure
                                                                         : Behaviour::Ordered;
    case NodeKind::Move:
    case NodeKind::Phi:
    case NodeKind::Delay:
    case NodeKind::ReadPinned:
      return Behaviour::Pure;
    default:
      return Behaviour::Ordered;
  }
}

void Node::absorb(const Node& other) {
  // A long chain of folded instructions would otherwise make origins grow quadratically.
  constexpr size_t kMaxAbsorbed = 8;
  const auto add = [&](PtxLocation place) {
    if (place != origin && absorbed.size() < kMaxAbsorbed &&
        std::ranges::count(absorbed, place) == 0) {
      absorbed.push_back(place);
    }
  };
  add(other.origin);
  for (const PtxLocation place : other.absorbed) add(place);
}

Node* Routine::newNode(NodeKind kind, PtxLocation origin) {
  if (chunks_.empty() || chunks_.back().size() == chunks_.back().capacity()) {
    constexpr size_t kFirstChunk = 8;
    const size_t count = kFirstChunk << chunks_.size();
    chunks_.emplace_back().reserve(count);
    preferHugePages(chunks_.back().data(), count * sizeof(Node));
  }
  Node& node = chunks_.back().emplace_back();
  node.kind = kind;
  node.origin = origin;
  return &node;
}

uint32_t Routine::newBlock() {
  blocks.emplace_back();
  return blocks.size() - 1;
}

size_t Routine::nodeCount() const {
  size_t count = 0;
  for (const Block& block : blocks) count += block.nodes.size();
  return count;
}

std::vector<Node*> Routine::definitions() const {
  std::vector<Node*> nodes(idCount_);
  forEachNode([&](Node& node) {
    for (const Operand def : node.defs) nodes[def.index()] = &node;
  });
  return nodes;
}

std::vector<uint32_t> Routine::useCounts() const {
  std::vector<uint32_t> counts(idCount_);
  forEachNode([&](Node& node) { node.forEachRead([&](Operand use) { ++counts[use.index()]; }); });
  return counts;
}

}  // namespace heddle::sim::decode
