// How a table differs between two points in time, as far as the asking user can see.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "query/session.h"

namespace varve::query {

struct DiffCounts {
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
};

// A view: valid during the call that is given it.
struct RowChange {
  struct Cell {
    std::string_view column;
    duck::Value from;
    duck::Value to;
  };

  std::string op;           // insert, update or delete
  std::vector<Cell> key;    // Both values are the key's.
  std::vector<Cell> cells;  // The others that differ.
};

struct Diff {
  std::string table;  // source/table
  Times from;
  Times to;
  std::optional<uint64_t> limit;  // On the changes. The counts are of all.

  std::function<Status(const DiffCounts&)> take_counts;  // Called first, and once.
  std::function<Status(const RowChange&)> take_change;   // In order of key.
};

// Columns are matched by identity, and rows by today's key. With no key, or one that the user
// cannot see, a changed row is a delete and an insert.
Status run_diff(const Session& session, const Diff& diff, const Options& options);

}  // namespace varve::query
