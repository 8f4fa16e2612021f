// An export's path as fixed text around slots, which are the pieces that may vary from file to
// file.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace varve::onboard {

struct Slot {
  enum Kind : uint8_t { Number, Month, Token };  // A token is a hash or the name of a weekday.

  Kind kind = Number;
  std::string text;
};

struct PathShape {
  std::string path;
  std::vector<std::string> gaps;  // Slot i lies between gaps i and i + 1.
  std::vector<Slot> slots;
  std::string suffix;  // It has its dot and its case, and is in no gap.

  static PathShape of(std::string path);

  // Returns a text that is the same for paths which differ only in their slots.
  [[nodiscard]] std::string outline() const;

  // Returns the text of `count` slots from `first` on, with the gaps between them.
  [[nodiscard]] std::string text(size_t first, size_t count) const;
};

// Any byte of a character outside ASCII counts as a letter.
constexpr bool is_letter(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
}

}  // namespace varve::onboard
