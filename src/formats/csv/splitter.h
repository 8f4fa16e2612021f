// CSV records to fields.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/records.h"
#include "formats/text/dialect.h"

namespace varve::formats {

inline constexpr uint32_t kNoColumn = ~uint32_t{0};  // The field must have no value.
inline constexpr uint32_t kLeftOut = kNoColumn - 1;  // The field may have any.

struct CsvColumns {
  Dialect dialect;
  bool known_utf8;
  bool keeps_quoted_empty;
  std::vector<std::string> names;
  std::vector<uint32_t> column_at;  // It gives the column of each field that a record may have.
  std::string rival;                // It has the same meaning as in CsvHeader.

  // Returns the delimiter of a record once it is plain CSV.
  [[nodiscard]] char delimiter() const {
    return dialect.is_usual() ? dialect.delimiter.front() : ',';
  }
};

std::unique_ptr<Splitter> make_csv_splitter(CsvColumns columns);
std::unique_ptr<GridSplitter> make_csv_grid_splitter(CsvColumns columns);

}  // namespace varve::formats
