#include "tools/experiments/profile/ncu_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

#include "isa/error.h"
#include "sim/io/quantity.h"
#include "tools/experiments/files.h"
#include "tools/experiments/profile/csv_table.h"
#include "tools/experiments/profile/local_numbers.h"
#include "tools/experiments/run/excerpts.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr size_t kNoColumn = SIZE_MAX;

// A heading such as "Duration [us]" has a name and a unit.
struct Heading {
  explicit Heading(std::string_view text) {
    const size_t bracket = text.ends_with(']') ? text.rfind(" [") : std::string_view::npos;
    name = sim::lowerCase(text.substr(0, bracket));
    if (bracket != std::string_view::npos)
      unit = text.substr(bracket + 2, text.size() - bracket - 3);
  }

  std::string name;
  std::string unit;
};

struct Header {
  explicit Header(const CsvRow& row) : headings(row.cells.begin(), row.cells.end()) {}

  // Gives the column of the first of these names that is there.
  size_t find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(headings, name, &Heading::name);
      if (found != headings.end()) return found - headings.begin();
    }
    return kNoColumn;
  }

  std::vector<Heading> headings;
  size_t id = find({"id"});
  size_t kernel = find({"mangled name", "demangled name", "kernel name", "function name"});
  size_t grid = find({"grid size"});
  size_t block = find({"block size"});
  size_t section = find({"section name"});
  size_t metric = find({"metric name"});
  size_t unit = find({"metric unit"});
  size_t value = find({"metric value"});
};

bool isHeader(const CsvRow& row) { return Header(row).kernel != kNoColumn; }

// Reads "(256, 1, 1)", with or without the brackets.
std::optional<sim::Dim3> extentsIn(std::string_view cell) {
  if (!cell.starts_with('(') && cell.find(", ") == std::string_view::npos) return std::nullopt;
  std::istringstream text(std::string(cell.substr(cell.starts_with('(') ? 1 : 0)));
  sim::Dim3 extents;
  char comma = 0;
  text >> extents.x >> comma >> extents.y >> comma >> extents.z;
  return text ? std::optional(extents) : std::nullopt;
}

class ExportReader {
 public:
  explicit ExportReader(const std::string& path)
      : path_(path), table_(path, isHeader), style_(table_.delimiter()) {}

  std::vector<ProfiledLaunch> read() {
    if (!table_.exists()) {
      refuse("it has no table with a column 'Kernel Name'; write one with 'ncu --csv'");
    }
    table_.forEachRow([this](const CsvRow& row) { readRow(row); });
    for (const Cell& cell : cells_) convert(cell);
    std::vector<ProfiledLaunch> launches;
    launches.reserve(launches_.size());
    for (auto& [key, launch] : launches_) launches.push_back(std::move(launch));
    const auto isTimed = [](const ProfiledLaunch& launch) {
      return launch.measured[NcuMetric::Duration] > 0 || launch.measured[NcuMetric::Cycles] > 0;
    };
    if (std::ranges::none_of(launches, isTimed)) {
      refuse("no launch has a duration; profile with '--metrics gpu__time_duration.sum'");
    }
    return launches;
  }

 private:
  // A number is converted only when the whole file has shown how it writes numbers.
  struct Cell {
    ProfiledLaunch* launch;
    NcuMetric metric;
    double worth;
    std::string text;
    size_t line;
  };

  void readRow(const CsvRow& row) {
    const bool mayBeHeader = !header_ || !sim::wholeNumber(row[header_->id]);
    if (mayBeHeader && isHeader(row)) return startTable(row);
    Header& header = *header_;
    const bool isDetails = header.metric != kNoColumn;
    const bool isWhole = row.cells.size() > (isDetails ? header.value : lastMetricColumn_);
    const std::optional<uint64_t> id =
        header.id == kNoColumn ? launches_.size() : sim::wholeNumber(row[header.id]);
    if (row[header.kernel].empty()) {
      // The raw page has its units in a row of their own. Any other such row is blank, or is not
      // part of the table.
      for (size_t i = 0; !isDetails && isWhole && i <= lastMetricColumn_; ++i) {
        if (header.headings[i].unit.empty()) header.headings[i].unit = row[i];
      }
    } else if (id) {
      if (!isWhole || row.isCutShort) refuse(row.line, "the row is cut short");
      readLaunch(row, *id);
    } else if (isWhole) {
      refuse(row.line,
             fmt::format("the ID '{}' is not a number", clipped(std::string(row[header.id]))));
    }
  }

  // Several exports may have been joined into one file, and each counts its IDs from 0.
  void startTable(const CsvRow& row) {
    const Header& header = header_.emplace(row);
    ++tables_;
    metricOfColumn_.clear();
    lastMetricColumn_ = header.kernel;
    for (size_t i = 0; i < header.headings.size(); ++i) {
      if (metricOfColumn_.emplace_back(findNcuMetric(header.headings[i].name)))
        lastMetricColumn_ = std::max(lastMetricColumn_, i);
    }
    if (header.metric != kNoColumn && (header.value == kNoColumn || header.id == kNoColumn)) {
      refuse(row.line,
             "a details page needs the columns 'ID' and 'Metric Value'; export it without "
             "--print-summary");
    }
  }

  void readLaunch(const CsvRow& row, uint64_t id) {
    const Header& header = *header_;
    const auto [entry, isNew] = launches_.try_emplace({tables_, id});
    ProfiledLaunch& launch = entry->second;
    if (isNew) {
      launch = {id, std::string(row[header.kernel]), extentsIn(row[header.grid]),
                extentsIn(row[header.block])};
      if (launch.grid) launch.measured[NcuMetric::GridSize] = launch.grid->volume();
      if (launch.block) launch.measured[NcuMetric::BlockSize] = launch.block->volume();
    } else if (header.metric == kNoColumn || launch.name != row[header.kernel]) {
      refuseRepeatedId(row, id);
    }
    if (header.metric != kNoColumn) {
      style_.learnFrom(row[header.value]);
      const auto metric = findNcuMetric(sim::lowerCase(row[header.metric]));
      if (!metric) return;
      if (!details_.emplace(&launch, row[header.section], row[header.metric]).second)
        refuseRepeatedId(row, id);
      keep(launch, *metric, row[header.unit], row, header.value);
      return;
    }
    for (size_t i = 0; i < header.headings.size(); ++i) {
      // Only metrics follow the locale. The compute capability has a point everywhere.
      const Heading& heading = header.headings[i];
      if (!heading.unit.empty()) style_.learnFrom(row[i]);
      if (metricOfColumn_[i]) keep(launch, *metricOfColumn_[i], heading.unit, row, i);
    }
  }

  void keep(ProfiledLaunch& launch, NcuMetric metric, std::string_view unit, const CsvRow& row,
            size_t column) {
    const std::string text(row[column]);
    const bool isMissing = text.empty() || sim::lowerCase(text) == "n/a" || text == "nan";
    if (isMissing || launch.measured[metric]) return;
    const std::optional<double> worth = worthOfUnit(metric, unit);
    if (!worth) {
      refuse(row.line, unit.empty() ? fmt::format("'{}' has no unit", clipped(text))
                                    : fmt::format("'{}' has the unknown unit '{}'", clipped(text),
                                                  clipped(std::string(unit))));
    }
    cells_.push_back({&launch, metric, *worth, text, row.line});
  }

  void convert(const Cell& cell) const {
    const Readings readings = readingsOf(cell.text);
    if (!readings.withDecimalPoint && !readings.withDecimalComma)
      refuse(cell.line, fmt::format("'{}' is not a number of 0 or more", clipped(cell.text)));
    const std::optional<double> number = style_.choose(readings, cell.worth == 1);
    if (!number) {
      refuse(cell.line,
             fmt::format("'{}' may be {} or {}, and no other number shows which; export with "
                         "'--print-units base'",
                         cell.text, *readings.withDecimalPoint, *readings.withDecimalComma));
    }
    std::optional<double>& value = cell.launch->measured[cell.metric];
    if (!value) value = *number * cell.worth;
  }

  [[noreturn]] void refuseRepeatedId(const CsvRow& row, uint64_t id) const {
    refuse(row.line, fmt::format("an earlier launch has the ID {} too", id));
  }
  [[noreturn]] void refuse(std::string_view why) const {
    throw InputError(fmt::format("{}: error: {}", path_, why));
  }
  [[noreturn]] void refuse(size_t line, std::string_view why) const {
    throw InputError(fmt::format("{}:{}: error: {}", path_, line, printable(why)));
  }

  std::string path_;
  CsvTable table_;
  NumberStyle style_;
  std::optional<Header> header_;
  std::vector<std::optional<NcuMetric>> metricOfColumn_;
  size_t lastMetricColumn_ = 0;
  size_t tables_ = 0;
  std::map<std::pair<size_t, uint64_t>, ProfiledLaunch> launches_;  // by table and ID
  // Each launch's rows of the details page so far, by section and metric.
  std::set<std::tuple<const ProfiledLaunch*, std::string, std::string>> details_;
  std::vector<Cell> cells_;
};

std::string suffixOf(const std::string& path) {
  return sim::lowerCase(std::filesystem::path(path).extension().native());
}

}  // namespace

bool isNcuExport(const std::string& path) {
  if (suffixOf(path) == ".csv" || suffixOf(path) == ".ncu-rep") return true;
  return isFile(path) && std::ifstream(path).peek() != '{' && CsvTable(path, isHeader).exists();
}

std::vector<ProfiledLaunch> readNcuExport(const std::string& path) {
  if (suffixOf(path) == ".ncu-rep") {
    throw InputError(fmt::format(
        "{}: error: export it first, with: ncu --import {} --csv --page raw >profile.csv", path,
        shellWord(path)));
  }
  return ExportReader(path).read();
}

}  // namespace heddle::experiments
