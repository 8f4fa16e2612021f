// Bringing tables up to date with the lake: each one's takeover, its load, and the upkeep that is
// due.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "load/load.h"

namespace varve::maintain {

struct UpdateRequest {
  // Each is "source/table". If there are none, all tables are updated.
  std::vector<std::string> tables;
  std::map<config::TableName, load::Decisions> decisions;
  // It applies to every table, except that a table's entry in `decisions` replaces its decisions.
  load::LoadRequest load;

  [[nodiscard]] load::LoadRequest load_of(const config::TableName& table,
                                          const std::string& run) const;
};

struct UpdateReport {
  std::string run;
  std::vector<load::LoadReport> tables;
  std::vector<Error> strays;          // These files break rule 1 or 2.
  std::vector<std::string> unlisted;  // These tables are in the lake, but not in varve.toml.

  [[nodiscard]] bool has_refusals() const;

  // Returns the gravest failure of any table.
  [[nodiscard]] Status status() const;
};

// `files` are the table's files in the lake, under all of its names. This is safe beside other
// writers.
load::LoadReport update_table(const table::Workspace& workspace, const config::Table& settings,
                              std::span<const lake::File> files, const load::LoadRequest& request);

// Fails only if nothing could be started; a table's own failure is in its report.
Result<UpdateReport> update_tables(const table::Workspace& workspace, const UpdateRequest& request);

// Updates the tables as if the lake held only the files of `listing`.
Result<UpdateReport> update_tables(const table::Workspace& workspace, const UpdateRequest& request,
                                   const lake::Listing& listing);

// Returns the lake's tables that varve.toml does not list.
std::vector<std::string> unlisted_tables(const config::Config& config,
                                         const lake::Listing& listing);

}  // namespace varve::maintain
