#pragma once

#include <cstdint>
#include <map>
#include <new>
#include <string>

#include "frontend/expression/expression.h"
#include "frontend/yaml/yaml.h"
#include "isa/error.h"
#include "sim/workload/element.h"

namespace heddle::sim {

struct Value {
  Number number = 0;
  bool isFloat = false;  // written as one, as 2.0 is
};

// A manifest's named numbers, and the values that are written in terms of them.
class Params {
 public:
  // In a buffer's `fill`, the element's position.
  static constexpr const char* kIndex = "index";

  // The node's key is the name.
  void define(const YamlNode& node);
  bool defines(const std::string& name) const { return values_.contains(name); }
  const frontend::Variables& integers() const { return integers_; }

  // A number, a param, or an integer expression over params.
  Value value(const YamlNode& node) const;
  uint64_t whole(const YamlNode& node, uint64_t least, uint64_t most) const;
  // Refuses a value that the type does not hold.
  Number valueAs(const YamlNode& node, const ElementType& type) const;
  // Whether the node is more than a number or a param.
  bool isExpression(const YamlNode& node) const;
  // Refuses names other than integer params and `extra`.
  frontend::Expression expression(const YamlNode& node, const std::string& extra = "") const;

 private:
  std::map<std::string, Value> values_;
  frontend::Variables integers_;
};

// Refuses a key that could not be used in an expression.
void requireName(const YamlNode& node);

// Runs `action`, and gives an InputError or a lack of memory the node's place.
template <class Action>
auto at(const YamlNode& node, const std::string& context, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    node.fail(context + error.what());
  } catch (const std::bad_alloc&) {
    node.fail(context + "the host has too little memory for this");
  }
}

}  // namespace heddle::sim
