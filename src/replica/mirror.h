// Bringing one copy of a table's history up to another.
#pragma once

#include <functional>
#include <memory>

#include "table/table.h"

namespace varve::replica {

struct Copied {
  uint64_t commits = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

// Fails with `diverged` unless every commit of `copy` is one of `source`'s.
Status check_follows(const table::Table& copy, const table::Table& source);

// Moves the table in `target` on to `source`'s commit, and deletes the data files that `source` has
// deleted. Wherever this stops, the copy is whole as of some commit. It is safe beside any writer.
// Each time that `source` has been read, and before its commits are copied, it calls `first`.
Status mirror(table::Table& source, const std::shared_ptr<store::ObjectStore>& target,
              Copied& copied, const std::function<Status()>& first = nullptr);

// Moves `copy`, which may be in another folder, on to `source`'s commit, and deletes nothing.
Status copy_history(table::Table& source, const table::Table& copy);

// Moves the commits that wait outside the copy's log into it, also those that an earlier attempt
// left. `source` may be the copy itself.
Status settle_pending(const table::Table& source, const table::Table& copy);

// Copies one data file from `key`, unless it does not match its checksum: damage must not spread.
Status copy_data_file(store::ObjectStore& source, const std::string& key,
                      const table::Table& target, const delta::DataFile& file);

// Returns the checksum that the log has for a file.
std::string checksum_tag(const delta::DataFile& file);

}  // namespace varve::replica
