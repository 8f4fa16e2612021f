// Finding a CSV file's delimiter and header from its first lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "formats/csv_rows.h"
#include "formats/evidence.h"
#include "formats/options.h"
#include "formats/scanner.h"

namespace varve::formats {

struct CsvHeader {
  Syntax syntax;
  std::string text;   // The record as it stands in the file.
  size_t end = 0;     // The offset just past it.
  uint64_t line = 1;  // That `end` is on.
  Evidence evidence = 0;

  // One for each field that a record may have. Under an empty name there must be no value.
  std::vector<std::string> names;

  // A row further down that looks like a header too, as it stands in the file. Empty if none does.
  std::string rival;
};

Result<CsvHeader> find_csv_header(const CsvHead& head, const ReadOptions& options);

}  // namespace varve::formats
