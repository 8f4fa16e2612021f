// The part of `varve check` that checks the loaded history against `references`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "api/state.h"

namespace varve::api {

struct Orphans {
  uint64_t count = 0;        // It counts the rows of varve.orphans.
  std::vector<Error> first;  // It has the first orphan of each reference.
};

// Looks among the rows of these tables, or of all.
Result<Orphans> find_orphans(const State& project, std::span<const std::string> tables);

}  // namespace varve::api
