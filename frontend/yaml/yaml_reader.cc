// Turns text into YamlNodes. yaml-cpp decodes and parses it; this adds the limits, merge keys, and
// messages for the mistakes that yaml-cpp would misread or explain badly.

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <sstream>

#include "frontend/yaml/yaml.h"
#include "isa/error.h"
#include "isa/text.h"

namespace heddle {
namespace {

using Kind = YamlNode::Kind;
using namespace std::string_literals;

constexpr std::string_view kByteOrderMark = "\ufeff";
constexpr std::string_view kNoBreakSpace = "\u00a0";

[[noreturn]] void failTooLarge(const YamlNode& place) {
  place.fail(fmt::format("there are more than {} values or {} MiB, with aliases expanded",
                         kMaxYamlValues, 4 * kMaxYamlBytes >> 20));
}

bool isDigit(char c) { return c >= '0' && c <= '9'; }

// yaml-cpp reports `null`, `~` and a missing value alike, so the spelling has to come from the
// text. A missing value has the place of what follows it, which may be a key such as `nullable`.
std::string_view nullWordAt(std::string_view text, size_t offset) {
  for (const std::string_view word : {"null", "Null", "NULL", "~"}) {
    std::string_view rest = text.substr(std::min(offset, text.size()));
    if (!isa::consume(rest, word)) continue;
    const size_t next = rest.find_first_not_of(" \t");
    if (next == std::string_view::npos || "\r\n#,]}"s.find(rest[next]) != std::string::npos)
      return word;
  }
  return {};
}

// Builds the tree from yaml-cpp's events. Its own tree would hide repeated keys and what aliases
// expand to.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, const std::string& name, bool isFile, YamlContent content)
      : text_(text),
        file_(std::make_shared<const std::string>(name)),
        isFile_(isFile),
        content_(content) {
    root_.file = file_;
  }

  YamlNode takeRoot() { return std::move(root_); }
  const YAML::Mark& lastScalar() const { return lastScalar_; }

  YamlNode nodeAt(const YAML::Mark& mark, Kind kind = Kind::Empty) const {
    return {.kind = kind,
            .line = isFile_ ? static_cast<uint32_t>(mark.line + 1) : 0,
            .column = static_cast<uint32_t>(mark.column + 1),
            .file = file_};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray ',', yaml-cpp finds empty documents for ever.
    if (mark.pos == documentStart_) nodeAt(mark).fail("not valid YAML: no value can start here");
    documentStart_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode node = nodeAt(mark);
    if (content_ == YamlContent::Patterns && !open_.empty()) {
      node.text = nullWordAt(text_, mark.pos);
      if (!node.text.empty()) node.kind = Kind::Scalar;
    }
    addLeaf(std::move(node), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    lastScalar_ = mark;
    YamlNode node = nodeAt(mark, Kind::Scalar);
    if (content_ == YamlContent::Settings && value.find('\0') != std::string::npos)
      node.fail("a value cannot hold a NUL character");
    node.text = value;
    // An untagged scalar gets the tag "!" if it is quoted, and "?" if it is not.
    node.quoted = tag == "!";
    node.tagged = tag.size() > 1;
    addLeaf(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) nodeAt(mark).fail("an alias is inside the value that it names");
    count(found->second, nodeAt(mark), open_.size());
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(nodeAt(mark, Kind::List), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(nodeAt(mark, Kind::Map), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // A list or a map whose end has not been read yet.
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<YamlNode> pendingKey;
    std::map<std::string, uint32_t> lineOfKey;
  };

  // Counts a value that is about to be stored, with all its children, against the limits.
  void count(const YamlNode& node, const YamlNode& place, size_t depth) {
    if (depth > kMaxYamlDepth) {
      place.fail(fmt::format("values are nested more than {} deep", kMaxYamlDepth));
    }
    bytes_ += node.text.size() + node.key.size();
    if (++values_ > kMaxYamlValues || bytes_ > 4 * kMaxYamlBytes) failTooLarge(place);
    for (const YamlNode& child : node.children) count(child, place, depth + 1);
  }

  void addLeaf(YamlNode node, YAML::anchor_t anchor) {
    count(node, node, open_.size());
    add(std::move(node), anchor);
  }

  void open(YamlNode node, YAML::anchor_t anchor) {
    count(node, node, open_.size());
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.lineOfKey.contains(kMergeKey)) merge(closed);
    add(std::move(closed.node), closed.anchor);
  }

  // `<<: *a` or `<<: [*a, *b]` stands for those entries of the named maps that this one lacks.
  static void merge(Open& map) {
    std::vector<YamlNode>& entries = map.node.children;
    auto place = std::ranges::find(entries, kMergeKey, &YamlNode::key);
    const YamlNode named = std::move(*place);
    place = entries.erase(place);
    std::vector<YamlNode> merged;
    for (const YamlNode& source :
         named.kind == Kind::List ? std::span(named.children) : std::span(&named, 1)) {
      for (const YamlNode& entry : source.entries()) {
        if (map.lineOfKey.emplace(entry.key, entry.line).second) merged.push_back(entry);
      }
    }
    entries.insert(place, merged.begin(), merged.end());
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count(node, node, 0);
      anchored_[anchor] = node;
    }
    if (open_.empty()) {
      if (root_.kind != Kind::Empty && node.kind != Kind::Empty) {
        node.fail("a second YAML document starts here; a file holds one");
      }
      if (node.kind != Kind::Empty) root_ = std::move(node);
    } else if (Open& parent = open_.back(); parent.node.kind == Kind::List) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.pendingKey) {
      addEntry(parent.node, *parent.pendingKey, std::move(node));
      parent.pendingKey.reset();
    } else {
      if (node.kind != Kind::Scalar) node.fail("a key must be a name");
      const auto [earlier, isNew] = parent.lineOfKey.emplace(node.text, node.line);
      if (!isNew) {
        node.fail(fmt::format("'{}' is given twice{}", node.text,
                              isFile_ ? fmt::format(", first on line {}", earlier->second) : ""));
      }
      parent.pendingKey = std::move(node);
    }
  }

  // YAML reads `{count: 1,024}` as a count of 1, and a key `024` without a value.
  static void refuseSplitNumber(const YamlNode& before, const YamlNode& key) {
    if (before.line != key.line || before.text.empty() || !isDigit(before.text.back()) ||
        !isDigit(key.text[0])) {
      return;
    }
    before.fail(
        fmt::format("a comma ends '{}' before '{}'; write a decimal point as '.', no separator for "
                    "thousands, and a list in [ ]",
                    before.key, key.text));
  }

  void addEntry(YamlNode& map, const YamlNode& key, YamlNode value) {
    if (key.text.size() > kMaxKeyBytes) {
      key.fail(fmt::format("a key is longer than {} bytes", kMaxKeyBytes));
    }
    if (value.kind == Kind::Empty && !map.children.empty())
      refuseSplitNumber(map.children.back(), key);
    value.key = key.text;
    value.line = key.line;
    value.column = key.column;
    if (value.kind == Kind::List) {
      for (YamlNode& item : value.children) item.key = key.text;
      bytes_ += value.children.size() * key.text.size();
    }
    map.children.push_back(std::move(value));
  }

  static constexpr size_t kMaxKeyBytes = 1024;
  static constexpr const char* kMergeKey = "<<";

  std::string_view text_;
  std::shared_ptr<const std::string> file_;
  bool isFile_;
  YamlContent content_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchored_;
  YAML::Mark lastScalar_;
  int documentStart_ = -1;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

bool isIndentedWithTab(std::string_view line) {
  return line.find('\t') < line.find_first_not_of(" \t");
}

[[noreturn]] void failOnTab(YAML::Mark mark, const TreeBuilder& builder) {
  mark.column = 0;
  builder.nodeAt(mark).fail("this line is indented with a tab; YAML needs spaces");
}

// Refuses, before parsing, what yaml-cpp would misread or take long over.
void screenLines(const std::string& text, const TreeBuilder& builder) {
  std::istringstream lines(text);
  YAML::Mark mark;
  size_t commas = 0;
  size_t colons = 0;
  size_t brackets = 0;
  size_t unclosed = 0;
  for (std::string line; std::getline(lines, line); ++mark.line) {
    line.resize(std::min({line.size(), line.find(" #"), line.find("\t#")}));
    const size_t first = line.find_first_not_of(" \t\r");
    if (first == std::string::npos || line[first] == '#') continue;
    const std::string_view content = std::string_view(line).substr(first);
    // After a tab, a list's item can be taken for the rest of the value before it.
    const bool isItem = unclosed == 0 && (content.starts_with("- ") || content.starts_with("-\t"));
    if (isItem && isIndentedWithTab(line)) failOnTab(mark, builder);
    if (content.starts_with(kNoBreakSpace)) {
      builder.nodeAt(mark).fail(
          "this line is indented with no-break spaces; YAML needs plain ones");
    }
    // yaml-cpp scans a whole [list] before it reports the first item, so the builder would count a
    // huge one too late. There are about as many values as commas, colons or brackets.
    for (const char c : content) {
      commas += c == ',';
      colons += c == ':';
      brackets += c == '[' || c == '{';
      unclosed += c == '[' || c == '{';
      unclosed -= (c == ']' || c == '}') && unclosed > 0;
    }
    if (std::max({commas, colons, brackets}) > kMaxYamlValues) failTooLarge(builder.nodeAt(mark));
  }
}

// yaml-cpp misses a quote that is never closed if the text ends with a line break, and takes the
// rest of the file for the value. So the break is cut off or, where it must stay, an empty comment
// follows.
std::string exposingOpenQuotes(const std::string& text, YamlContent content) {
  if (text.ends_with("\n\0"s)) return text + "#\0"s;  // UTF-16, little-endian
  if (text.ends_with("\0\n"s)) return text + "\0#"s;  // UTF-16, big-endian
  std::string trimmed = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  if (trimmed.ends_with('\0')) return text;  // Trimming would split a character of UTF-16.
  if (content == YamlContent::Settings) return trimmed;
  const size_t lastBreak = text.rfind('\n');
  const bool endsWithBreak = lastBreak != std::string::npos && lastBreak >= trimmed.size();
  return endsWithBreak ? text.substr(0, lastBreak + 1) + '#' : text;
}

// Tabs do no harm inside brackets and quotes, so one is blamed only for an error of indentation.
bool isCausedByTab(const YAML::Exception& error, const std::string& text) {
  using namespace YAML::ErrorMsg;
  const std::string_view symptoms[] = {TAB_IN_INDENTATION, MAP_KEY,    MAP_VALUE,
                                       BLOCK_ENTRY,        END_OF_MAP, END_OF_SEQ};
  if (std::ranges::count(symptoms, error.msg) == 0) return false;
  std::istringstream lines(text);
  std::string line;
  for (int number = 0; number <= error.mark.line; ++number) std::getline(lines, line);
  std::erase(line, '\0');  // This leaves the ASCII of a line of UTF-16.
  return isIndentedWithTab(line);
}

[[noreturn]] void explain(const YAML::Exception& error, const std::string& text,
                          YamlContent content, const TreeBuilder& builder) {
  if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    builder.nodeAt(builder.lastScalar()).fail("not valid YAML: the next quote is never closed");
  }
  if (isCausedByTab(error, text)) failOnTab(error.mark, builder);
  const char* hint = "";
  if (text.find(kNoBreakSpace) != std::string::npos) {
    hint = "; it has no-break spaces, which YAML takes for text";
  } else if (error.msg == YAML::ErrorMsg::MAP_VALUE) {
    hint = "; check this line's indentation, and put a value that has ': ' in quotes";
  } else if (content == YamlContent::Patterns) {
    hint = "; a regex is safest in single quotes, with '' for a quote";
  }
  builder.nodeAt(error.mark).fail("not valid YAML: " + error.msg + hint);
}

}  // namespace

YamlNode readYamlFile(const std::string& path, YamlContent content) {
  const auto cannotRead = [&] {
    return InputError(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw cannotRead();
  // One byte past the limit is enough to refuse it, and the rest may never end.
  const auto bytes = std::make_unique_for_overwrite<char[]>(kMaxYamlBytes + 1);
  const size_t size = std::fread(bytes.get(), 1, kMaxYamlBytes + 1, file.get());
  if (std::ferror(file.get())) throw cannotRead();
  return parseYaml({bytes.get(), size}, path, true, content);
}

YamlNode parseYaml(const std::string& text, const std::string& name, bool isFile,
                   YamlContent content) {
  if (text.size() > kMaxYamlBytes) {
    throw InputError(
        fmt::format("{}: error: a YAML file may have at most {} MiB", name, kMaxYamlBytes >> 20));
  }
  // The offsets that yaml-cpp reports do not count a byte-order mark.
  const std::string body =
      text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  TreeBuilder builder(body, name, isFile, content);
  if (body.starts_with("```")) {
    builder.nodeAt({}).fail("this is a Markdown fence; remove the lines that start with ```");
  }
  if (body.find('\r') != std::string::npos && body.find('\n') == std::string::npos) {
    throw InputError(name + ": error: lines end in CR alone; save it with LF or CRLF");
  }
  screenLines(body, builder);
  std::istringstream stream(exposingOpenQuotes(body, content));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    explain(error, body, content, builder);
  }
  return builder.takeRoot();
}

}  // namespace heddle
