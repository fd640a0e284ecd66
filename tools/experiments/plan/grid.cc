#include "tools/experiments/plan/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/config/keys.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr size_t kMostPoints = 100'000;

struct Axis {
  std::string key;
  bool isParam = false;
  std::vector<YamlNode> values;  // each with the axis's key
  bool isApplied = false;

  bool isPolicyParameter() const { return sim::policyKeyAbove(key) && !key.ends_with(".name"); }
};

bool isRange(const YamlNode& node) { return node.kind == YamlNode::Kind::Map && node.find("from"); }

// {from: 16, to: 128, step: 16}, or with `times: 2`. The ends may be sizes, clocks or times.
std::vector<YamlNode> readRange(const YamlNode& range) {
  range.allowOnly({"from", "to", "step", "times"});
  const auto keys = sim::configKeys();
  const auto key = std::ranges::find(keys, range.key, &sim::ConfigKey::name);
  const bool hasUnit = key != keys.end() && key->dimension != sim::Dimension::Cycles;
  const bool isPolicySize =
      sim::policyKeyAbove(range.key) && sim::lowerCase(range.find("from")->text).ends_with("ib");
  const sim::Dimension dimension = hasUnit        ? key->dimension
                                   : isPolicySize ? sim::Dimension::Size
                                                  : sim::Dimension::Count;
  const auto read = [](const YamlNode& node, sim::Dimension of) {
    const std::string& text = node.scalar();
    try {
      return sim::parseQuantity(text, of);
    } catch (const InputError& error) {
      node.fail(fmt::format("{}: {}", node.key, error.what()));
    }
  };
  const YamlNode* step = range.find("step");
  const YamlNode* times = range.find("times");
  if (!step == !times) range.fail("a range needs one of 'step' and 'times'");
  const uint64_t first = read(*range.find("from"), dimension);
  const uint64_t last = read(range.require("to", "a range"), dimension);
  const auto next = [added = step ? read(*step, dimension) : 0,
                     factor = times ? read(*times, sim::Dimension::Count) : 1](__uint128_t value) {
    return value * factor + added;
  };
  if (first > last || next(first) <= first)
    range.fail("this range does not rise from 'from' to 'to'");
  std::vector<YamlNode> values;
  for (__uint128_t value = first; value <= last && values.size() <= kMostPoints;
       value = next(value)) {
    values.push_back(*range.find("from"));
    values.back().text = sim::formatQuantity(static_cast<uint64_t>(value), dimension);
  }
  return values;
}

// Values are compared without their spaces, since "1 MiB" and "1MiB" are the same.
std::string squeezed(std::string value) {
  std::erase(value, ' ');
  return value;
}

// A point is left out if, for each of these keys, it has one of the values, spaces aside.
using Exclusion = std::map<std::string, std::set<std::string>>;

class GridPlanner {
 public:
  explicit GridPlanner(Experiment& study) : study_(study) {
    for (const YamlNode& entry : entriesOf(study.root(), "grid")) addAxes(entry);
    readExclusions();
    for (Axis& axis : axes_) {
      if (const YamlNode* pinned = study.overrideOf(axis.key)) axis.values = {*pinned};
    }
  }

  Grid plan() {
    const std::vector<Pairing> pairings = study_.pairings();
    double count = 0;
    for (const Pairing& pairing : pairings) {
      double product = 1;
      for (const Axis& axis : axes_) {
        if (applies(axis, *pairing.workload)) product *= static_cast<double>(axis.values.size());
      }
      count += product;
    }
    if (count > kMostPoints) {
      study_.root().fail(fmt::format("a study may have at most {}", counted(kMostPoints, "point")));
    }
    for (const Pairing& pairing : pairings) addPoints(pairing, {});
    if (grid_.points.empty()) study_.root().find("exclude")->fail("this excludes every point");
    const auto isValid = [](const Point& point) { return point.gpu->problem.empty(); };
    if (std::ranges::none_of(grid_.points, isValid)) throw InputError(grid_.points[0].gpu->problem);
    for (const Axis& axis : axes_) {
      if (axis.isApplied || !axis.isPolicyParameter()) continue;
      axis.values.front().fail(
          fmt::format("no policy of the study has the parameter '{}'{}", axis.key,
                      suggest(axis.key, {policyParameters_.begin(), policyParameters_.end()})));
    }
    return std::move(grid_);
  }

 private:
  bool applies(const Axis& axis, const Workload& workload) {
    return !axis.isParam || std::ranges::count(study_.paramNames(workload), axis.key) > 0;
  }

  // A key with a dot is the config's, and loading the config checks it.
  bool isParam(const YamlNode& node) {
    if (node.key.find('.') != std::string::npos) return false;
    std::vector<std::string_view> known;
    for (const Workload& workload : study_.workloads()) {
      for (const std::string& name : study_.paramNames(workload)) known.emplace_back(name);
    }
    if (std::ranges::count(known, node.key) > 0) return true;
    for (const sim::ConfigKey& key : sim::configKeys()) known.push_back(key.name);
    if (std::ranges::count(known, node.key) > 0) return false;
    node.fail(fmt::format("'{}' is neither a workload's param nor a config key{}", node.key,
                          node.key.starts_with("config") ? "; list configs under 'configs'"
                                                         : suggest(node.key, known)));
  }

  void addAxes(const YamlNode& node) {
    if (node.kind != YamlNode::Kind::Map || isRange(node)) return addAxis(node);
    for (YamlNode inner : node.children) {
      inner.key = node.key + "." + inner.key;
      addAxes(inner);
    }
  }

  void addAxis(const YamlNode& node) {
    if (std::ranges::count(grid_.axes, node.key) > 0) {
      node.fail(fmt::format("'{}' is given twice", node.key));
    }
    Axis axis{.key = node.key, .isParam = isParam(node)};
    axis.values = isRange(node)                         ? readRange(node)
                  : node.kind == YamlNode::Kind::Scalar ? std::vector{node}
                                                        : node.list();
    if (axis.values.empty()) node.fail(fmt::format("'{}' has no values", node.key));
    std::set<std::string> seen;
    for (YamlNode& value : axis.values) {
      value.key = node.key;
      if (!seen.insert(textOf(value)).second) {
        value.fail(fmt::format("'{}' lists {} twice", node.key, textOf(value)));
      }
    }
    grid_.axes.push_back(axis.key);
    axes_.push_back(std::move(axis));
  }

  void readExclusions() {
    std::map<std::string, std::vector<std::string>> choices;
    for (const Workload& workload : study_.workloads())
      choices["workload"].push_back(workload.name());
    choices["config"] = study_.configs().namesInFile();
    for (const NamedConfig& config : study_.configs().inUse()) {
      std::vector<std::string>& names = choices["config"];
      if (std::ranges::count(names, config.name) == 0) names.push_back(config.name);
    }
    for (const Axis& axis : axes_) {
      for (const YamlNode& value : axis.values) choices[axis.key].push_back(textOf(value));
    }
    std::vector<std::string_view> keys;
    Exclusion everything;
    for (const auto& [key, values] : choices) {
      keys.emplace_back(key);
      for (const std::string& value : values) everything[key].insert(squeezed(value));
    }
    for (const YamlNode& rule : itemsOf(study_.root(), "exclude")) {
      const YamlNode flat = mapNode("", withDottedKeys(rule.entries()));
      flat.allowOnly(keys);
      Exclusion& exclusion = exclusions_.emplace_back();
      for (const YamlNode& condition : flat.children) {
        std::set<std::string>& excluded = exclusion[condition.key];
        for (const YamlNode& value : itemsOf(flat, condition.key.c_str())) {
          excluded.insert(squeezed(textOf(value)));
          if (everything[condition.key].contains(squeezed(textOf(value)))) continue;
          value.fail(fmt::format("'{}' is never {}{}", condition.key, textOf(value),
                                 suggestFrom(textOf(value), choices.at(condition.key))));
        }
      }
    }
  }

  bool isExcluded(const Coordinates& place) const {
    std::map<std::string, std::string> at{{"workload", place.pairing.workload->name()},
                                          {"config", place.pairing.config->name}};
    for (size_t i = 0; i < axes_.size(); ++i) at[axes_[i].key] = place.values[i];
    for (auto& [key, value] : at) value = squeezed(value);
    return std::ranges::any_of(exclusions_, [&](const Exclusion& rule) {
      return std::ranges::all_of(rule, [&](const auto& condition) {
        return condition.second.contains(at.at(condition.first));
      });
    });
  }

  // `chosen` has a value, or null, for each of the first axes.
  void addPoints(const Pairing& pairing, std::vector<const YamlNode*> chosen) {
    if (chosen.size() == axes_.size()) return addPoint(pairing, chosen);
    const Axis& axis = axes_[chosen.size()];
    chosen.push_back(nullptr);
    if (!applies(axis, *pairing.workload)) return addPoints(pairing, chosen);
    for (const YamlNode& value : axis.values) {
      chosen.back() = &value;
      addPoints(pairing, chosen);
    }
  }

  // An axis does not apply to a point whose policy lacks its parameter, so `chosen` loses its
  // value. Returns false if that repeats an earlier point.
  bool dropForeignParameters(const Pairing& pairing, std::vector<const YamlNode*>& chosen) {
    if (std::ranges::none_of(axes_, &Axis::isPolicyParameter)) return true;
    std::vector<YamlNode> others;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].isParam && !axes_[i].isPolicyParameter()) others.push_back(*chosen[i]);
    }
    const std::shared_ptr<const Gpu> gpu = study_.configs().resolve(*pairing.config, others);
    policyParameters_.insert(gpu->policyParameters.begin(), gpu->policyParameters.end());
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].isPolicyParameter()) continue;
      if (!gpu->problem.empty() || std::ranges::count(gpu->policyParameters, axes_[i].key) != 0) {
        axes_[i].isApplied = true;
      } else if (std::exchange(chosen[i], nullptr) != &axes_[i].values.front()) {
        return false;
      }
    }
    return true;
  }

  void addPoint(const Pairing& pairing, std::vector<const YamlNode*> chosen) {
    if (!dropForeignParameters(pairing, chosen)) return;
    Coordinates place{pairing};
    std::vector<YamlNode> settings;
    Params params;
    std::string label = pairing.label();
    for (size_t i = 0; i < axes_.size(); ++i) {
      place.values.push_back(chosen[i] ? textOf(*chosen[i]) : "");
      if (!chosen[i]) continue;
      (axes_[i].isParam ? params[axes_[i].key] : settings.emplace_back()) = *chosen[i];
      label += fmt::format(", {}={}", axes_[i].key, onOneLine(place.values.back()));
    }
    if (isExcluded(place)) return;
    grid_.points.push_back(study_.plan(pairing, settings, params));
    grid_.points.back().label = label;
    grid_.coordinates.push_back(std::move(place));
  }

  Experiment& study_;
  std::vector<Axis> axes_;
  std::vector<Exclusion> exclusions_;
  std::set<std::string> policyParameters_;
  Grid grid_;
};

}  // namespace

Grid planGrid(Experiment& study) { return GridPlanner(study).plan(); }

}  // namespace heddle::experiments
