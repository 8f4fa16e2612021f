#include "formats/text/cut.h"

namespace varve::formats {

std::optional<size_t> guess_record_start(std::string_view text, Syntax syntax) {
  const auto is_ordinary = [&](char c) { return c != syntax.delimiter && c != '\n' && c != '\r'; };
  size_t from = 0;
  ScanState state{.quoted = false, .may_open = false};
  // A quote by itself that follows a field's text ends any quoting. One that only comes before a
  // field's text starts it.
  for (size_t at = syntax.quoting ? text.find('"', 1) : text.npos;
       at != text.npos && at + 1 < text.size(); at = text.find('"', at + 1)) {
    const char before = text[at - 1], after = text[at + 1];
    if (before == '"' || after == '"' || !(is_ordinary(before) || is_ordinary(after))) continue;
    from = at + 1;
    state.quoted = state.may_open = !is_ordinary(before);
    break;
  }
  Buffer<uint32_t> ends;
  find_record_ends(text.substr(from), syntax, state, ends);
  if (ends.empty()) return {};
  return from + ends[0] + 1;
}

}  // namespace varve::formats
