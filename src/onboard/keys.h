// Looking for a key in sampled rows.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "onboard/sample.h"

namespace varve::onboard {

struct KeyColumn {
  std::string folded;
  // It comes from the column's name and type, and adds to the score of a key that has the column.
  double appeal;
};

// What becomes of rows from each delivery to the next, under one key.
struct Continuity {
  size_t earlier_rows = 0;  // It counts the earlier rows that were looked for.
  size_t kept_rows = 0;     // It counts those that were found again.
  size_t pairs = 0;         // It counts the pairs of deliveries that were compared.
  // In this many pairs, so many keys left that a snapshot would be refused.
  size_t emptied_pairs = 0;
  // For each column, it counts the kept rows in which the value changed.
  std::map<std::string, size_t> changed;
  double likeness = 0;  // It is the share of the earlier cells that stayed as they were.
};

struct Key {
  std::vector<std::string> columns;  // The names are folded.
  Continuity continuity;
  double appeal = 0;        // It is the mean of its columns' appeal.
  bool has_footer = false;  // Some file ends in a row with no key.
};

// Among the keys of up to four columns that are unique in every HashedRows, returns the one under
// which rows are most alike from one delivery to the next. That tells an identifier from a column
// that is unique by chance, and from a row number.
std::optional<Key> find_key(std::span<const HashedRows> all_hashed,
                            std::span<const KeyColumn> candidates);

// Joins the parts of each day into one HashedRows.
std::vector<HashedRows> join_parts(std::vector<HashedRows> files);

}  // namespace varve::onboard
