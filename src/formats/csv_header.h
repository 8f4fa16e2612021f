// Finding a CSV file's delimiter and header from its first lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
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
};

struct CsvHead {
  std::string_view text;
  bool whole_file;
  bool known_utf8;
  char usual_delimiter;  // For the file's suffix.
};

Result<CsvHeader> find_csv_header(const CsvHead& head, const ReadOptions& options);

}  // namespace varve::formats
