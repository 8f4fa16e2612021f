// A table's files, read for what a proposal needs: each value's hash, and each column's profile.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "history/onboard/profile.h"
#include "lake/listing.h"

namespace varve::history {

using Hashes = std::vector<uint64_t>;  // A hash for each row; 0 is NULL.

// The rows of one file, or of the parts of one day.
struct Grid {
  Day day = 0;
  size_t rows = 0;
  bool complete = true;
  bool follows = false;                   // The grid before is of the delivery before.
  std::map<std::string, Hashes> columns;  // By folded name.
};

struct SampledColumn {
  std::string name;  // As last spelled.
  std::string folded;
  Profile profile;
  std::vector<std::string> aliases;
};

struct Sample {
  std::vector<Grid> files;                        // Oldest first. Only those whose rows were read.
  std::vector<SampledColumn> columns;             // In the order met.
  std::vector<std::vector<std::string>> headers;  // Each set of folded names that was seen.
  size_t table_files = 0;                         // Authoritative, and in a format of tables.
  bool superseded_headers_differ = false;
  bool short_rows = false;
  bool semicolons = false;
  std::string records;          // Where JSON files were found to hold their rows.
  std::vector<Error> problems;  // The first of each file that has any.
};

// Reads the oldest and newest days, and others spread between them as far as a budget goes; and of
// the rest, the headers. Fails only if storage does.
Result<Sample> sample_table(store::ObjectStore& lake, std::span<const lake::File> files);

}  // namespace varve::history
