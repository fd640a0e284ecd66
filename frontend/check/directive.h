#pragma once

#include <unordered_map>
#include <unordered_set>

#include "frontend/check/check_state.h"

namespace heddle::frontend {

// Checks the directives that describe a module as a whole, and its debugging information.
class DirectiveChecker {
 public:
  explicit DirectiveChecker(CheckState& state) : state_(state) {}

  // Call this before each statement. It checks that the module opens with .version and .target.
  void checkOrder(const syntax::Node& statement) {
    if (stage_ != Stage::Rest) checkOpening(statement);
  }
  // Reports a .version or .target that is still missing at the end of the text.
  void finish(isa::SourceRange end);

  Result<> checkVersion(const syntax::Node& node);
  Result<> checkTarget(const syntax::Node& node);
  Result<> checkAddressSize(const syntax::Node& node);
  Result<> checkFile(const syntax::Node& node);
  Result<> checkLoc(const syntax::Node& node);
  void checkSectionLabel(const syntax::Node& node);
  Result<> checkSectionData(const syntax::Node& node);
  isa::LineMarker checkLineMarker(const syntax::Node& node);

 private:
  // Which of the opening directives is expected next.
  enum class Stage : uint8_t { Version, Target, AddressSize, Rest };

  void checkOpening(const syntax::Node& statement);
  void reportMissing(isa::SourceRange range);
  Result<> checkTargetName(const syntax::Node& name, isa::Target& target);
  Failure invalid(const syntax::Node& node, std::string message);

  CheckState& state_;
  Stage stage_ = Stage::Version;
  bool hasVersion_ = false;
  bool hasTarget_ = false;
  std::unordered_set<uint32_t> fileIndices_;
  std::unordered_map<syntax::NameId, isa::SourceRange> sectionLabels_;
};

}  // namespace heddle::frontend
