#pragma once

#include <bit>
#include <optional>
#include <type_traits>
#include <utility>

#include "sim/execute/instructions/binding.h"
#include "sim/execute/warps/lanes.h"

// Turns a function of one thread's values into a handler. Its signature says which operands it
// takes: a bool is a predicate, a type of 64 bits two rows, and a narrower one a row. A parameter
// that is a Detail is made from Uop::detail, and takes no operand.
namespace heddle::sim {

// A 64-bit value as its rows hold it. Arithmetic on the halves needs no shuffles.
struct Words {
  uint32_t low;
  uint32_t high;
};

// A result for a register and then one for a predicate.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

template <class T>
concept Detail = requires { typename T::IsDetail; };

// Uop::detail as it is.
struct Immediate {
  using IsDetail = void;
  uint32_t value;
};

// A Detail has four bytes, or else a constructor that expands them.
template <Detail T>
T fromDetail(uint32_t detail) {
  if constexpr (std::is_aggregate_v<T>) {
    return std::bit_cast<T>(detail);
  } else {
    return T(detail);
  }
}
template <Detail T>
uint32_t toDetail(T fields) {
  return std::bit_cast<uint32_t>(fields);
}

inline uint32_t maskOf(bool condition) { return 0U - static_cast<uint32_t>(condition); }
inline uint32_t blendBits(uint32_t mask, uint32_t set, uint32_t clear) {
  return clear ^ (mask & (set ^ clear));
}

template <class T>
inline constexpr unsigned kOperandsOf = Detail<T> ? 0 : (sizeof(T) + 3) / 4;
template <class T>
inline constexpr unsigned kOperandsOf<Flagged<T>> = kOperandsOf<T> + 1;

template <class Lanes, class T>
class Source {
 public:
  Source(const WarpRegisters& registers, const Uop& /*uop*/, const Operand* operands)
      : low_(registers.row(operands[0])), high_(registers.row(operands[kOperandsOf<T> - 1])) {}

  T operator[](unsigned lane) const {
    if constexpr (std::is_same_v<T, Words>) {
      return {low_[lane], high_[lane]};
    } else if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(uint64_t{high_[lane]} << 32 | low_[lane]);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(low_[lane]);
    } else {
      return std::bit_cast<T>(low_[lane]);
    }
  }

 private:
  const Row& low_;
  const Row& high_;
};

template <class Lanes>
class Source<Lanes, bool> {
 public:
  Source(const WarpRegisters& registers, const Uop& /*uop*/, const Operand* operands) {
    Lanes::expand(row_, registers.predicate(operands[0]));
  }
  bool operator[](unsigned lane) const { return static_cast<int32_t>(row_[lane]) < 0; }

 private:
  Row row_;
};

template <class Lanes, Detail T>
class Source<Lanes, T> {
 public:
  Source(const WarpRegisters& /*registers*/, const Uop& uop, const Operand* /*operands*/)
      : value_(fromDetail<T>(uop.detail)) {}
  T operator[](unsigned /*lane*/) const { return value_; }

 private:
  T value_;
};

// Results wait here until every source has been read, since they may share rows.
template <class T>
struct Results {
  Row rows[kOperandsOf<T>];

  void set(unsigned lane, T value) {
    if constexpr (std::is_same_v<T, Words>) {
      rows[0][lane] = value.low;
      rows[1][lane] = value.high;
    } else if constexpr (sizeof(T) == 8) {
      rows[0][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value));
      rows[1][lane] = static_cast<uint32_t>(std::bit_cast<uint64_t>(value) >> 32);
    } else if constexpr (std::is_integral_v<T>) {
      rows[0][lane] = static_cast<uint32_t>(+value);
    } else {
      rows[0][lane] = std::bit_cast<uint32_t>(value);
    }
  }
  template <class Lanes>
  void write(WarpRegisters& registers, const Operand* operands, LaneMask lanes) const {
    Row& low = registers.ownRow(operands[0]);
    Row& high = registers.ownRow(operands[kOperandsOf<T> - 1]);
    writeLanes<Lanes>(low, rows[0], lanes);
    if constexpr (kOperandsOf<T> == 2) writeLanes<Lanes>(high, rows[1], lanes);
  }
};

template <>
struct Results<bool> {
  Row row;

  void set(unsigned lane, bool value) { row[lane] = maskOf(value); }
  template <class Lanes>
  void write(WarpRegisters& registers, const Operand* operands, LaneMask lanes) const {
    registers.setPredicate(operands[0], Lanes::signs(row), lanes);
  }
};

template <class T>
struct Results<Flagged<T>> {
  Results<T> values;
  Results<bool> flags;

  void set(unsigned lane, Flagged<T> result) {
    values.set(lane, result.value);
    flags.set(lane, result.flag);
  }
  template <class Lanes>
  void write(WarpRegisters& registers, const Operand* operands, LaneMask lanes) const {
    values.template write<Lanes>(registers, operands, lanes);
    flags.template write<Lanes>(registers, operands + kOperandsOf<T>, lanes);
  }
};

template <auto kFunction, class Signature = decltype(+kFunction)>
struct EachLane;

template <auto kFunction, class Result, class... Parameters>
struct EachLane<kFunction, Result (*)(Parameters...)> {
  static constexpr unsigned kDestinations = kOperandsOf<Result>;
  static constexpr unsigned kSources = (kOperandsOf<Parameters> + ... + 0);

  // Inactive lanes are computed too, whatever they hold, so the function must not trap.
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Results<Result> results;
    computeAll<Lanes>(results, registers, uop, uop.operands + kDestinations);
    results.template write<Lanes>(registers, uop.operands, lanes);
  }

  template <class Lanes>
  static void computeAll(Results<Result>& results, const WarpRegisters& registers, const Uop& uop,
                         const Operand* sources) {
    withSources<Lanes>(registers, uop, sources, kIndices, [&](const auto&... source) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        results.set(lane, kFunction(source[lane]...));
      }
    });
  }

  static void runActive(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Results<Result> results{};
    const Operand* sources = uop.operands + kDestinations;
    withSources<PortableLanes>(registers, uop, sources, kIndices, [&](const auto&... source) {
      forEachLane(lanes, [&](unsigned lane) { results.set(lane, kFunction(source[lane]...)); });
    });
    results.template write<PortableLanes>(registers, uop.operands, lanes);
  }

 private:
  static constexpr std::index_sequence_for<Parameters...> kIndices{};

  static consteval unsigned firstOperandOf(size_t parameter) {
    constexpr unsigned kCounts[] = {kOperandsOf<Parameters>...};
    unsigned first = 0;
    for (size_t i = 0; i < parameter; ++i) first += kCounts[i];
    return first;
  }

  template <class Lanes, size_t... kIndex, class Visit>
  static void withSources(const WarpRegisters& registers, const Uop& uop, const Operand* sources,
                          std::index_sequence<kIndex...> /*indices*/, Visit visit) {
    visit(Source<Lanes, Parameters>(registers, uop, sources + firstOperandOf(kIndex))...);
  }
};

// Copies the first source rows. A loop over lanes would become a memcpy in narrow pieces.
template <unsigned kCopied, unsigned kGiven = kCopied>
struct CopyRows {
  static constexpr unsigned kDestinations = kCopied;
  static constexpr unsigned kSources = kGiven;

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Results<std::conditional_t<kCopied == 1, uint32_t, Words>> results;
    for (unsigned i = 0; i < kCopied; ++i) {
      Lanes::copy(results.rows[i], registers.row(uop.operands[kCopied + i]));
    }
    results.template write<Lanes>(registers, uop.operands, lanes);
  }
};

// The handler, provided that the request has the operands which it reads and writes.
inline MaybeBinding bindIfShaped(const BindRequest& request, size_t destinations, size_t sources,
                                 HandlerPair handlers, uint32_t detail = 0) {
  if (request.destinations.size() != destinations || request.sources.size() != sources) return {};
  return bindPair(handlers, Effect::Compute, detail);
}

template <class Semantic>
MaybeBinding perLevel(const BindRequest& request, uint32_t detail = 0) {
  return bindIfShaped(request, Semantic::kDestinations, Semantic::kSources,
                      handlersFor<Semantic>(request.level), detail);
}

// For common instructions: a loop over all lanes, compiled for each vector level.
template <auto kFunction>
MaybeBinding vectorized(const BindRequest& request, uint32_t detail = 0) {
  return perLevel<EachLane<kFunction>>(request, detail);
}

// For rare ones: a single loop over the active lanes.
template <auto kFunction>
MaybeBinding laneByLane(const BindRequest& request, uint32_t detail = 0) {
  using Semantic = EachLane<kFunction>;
  return bindIfShaped(request, Semantic::kDestinations, Semantic::kSources, Semantic::runActive,
                      detail);
}

// The value of a source, if it is known before the launch.
inline std::optional<uint32_t> immediateSource(const BindRequest& request, size_t index) {
  if (index >= request.sources.size() || !request.sources[index].isConstant()) return {};
  const Constant& constant = request.constants[request.sources[index].index()];
  if (constant.kind != Constant::Kind::Immediate) return {};
  return constant.value;
}

}  // namespace heddle::sim
