#include "sim/decode/target/features.h"

#include <algorithm>
#include <set>
#include <utility>

namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Type;

using TypeFeature = std::pair<Type, std::string_view>;
constexpr TypeFeature kTypeFeatures[] = {
    {Type::BF16, "bf16"},  {Type::BF16x2, "bf16"}, {Type::TF32, "tf32"},  {Type::E4M3, "fp8"},
    {Type::E4M3x2, "fp8"}, {Type::E5M2, "fp8"},    {Type::E5M2x2, "fp8"},
};

constexpr std::string_view kSparse = "sparse";

std::string_view featureOf(Type type) {
  const auto* found = std::ranges::find(kTypeFeatures, type, &TypeFeature::first);
  return found == std::end(kTypeFeatures) ? "" : found->second;
}

}  // namespace

std::vector<std::string_view> featureNames() {
  std::set<std::string_view> names{kSparse};
  for (const isa::OpcodeTraits& traits : isa::kOpcodeTraits) {
    if (!traits.feature.empty()) names.insert(traits.feature);
  }
  for (const auto& [type, feature] : kTypeFeatures) names.insert(feature);
  return {names.begin(), names.end()};
}

std::string_view missingFeature(const isa::Operation& operation, const GpuConfig& config) {
  const auto lacks = [&](std::string_view feature) {
    return !feature.empty() && std::ranges::count(config.features, feature) == 0;
  };
  if (const std::string_view own = traitsOf(operation.opcode).feature; lacks(own)) return own;
  for (const Type type : operation.types) {
    if (lacks(featureOf(type))) return featureOf(type);
  }
  const bool sparse = operation.has(Modifier::Sp) || operation.has(Modifier::SpOrderedMetadata);
  return sparse && lacks(kSparse) ? kSparse : "";
}

}  // namespace heddle::sim::decode
