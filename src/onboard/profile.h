// What a column's values have in common, and the type that would lose nothing of them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "base/type.h"
#include "formats/records.h"
#include "formats/values/evidence.h"

namespace varve::onboard {

class Profile {
 public:
  // Values that bear on a choice, to show to a person. Each is empty if there was none.
  struct Signs {
    std::string first;
    std::string with_comma;
    std::string with_point;
    std::string unsure;  // It can be read in two ways.
    std::string unit;
    std::string with_unit;
    std::string with_last_zero;  // It ends in a zero after the point, beside shorter fractions.
    std::string same_number;     // It names two values of one file, such as 1.1 and 1.10.
    std::set<std::string> placeholders;
    bool all_addresses = true;       // Every value could be an IPv4 address.
    bool is_surely_decimal = false;  // The commas are not those of a list.
  };

  // `day` is that of the field's delivery. A profile takes the fields of one file, and then merges.
  void add(const formats::Field& field, Day day);
  void merge(const Profile& other);

  // Returns Text, unless every value fits another type under these conventions.
  [[nodiscard]] Type type(formats::Conventions conventions) const;

  // Returns how the values are spelled, if they are all numbers or all dates.
  [[nodiscard]] formats::Evidence evidence() const;

  // Tells whether values that differ as text also differ as their type.
  [[nodiscard]] bool one_spelling() const { return one_spelling_; }

  [[nodiscard]] const Signs& signs() const { return signs_; }
  [[nodiscard]] bool has_time() const { return has_time_; }

  // Returns the less usual formats that every value fits.
  [[nodiscard]] std::vector<std::string> date_formats() const;

  // Returns the format by which whole numbers are all likely dates or times, or an empty text.
  [[nodiscard]] std::string_view format_of_count() const;

  // Returns a value that keeps a column of numbers or dates from being one, or null.
  [[nodiscard]] const std::string* odd_one_out() const;

 private:
  struct Numbers {
    bool fit = true;
    bool fit_double = true;  // Each number reads back from a double with the same digits.
    bool exponent = false;
    int whole_digits = 0;
    int least_scale = Type::kMaxPrecision;
    int scale = 0;

    void add(std::string_view plain);
    [[nodiscard]] Type type() const;
  };

  void add_number(const formats::Field& field);
  void note_spelling(std::string_view text);
  void add_date(std::string_view text, Day day);
  void add_formatted_date(std::string_view text);
  void count_figure(std::string_view text);
  void add_word(std::string_view text);

  Signs signs_;
  size_t figures_ = 0;
  size_t others_ = 0;  // It counts the values that are no number or date.
  std::string odd_;
  std::map<std::string, std::string> spellings_;  // It has some short fractions, by their value.
  std::string last_zero_;
  bool has_one_place_ = false;
  bool has_decimal_signs_ = false;
  int comma_places_ = 0;             // It is -1 if they differ.
  uint32_t formats_ = ~uint32_t{0};  // It has a bit for each format that still fits.
  uint8_t counts_ = 0xFF;            // It has one for each that a whole number may have.
  // These say whether each date is close to its delivery when read month first, and day first.
  std::array<bool, 2> near_{true, true};
  bool any_ = false;
  bool all_nested_ = true;
  bool one_spelling_ = true;
  // It says which of kUnsurePoint, kUnsureComma and kUnsureDate were seen.
  formats::Evidence marks_ = 0;
  // The first reads values with a decimal point, and the second with a decimal comma.
  std::array<Numbers, 2> numbers_;
  // These say whether all values are dates when read month first, and when read day first.
  std::array<bool, 2> dates_{true, true};
  bool has_time_ = false;
  bool all_words_ = true;  // Every value is true, false, yes or no.
  bool only_no_ = true;    // Every value is "no", which could be the code for Norway.
};

}  // namespace varve::onboard
