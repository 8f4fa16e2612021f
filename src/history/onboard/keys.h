// Looking for a key in sampled rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/onboard/sample.h"

namespace varve::history {

struct KeyColumn {
  std::string folded;
  double appeal;  // Added to the score of a key that has it: by its name and type.
};

// What becomes of rows from each delivery to the next, under one key.
struct Continuity {
  size_t earlier_rows = 0;   // That were looked for,
  size_t kept_rows = 0;      // and found again.
  size_t pairs = 0;          // Of deliveries.
  size_t emptied_pairs = 0;  // Where so many keys left that a snapshot would be refused.
  std::map<std::string, size_t> changed;  // For each column, in how many kept rows.
  double likeness = 0;  // The share of the earlier cells that stayed as they were.
};

struct Key {
  std::vector<std::string> columns;  // Folded.
  Continuity continuity;
  double appeal = 0;        // The mean of its columns'.
  bool has_footer = false;  // Some file ends in a row with no key.
};

// Of the keys of up to four columns that are unique in every grid, the one under which rows are
// most alike from one delivery to the next. That tells an identifier from a column that is unique
// by chance, and from a row number.
std::optional<Key> find_key(std::span<const Grid> grids, std::span<const KeyColumn> candidates);

// The parts of each day as one grid.
std::vector<Grid> join_parts(std::vector<Grid> files);

}  // namespace varve::history
