// Telling a change feed from a table's exports: Debezium's events, and the files of AWS DMS.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "onboard/text_table.h"

namespace varve::onboard {

// The column that says what each record of a feed does.
struct Operation {
  std::string folded;  // It is empty if the files are no feed.
  std::string name;

  enum Kind : uint8_t { Insert, Update, Delete, Other };
  static Kind kind_of(std::string_view value);

  // Tells whether a column only describes the change, and is no part of the row.
  [[nodiscard]] bool describes_change(const std::string& column) const;
};

// Takes tables that were read with the envelope opened.
Operation debezium_operation(std::span<const TextTable> tables);

// DMS marks each change I, U or D in a first column, which is called Op if there is a header.
Operation dms_operation(std::span<const TextTable> tables);

// Tells whether a column of timestamps is named as DMS's users name the time of the commit.
bool is_commit_time(const std::string& folded);

}  // namespace varve::onboard
