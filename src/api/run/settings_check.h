// The part of `varve check` that checks the SQL in varve.toml against the tables.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/state.h"

namespace varve::api {

struct SettingsCheck {
  std::vector<Error> faults;
  std::vector<Error> warnings;  // These may come right once more is loaded.
};

// Binds the rules of these tables; if none is named, those of all, and the grants and views too.
Result<SettingsCheck> check_settings(const State& project, std::span<const std::string> tables);

}  // namespace varve::api
