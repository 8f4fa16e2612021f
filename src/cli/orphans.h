// The part of `varve check` that holds the loaded history against `references`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "history/workspace.h"

namespace varve::cli {

struct Orphans {
  uint64_t count = 0;        // Rows of varve.orphans.
  std::vector<Error> first;  // Of each reference.
};

// Among the rows of these tables, or of all.
Result<Orphans> find_orphans(const history::Workspace& workspace,
                             std::span<const std::string> tables);

}  // namespace varve::cli
