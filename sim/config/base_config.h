#pragma once

#include <memory>

#include "frontend/yaml/yaml.h"
#include "sim/model/config.h"

namespace heddle::sim {

// A config's files, read once for the many configs of a sweep. Failures are InputErrors.
class BaseConfig {
 public:
  // `document` is a map such as "{extends: h100}". It need not give a valid GPU on its own.
  explicit BaseConfig(const YamlNode& document);

  // `settings` is a map, which is laid over it as --set is.
  GpuConfig with(const YamlNode& settings) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace heddle::sim
