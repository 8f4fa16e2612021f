#include "formats/text/line_reader.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "formats/limits.h"
#include "formats/text/dialect.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

// This many bytes are left free before a block, for the start of its first record.
constexpr size_t kHeadroom = 4096;

size_t past_line_end(std::string_view bytes, size_t from) {
  const auto end = std::find_if(bytes.begin() + from, bytes.end(),
                                [](char c) { return c == '\n' || c == '\r'; });
  return std::min<size_t>(end - bytes.begin() + 1, bytes.size());
}

}  // namespace

bool is_blank(std::string_view record, Syntax syntax) {
  constexpr char kDosEndOfFile = '\x1A';
  for (size_t i = 0; i < record.size(); ++i) {
    const char c = record[i];
    const std::string_view delimiter = syntax.dialect != nullptr
                                           ? syntax.dialect->delimiter
                                           : std::string_view(&syntax.delimiter, 1);
    if (record.substr(i).starts_with(delimiter)) {
      i += delimiter.size() - 1;
      continue;
    }
    if (c == ' ' || c == '\t' || c == kDosEndOfFile) continue;
    const std::string_view rest = record.substr(i++);
    if (!syntax.quoting || !rest.starts_with(R"("")") || rest.starts_with(R"(""")")) return false;
  }
  return true;
}

LineReader::LineReader(std::unique_ptr<TextSource> source, Rules rules)
    : source_(std::move(source)),
      rules_(std::move(rules)),
      carry_line_(rules_.first_line),
      line_(rules_.first_line) {}

Result<Cut> LineReader::keep_to(Piece piece) {
  if (piece.begin > 0) carry_line_ = line_ = 1;
  return source_->keep_to(piece, rules_.syntax);
}

Result<Next> LineReader::next(Chunk& chunk) {
  if (failed_) return Next::End;
  chunk.bytes.resize(kHeadroom);
  auto block = source_->read(chunk.bytes);
  if (!block) return Next::End;
  const Turns::Turn turn(turns_, block->number);
  chunk.file_bytes = block->stored_bytes;
  chunk.line_end = rules_.syntax.line_end;
  Scan guess;
  if (block->status) guess = scan(chunk, past_line_end(chunk.bytes.bytes(), kHeadroom));

  turn.wait();
  if (failed_) return Next::End;
  Status status = std::move(block->status);
  if (status) status = join(chunk, guess);
  if (status && block->last) status = finish(chunk);
  failed_ = !status;
  if (!status) return fail(std::move(status).error().at({}, carry_line_));
  chunk.first_record = next_record_;
  next_record_ += chunk.spans.size();
  std::memset(chunk.bytes.extend(kPadding), 0, kPadding);
  return Next::Ready;
}

[[gnu::always_inline]] inline bool LineReader::is_data(std::string_view record) const {
  if (record.empty()) return false;
  const char first = record.front();
  if (first <= '"' || first == rules_.syntax.delimiter || first == kByteOrderMark.front())
      [[unlikely]] {
    if (record.starts_with(kByteOrderMark)) record.remove_prefix(kByteOrderMark.size());
    if (is_blank(record, rules_.syntax) && !(rules_.keeps_quoted_empty && record.contains('"')))
      return false;
  }
  return record != rules_.header;
}

LineReader::Scan LineReader::scan(Chunk& chunk, size_t begin) const {
  const std::string_view bytes = chunk.bytes.bytes().substr(begin);
  Scan found{.begin = begin};
  Buffer<uint32_t> ends;
  found.lines = find_record_ends(bytes, rules_.syntax, found.state, ends);

  chunk.spans.resize(ends.size());
  Chunk::Span* span = chunk.spans.data();
  uint32_t start = 0;
  for (const uint32_t end : ends) {
    const uint32_t size = end - start;
    if (is_data({bytes.data() + start, size}))
      *span++ = {static_cast<uint32_t>(begin + start), size};
    start = end + 1;
  }
  chunk.spans.resize(span - chunk.spans.data());
  found.rest = begin + start;
  return found;
}

Status LineReader::join(Chunk& chunk, Scan guess) {
  const std::string_view bytes = chunk.bytes.bytes();
  Buffer<uint32_t> ends;
  size_t begin = kHeadroom;
  while (ends.empty() && begin < bytes.size()) {
    const size_t from = std::exchange(begin, past_line_end(bytes, begin));
    line_ += find_record_ends(bytes.substr(from, begin - from), rules_.syntax, state_, ends);
  }
  if (carry_.size() + begin - kHeadroom > kMaxRecordBytes + ends.size()) {
    return fail(record_too_large());
  }
  chunk.first_line = carry_line_;
  if (ends.empty()) {
    carry_.append(bytes.substr(kHeadroom));
    chunk.spans.clear();
    chunk.bytes.clear();
    chunk.first_byte = 0;
    return {};
  }

  const Scan found = begin == guess.begin ? guess : scan(chunk, begin);
  const std::string rest(bytes.substr(found.rest));
  chunk.bytes.resize(found.rest);
  put_carry_first(chunk, begin - 1);
  carry_.clear();
  carry_.append(rest);
  state_ = found.state;
  line_ += found.lines;
  carry_line_ = line_ - std::ranges::count(rest, rules_.syntax.line_end);
  return {};
}

// Completes the record that ends at `end`.
void LineReader::put_carry_first(Chunk& chunk, size_t end) const {
  const size_t shift = carry_.size() - std::min(carry_.size(), kHeadroom);
  if (shift != 0) {
    const size_t size = chunk.bytes.size();
    chunk.bytes.resize(size + shift);
    std::memmove(chunk.bytes.data() + shift, chunk.bytes.data(), size);
    for (Chunk::Span& span : chunk.spans) span.begin += shift;
  }
  chunk.first_byte = kHeadroom + shift - carry_.size();
  std::ranges::copy(carry_, chunk.bytes.data() + chunk.first_byte);

  const Chunk::Span first{chunk.first_byte, static_cast<uint32_t>(end + shift - chunk.first_byte)};
  if (!is_data({chunk.bytes.data() + first.begin, first.size})) return;
  chunk.spans.push_back(first);
  std::shift_right(chunk.spans.begin(), chunk.spans.end(), 1);
  chunk.spans[0] = first;
}

// A footer may open a quote that it never closes. Each line is then a record, provided that they
// are few enough to all be left out.
bool LineReader::take_as_footer(Chunk& chunk) {
  const size_t before = chunk.spans.size();
  const std::string_view text = carry_.bytes();
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    end = past_line_end(text, begin);
    const std::string_view line = trim(text.substr(begin, end - begin));
    if (is_data(line)) chunk.spans.push_back({static_cast<uint32_t>(chunk.bytes.size()), 0});
    if (chunk.spans.size() - before > rules_.footer_rows) return false;
  }
  return true;
}

// Takes a last record that has no line end.
Status LineReader::finish(Chunk& chunk) {
  if (state_.quoted && take_as_footer(chunk)) return {};
  if (state_.quoted) {
    Error error = cut_off("inside a quoted field that this record opens");
    error.hint =
        "close the quote; if the file's quotes are only text, set quote = \"\", and if a backslash "
        "hides them, set escape = '\\'; if it is cut off, deliver all of it as the next version";
    return fail(std::move(error));
  }
  if (carry_.bytes().ends_with('\n') || carry_.bytes().ends_with('\r'))
    return fail(cut_off("in a record that goes on past an escaped line end"));
  if (!is_data(carry_.bytes())) return {};
  if (rules_.closer != '\0' && rules_.footer_rows == 0 &&
      !trim(carry_.bytes()).ends_with(rules_.closer) &&
      !(rules_.takes_null && trim(carry_.bytes()) == "null")) {
    return fail(cut_off("in the middle of a record"));
  }
  chunk.spans.push_back(
      {static_cast<uint32_t>(chunk.bytes.size()), static_cast<uint32_t>(carry_.size())});
  chunk.bytes.append(carry_);
  return {};
}

}  // namespace varve::formats
