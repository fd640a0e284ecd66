#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "sim/decode/analyses/liveness.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/ir/ptx.h"

// Applies the calling convention, by replacing the operands of Enter, Call and Return nodes with
// moves to and from the fixed rows.
//
// A callee finds its return address in the link row, its frame address in the frame row, and its
// arguments in the rows after those, where it also leaves its results. It restores the frame row
// before it returns. On the machine a callee works directly in those registers, so only the
// caller's moves take time.
namespace heddle::sim::decode {
namespace {

Operand argumentRow(size_t index) { return Operand::row(kFirstArgumentId + index); }
Operand fixedRow(size_t index) { return Operand::row(kLinkRow.index() + index); }

class CallExpander {
 public:
  CallExpander(Context& context, Routine& routine, uint32_t frameAlignment)
      : routine_(routine), builder_(context, routine), frameAlignment_(frameAlignment) {}

  void run() {
    findSavedRegisters();
    for (Block& block : routine_.blocks) {
      for (Node* node : block.nodes) {
        builder_.origin = node->origin;
        switch (node->kind) {
          case NodeKind::Enter:
            for (size_t i = 0; i < node->defs.size(); ++i) {
              builder_.move(node->defs[i], fixedRow(i))->isFree = true;
            }
            break;
          case NodeKind::Call:
            expandCall(*node);
            break;
          case NodeKind::Return:
            for (size_t i = 1; i < node->uses.size(); ++i) {
              builder_.move(fixedRow(i), node->uses[i])->isFree = true;
            }
            node->uses.resize(1);
            [[fallthrough]];
          default:
            builder_.nodes.push_back(node);
        }
      }
      builder_.fill(block);
    }
  }

 private:
  // Functions that can reach each other share their rows, so a call among them must save every
  // register that is live across it.
  void findSavedRegisters() {
    const auto reenters = [](const Node& node) {
      return node.kind == NodeKind::Call && node.offsets[CallLayout::kReenters] != 0;
    };
    bool needed = false;
    routine_.forEachNode([&](const Node& node) { needed |= reenters(node); });
    if (!needed) return;
    const Liveness liveness(routine_);
    SparseSet live(routine_.idCount());
    for (size_t index = routine_.blocks.size(); index-- > 0;) {
      const auto& nodes = routine_.blocks[index].nodes;
      for (const uint32_t id : liveness.changesAfter(index)) {
        if (!live.erase(id)) live.insert(id);
      }
      if (std::ranges::any_of(nodes, [&](const Node* node) { return reenters(*node); }))
        live.sort();
      for (Node* node : std::views::reverse(nodes)) {
        for (const Operand def : node->defs) live.erase(def.index());
        if (reenters(*node)) {
          for (const uint32_t id : live.ids()) {
            saved_[node].push_back(liveness.isPredicate[id] ? Operand::predicate(id)
                                                            : Operand::row(id));
          }
        }
        node->forEachRead([&](Operand use) { live.insert(use.index()); });
      }
    }
  }

  void expandCall(Node& call) {
    const Operands& saved = saved_[&call];
    // The saved registers lie just below the callee's frame, so their offsets are negative.
    const auto savedBytes = static_cast<int32_t>(alignUp(4 * saved.size(), frameAlignment_));
    const auto slot = [&](size_t i) { return static_cast<int32_t>(4 * i) - savedBytes; };
    builder_.write(Form::Add, {kFrameRow}, {call.uses[0], builder_.immediate(savedBytes)})->isFree =
        saved.empty();
    for (size_t i = 0; i < saved.size(); ++i) {
      Operand row = saved[i];
      if (row.isPredicate()) {
        row = builder_.row(Form::Select, {builder_.immediate(1), builder_.immediate(0), row});
      }
      builder_.write(Form::StoreLocal, {}, {kFrameRow, row})->offsets[0] = slot(i);
    }

    const bool indirect = call.offsets[CallLayout::kCallee] == CallLayout::kIndirect;
    // The arguments come after the frame address, and after an indirect callee's two address rows.
    const size_t firstArgument = indirect ? 3 : 1;
    for (size_t i = firstArgument; i < call.uses.size(); ++i) {
      builder_.move(argumentRow(i - firstArgument), call.uses[i]);
    }
    const Operands results = std::exchange(call.defs, {kLinkRow});
    call.uses = indirect ? Operands{call.uses[1], call.uses[2]} : Operands{};
    if (builder_.context.config.decoder.expand)
      builder_.delay(builder_.context.rules.named("return_address"));
    builder_.nodes.push_back(&call);
    for (size_t i = 0; i < results.size(); ++i) builder_.move(results[i], argumentRow(i));

    for (size_t i = 0; i < saved.size(); ++i) {
      const Operand row = saved[i].isPredicate() ? routine_.newRow() : saved[i];
      builder_.write(Form::LoadLocal, {row}, {kFrameRow})->offsets[0] = slot(i);
      if (row != saved[i]) builder_.write(Form::NotEqual, {saved[i]}, {row, builder_.immediate(0)});
    }
  }

  Routine& routine_;
  Builder builder_;
  uint32_t frameAlignment_;
  std::unordered_map<const Node*, Operands> saved_;
};

}  // namespace

void expandCalls(Context& context, Routine& routine, uint32_t frameAlignment) {
  CallExpander(context, routine, frameAlignment).run();
}

}  // namespace heddle::sim::decode
