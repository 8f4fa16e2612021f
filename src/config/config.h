// varve.toml, read and checked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "config/access.h"
#include "config/openlineage.h"
#include "config/serve.h"
#include "config/table.h"
#include "config/views.h"
#include "store/location.h"

namespace varve::config {

inline constexpr std::string_view kFileName = "varve.toml";

struct Config {
  std::string folder;  // Absolute: where varve.toml is, and what its paths are relative to.
  store::Location lake;
  store::Location history;
  std::vector<store::Location> replicas;
  std::vector<Table> tables;  // In order of name.
  Serve serve;
  std::vector<View> views;  // In order of name.
  OpenLineage openlineage;
  Access access;

  // By "source/table". The error suggests the nearest name.
  [[nodiscard]] Result<const Table*> table(std::string_view name) const;
};

Result<Config> read_config(const std::string& folder);
Result<Config> parse_config(std::string_view text, const std::string& folder);

}  // namespace varve::config
