// Writing a varve.toml from what a lake holds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/onboard/proposal.h"

namespace varve::history {

struct Draft {
  std::string text;  // Is sure to parse.
  std::vector<Proposal> tables;
  std::vector<Error> strays;
  bool in_lake = false;  // The folder of varve.toml is the lake, or inside it.
};

// For a varve.toml in `folder`, with `lake` as it is to be written there.
Result<Draft> draft_config(
    const std::string& folder, const std::string& lake,
    const std::function<void(std::string_view table, size_t done, size_t total)>& progress);

// A usage error if `folder` has a varve.toml.
Status check_no_config(const std::string& folder);

// Fails likewise if another writer was first.
Status write_config(const std::string& folder, const Draft& draft);

}  // namespace varve::history
