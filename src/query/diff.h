// How a table or view differs between two points in time, as far as the asking user can see.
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

// A RowChange is valid only during the call that is given it.
struct RowChange {
  struct Cell {
    std::string_view column;
    duck::Value from;
    duck::Value to;
    bool differs = false;
  };

  std::string op;           // It is insert, update or delete.
  std::vector<Cell> key;    // In these cells, `from` and `to` are the same.
  std::vector<Cell> cells;  // These are all the others.
};

struct Diff {
  std::string table;  // It is "source/table", or a view's "schema/name".
  Times from;
  Times to;  // If only `from` has a mark, its valid time is the default here too.
  std::vector<std::string> key;  // If it is empty, a table's own key is used.
  // It limits the changes that are listed. The counts cover them all.
  std::optional<uint64_t> limit;

  std::function<Status(const DiffCounts&)> take_counts;  // It is called once, before any change.
  std::function<Status(const RowChange&)> take_change;   // It is called in order of key.

  // If it is set, it runs the query in place of the session.
  std::function<Result<Answer>(const std::string& sql, const Options&)> run;
};

// A table's columns are matched by identity, a view's by name, and rows by the key. With no key, or
// one that the user cannot see, a changed row is a delete and an insert.
Status run_diff(const Session& session, const Diff& diff, const Options& options);

}  // namespace varve::query
