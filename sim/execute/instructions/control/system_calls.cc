#include <fmt/core.h>

#include <cstdio>
#include <string_view>

#include "sim/execute/check/grid_checker.h"
#include "sim/execute/instructions/memory/addressing.h"
#include "sim/execute/warps/out_of_turn.h"

// printf, malloc, free and assert, which a GPU's driver supplies to kernels.
namespace heddle::sim {
namespace {

// Of one conversion. CUDA's whole buffer is a few times this.
constexpr int kMaxWidth = 1 << 20;

std::string readString(const ThreadAccess& memory, unsigned lane, Address address,
                       size_t limit = std::string::npos) {
  std::string text;
  for (char next = 0; text.size() < limit; text += next) {
    memory.peek(lane, address++, &next, 1);
    if (next == 0) break;
  }
  return text;
}

// One thread's call of printf. Arguments lie one after another, each aligned to its size.
class Printer {
 public:
  Printer(const ThreadAccess& memory, unsigned lane, Address arguments, std::string& out)
      : memory_(memory), lane_(lane), next_(arguments), out_(out) {}

  // Returns the number of arguments used, as CUDA's printf does.
  int print(std::string_view format) {
    while (!format.empty()) {
      const size_t percent = std::min(format.find('%'), format.size());
      out_ += format.substr(0, percent);
      format.remove_prefix(percent);
      if (!format.empty()) convert(format);
    }
    return used_;
  }

 private:
  template <class T>
  T take() {
    T value;
    next_ = (next_ + sizeof value - 1) / sizeof value * sizeof value;
    memory_.peek(lane_, next_, &value, sizeof value);
    next_ += sizeof value;
    ++used_;
    return value;
  }

  static std::string_view takeAnyOf(std::string_view& format, std::string_view letters) {
    const std::string_view taken = format.substr(0, format.find_first_not_of(letters));
    format.remove_prefix(taken.size());
    return taken;
  }

  int takeNumber(std::string_view& format) {
    if (format.starts_with('*')) {
      format.remove_prefix(1);
      return std::clamp(take<int32_t>(), -kMaxWidth, kMaxWidth);
    }
    int number = 0;
    for (const char digit : takeAnyOf(format, "0123456789"))
      number = std::min(number * 10 + (digit - '0'), kMaxWidth);
    return number;
  }

  template <class T>
  void append(const std::string& specification, int width, int precision, T value) {
    const int length = std::snprintf(nullptr, 0, specification.c_str(), width, precision, value);
    if (length <= 0) return;
    out_.resize(out_.size() + length);
    std::snprintf(&out_[out_.size() - length], length + 1, specification.c_str(), width, precision,
                  value);
  }

  // conversion := '%' flags width ('.' precision)? size letter
  void convert(std::string_view& format) {
    const std::string_view whole = format;
    format.remove_prefix(1);
    const std::string start = fmt::format("%{}*.*", takeAnyOf(format, "#0- +"));
    const int width = takeNumber(format);
    const int precision = takeAnyOf(format, ".").empty() ? -1 : takeNumber(format);
    const std::string_view size = takeAnyOf(format, "hlzjtL");
    const char letter = format.empty() ? '\0' : format.front();
    format.remove_prefix(format.empty() ? 0 : 1);
    const auto isOneOf = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };

    if (letter == '%') {
      out_ += '%';
    } else if (isOneOf("diouxX") && !size.empty() && size.front() != 'h') {
      append(start + "ll" + letter, width, precision, take<long long>());
    } else if (isOneOf("diouxXc")) {
      append(start + std::string(letter == 'c' ? "" : size.substr(0, 2)) + letter, width, precision,
             take<int>());
    } else if (isOneOf("eEfFgGaA")) {
      append(start + letter, width, precision, take<double>());
    } else if (letter == 'p') {
      append(start + letter, width, precision, reinterpret_cast<void*>(take<Address>()));
    } else if (letter == 's') {
      const auto address = take<Address>();
      const std::string text =
          address == 0 ? "(null)"
                       : readString(memory_, lane_, address, static_cast<size_t>(precision));
      append(start + letter, width, precision, text.c_str());
    } else {
      out_ += whole.substr(0, whole.size() - format.size());
    }
  }

  const ThreadAccess& memory_;
  unsigned lane_;
  Address next_;
  std::string& out_;
  int used_ = 0;
};

void print(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const ThreadAccess memory(registers, uop);
  forEachLane(lanes, [&](unsigned lane) {
    const Address format = sourcePair(warp, uop, 0, lane);
    Printer printer(memory, lane, sourcePair(warp, uop, 2, lane), warp.processor->printed);
    writeResult(warp, uop, lane,
                format == 0 ? -1 : printer.print(readString(memory, lane, format)));
  });
}

DeviceHeap& heapFor(const Warp& warp) {
  if (warp.processor->tracker != nullptr) throw OutOfTurn();
  return warp.block->grid->device.heap;
}

void allocate(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  forEachLane(lanes, [&](unsigned lane) {
    const Grid& grid = *warp.block->grid;
    const uint64_t bytes = sourcePair(warp, uop, 0, lane);
    const Address address = heapFor(warp).allocate(bytes);
    if (address != 0 && grid.checker) grid.checker->forget(address, bytes);
    writeResult(warp, uop, lane, address);
  });
}

void release(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  DeviceHeap& heap = heapFor(warp);
  forEachLane(lanes, [&](unsigned lane) {
    const Address address = sourcePair(warp, uop, 0, lane);
    if (address == 0 || heap.release(address)) return;
    warp.fault(
        uop, lane, FaultKind::IllegalAddress,
        fmt::format("frees {:#x}, which malloc did not return or which is already free", address));
  });
  if (!warp.processor->timed) heap.recycle();
}

void failAssertion(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const ThreadAccess memory(registers, uop);
  const Grid& grid = *warp.block->grid;
  // Each thread gets a line in the driver's words, which test suites look for.
  std::string message = "an assertion failed";
  forEachLane(lanes, [&](unsigned lane) {
    const auto text = [&](unsigned source) {
      return readString(memory, lane, sourcePair(warp, uop, source, lane));
    };
    const Dim3& block = warp.block->index;
    const Dim3 thread = grid.threadIndex(warp.index, lane);
    message +=
        fmt::format("\n{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.",
                    text(2), sourceWord(warp, uop, 4, lane), text(5), block.x, block.y, block.z,
                    thread.x, thread.y, thread.z, text(0));
  });
  warp.fault(uop, firstLane(lanes), FaultKind::Assertion, message);
}

}  // namespace

Binding bindSystemCall(Intrinsic intrinsic) {
  const Handler handler = intrinsic == Intrinsic::Printf   ? print
                          : intrinsic == Intrinsic::Malloc ? allocate
                          : intrinsic == Intrinsic::Free   ? release
                                                           : failAssertion;
  return {handler, Effect::Control};
}

}  // namespace heddle::sim
