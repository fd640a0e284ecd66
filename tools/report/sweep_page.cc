#include "tools/report/sweep_page.h"

#include <nlohmann/json.hpp>

#include "tools/report/page.h"

namespace heddle::sim {

std::string sweepPage(const SweepTable& table) {
  using Json = nlohmann::json;
  Json rows = Json::array();
  for (const SweepTable::Row& row : table.rows) {
    Json values = Json::array();
    for (const auto& value : row.values) values.push_back(value ? Json(*value) : Json());
    rows.push_back({{"workload", row.workload},
                    {"at", row.axisValues},
                    {"values", std::move(values)},
                    {"failure", row.failure}});
  }
  const Json data{{"title", table.title},
                  {"axes", table.axes},
                  {"statistics", table.statistics},
                  {"rows", std::move(rows)}};
  return report::assemblePage(table.title, "sweep.js",
                              data.dump(-1, ' ', false, Json::error_handler_t::replace), "");
}

}  // namespace heddle::sim
