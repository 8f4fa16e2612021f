#include "formats/text/scanner.h"

namespace varve::formats::scalar {
namespace {

bool ends_record(char c) { return c == '\n' || c == '\r'; }

// Takes one byte, and returns true if it stands outside quotes.
bool advance(char c, Syntax syntax, ScanState& state) {
  if (c == '"' && syntax.quoting && (state.quoted || state.may_open)) {
    state = {.quoted = !state.quoted, .may_open = true};
    return false;
  }
  state.may_open =
      state.quoted || c == syntax.delimiter || ends_record(c) || (c == ' ' && state.may_open);
  return !state.quoted;
}

}  // namespace

uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends) {
  uint64_t lines = 0;
  for (uint32_t i = 0; i < bytes.size(); ++i) {
    if (advance(bytes[i], syntax, state) && ends_record(bytes[i])) ends.push_back(i);
    if (bytes[i] == syntax.line_end) ++lines;
  }
  return lines;
}

void find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends) {
  ends.clear();
  ScanState state;
  for (uint32_t i = 0; i < record.size(); ++i) {
    if (advance(record[i], {delimiter}, state) && record[i] == delimiter) ends.push_back(i);
  }
  ends.push_back(record.size());
}

}  // namespace varve::formats::scalar
