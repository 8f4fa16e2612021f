// The spaces that spreadsheets put around and inside values.
#pragma once

#include <string_view>

#include "base/text.h"

namespace varve::formats {

// These are the no-break space, the narrow no-break space and the thin space.
inline constexpr std::string_view kWideSpaces[] = {"\u00A0", "\u202F", "\u2009"};

// Trims as trim() does, and removes the wide spaces too.
inline std::string_view trim_spaces(std::string_view text) {
  for (size_t before = text.npos; text.size() != before;) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : kWideSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace varve::formats
