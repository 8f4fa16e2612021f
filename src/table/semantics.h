// Comparing today's settings with those that a table was loaded under.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "table/schema_version.h"

namespace varve::table {

// Returns the first setting under which `settings` would give the stored rows another meaning, if
// any. Nothing more can be loaded then, short of a rebuild.
std::optional<std::string> changed_semantics(std::span<const SchemaVersion> schemas,
                                             const config::Table& settings);

// Lists the changes that `settings` make to a schema version while every row keeps its meaning,
// each as a phrase such as "'name' is renamed to 'title'". The next load applies these, even if it
// has no delivery.
std::vector<std::string> alterations(const SchemaVersion& schema, const config::Table& settings);

// Fails with `changed-meaning` if changed_semantics() finds a setting.
Status check_semantics(std::span<const SchemaVersion> schemas, const config::Table& settings);

}  // namespace varve::table
