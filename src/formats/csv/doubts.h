// Checks on the row that was chosen as a CSV file's header. A wrong choice loses the rows above it
// unseen, or loads a header as a record.
#pragma once

#include <functional>
#include <span>

#include "base/error.h"
#include "formats/csv/rows.h"
#include "formats/options.h"

namespace varve::formats {

struct HeaderChoice {
  std::span<const CsvRow> titles;  // These are the rows above the header.
  std::span<const CsvRow> table;   // It holds the header, and then a sample of the records.
  const ReadOptions& options;
};

// Fails with `unclear-header` if the titles, or the header itself, look like data. The message
// gives lines and quotes nothing, since the rows may be an erased entity's.
Status check_header(const HeaderChoice& choice,
                    const std::function<uint64_t(const CsvRow&)>& line_of);

// Returns the first record that looks like the header of the rows below it, or null if none does.
const CsvRow* find_rival_header(const HeaderChoice& choice);

// Returns the error for a record that looks like a second header.
Error second_header();

}  // namespace varve::formats
