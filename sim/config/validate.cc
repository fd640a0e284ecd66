#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "isa/error.h"
#include "sim/config/keys.h"
#include "sim/config/load.h"
#include "sim/decode/target/features.h"
#include "sim/decode/target/instruction_rules.h"
#include "sim/model/sectors.h"
#include "sim/timing/index_hash.h"
#include "sim/timing/memory/slice_hash.h"
#include "sim/timing/policies/policy_instance.h"

namespace heddle::sim {
namespace {

constexpr Hertz kSlowestClock = 10'000'000;
constexpr size_t kMaxNameBytes = 255;
constexpr Bytes kMaxTotalL1 = Bytes{2} << 30;

std::string size(Bytes bytes) { return formatQuantity(bytes, Dimension::Size); }

// Keeps the first problem.
class Checker {
 public:
  explicit Checker(GpuConfig& config) : config_(config) {}

  std::optional<ConfigProblem> run() {
    checkRanges();
    // The rules below divide by values that are now known not to be zero.
    if (problem_) return problem_;
    checkFeatures();
    checkSm();
    checkSharedAndL1();
    checkL2();
    checkDram();
    checkPolicies();
    checkHashes();
    checkTables();
    checkPatterns();
    return problem_;
  }

 private:
  void require(bool holds, std::vector<std::string> keys, std::string message) {
    if (!holds && !problem_) problem_ = {std::move(keys), std::move(message)};
  }

  void requirePowerOfTwo(const std::string& key, uint64_t value) {
    require(std::has_single_bit(value), {key},
            fmt::format("{} is {}, but must be a power of two", key, value));
  }

  void requireMultiple(const std::string& key, uint64_t value, const std::string& of,
                       uint64_t divisor) {
    require(value % divisor == 0, {key, of},
            fmt::format("{} ({}) must be a multiple of {} ({})", key, value, of, divisor));
  }

  void checkRange(const ConfigKey& key, uint64_t value) {
    if (value >= key.least && value <= key.most) return;
    require(
        false, {std::string(key.name)},
        fmt::format("{} is {}, but must be from {} to {}", key.name,
                    formatQuantity(value, key.dimension), formatQuantity(key.least, key.dimension),
                    formatQuantity(key.most, key.dimension)));
  }

  void checkRanges() {
    for (const ConfigKey& key : configKeys()) {
      const ConfigField field = key.field(config_);
      if (const auto* value = std::get_if<uint32_t*>(&field)) checkRange(key, **value);
      if (const auto* value = std::get_if<uint64_t*>(&field)) checkRange(key, **value);
      if (const auto* list = std::get_if<std::vector<uint64_t>*>(&field)) {
        for (const uint64_t value : **list) checkRange(key, value);
      }
    }
    require(!config_.name.empty() && config_.name.size() <= kMaxNameBytes, {"name"},
            fmt::format("name must have from 1 to {} bytes", kMaxNameBytes));
  }

  void checkFeatures() {
    const std::vector<std::string_view> known = decode::featureNames();
    for (const std::string& name : config_.features) {
      if (problem_ || std::ranges::count(known, name) != 0) continue;
      const std::string hint = suggest(name, known);
      require(false, {"features"},
              fmt::format("features: there is no feature '{}'{}", name,
                          hint.empty() ? fmt::format("; the choices are {}", fmt::join(known, ", "))
                                       : hint));
    }
  }

  void checkSm() {
    const SmConfig& sm = config_.sm;
    requireMultiple("sm.max_threads", sm.maxThreads, "the warp size", 32);
    require(sm.maxThreads <= 32 * kMaxWarpsPerSubCore * sm.subCores,
            {"sm.max_threads", "sm.sub_cores"},
            fmt::format("sm.max_threads is {}, but a sub-core holds at most {} threads and "
                        "sm.sub_cores is {}",
                        sm.maxThreads, 32 * kMaxWarpsPerSubCore, sm.subCores));
    require(sm.barriers == 0 || sm.barriers >= kBarriersPerBlock, {"sm.barriers"},
            fmt::format("sm.barriers must be at least the {} that one block can use, or 0 for no "
                        "limit",
                        kBarriersPerBlock));
    require(!sm.units.empty() && sm.units.size() <= kMaxUnits, {"sm.units"},
            fmt::format("sm.units must list from 1 to {} units", kMaxUnits));
    if (problem_) return;
    for (const std::string& unit : sm.units) {
      require(std::ranges::count(sm.units, unit) == 1, {"sm.units"},
              fmt::format("sm.units lists '{}' twice", unit));
    }
  }

  void checkSharedAndL1() {
    const std::vector<Bytes>& carveouts = config_.shared.carveouts;
    const L1Config& l1 = config_.l1;
    requirePowerOfTwo("l1.tags_per_cycle", l1.tagsPerCycle);
    requirePowerOfTwo("shared.banks", config_.shared.banks);
    requireMultiple("shared.reserved_per_block", config_.shared.reservedPerBlock,
                    "the widest access", 16);
    require(!carveouts.empty() &&
                std::ranges::adjacent_find(carveouts, std::greater_equal()) == carveouts.end(),
            {"shared.carveouts"}, "shared.carveouts must list at least one size, ascending");
    const Bytes largest = carveouts.empty() ? 0 : carveouts.back();
    require(l1.size >= largest + l1.ways * kLineBytes, {"l1.size", "l1.ways", "shared.carveouts"},
            fmt::format("l1.size ({}) must hold the largest of shared.carveouts ({}) and one set "
                        "of l1.ways ({}) lines of {}",
                        size(l1.size), size(largest), l1.ways, size(kLineBytes)));
    require(l1.size * config_.sm.count <= kMaxTotalL1, {"l1.size", "sm.count"},
            fmt::format("l1.size times sm.count must be at most {}", size(kMaxTotalL1)));
    const ConstantCacheConfig& constants = config_.constantCache;
    requirePowerOfTwo("constant_cache.line", constants.line);
    requirePowerOfTwo("constant_cache.fetch_size", constants.fetchSize);
    requireMultiple("constant_cache.size", constants.size, "constant_cache.line", constants.line);
  }

  void checkL2() {
    const L2Config& l2 = config_.l2;
    require(l2.size >= Bytes{kLineBytes} * l2.slices * l2.ways, {"l2.size", "l2.slices", "l2.ways"},
            fmt::format("l2.size ({}) must give each of l2.slices ({}) one set of l2.ways ({}) "
                        "lines of {}",
                        size(l2.size), l2.slices, l2.ways, size(kLineBytes)));
    require(l2.clock == 0 || l2.clock >= kSlowestClock, {"l2.clock"},
            "l2.clock must be at least 10 MHz, or 0 to follow l2.clock_pairs");
    bool paired = !l2.clockPairs.empty() && l2.clockPairs.size() % 2 == 0;
    for (size_t i = 2; i < l2.clockPairs.size(); i += 2)
      paired &= l2.clockPairs[i] > l2.clockPairs[i - 2];
    require(paired, {"l2.clock_pairs"},
            "l2.clock_pairs must list an SM clock and an L2 clock in turn, at least once, with the "
            "SM clocks ascending");
    requireMultiple("l2.slices", l2.slices, "l2.halves", l2.halves);
    if (problem_) return;
    try {
      const std::optional<std::string> idle = findIdleSlices(l2);
      require(!idle, {"l2.slice_of", "l2.slices", "l2.halves"},
              "l2.slice_of: " + idle.value_or(""));
    } catch (const InputError& error) {
      require(false, {"l2.slice_of"}, fmt::format("l2.slice_of: {}", error.what()));
    }
  }

  void checkDram() {
    const DramConfig& dram = config_.dram;
    const uint32_t slices = config_.l2.slices;
    requireMultiple("dram.channels", dram.channels, "l2.halves", config_.l2.halves);
    require(slices % dram.channels == 0 || dram.channels % slices == 0,
            {"l2.slices", "dram.channels"},
            fmt::format("of l2.slices ({}) and dram.channels ({}), one must be a multiple of the "
                        "other",
                        slices, dram.channels));
    requireMultiple("dram.channel_bits", dram.channelBits, "a byte", 8);
    requirePowerOfTwo("dram.access_size", dram.accessSize);
    requirePowerOfTwo("dram.channel_interleave", dram.channelInterleave);
    requireMultiple("dram.row_size", dram.rowSize, "a line", kLineBytes);
    require(dram.maxQueuedWrites() >= dram.writesPerBatch(),
            {"dram.write_queue", "dram.write_batch", "dram.queue"},
            fmt::format("dram.write_queue ({}) must hold a batch of {} writes, or be 0 to hold two",
                        dram.writeQueue, dram.writesPerBatch()));
    require(2 * dram.refreshDuration <= dram.refreshInterval,
            {"dram.refresh_duration", "dram.refresh_interval"},
            "dram.refresh_duration must be at most half of dram.refresh_interval");
  }

  void checkPolicies() {
    for (const ConfigKey& key : configKeys()) {
      if (!key.policy) continue;
      PolicyConfig& policy = *std::get<PolicyConfig*>(key.field(config_));
      try {
        policy = PolicyInstance(*key.policy, key.name, policy).resolvedConfig();
      } catch (const PolicyConfigError& error) {
        require(false, {error.key}, error.what());
      }
    }
  }

  void checkHashes() {
    const auto check = [&](const char* key, const std::string& name) {
      require(std::ranges::count(kHashNames, name) != 0, {key},
              fmt::format("{}: there is no hash '{}'; the choices are {}", key, name,
                          fmt::join(kHashNames, ", ")));
    };
    check("l1.set_hash", config_.l1.setHash);
    check("l1.tag_bank_hash", config_.l1.tagBankHash);
    check("l2.set_hash", config_.l2.setHash);
    check("dram.channel_hash", config_.dram.channelHash);
    check("dram.bank_hash", config_.dram.bankHash);
  }

  void checkTables() {
    require(!config_.instructions.empty(), {},
            "no value for machine_ops and instructions; start with 'extends: h100'");
    for (const std::string& name : config_.sm.balancedOps) {
      require(std::ranges::count(config_.machineOps, name, &MachineOp::name) != 0,
              {"sm.balanced_ops"},
              fmt::format("sm.balanced_ops: '{}' is not in machine_ops", name));
    }
    for (const MachineOp& op : config_.machineOps) {
      const auto isSound = [&](const MachineOp::Use& use) {
        return use.unit < config_.sm.units.size() && use.cycles >= 1 && use.cycles <= kMaxLatency;
      };
      if (op.busy.size() <= 2 && std::ranges::all_of(op.busy, isSound)) continue;
      require(false, {"machine_ops." + op.name},
              fmt::format("machine_ops.{}.busy may name at most two of sm.units, each for 1 to {} "
                          "cycles",
                          op.name, kMaxLatency));
    }
    for (const InstructionRule& rule : config_.instructions) {
      const auto& ops = rule.machineOps;
      if (!ops.empty() && ops.size() <= kMaxOpsPerRule &&
          std::ranges::max(ops) < config_.machineOps.size()) {
        continue;
      }
      require(false, {"instructions." + rule.pattern},
              fmt::format("instructions.{} must list from 1 to {} of machine_ops", rule.pattern,
                          kMaxOpsPerRule));
    }
  }

  void checkPatterns() {
    if (problem_) return;
    try {
      const decode::InstructionRules rules(config_);
    } catch (const InputError& error) {
      const std::string message = error.what();
      std::vector<std::string> keys;
      for (const InstructionRule& rule : config_.instructions) {
        if (message.find("pattern '" + rule.pattern + "'") == std::string::npos) continue;
        keys.push_back("instructions." + rule.pattern);
      }
      require(false, keys, message);
    }
  }

  GpuConfig& config_;
  std::optional<ConfigProblem> problem_;
};

}  // namespace

std::optional<ConfigProblem> findProblem(GpuConfig& config) { return Checker(config).run(); }

void validateConfig(const GpuConfig& config) {
  GpuConfig copy = config;
  if (const auto problem = findProblem(copy)) throw InputError("config: " + problem->message);
}

}  // namespace heddle::sim
