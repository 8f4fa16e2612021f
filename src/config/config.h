// varve.toml, read and checked.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "config/access.h"
#include "config/alerts.h"
#include "config/files.h"
#include "config/openlineage.h"
#include "config/publish.h"
#include "config/serve.h"
#include "config/table.h"
#include "config/variables.h"
#include "config/views.h"
#include "store/location.h"

namespace varve::config {

inline constexpr const char* kFileName = "varve.toml";

struct Config {
  // It is the absolute path of the folder of varve.toml, from which relative paths start.
  std::string folder;
  // They hold the text as it was read. The first file includes the others.
  std::vector<SettingsFile> files;
  Variables variables;
  store::Location lake;
  store::Location history;
  std::vector<store::Location> replicas;
  std::vector<Table> tables;  // They are in order of name.
  Serve serve;
  std::vector<View> views;  // They are in order of name.
  OpenLineage openlineage;
  Access access;
  std::vector<Alert> alerts;
  std::vector<Publish> publications;

  // Finds a table by "source/table". If there is none, the error suggests the nearest name.
  [[nodiscard]] Result<const Table*> table(std::string_view name) const;

  // Returns the tables that are named, or all if none is, in order of name.
  [[nodiscard]] Result<std::vector<const Table*>> chosen_tables(
      std::span<const std::string> names) const;

  // Returns the table that the lake's files of this "source/table" feed, or null if there is none.
  [[nodiscard]] const Table* table_fed_by(std::string_view lake_table) const;
};

// `file` is relative to `folder`, and the paths in it are relative to its own folder.
Result<Config> read_config(const std::string& folder, const std::string& file = kFileName);
Result<Config> parse_config(std::vector<SettingsFile> files, const std::string& folder);

}  // namespace varve::config
