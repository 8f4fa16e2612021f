// What a table's settings say about reading its files.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace varve::formats {

class Deriver;

// How the values of one column are written.
struct Spelling {
  std::string format;  // It takes the place of the table's `date_format`.
  std::string unit;    // This sign is dropped from before or after a number.
};

// A setting that is empty is worked out from the file.
struct ReadOptions {
  // A CSV header is the first record that has one of each entry's names (as fold_case gives them):
  // there is an entry for each key column, with its name and its aliases.
  std::vector<std::vector<std::string>> header_names;

  // These are other names that the table is known to have, folded: they help to tell a header from
  // a title.
  std::vector<std::string> known_names;

  // If it is set, the likeliest row is taken as the header even if the rows around it leave doubt,
  // and it may have a name twice.
  bool guesses_header = false;

  // This many rows above a CSV header are titles, whatever they look like.
  size_t title_rows = 0;

  std::string delimiter;
  std::string encoding;                  // It is as the user spelled it.
  std::string decimal_mark;              // It is "." or ",".
  std::string date_format;               // It is a strptime format, or such as "epoch_ms".
  std::vector<std::string> null_values;  // These texts mean NULL, as an empty field does.
  std::string records;                   // It says where the rows of a JSON or XML document are.

  std::string format;  // It is a suffix such as "csv", which files have whatever their own.
  std::vector<std::string> header;  // These are the columns of files that do not name them.
  std::vector<size_t> widths;       // They are in characters.
  size_t footer_rows = 0;
  std::string quote = "\"";  // If it is empty, no field is quoted.
  std::string escape;
  bool keeps_quoted_empty = false;  // A field of two quotes is the empty text, and not NULL.
  bool may_be_empty = false;        // A file of no bytes has no rows, and is no error.
  std::string time_zone;
  std::string sheet;
  std::string member;  // It is a glob for the files in a zip.

  bool is_debezium = false;  // Each record is a row in Debezium's envelope.
  // These two say how a record shows that a value stays as it was: by lacking the field, or by one
  // of these texts.
  bool keeps_missing = false;
  std::vector<std::string> unchanged_values;

  std::vector<std::string> convert;  // This command turns a file into JSON Lines.
  Duration convert_timeout = kMinute;
  std::string folder;  // The command runs here.

  std::map<std::string, Spelling> spellings;  // The keys are the table's folded names.
  std::vector<std::string> excluded_names;    // A header may have these folded names twice.
  std::shared_ptr<Deriver> deriver;           // It is null unless a column has `from`.

  // Tells whether a folded name is among `header_names` or `known_names`.
  [[nodiscard]] bool knows(const std::string& name) const {
    const auto has_it = [&](const auto& names) { return std::ranges::contains(names, name); };
    return has_it(known_names) || std::ranges::any_of(header_names, has_it);
  }

  // Returns null for a column that has no spelling of its own.
  [[nodiscard]] const Spelling* spelling_of(const std::string& folded) const {
    const auto found = spellings.find(folded);
    return found == spellings.end() ? nullptr : &found->second;
  }

  // Tells whether a value can mean something else than it does in Varve's own spelling.
  [[nodiscard]] bool respells_values() const {
    return !date_format.empty() || !null_values.empty() || !time_zone.empty() || !spellings.empty();
  }

  // Tells whether a file of JSON Lines can have other records or fields than its lines show.
  [[nodiscard]] bool reshapes_lines() const {
    return !format.empty() || !convert.empty() || footer_rows > 0 || deriver != nullptr;
  }
};

// Fails with a usage error if an option has a value that no reader knows, such as an encoding.
Status check_options(const ReadOptions& options);

}  // namespace varve::formats
