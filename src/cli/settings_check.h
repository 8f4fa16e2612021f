// The part of `varve check` that holds the SQL in varve.toml against the tables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "history/workspace.h"

namespace varve::cli {

struct SettingsCheck {
  std::vector<Error> faults;
  std::vector<Error> warnings;  // What may come right once more is loaded.
};

// Binds the rules of these tables; if none is named, those of all, and the grants and views too.
Result<SettingsCheck> check_settings(const history::Workspace& workspace,
                                     std::span<const std::string> tables);

}  // namespace varve::cli
