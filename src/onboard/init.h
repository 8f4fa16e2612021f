// Writing a varve.toml from what a lake, or a folder of exports, holds.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "onboard/proposal.h"

namespace varve::onboard {

struct ProposedConfig {
  std::string text;  // It is sure to parse.
  std::vector<Proposal> tables;
  std::vector<Error> strays;
  bool in_lake = false;  // The folder of varve.toml is the lake, or inside it.

  // These are set for a folder of exports. They give each table's `name`, and the files of no
  // table.
  std::string from;
  std::map<std::string, std::vector<std::string>> patterns;
  std::vector<Error> left_out;
};

// Proposes a varve.toml for `folder`. The tables are those of the exports in `from`, or those of
// the lake if that is empty. Both are spelled as they are to be written there.
Result<ProposedConfig> propose_config(
    const std::string& folder, const std::string& lake, const std::string& from,
    const std::function<void(std::string_view table, size_t done, size_t total)>& progress);

// Fails with a usage error if `folder` has this settings file already.
Status check_no_config(const std::string& folder, const std::string& file);

// Fails as check_no_config does if another writer was first.
Status write_config(const std::string& folder, const std::string& file,
                    const ProposedConfig& proposed);

}  // namespace varve::onboard
