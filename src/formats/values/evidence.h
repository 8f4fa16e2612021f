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
  kUtf8 = 1 << 7,          // A record is valid UTF-8, and not all ASCII.
  kWindows1252 = 1 << 8,   // A record is not valid UTF-8.
  kSemicolons = 1 << 9,    // The delimiter is `;`, as is usual where decimals have a comma.
};

// These are the spellings whose value depends on the file's conventions.
inline constexpr Evidence kUnsure = kUnsureComma | kUnsurePoint | kUnsureDate;

// What a whole file shows. A record that is dropped, by `skip_rows` or an erasure, still helps to
// settle the others. But its own values need no settling, and so cannot get the file refused.
struct FileEvidence {
  Evidence kept = 0;
  Evidence dropped = 0;

  [[nodiscard]] Evidence all() const { return kept | dropped; }
  FileEvidence& operator|=(FileEvidence other) {
    kept |= other.kept;
    dropped |= other.dropped;
    return *this;
  }
  bool operator==(const FileEvidence&) const = default;
};

// How the unsure spellings are read. All others read the same under any conventions.
struct Conventions {
  bool decimal_comma = false;
  bool day_first = false;

  bool operator==(const Conventions&) const = default;
};

// A value that showed one bit of evidence, for messages. Its text is empty if it is not known, or
// may not be shown.
struct Witness {
  std::string text;
  uint64_t line = 0;
};

using Witnesses = std::function<Witness(Evidence bit)>;

// Returns the conventions that the evidence calls for. Each of `assumed` stays if no kept value
// depends on it, or if the evidence does not tell. So a result that differs from `assumed` means
// that the file was misread.
Conventions conventions_of(FileEvidence evidence, Conventions assumed);

// Returns the bits of kUnsure whose spellings the evidence does not settle.
Evidence left_open(FileEvidence evidence);

// Fails, naming the option that settles it, if a kept value is left open or the kept records are at
// odds with each other.
Status check_settled(FileEvidence evidence, const Witnesses& witness = nullptr);

// Does the work of check_settled() and conventions_of(), for a file of which no record is dropped.
Result<Conventions> settle(Evidence evidence, Conventions assumed, const Witnesses& witness);

}  // namespace varve::formats
