// Each file in mistakes/ says, beside each line, what check reports there. To rewrite those
// comments, run with HEDDLE_UPDATE_GOLDENS=1. Each file in valid/ is what fmt prints for it.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "frontend/packed.h"
#include "frontend/stages.h"
#include "isa/printer.h"
#include "isa/rules/verifier.h"

namespace heddle::frontend {
namespace {

using testing::HasSubstr;

const std::string kFolder = HEDDLE_SOURCE_DIR "/tests/frontend/";
constexpr std::string_view kMarker = "  // error[";

std::set<std::string> filesIn(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder + folder)) {
    if (entry.path().extension() == ".ptx") paths.insert(entry.path());
  }
  EXPECT_FALSE(paths.empty());
  return paths;
}

std::string withDiagnostics(const std::string& text, const ParseResult& result) {
  const auto lineOf = [&](isa::SourceRange range) {
    return result.source->position(range.offset).line;
  };
  std::map<uint32_t, std::string> comments;
  for (const isa::Diagnostic& diagnostic : result.diagnostics) {
    std::string& comment = comments[lineOf(diagnostic.range)];
    comment.append(kMarker).append(name(diagnostic.code)).append("] at '");
    comment +=
        text.substr(diagnostic.range.offset, diagnostic.range.length) + "': " + diagnostic.message;
    if (!diagnostic.suggestion.empty()) comment += " -> " + diagnostic.suggestion;
    for (const isa::Note& note : diagnostic.notes) {
      comment += " (line " + std::to_string(lineOf(note.range)) + ": " + note.message + ")";
    }
  }
  std::istringstream lines(text);
  std::string annotated;
  uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    annotated += line.substr(0, line.find(kMarker)) + comments[++number] + "\n";
  }
  EXPECT_EQ(comments.size(), number) << "a diagnostic is past the last line";
  return annotated;
}

TEST(Golden, MistakesAreReportedWhereTheFilesSay) {
  std::set<std::string_view> unseen(std::begin(isa::kDiagnosticCodeNames),
                                    std::end(isa::kDiagnosticCodeNames));
  unseen.erase("invalid-packed-module");  // no text has it: see below
  for (const std::string& path : filesIn("mistakes")) {
    const std::string text = isa::readFile(path);
    const ParseResult result = parse(text, path);
    EXPECT_EQ(result.module, nullptr) << path;
    const std::string actual = withDiagnostics(text, result);
    if (std::getenv("HEDDLE_UPDATE_GOLDENS")) std::ofstream(path) << actual;
    EXPECT_EQ(actual, text) << path;
    EXPECT_EQ(withDiagnostics(text, check(text, path)), actual) << path;
    for (const isa::Diagnostic& diagnostic : result.diagnostics)
      unseen.erase(name(diagnostic.code));
  }
  EXPECT_THAT(unseen, testing::IsEmpty());
}

TEST(Golden, ValidFilesPrintAsThemselvesFromTextAndPacked) {
  for (const std::string& path : filesIn("valid")) {
    const std::string text = isa::readFile(path);
    const auto module = parseOrThrow(text, path);
    EXPECT_EQ(print(*module), text);
    EXPECT_EQ(render(verify(*module), *module->source), "");
    const ReadResult records = read(text, path);
    EXPECT_EQ(findMalformed(records.syntax), nullptr);
    EXPECT_EQ(print(*parseOrThrow(pack(records.syntax, *records.source), "packed")), text);
    const std::string annotated = print(*module, isa::PrintStyle::Annotated);
    EXPECT_EQ(print(*parseOrThrow(annotated, path), isa::PrintStyle::Annotated), annotated);
  }
}

// Never regenerate format1.hpk: it stands for the modules that users have stored.
TEST(Golden, AStoredPackedModuleStillOpens) {
  const auto module = parseFile(kFolder + "packed/format1.hpk");
  EXPECT_EQ(print(*module), isa::readFile(kFolder + "packed/format1.ptx"));
  const isa::Instruction& first = module->findFunction("kernel")->body().instructions[0];
  EXPECT_EQ(module->describe(first), "format1.ptx:63:2 (every_directive.cu:3)");
}

TEST(Golden, ADamagedOrNewerPackedModuleIsRefused) {
  const std::string bytes = isa::readFile(kFolder + "packed/format1.hpk");
  const auto rendered = [](const std::string& contents) {
    const ParseResult result = parse(contents, "m.hpk");
    return render(result.diagnostics, *result.source);
  };
  const std::string damaged =
      "m.hpk:1:1: error: the packed module 'm.hpk' is damaged or cut short "
      "[invalid-packed-module]\n";
  for (size_t at = 20; at < bytes.size(); at += 37) {
    EXPECT_EQ(rendered(bytes.substr(0, at)), damaged);
    std::string changed = bytes;
    changed[at] ^= 0x10;
    EXPECT_EQ(rendered(changed), damaged) << at;
  }
  std::string newer = bytes;
  newer[8] = 2;
  EXPECT_THAT(rendered(newer), HasSubstr("packed in format 2, and this Heddle reads format 1"));
}

// Whatever is done to the text, the front end gives diagnostics, or IR that verifies and prints.
TEST(Golden, EditedTextIsRefusedOrRoundTrips) {
  const std::string text = isa::readFile(kFolder + "valid/every_directive.ptx");
  uint64_t state = 1;
  const auto below = [&](size_t limit) {
    return (state = state * 6364136223846793005 + 1, state >> 33) % limit;
  };
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string edited = text;
    edited.replace(below(text.size()), below(6),
                   text.substr(below(text.size()), below(3) * below(8)));
    ASSERT_EQ(findMalformed(read(edited, "edited").syntax), nullptr) << edited;
    const ParseResult result = parse(edited, "edited");
    if (!result.module) {
      ASSERT_THAT(render(result.diagnostics, *result.source), HasSubstr(": error: "));
      continue;
    }
    ++accepted;
    ASSERT_EQ(render(verify(*result.module), *result.source), "") << edited;
    const std::string printed = print(*result.module);
    ASSERT_EQ(print(*parseOrThrow(printed, "printed")), printed) << edited;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace heddle::frontend
