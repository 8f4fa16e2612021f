// The main job: bringing the tables of a varve.toml up to date with the lake.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "history/load.h"

namespace varve::history {

struct RunRequest {
  std::vector<std::string> tables;  // As "source/table". Empty: all.
  std::map<config::TableName, Decisions> decisions;
  LoadRequest load;  // For each table that has no decisions of its own.

  [[nodiscard]] LoadRequest load_of(const config::TableName& table, const std::string& run) const;
};

struct RunReport {
  std::string run;
  std::vector<LoadReport> tables;
  std::vector<Error> strays;          // Files that break rule 1 or 2.
  std::vector<std::string> unlisted;  // Tables in the lake that varve.toml does not list.

  [[nodiscard]] bool has_refusals() const;

  // The gravest failure of any table.
  [[nodiscard]] Status status() const;
};

// Fails only if nothing could be started; a table's own failure is in its report.
Result<RunReport> run(const Workspace& workspace, const RunRequest& request);

// The same, as if the lake held just these files.
Result<RunReport> run(const Workspace& workspace, const RunRequest& request,
                      const lake::Listing& listing);

// The settings of the tables named, or of all.
Result<std::vector<const config::Table*>> chosen_tables(const config::Config& config,
                                                        std::span<const std::string> names);

// The lake's tables that varve.toml does not list.
std::vector<std::string> unlisted_tables(const config::Config& config,
                                         const lake::Listing& listing);

// Lists what a run of these tables needs. A lake folder that is not there is an error.
Result<lake::Listing> list_for(const Workspace& workspace, std::span<const std::string> tables);

}  // namespace varve::history
