// One run of a job, reported to OpenLineage (spec 2-0-2). A failure to report is only a warning,
// and with no destination nothing is done at all.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "api/run/openlineage/transport.h"
#include "api/state.h"
#include "maintain/update.h"

namespace varve::api {

class Announcement {
 public:
  // Sends START. `run` is a UUID.
  Announcement(const State& project, std::string job, std::string run);
  Announcement(const Announcement&) = delete;

  // Ends a run that was not finished: with ABORT if it was asked to stop, or else with FAIL.
  ~Announcement();

  // Records something outside the lake that the run reads, as a path or URL.
  void reads(std::string url) { sources_.insert(std::move(url)); }

  // Takes a load's tables as inputs and outputs, and its refusals as failures.
  void loaded(const maintain::UpdateReport& report);

  void failed(const Error& error);

  // Sends ABORT if the run was stopped short, FAIL if anything failed, and otherwise COMPLETE.
  void finish(bool is_cut_short);

 private:
  void send(std::string_view type);

  const State& project_;
  Transport transport_;
  std::string job_;
  std::string run_;
  std::set<std::string> sources_;
  std::vector<load::LoadReport> tables_;
  std::vector<std::string> failures_;
  std::set<std::string> warned_;
  bool finished_ = false;
};

// Calls `load` between START and its end, under one id with the run's commits. A plan is not
// reported.
Result<maintain::UpdateReport> announced(
    const State& project, const std::string& job, maintain::UpdateRequest request,
    const std::function<Result<maintain::UpdateReport>(const maintain::UpdateRequest&)>& load);

}  // namespace varve::api
