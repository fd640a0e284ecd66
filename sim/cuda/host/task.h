#pragma once

#include <driver_types.h>

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "sim/model/address_space.h"
#include "sim/model/launch.h"

// What a stream can be asked to do, and what a graph's node holds.
namespace heddle::sim::cuda {

struct Condition;
struct Event;
struct Graph;
struct Kernel;
struct Operation;
class OrderedAllocation;

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline void* pointerTo(Address address) { return reinterpret_cast<void*>(address); }

struct EmptyTask {};

struct KernelTask {
  std::shared_ptr<Kernel> kernel;
  Launch launch;
  std::vector<cudaLaunchAttribute> attributes;
};

// Rows of bytes, in slices.
struct Box {
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;

  uint64_t bytes() const { return width * height * depth; }
};

// Where a box lies.
struct Region {
  Address address = 0;
  uint64_t pitch = 0;
  uint64_t slicePitch = 0;
  bool isOnHost = false;  // as of the request: it is neither device nor managed memory

  // From the box's first byte to its last. Saturates, so that an absurd box fits nowhere.
  uint64_t span(const Box& box) const {
    if (box.width == 0 || box.height == 0 || box.depth == 0) return 0;
    using Wide = __uint128_t;
    const Wide rows = std::min<Wide>(Wide{pitch} * (box.height - 1), UINT64_MAX);
    const Wide slices = std::min<Wide>(Wide{slicePitch} * (box.depth - 1), UINT64_MAX);
    return std::min<Wide>(rows + slices + box.width, UINT64_MAX);
  }
};

struct CopyTask {
  Region to;
  Region from;
  Box box;
  cudaMemcpy3DParms request{};
  // The source's rows, where the program may reuse its own before the copy runs.
  std::shared_ptr<std::vector<std::byte>> staged;
};

struct FillTask {
  Region to;
  Box box;
  uint32_t value = 0;
  uint32_t valueBytes = 1;

  // In an executable graph, only a fill of one row can change its shape.
  bool canReplace(const FillTask& old) const {
    if (box.height <= 1 && old.box.height <= 1) return true;
    return box.width == old.box.width && box.height == old.box.height && to.pitch == old.to.pitch &&
           valueBytes == old.valueBytes;
  }
};

struct HostTask {
  cudaHostFn_t function = nullptr;
  void* argument = nullptr;
  // A stream callback, in place of the function, which then only identifies it. It is called even
  // after a fault.
  std::function<void(cudaError_t)> callback;
};

struct RecordTask {
  std::shared_ptr<Event> event;
};

struct WaitTask {
  std::shared_ptr<Event> event;
};

struct WaitValueTask {
  enum class Test : uint8_t { AtLeast, Equal, And, Nor };  // as the driver numbers them
  struct Word {
    Address address = 0;
    uint32_t bytes = 0;
    Test test = Test::AtLeast;
    auto operator<=>(const Word&) const = default;
  };

  Word word;
  uint64_t value = 0;
};

struct AllocateTask {
  std::shared_ptr<OrderedAllocation> allocation;
};

struct FreeTask {
  std::shared_ptr<OrderedAllocation> allocation;
};

struct ChildGraphTask {
  std::shared_ptr<Graph> graph;
};

// Runs bodies as a word of device memory says, which kernels set through its handle.
struct ConditionalTask {
  cudaGraphConditionalNodeType type = cudaGraphCondTypeIf;
  std::shared_ptr<Condition> condition;
  std::vector<std::shared_ptr<Graph>> bodies;
  // The program holds a pointer to these, which has to outlive copies of the task.
  std::shared_ptr<std::vector<cudaGraph_t>> bodyHandles =
      std::make_shared<std::vector<cudaGraph_t>>();
};

// Work that is known only when its turn comes. It is asked again whenever the operation that it
// submitted has ended, until it returns null.
struct DeferredTask {
  std::function<std::shared_ptr<Operation>(Picoseconds now)> next;
};

using Task = std::variant<EmptyTask, KernelTask, CopyTask, FillTask, HostTask, RecordTask, WaitTask,
                          WaitValueTask, AllocateTask, FreeTask, ChildGraphTask, ConditionalTask,
                          DeferredTask>;

}  // namespace heddle::sim::cuda
