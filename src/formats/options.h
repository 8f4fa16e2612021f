// What a table's settings say about reading its files.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"

namespace varve::formats {

// A setting that is empty is worked out from the file.
struct ReadOptions {
  // A CSV header is the first record that has one of each entry's names (as fold_case gives them):
  // there is an entry for each key column, with its name and its aliases.
  std::vector<std::vector<std::string>> header_names;

  // These are other names that the table is known to have, folded: they help to tell a header from
  // a title.
  std::vector<std::string> known_names;

  // If it is set, the likeliest row is taken as the header even if the rows around it leave doubt.
  bool guesses_header = false;

  // This many rows above a CSV header are titles, whatever they look like.
  size_t title_rows = 0;

  std::string delimiter;                 // It is one ASCII character.
  std::string encoding;                  // It is as the user spelled it.
  std::string decimal_mark;              // It is "." or ",".
  std::string date_format;               // It is a strptime format.
  std::vector<std::string> null_values;  // These texts mean NULL, as an empty field does.
  std::string records;  // It names the member of a JSON document that holds the rows.

  // Tells whether a folded name is among `header_names` or `known_names`.
  [[nodiscard]] bool knows(const std::string& name) const {
    const auto has_it = [&](const auto& names) { return std::ranges::contains(names, name); };
    return has_it(known_names) || std::ranges::any_of(header_names, has_it);
  }
};

// Fails with a usage error if an option has a value that no reader knows, such as an encoding.
Status check_options(const ReadOptions& options);

}  // namespace varve::formats
