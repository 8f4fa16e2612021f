// What the calls that load share: converting the caller's request to the loader's, and the loader's
// report to the caller's.
#pragma once

#include <memory>

#include "api/run/alerts.h"
#include "api/state.h"
#include "base/json.h"
#include "base/memory.h"
#include "maintain/update.h"

namespace varve::api {

inline constexpr uint64_t kLeastMemory = uint64_t{128} << 20;

// The project's memory limit holds for as long as this lives.
struct Loading {
  maintain::UpdateRequest request;
  std::unique_ptr<MemoryLimit> memory_limit;

  static Result<Loading> begin(const State& project, const RunRequest& asked,
                               const Control& control);
};

RunReport report_of(const State& project, const maintain::UpdateReport& update, bool plan);

// Reads one table of RunReport::json(). `failure` is the kind of its error, if it has one.
load::LoadReport table_from_json(const Json& json, ErrorKind failure);

// Updates the published tables and the replicas after a load of these tables, or of all, and adds
// the outcomes to the report. The alerter may be null.
void pass_on(const State& project, std::span<const std::string> tables, alert::Alerter* alerter,
             RunReport& report);

}  // namespace varve::api
