// Finding a CSV file's delimiter and header from its first lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "formats/csv/rows.h"
#include "formats/options.h"
#include "formats/text/dialect.h"
#include "formats/values/evidence.h"

namespace varve::formats {

struct CsvHeader {
  Dialect dialect;
  char line_end = '\n';
  std::string text;   // It is the header's record as it stands in the file.
  size_t end = 0;     // It is the offset just past the header.
  uint64_t line = 1;  // It is the line that `end` is on.
  Evidence evidence = 0;

  // There is a name for each field that a record may have. A field with an empty name must have no
  // value.
  std::vector<std::string> names;

  // It is a row further down that looks like a header too, as it stands in the file. It is empty if
  // none does.
  std::string rival;
};

Result<CsvHeader> find_csv_header(const CsvHead& head, const ReadOptions& options);

}  // namespace varve::formats
