// Adding a file to the lake beside other writers: finding a name that is free, and learning whether
// it still was when the file was written. `put`, `ingest` and SQL writes all do it this way.
#pragma once

#include <vector>

#include "lake/listing.h"

namespace varve::lake {

// The files that one table had on one day when they were listed.
struct DayFiles {
  std::vector<File> files;

  // Lists the files with the source, day and table of `like`.
  static Result<DayFiles> list(store::ObjectStore& lake, const FileName& like);

  // Returns the version after the highest that this part has, or 0 if it has none.
  [[nodiscard]] uint64_t next_version(const FileName& part) const;

  // Returns the first second from `earliest` on that no file has as its time specifier.
  [[nodiscard]] Instant first_free_time(Instant earliest) const;
};

enum class Creation {
  Written,
  AlreadyThere,  // The name has these very bytes, perhaps from a write whose answer was lost.
  NameTaken,     // Another file has the name, so the writer must choose again.
};

// Finds out what came of writing bytes with this checksum to `key` under WriteMode::Create. It
// returns the failure of that write if no file has the name.
Result<Creation> outcome_of_creation(store::ObjectStore& lake, const std::string& key,
                                     Status written, std::string_view checksum);

}  // namespace varve::lake
