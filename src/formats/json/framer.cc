#include "formats/json/framer.h"

#include <algorithm>

#include "base/text.h"
#include "formats/json/compact.h"
#include "formats/json/splitter.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

// Returns a member's name from its quoted form, with the escapes that a writer need not have used
// undone.
std::string member_name(std::string_view quoted) {
  std::string name;
  if (!quoted.contains('\\') || !append_compact_json(quoted, name)) name = quoted;
  return name.size() < 2 ? "" : name.substr(1, name.size() - 2);
}

}  // namespace

Result<size_t> JsonFramer::feed(std::string_view text, size_t from, Buffer<Chunk::Span>& rows) {
  if (is_back_to_back_) return feed_back_to_back(text, from, rows);
  size_t start = 0;
  for (size_t at = from; at < text.size(); start = ++at) {
    if (in_rows_) {
      at = find_row_end(text, at);
      if (at - start > kMaxRecordBytes) return fail(record_too_large());
      if (at == text.size()) break;
      const std::string_view row = trim(text.substr(start, at - start));
      if (!row.empty()) {
        rows.push_back(
            {static_cast<uint32_t>(row.data() - text.data()), static_cast<uint32_t>(row.size())});
      }
      if (text[at] == ',' && row.empty()) return fail(bad_json("a comma has no row before it"));
      if (text[at] == ',') continue;
      in_rows_ = false;
    }
    TRY(take_outer(text[at]));
  }
  return start;
}

JsonFramer JsonFramer::back_to_back() {
  JsonFramer framer("");
  framer.is_back_to_back_ = true;
  return framer;
}

// find_row_end stops at the brace that closes an object, once the one that opens it is passed.
Result<size_t> JsonFramer::feed_back_to_back(std::string_view text, size_t from,
                                             Buffer<Chunk::Span>& rows) {
  size_t start = 0;
  for (size_t at = from; at < text.size(); ++at) {
    if (!has_unfinished_) {
      has_unfinished_ = text[at] == '{';
      start = has_unfinished_ ? at : at + 1;
      if (has_unfinished_ || trim(text.substr(at, 1)).empty()) continue;
      return fail(bad_json("something stands between two of its objects"));
    }
    at = find_row_end(text, at);
    if (at - start > kMaxRecordBytes) return fail(record_too_large());
    if (at == text.size() || text[at] == ',') continue;
    rows.push_back({static_cast<uint32_t>(start), static_cast<uint32_t>(at + 1 - start)});
    has_unfinished_ = false;
    start = at + 1;
  }
  return start;
}

// Takes one byte, and returns true if it is part of a string.
inline bool JsonFramer::in_string(char c) {
  if (!quoted_) return quoted_ = c == '"';
  quoted_ = escaped_ || c != '"';
  escaped_ = !escaped_ && c == '\\';
  return true;
}

// Returns the position of the comma or bracket after the row, or the end of the text.
size_t JsonFramer::find_row_end(std::string_view text, size_t at) {
  for (; at < text.size(); ++at) {
    if (quoted_ && !escaped_) {
      while (at + 1 < text.size() && text[at] != '"' && text[at] != '\\') ++at;
    }
    const char c = text[at];
    if (in_string(c)) continue;
    if (c == '{' || c == '[') {
      ++row_depth_;
    } else if (c == '}' || c == ']' || c == ',') {
      if (row_depth_ == 0) break;
      if (c != ',') --row_depth_;
    }
  }
  return at;
}

Status JsonFramer::take_outer(char c) {
  if (outer_.size() == kMaxRecordBytes) return fail(found_rows_ ? record_too_large() : no_rows());
  if (!quoted_ && c == '"') last_string_ = outer_.size();
  const bool structural = !in_string(c);
  if (structural && c == '{' && trim(outer_).ends_with('[') && other_paths_.size() < kMaxColumns &&
      members_.size() > 1 && std::ranges::count(members_, "[") == 1) {
    const std::string path = current_path();
    other_paths_.push_back(path.substr(0, path.size() - 2));
  }
  if (structural && c == ':' && !members_.empty()) {
    const size_t start = std::exchange(last_string_, outer_.size());
    members_.back() = member_name(trim(std::string_view(outer_).substr(start)));
  }
  outer_ += c;
  if (!structural) return {};
  if (c == '[' || c == '{') TRY(open(c));
  if ((c == '}' || c == ']') && !members_.empty()) members_.pop_back();
  return members_.size() > kMaxJsonDepth ? fail(json_too_deep()) : Status();
}

Status JsonFramer::open(char bracket) {
  const std::string_view wanted =
      std::string_view(path_).substr(0, is_keyed() ? path_.rfind('*') : path_.npos);
  size_t size = 0;
  for (const std::string& member : members_) size += member.size() + 1;
  const bool holds_rows =
      is_keyed()
          ? bracket == '{' && size == wanted.size() && (size == 0 || current_path() + "." == wanted)
          : bracket == '[' &&
                (size == 0 || (size == wanted.size() + 1 && current_path() == wanted));
  if (holds_rows) {
    if (found_rows_) return fail(bad_json("it has a second array of rows"));
    found_rows_ = in_rows_ = true;
  }
  members_.emplace_back(bracket == '[' ? "[" : "");
  return {};
}

std::string JsonFramer::current_path() const { return join(members_, "."); }

Status JsonFramer::finish() const {
  if (is_back_to_back_)
    return has_unfinished_ ? fail(cut_off("in the middle of a record")) : Status();
  if (trim(outer_).empty()) return fail(empty_file());
  if (quoted_ || !members_.empty()) return fail(cut_off("before its brackets are closed"));
  Evidence ignored = 0;
  RecordDecoder decoder(false);
  std::string compact;
  if (!append_compact_json(TRY(decoder.decode(outer_, ignored)), compact)) {
    return fail(bad_json("what stands around the rows is not one well-formed value"));
  }
  return found_rows_ ? Status() : fail(no_rows());
}

Error JsonFramer::no_rows() const {
  return data_error("no-records",
                    is_keyed()
                        ? "the file has no object of rows at " + in_quotes(path_)
                        : "the file is not an array, and has no array under " + in_quotes(path_),
                    other_paths_.empty() ? "set `records` to the member that holds the rows, or to "
                                           "\"*\" if each member is a row; for "
                                           "one object a line, name the file .jsonl"
                                         : "set records = \"" + printable(other_paths_.front()) +
                                               "\" if that member holds the rows");
}

}  // namespace varve::formats
