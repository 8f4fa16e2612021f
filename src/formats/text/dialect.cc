#include "formats/text/dialect.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace varve::formats {
namespace {

bool ends_record(char c) { return c == '\n' || c == '\r'; }

// Given how much of the delimiter stood before `c`, returns how much of it ends with `c`.
uint32_t match_delimiter(std::string_view delimiter, uint32_t matched, char c) {
  for (uint32_t kept = matched + 1; kept-- > 0;) {
    if (delimiter[kept] == c && delimiter.substr(0, matched).ends_with(delimiter.substr(0, kept)))
      return kept + 1;
  }
  return 0;
}

// Takes one byte, and returns true if it ends a record.
bool advance(const Dialect& dialect, char c, ScanState& state) {
  if (state.escaped || (c == dialect.escape && c != '\0')) {
    state = {.quoted = state.quoted, .may_open = state.quoted, .escaped = !state.escaped};
  } else if (c == dialect.quote && c != '\0' && (state.quoted || state.may_open)) {
    state = {.quoted = !state.quoted};
  } else if (!state.quoted && ends_record(c)) {
    state = {};
    return true;
  } else if (!state.quoted) {
    state.matched = match_delimiter(dialect.delimiter, state.matched, c);
    const bool ends_field = state.matched == dialect.delimiter.size();
    state.may_open = ends_field || (state.may_open && c == ' ');
    if (ends_field) state.matched = 0;
  }
  return false;
}

void append_quoted(std::string_view value, Buffer<char>& csv) {
  csv.push_back('"');
  for (const char c : value) {
    if (c == '"') csv.push_back(c);
    csv.push_back(c);
  }
  csv.push_back('"');
}

void append_by_widths(std::span<const size_t> widths, std::string_view record, Buffer<char>& csv) {
  const auto continues_character = [](char c) { return (c & 0xC0) == 0x80; };
  for (const size_t& width : widths) {
    size_t size = 0;
    for (size_t characters = 0; characters < width && size < record.size(); ++characters) {
      for (++size; size < record.size() && continues_character(record[size]);) ++size;
    }
    if (&width != widths.data()) csv.push_back(',');
    const std::string_view value = trim(record.substr(0, size));
    if (!value.empty()) append_quoted(value, csv);
    record.remove_prefix(size);
  }
  if (trim(record).empty()) return;
  csv.push_back(',');
  append_quoted(record, csv);
}

// Takes the fields of one delimited record from the left.
class FieldReader {
 public:
  FieldReader(const Dialect& dialect, std::string_view record) : dialect_(dialect), rest_(record) {}

  bool append_all(Buffer<char>& csv) {
    for (;; csv.push_back(',')) {
      if (!append_field(csv)) return false;
      if (rest_.empty()) return true;
      rest_.remove_prefix(dialect_.delimiter.size());
    }
  }

 private:
  [[nodiscard]] bool is_at_end() const {
    return rest_.empty() || rest_.starts_with(dialect_.delimiter);
  }
  bool take(char c) {
    if (c == '\0' || !rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  void skip_spaces() {
    while (!is_at_end() && take(' ')) {
    }
  }

  bool append_field(Buffer<char>& csv) {
    const std::string_view start = rest_;
    if (take(dialect_.escape) && take('N') && is_at_end()) return true;
    rest_ = start;
    skip_spaces();
    value_.clear();
    const bool is_quoted = take(dialect_.quote);
    if (is_quoted) {
      while (!take(dialect_.quote) || rest_.starts_with(dialect_.quote)) {
        if (!take_character()) return false;
      }
      skip_spaces();
    } else {
      for (rest_ = start; !is_at_end();) {
        if (!take_character()) return false;
      }
    }
    if (is_quoted || value_.find_first_of(",\"\r\n") != std::string::npos) {
      append_quoted(value_, csv);
    } else {
      csv.append(value_);
    }
    return is_at_end();
  }

  // Spark leaves the backslashes of C:\new as they are, so an escape that has nothing to hide
  // stays.
  bool take_character() {
    const bool is_escaped = take(dialect_.escape);
    if (rest_.empty()) return false;
    char c = rest_.front();
    rest_.remove_prefix(1);
    if (is_escaped && dialect_.is_sheet()) {
      c = c == 'n' ? '\n' : c == 'r' ? '\r' : c;
    } else if (is_escaped && c != dialect_.escape && c != dialect_.quote &&
               !dialect_.delimiter.contains(c) && !std::string_view("\"'\r\n").contains(c)) {
      value_ += dialect_.escape;
    }
    value_ += c;
    return true;
  }

  const Dialect& dialect_;
  std::string_view rest_;
  std::string value_;
};

}  // namespace

Syntax Dialect::syntax(char line_end) const {
  return {.delimiter = widths.empty() ? delimiter.front() : ' ',
          .line_end = line_end,
          .quoting = quote == '"',
          .dialect = is_usual() || !widths.empty() ? nullptr : this};
}

// The vector scanner takes all the text up to the next byte that it would misread.
uint64_t Dialect::find_record_ends(std::string_view bytes, char line_end, ScanState& state,
                                   Buffer<uint32_t>& ends) const {
  const Syntax quick{delimiter.front(), line_end, quote == '"' && delimiter.size() == 1};
  const auto find = [&](char c, size_t from) {
    return c == '\0' ? bytes.size() : std::min(bytes.find(c, from), bytes.size());
  };
  const char odd_quote = quick.quoting ? '\0' : quote;
  size_t next_quote = find(odd_quote, 0), next_escape = find(escape, 0);
  uint64_t lines = 0;
  for (size_t at = 0; at < bytes.size();) {
    if (next_quote < at) next_quote = find(odd_quote, at);
    if (next_escape < at) next_escape = find(escape, at);
    std::string_view plain = bytes.substr(at, std::min(next_quote, next_escape) - at);
    if (!quick.quoting) plain = plain.substr(0, plain.find_last_of("\r\n") + 1);
    if (!plain.empty() && !state.escaped && (quick.quoting || !state.quoted)) {
      const size_t first = ends.size();
      lines += formats::find_record_ends(plain, quick, state, ends);
      for (size_t i = first; i < ends.size(); ++i) ends[i] += at;
      at += plain.size();
      state.matched = 0;
    }
    for (bool goes_on = true; goes_on && at < bytes.size(); ++at) {
      lines += bytes[at] == line_end ? 1 : 0;
      const bool is_end = advance(*this, bytes[at], state);
      if (is_end) ends.push_back(at);
      goes_on = quick.quoting ? state.escaped : !is_end;
    }
  }
  return lines;
}

bool Dialect::append_as_csv(std::string_view record, Buffer<char>& csv) const {
  if (widths.empty()) return FieldReader(*this, record).append_all(csv);
  append_by_widths(widths, record, csv);
  return true;
}

std::string Dialect::signature() const {
  return fmt::format("{} {} {:d} {:d} {}", delimiter.size(), delimiter, quote, escape, widths);
}

}  // namespace varve::formats
