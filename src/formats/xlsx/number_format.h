// What a workbook's number format makes of a cell's number.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace varve::formats {

class NumberFormat {
 public:
  NumberFormat() = default;  // It is "General".

  // `code` is the format's own text, such as "dd/mm/yyyy". A built-in one has only its number.
  explicit NumberFormat(std::string_view code);
  static NumberFormat built_in(int64_t id);

  // Tells whether the format makes a code, such as 01234, which is text.
  [[nodiscard]] bool pads_with_zeros() const { return least_digits_ > 1; }

  // Returns what a person sees, in its plain spelling: ISO 8601 for a date or a time, and otherwise
  // the 15 digits that a spreadsheet works with. No digit is rounded away to suit the format.
  [[nodiscard]] std::string text_of(double number, bool counts_from_1904) const;

 private:
  bool has_date_ = false;
  bool has_time_ = false;
  bool is_elapsed_ = false;
  bool is_percent_ = false;
  size_t least_digits_ = 0;
};

}  // namespace varve::formats
