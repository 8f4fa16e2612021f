// A table's files, read for what a proposal needs: each value's hash, and each column's profile.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lake/listing.h"
#include "onboard/layout.h"
#include "onboard/profile.h"

namespace varve::onboard {

using Hashes = std::vector<uint64_t>;  // It has a hash for each row, with 0 for NULL.

// The rows of one file (of a feed, only its inserts), or of the parts of one day.
struct HashedRows {
  Day day = 0;
  size_t rows = 0;
  bool complete = true;
  bool follows = false;  // The previous HashedRows is of the delivery just before this one.
  std::map<std::string, Hashes> columns;  // The keys are folded names.
};

struct SampledColumn {
  std::string name;  // It is spelled as in the last file that had it.
  std::string folded;
  Profile profile;
  std::vector<std::string> aliases;
  bool is_in_deletes = false;  // A delete of a feed has a value for it that is not a mere default.
};

struct Sample {
  std::vector<HashedRows> files;       // It has only the files whose rows were read, oldest first.
  std::vector<SampledColumn> columns;  // They are in the order in which they were met.
  // It holds each set of folded names that was seen.
  std::vector<std::vector<std::string>> headers;
  size_t table_files = 0;  // It counts the authoritative files that are in a table's format.
  bool superseded_headers_differ = false;
  bool short_rows = false;
  bool semicolons = false;
  bool empty_parts = false;  // A day has a part of no bytes beside others.
  Layout layout;
  std::vector<lake::File>
      whole_days;                // These are the files of the days that were read to their end.
  std::optional<Error> problem;  // It says why the newest file that cannot be read cannot.
};

// Reads the oldest and newest days, and as many spread between them as a budget allows. Of the
// other files it reads only the headers. It fails only if storage does.
Result<Sample> sample_table(store::ObjectStore& lake, std::span<const lake::File> files);

}  // namespace varve::onboard
