// One run of a job, told to OpenLineage (spec 2-0-2). Whatever goes wrong in the telling is only a
// warning, and with no destination nothing is done at all.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "cli/openlineage/transport.h"
#include "history/run.h"

namespace varve::cli {

class Announcement {
 public:
  // Sends START. `run` is a UUID.
  Announcement(const history::Workspace& workspace, std::string job, std::string run);
  Announcement(const Announcement&) = delete;

  // Sends FAIL, unless the run was finished.
  ~Announcement();

  // Something outside the lake that the run reads, as a path or URL.
  void reads(std::string url) { sources_.insert(std::move(url)); }

  // Takes a load's tables as inputs and outputs, and its refusals as failures.
  void loaded(const history::RunReport& report);

  void failed(const Error& error);

  // Sends COMPLETE, or FAIL if anything did.
  void finish();

 private:
  void send(std::string_view type);

  const history::Workspace& workspace_;
  Transport transport_;
  std::string job_;
  std::string run_;
  std::set<std::string> sources_;
  std::vector<history::LoadReport> tables_;
  std::vector<std::string> failures_;
  std::set<std::string> warned_;
  bool finished_ = false;
};

// Calls `load` between START and its end, under one id with the run's commits. A plan is not told.
Result<history::RunReport> announced(
    const history::Workspace& workspace, const std::string& job, history::RunRequest request,
    const std::function<Result<history::RunReport>(const history::RunRequest&)>& load);

}  // namespace varve::cli
