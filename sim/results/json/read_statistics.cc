#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "isa/error.h"
#include "sim/io/quantity.h"
#include "sim/results/json/object_reader.h"
#include "sim/results/json/statistics_file.h"
#include "sim/results/text/wording.h"

namespace heddle::sim::results {
namespace {

using Kind = JsonValue::Kind;

uint64_t quantityIn(JsonValue& json, Dimension dimension) {
  try {
    return parseQuantity(ObjectReader::as(json, Kind::Text, "text").text, dimension);
  } catch (const InputError& error) {
    throw Damage(fmt::format(": {}", error.what()));
  }
}

// Refuses lists and indices that do not fit each other, so that users of the model need not check.
void checkReferences(Statistics& run) {
  for (size_t i = 0; run.activity && i < kActivityNames.size(); ++i) {
    const auto& amounts = run.activity->amounts[i];
    if (!amounts || amounts->size() == run.activity->startNs.size()) continue;
    throw Damage(fmt::format(".activity.{} is not a list of {} numbers", kActivityNames[i].key,
                             run.activity->startNs.size()));
  }
  for (const Profile& profile : run.profiles) {
    for (const ProfiledInstruction& instruction : profile.instructions) {
      if (!instruction.source || *instruction.source < run.sources.size()) continue;
      throw Damage(fmt::format(".profiles[{}].instructions[{}].source is not one of the sources",
                               &profile - run.profiles.data(),
                               &instruction - profile.instructions.data()));
    }
  }
  for (KernelSum& kernel : run.kernels) {
    if (!kernel.profile || *kernel.profile < run.profiles.size()) continue;
    if (!run.partial) throw Damage(".profiles lacks that of " + printable(kernel.name));
    kernel.profile.reset();
  }
}

// An unknown number in a launch may be one that cannot be added up, such as a stream's id. Those
// that can are in the total too.
void dropFalseSums(Statistics& run) {
  const auto isFalse = [&](const auto& other) { return !run.total.others.contains(other.first); };
  for (KernelSum& kernel : run.kernels) {
    std::erase_if(kernel.all.others, isFalse);
    std::erase_if(kernel.timed.others, isFalse);
  }
}

class FileReader {
 public:
  // If `onLaunch` is empty, the launches are skipped.
  FileReader(const std::string& path, LaunchVisitor onLaunch)
      : path_(path), name_(path == "-" ? "standard input" : path), onLaunch_(std::move(onLaunch)) {}

  // `finish` completes the statistics once the whole file is read.
  Statistics read(const std::function<void(Statistics&)>& finish) {
    try {
      Statistics run = readTree();
      finish(run);
      checkReferences(run);
      return run;
    } catch (const JsonSyntaxError& error) {
      refuse(error.what());
    } catch (const Damage& damage) {
      throw InputError(
          fmt::format("{}: error: the statistics are damaged: {}", name_, damage.text.substr(1)));
    } catch (const std::ios_base::failure& failure) {
      throw InputError(fmt::format("cannot read '{}': {}", name_, failure.code().message()));
    }
  }

 private:
  Statistics readTree() {
    std::ifstream file;
    if (path_ != "-") file.open(path_);
    if (!file) throw InputError(fmt::format("cannot read '{}': {}", path_, std::strerror(errno)));
    JsonValue root =
        parseJson(path_ == "-" ? std::cin : file, std::bind_front(&FileReader::keeps, this));
    for (const std::string_view needed : {key::kFormat, key::kKernels, key::kTotal}) {
      if (root.kind != Kind::Object || !ObjectReader(root).find(needed))
        refuse(fmt::format("it lacks '{}'", needed));
    }
    Statistics run;
    const bool isSimulated = launches_ > 0 || ObjectReader(root).find(key::kConfig);
    if (!isSimulated) return run;
    ObjectReader::read(root, run);
    if (!run.config) throw Damage(fmt::format(".{} is missing", key::kConfig));
    return run;
  }

  bool keeps(std::span<const JsonValue> parents, JsonValue& value) {
    // The format is checked at once, since the rest of a newer file could look like damage.
    if (parents.size() == 1 && value.key == key::kFormat && value.number > kFormat) {
      throw InputError(
          fmt::format("{}: error: format {} needs a newer Heddle; this one reads up to format {}",
                      name_, value.number, kFormat));
    }
    const bool isLaunch =
        parents.size() == 2 && parents[1].kind == Kind::List && parents[1].key == key::kKernels;
    if (!isLaunch) return true;
    const size_t index = launches_++;
    if (onLaunch_) {
      LaunchEntry launch;
      atKey(key::kKernels, [&] { atIndex(index, [&] { ObjectReader::read(value, launch); }); });
      onLaunch_(launch);
    }
    return false;
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(
        fmt::format("{}: error: this is not a file from 'heddle run --stats': {}", name_, why));
  }

  std::string path_;
  std::string name_;
  LaunchVisitor onLaunch_;
  size_t launches_ = 0;
};

}  // namespace

// These keys are those of a config file.
void ObjectReader::read(JsonValue& json, SavedConfig& config) {
  ObjectReader top(json);
  forEachLeaf(json, true, [&](const std::string& name, const JsonValue& leaf) {
    config.settings.entries.emplace_back(name, leaf.shown());
  });
  top("name", config.name);
  top.member("sm", [&](JsonValue& section) {
    ObjectReader sm(section);
    sm("max_blocks", config.blocksPerSm);
    sm("registers", config.registersPerSm);
    sm("register_granule", config.registerGranule);
  });
  top.member("shared", [&](JsonValue& section) {
    ObjectReader(section).member("carveouts", [&](JsonValue& rising) {
      for (JsonValue& size : as(rising, Kind::List, "a list").children)
        config.sharedBytesPerSm = quantityIn(size, Dimension::Size);
    });
  });
  top.member("launch", [&](JsonValue& section) {
    const auto into = [](Time& time) {
      return [&time](JsonValue& text) { time = {quantityIn(text, Dimension::Time)}; };
    };
    ObjectReader launch(section);
    launch.member("setup", into(config.launchSetup));
    launch.member("block_interval", into(config.blockInterval));
    launch("start_cycles", config.launchStartCycles);
  });
}

Statistics readStatistics(const std::string& path, Grouping grouping,
                          const std::function<void(const LaunchEntry&, size_t)>& onLaunch) {
  KernelSums sums(grouping);
  const auto add = [&](const LaunchEntry& launch) {
    const size_t kernelId = sums.add(launch);
    if (onLaunch) onLaunch(launch, kernelId);
  };
  return FileReader(path, add).read([&](Statistics& run) {
    run.kernels = std::move(sums).finish(run.peaks);
    dropFalseSums(run);
  });
}

Statistics readStatisticsWithoutKernels(const std::string& path) {
  return FileReader(path, {}).read([](Statistics& /*run*/) {});
}

}  // namespace heddle::sim::results
