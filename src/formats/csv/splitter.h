// CSV records to fields.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

inline constexpr uint32_t kNoColumn = ~uint32_t{0};

struct CsvColumns {
  char delimiter;
  bool known_utf8;
  std::vector<std::string> names;
  std::vector<uint32_t> column_at;  // It gives the column of each field that a record may have.
  std::string rival;                // It has the same meaning as in CsvHeader.
};

std::unique_ptr<Splitter> make_csv_splitter(CsvColumns columns);
std::unique_ptr<GridSplitter> make_csv_grid_splitter(CsvColumns columns);

}  // namespace varve::formats
