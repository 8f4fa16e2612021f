// What a column's values have in common, and the type that would lose nothing of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/type.h"
#include "formats/evidence.h"
#include "formats/records.h"

namespace varve::history {

class Profile {
 public:
  void add(const formats::Field& field);
  void merge(const Profile& other);

  // Text unless every value fits another type under these conventions.
  [[nodiscard]] Type type(formats::Conventions conventions) const;

  // How the values are spelled, if they are all numbers or all dates.
  [[nodiscard]] formats::Evidence evidence() const;

  // Whether values that differ as text also differ as their type.
  [[nodiscard]] bool one_spelling() const { return one_spelling_; }

 private:
  struct Numbers {
    bool fit = true;
    bool fit_double = true;  // Each reads back with the same digits.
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
  formats::Evidence marks_ = 0;     // kUnsurePoint, kUnsureComma or kUnsureDate: which were seen.
  std::array<Numbers, 2> numbers_;  // With a decimal point; with a comma.
  std::array<bool, 2> dates_{true, true};  // Month first; day first.
  bool has_time_ = false;
  bool all_words_ = true;  // true, false, yes or no,
  bool only_no_ = true;    // and that could be Norway.
};

}  // namespace varve::history
