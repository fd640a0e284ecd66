#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

// What all policies share: parameters, counters and a name. A plugin needs no symbol of Heddle's,
// since the two reach each other only through virtual functions.
namespace heddle::sim {

// This goes up with each change to the classes that sim/timing/policies.h gives to plugins.
inline constexpr unsigned kPolicyInterfaceVersion = 1;

enum class PolicyKind : uint8_t {
  WarpScheduler,
  Replacement,
  Prefetcher,
  Translation,
  Dram,
  BlockScheduler
};

// Heddle's side of a policy that is being constructed. Policies use it through the class Policy.
class PolicyHost {
 public:
  virtual int64_t integer(std::string_view name, int64_t fallback, int64_t least, int64_t most) = 0;
  virtual uint64_t size(std::string_view name, uint64_t fallback, uint64_t least,
                        uint64_t most) = 0;
  virtual double real(std::string_view name, double fallback, double least, double most) = 0;
  virtual bool flag(std::string_view name, bool fallback) = 0;
  virtual std::string_view text(std::string_view name, std::string_view fallback) = 0;
  virtual uint64_t& counter(std::string_view name) = 0;

 protected:
  ~PolicyHost() = default;
};

// Counts events for the statistics, where it is summed over all the objects of its policy.
class PolicyCounter {
 public:
  explicit PolicyCounter(uint64_t& count) : count_(&count) {}
  void operator++() { ++*count_; }
  void operator+=(uint64_t events) { *count_ += events; }

 private:
  uint64_t* count_;
};

struct PolicyType;

// Each program and each plugin has its own copy of what is marked with this.
#define HEDDLE_PER_BINARY [[gnu::visibility("hidden")]]
HEDDLE_PER_BINARY inline const PolicyType* lastRegisteredPolicy = nullptr;
HEDDLE_PER_BINARY inline thread_local PolicyHost* hostOfNewPolicy = nullptr;

// Each piece of hardware has an object of its own, which lasts as long as the device. Host threads
// call different objects at the same time, so they must share nothing that changes.
//
// Declare parameters and counters while the object is constructed, best as members. A constructor
// may throw to refuse the values that it gets.
//
//   unsigned degree = parameter("degree", 2, 1, 64);
//   PolicyCounter trained = counter("trained");
class Policy {
 public:
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

 protected:
  HEDDLE_PER_BINARY Policy() : host_(*hostOfNewPolicy) {}

  // Returns the config's value, or else `fallback`, whose type is the parameter's.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Number parameter(std::string_view name, Number fallback, std::type_identity_t<Number> least = 0,
                   std::type_identity_t<Number> most = std::numeric_limits<Number>::max()) {
    if constexpr (std::is_same_v<Number, bool>) {
      return host_.flag(name, fallback);
    } else if constexpr (std::is_floating_point_v<Number>) {
      return static_cast<Number>(host_.real(name, fallback, least, most));
    } else {
      const auto highest = static_cast<int64_t>(most);
      return static_cast<Number>(
          host_.integer(name, fallback, least, most > 0 && highest < 0 ? INT64_MAX : highest));
    }
  }
  std::string_view parameter(std::string_view name, std::string_view fallback) {
    return host_.text(name, fallback);
  }
  // A config writes this with a unit, as in `2 MiB`.
  uint64_t sizeParameter(std::string_view name, uint64_t fallback, uint64_t least = 0,
                         uint64_t most = UINT64_MAX) {
    return host_.size(name, fallback, least, most);
  }
  PolicyCounter counter(std::string_view name) { return PolicyCounter(host_.counter(name)); }

 private:
  PolicyHost& host_;
};

// A policy that configs can name. Those of one program or plugin form a list.
struct PolicyType {
  PolicyKind kind;
  const char* name;
  Policy* (*make)(PolicyHost& host);
  const PolicyType* previous;
};

// Gives a policy its name. Define it outside any function:
//
//   const PolicyRegistration<Prefetcher, NextLine> kNextLine{"next_line"};
template <class Kind, class Class>
class PolicyRegistration {
 public:
  static_assert(std::is_base_of_v<Kind, Class>, "the policy must derive from its kind");

  HEDDLE_PER_BINARY explicit PolicyRegistration(const char* name) noexcept
      : type_{Kind::kKind, name, make, lastRegisteredPolicy} {
    lastRegisteredPolicy = &type_;
  }

 private:
  HEDDLE_PER_BINARY static Policy* make(PolicyHost& host) {
    hostOfNewPolicy = &host;
    return static_cast<Kind*>(new Class);
  }

  PolicyType type_;
};

#undef HEDDLE_PER_BINARY

}  // namespace heddle::sim
