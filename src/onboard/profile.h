// What a column's values have in common, and the type that would lose nothing of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/type.h"
#include "formats/records.h"
#include "formats/values/evidence.h"

namespace varve::onboard {

class Profile {
 public:
  void add(const formats::Field& field);
  void merge(const Profile& other);

  // Returns Text, unless every value fits another type under these conventions.
  [[nodiscard]] Type type(formats::Conventions conventions) const;

  // Returns how the values are spelled, if they are all numbers or all dates.
  [[nodiscard]] formats::Evidence evidence() const;

  // Tells whether values that differ as text also differ as their type.
  [[nodiscard]] bool one_spelling() const { return one_spelling_; }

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
  void add_date(std::string_view text);
  void add_word(std::string_view text);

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
