#include "sim/workload/ptxas_options.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "sim/model/contraction.h"
#include "sim/model/relocatable.h"

namespace heddle::sim {
namespace {

using isa::Modifier;

std::vector<std::string> wordsOf(std::string text, std::string_view separators) {
  std::ranges::replace_if(text, [&](char c) { return separators.find(c) != separators.npos; }, ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

// Nothing for a word such as "archmax", or for 0.
std::optional<uint32_t> positiveNumber(std::string_view word) {
  uint32_t number = 0;
  std::from_chars(word.begin(), word.end(), number);
  return number == 0 ? std::nullopt : std::optional(number);
}

// Each option has a short and a long name, and NVIDIA's tools take one dash or two before either.
bool isOption(std::string_view word, std::string_view shortName, std::string_view longName = "") {
  if (!word.starts_with('-')) return false;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  return !word.empty() && (word == shortName || word == longName);
}

void makePlainLoadsSkipL1(isa::Function& function) {
  function.setLazyBody([original = function] {
    isa::Body body = original.body();
    for (isa::Instruction& instruction : body.instructions) {
      isa::Operation& load = instruction.operation;
      const bool mayBeGlobal =
          load.space() == isa::StateSpace::Global || load.space() == isa::StateSpace::Generic;
      const bool saysHowToCache = load.modifiers.hasAny(
          {Modifier::Ca, Modifier::Cs, Modifier::Lu, Modifier::Cv, Modifier::Nc, Modifier::Volatile,
           Modifier::Relaxed, Modifier::Acquire});
      if (load.opcode == isa::Opcode::Ld && mayBeGlobal && !saysHowToCache)
        load.modifiers.add(Modifier::Cg);
    }
    return body;
  });
}

}  // namespace

PtxasOptions PtxasOptions::parse(std::string_view commandLine) {
  const std::vector<std::string> words = wordsOf(std::string(commandLine), "=\"'");
  PtxasOptions options;
  bool fmad = true;
  bool debug = false;
  std::string level;
  std::string fastCompile;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string value = i + 1 < words.size() ? words[i + 1] : "";
    if (isOption(word, "g", "device-debug")) debug = true;
    if (isOption(word, "c", "compile-only")) options.isRelocatable = true;
    if (isOption(word, "fmad")) fmad = value != "false";
    if (isOption(word, "O", "opt-level")) level = value;
    if (word.size() == 3 && word.starts_with("-O")) level = word.substr(2);
    if (isOption(word, "Ofc", "Ofast-compile")) fastCompile = value;
    if (isOption(word, "dlcm", "def-load-cache")) options.loadsSkipL1 = value == "cg";
    if (isOption(word, "maxrregcount")) options.maxRegisters = positiveNumber(value);
    if (isOption(word, "minnctapersm")) options.minBlocks = positiveNumber(value);
    if (isOption(word, "override-directive-values")) options.overridesDirectives = true;
    if (isOption(word, "maxntid")) {
      options.maxThreads.clear();
      for (const std::string& side : wordsOf(value, ","))
        options.maxThreads.push_back(positiveNumber(side).value_or(1));
    }
  }
  options.contracts = fmad && !debug && level != "0" && fastCompile != "max";
  return options;
}

void PtxasOptions::applyTo(isa::Function& function) const {
  if (!function.hasBody()) return;
  if (!contracts) forbidContraction(function);
  if (isRelocatable) markRelocatable(function);
  if (loadsSkipL1) makePlainLoadsSkipL1(function);
  if (!function.isKernel) return;
  isa::FunctionDirectives& own = function.directives;
  const bool hasBounds = own.maxnreg || !own.maxntid.empty() || !own.reqntid.empty();
  if (maxRegisters && (overridesDirectives || !hasBounds)) own.maxnreg = maxRegisters;
  if (minBlocks && !maxRegisters && (overridesDirectives || !own.minnctapersm))
    own.minnctapersm = minBlocks;
  if (!maxThreads.empty() && own.reqntid.empty() && (overridesDirectives || own.maxntid.empty()))
    own.maxntid = maxThreads;
}

std::string ptxasOptionsAmong(std::string_view nvccFlags) {
  const std::vector<std::string> words = wordsOf(std::string(nvccFlags), "\"'");
  std::string options;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const std::string name = words[i].substr(0, equals);
    const std::string value = equals != std::string::npos ? words[i].substr(equals + 1)
                              : i + 1 < words.size()      ? words[i + 1]
                                                          : "";
    if (isOption(name, "Xptxas", "ptxas-options")) {
      for (const std::string& option : wordsOf(value, ",")) options += " " + option;
    } else if (isOption(name, "fmad") || isOption(name, "maxrregcount") ||
               isOption(name, "Ofc", "Ofast-compile")) {
      options.append(" ").append(name).append(" ").append(value);
    }
  }
  return options;
}

}  // namespace heddle::sim
