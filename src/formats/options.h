// What a table's settings say about reading its files.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace varve::formats {

// An empty member is left for the file to settle.
struct ReadOptions {
  // A CSV header is the first record that has one of each entry's names (as fold_name gives them):
  // there is an entry for each key column, with its name and its aliases.
  std::vector<std::vector<std::string>> header_names;

  // Other names that the table is known to have, folded: they help to tell a header from a title.
  std::vector<std::string> known_names;

  // Takes the likeliest row for the header even where the rows around it leave doubt.
  bool guesses_header = false;

  // So many rows above a CSV header are titles, whatever they look like.
  size_t title_rows = 0;

  std::string delimiter;                 // One ASCII character.
  std::string encoding;                  // As the user spelled it.
  std::string decimal_mark;              // "." or ",".
  std::string date_format;               // As strptime takes it.
  std::vector<std::string> null_values;  // Fields that are NULL, besides the empty one.
  std::string records;                   // JSON: the member that holds the rows.

  // Whether a folded name is among `header_names` or `known_names`.
  [[nodiscard]] bool knows(const std::string& name) const {
    const auto has_it = [&](const auto& names) { return std::ranges::contains(names, name); };
    return has_it(known_names) || std::ranges::any_of(header_names, has_it);
  }
};

}  // namespace varve::formats
