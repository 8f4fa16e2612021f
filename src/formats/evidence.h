// Some spellings mean nothing alone: 1,234 or 03/04/2021. The rest of their file must settle them.
//
// Each record yields evidence that depends on its bytes only. A file's evidence is the union of its
// records', so a record that is skipped as already known still has its say, if its evidence was
// kept.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/error.h"

namespace varve::formats {

using Evidence = uint16_t;

enum : Evidence {
  kDecimalPoint = 1 << 0,  // 1.5 or 1,234.5
  kDecimalComma = 1 << 1,  // 1,5 or 1.234,5
  kUnsureComma = 1 << 2,   // 1,234
  kUnsurePoint = 1 << 3,   // 1.234
  kDayFirst = 1 << 4,      // 25/03/2021
  kMonthFirst = 1 << 5,    // 03/25/2021
  kUnsureDate = 1 << 6,    // 03/04/2021
  kUtf8 = 1 << 7,          // Not ASCII, and valid UTF-8.
  kWindows1252 = 1 << 8,   // Not valid UTF-8.
  kSemicolons = 1 << 9,    // The delimiter of places that write a decimal comma.
  kCallersBit = 1 << 15,   // Never set or read here.
};

// How the unsure spellings are read. All others read the same under any conventions.
struct Conventions {
  bool decimal_comma = false;
  bool day_first = false;

  bool operator==(const Conventions&) const = default;
};

// A value that showed one bit of evidence, for messages. Empty if none is known.
struct Witness {
  std::string text;
  uint64_t line = 0;
};

// The conventions of a file with this evidence, keeping each of `assumed` that no value depends on:
// if the result differs from `assumed`, the file must be read again. Fails, naming the option that
// settles it, if the evidence is missing or at odds.
Result<Conventions> settle(Evidence evidence, Conventions assumed,
                           const std::function<Witness(Evidence bit)>& witness);

}  // namespace varve::formats
