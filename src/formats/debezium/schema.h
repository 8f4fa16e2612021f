// The encodings that an event's `schema` gives for the values of its row.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/records.h"

namespace varve::formats {

struct Encoding {
  enum Kind : uint8_t { Decimal, ScaledDecimal, Date, Time, Timestamp, Document };

  Kind kind;
  int64_t per_second = 1;  // A time or a timestamp counts in this part of a second.
  int64_t scale = 0;       // It is that of a Decimal.
  std::string column;

  // Gives the field its plain spelling, which `room` then holds. A placeholder is left as it is.
  Status decode(Field& field, std::string& room) const;
};

// The keys are folded names. A column that needs no decoding is left out.
using Encodings = std::map<std::string, Encoding>;

Result<Encodings> encodings_in(std::string_view schema);

}  // namespace varve::formats
