#include "tools/experiments/profile/error_page.h"

#include <nlohmann/json.hpp>

#include "tools/experiments/profile/error_text.h"
#include "tools/report/page.h"

namespace heddle::experiments {
namespace {

using Json = nlohmann::json;

// Each launch has a measured and a simulated value for each summary, or null.
Json toJson(const ComparedLaunch& launch, const std::vector<ErrorSummary>& summaries) {
  Json values = Json::array();
  for (const ErrorSummary& summary : summaries) {
    const NcuMetric metric = summary.metric;
    values.push_back(launch.error(metric)
                         ? Json::array({*launch.measured[metric], *launch.simulated[metric]})
                         : Json());
  }
  return {{"id", launch.id},
          {"launch", launch.number},
          {"kernel", launch.kernel},
          {"values", std::move(values)}};
}

}  // namespace

std::string errorPage(const ProfileErrors& errors, const std::string& title) {
  Json data{{"title", title},
            {"gpu", errors.gpuName},
            {"profiledLaunches", errors.profiledLaunches},
            {"notes", errors.notes},
            {"summaries", Json::array()},
            {"launches", Json::array()},
            {"unmatched", Json::array()}};
  for (const ErrorSummary& summary : errors.summaries) {
    data["summaries"].push_back({{"key", statisticOf(summary.metric)},
                                 {"mean", summary.mean},
                                 {"median", summary.median},
                                 {"worst", summary.worst},
                                 {"ofSum", summary.ofSum}});
  }
  for (const ComparedLaunch& launch : errors.launches)
    data["launches"].push_back(toJson(launch, errors.summaries));
  for (const auto& [kernel, reason, count] : errors.unmatched)
    data["unmatched"].push_back({{"kernel", kernel}, {"reason", reason}, {"count", count}});
  return sim::report::assemblePage(title, "errors.js",
                                   data.dump(-1, ' ', false, Json::error_handler_t::replace),
                                   describeErrors(errors, false));
}

}  // namespace heddle::experiments
