#include "formats/csv/splitter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/csv/doubts.h"
#include "formats/csv/field.h"
#include "formats/csv/header.h"
#include "formats/grid.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

// Recognises a record that has the header's names in another order, case or quoting, as happens
// when files are joined. The rows below it may well have their columns in that order.
class HeaderEcho {
 public:
  explicit HeaderEcho(std::span<const std::string> names) {
    // A record can hold numbers and single letters by chance.
    const auto is_word = [](const std::string& name) {
      return name.size() > 1 && !is_numeric(name);
    };
    if (names.size() < 2 || std::ranges::none_of(names, is_word)) return;
    for (const std::string& name : names) {
      folded_.push_back(fold_name(name));
      initials_ |= initial_of(name);
    }
    std::ranges::sort(folded_);
  }

  // Tells at little cost whether a record could match, given each of its fields by number.
  [[nodiscard]] bool may_match(const auto& text_of) const {
    for (size_t i = 0; i < folded_.size(); ++i) {
      if ((initial_of(text_of(i)) & initials_) == 0) [[likely]]
        return false;
    }
    return !folded_.empty();
  }

  [[nodiscard]] bool matches(std::span<const Field> fields) const {
    if (fields.size() != folded_.size() || !may_match([&](size_t i) { return fields[i].text; }))
      return false;
    std::vector<std::string> values;
    for (const Field& field : fields) {
      if (!std::ranges::binary_search(folded_, values.emplace_back(fold_name(field.text))))
        return false;
    }
    std::ranges::sort(values);
    return values == folded_;
  }

 private:
  // Returns a bit for the first character. There is one for each ASCII letter in either case, one
  // for all digits, and one for all else.
  static uint32_t initial_of(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    if (text.empty()) return 0;
    const auto letter = static_cast<uint8_t>((text.front() | 0x20) - 'a');
    return uint32_t{1} << (letter < 26 ? letter : is_digit(text.front()) ? 26 : 27);
  }

  std::vector<std::string> folded_;
  uint32_t initials_ = 0;
};

class CsvSplitter final : public Splitter {
 public:
  explicit CsvSplitter(CsvColumns columns)
      : columns_(std::move(columns)), echo_(columns_.names), decoder_(columns_.known_utf8) {}

  Status split(std::string_view record, Fields& out) override {
    out.evidence = 0;
    out.missing = 0;
    const bool is_rival = record == columns_.rival;
    if (!find_field_ends(record, columns_.delimiter, ends_)) {
      const auto decoded = decoder_.decode(record, out.evidence);
      if (!decoded) {
        out.fields.clear();
        return fail(decoded.error());
      }
      if (decoded->data() != record.data()) find_field_ends(*decoded, columns_.delimiter, ends_);
      record = *decoded;
    }
    Status status = take_fields(record, out);
    if (!is_rival && !echo_.matches(out.fields)) [[likely]]
      return status;
    const auto name_of = [](const Field& field) { return fold_name(field.text); };
    if (!std::ranges::equal(out.fields, columns_.names, {}, name_of, fold_name))
      return fail(second_header());
    return fail(data_error("repeated-header", "this row is the header again, spelled otherwise",
                           "take the row out, or leave it out with skip_rows"));
  }

 private:
  enum class Fault { None, Quote, SpareValue };

  Status take_fields(std::string_view record, Fields& out) {
    scratch_.resize(record.size());
    char* scratch = scratch_.data();
    out.fields.resize(columns_.names.size());
    Field* field = out.fields.data();
    const uint32_t* const ends = ends_.data();
    const uint32_t* const column_at = columns_.column_at.data();
    const size_t count = std::min(ends_.size(), columns_.column_at.size());
    Fault fault = count < ends_.size() ? Fault::SpareValue : Fault::None;

    for (size_t i = 0, begin = 0; i < count; begin = ends[i++] + 1) {
      std::string_view text(record.data() + begin, ends[i] - begin);
      // An empty field has its delimiter, a line end or padding here.
      if (record.data()[begin] == '"' && !text.empty()) {
        const auto value = unquote(text, columns_.delimiter, scratch);
        if (!value) fault = Fault::Quote;
        text = value.value_or(text);
      }
      if (column_at[i] != kNoColumn) [[likely]] {
        *field++ = {text, column_at[i], text.empty() ? Field::Null : Field::Text};
      } else if (fault == Fault::None && !trim(text).empty()) {
        fault = Fault::SpareValue;
      }
    }
    out.fields.resize(field - out.fields.data());
    out.missing = columns_.names.size() - out.fields.size();
    if (fault == Fault::None) [[likely]]
      return {};
    return fail(explain(fault));
  }

  [[nodiscard]] Error explain(Fault fault) const {
    if (fault == Fault::Quote) {
      return data_error("bad-quote", "a quoted field has more text after its closing quote",
                        "write each quote inside a quoted field twice, and close every field");
    }
    return data_error(
        "long-row",
        fmt::format("the record has {}, but the header names {}", counted(ends_.size(), "field"),
                    counted(columns_.names.size(), "column")),
        fmt::format("put quotes around a value that holds {}, or name every column",
                    in_quotes({&columns_.delimiter, 1})));
  }

  CsvColumns columns_;
  HeaderEcho echo_;
  RecordDecoder decoder_;
  Buffer<uint32_t> ends_;
  Buffer<char> scratch_;
};

class CsvGridSplitter final : public GridSplitter {
 public:
  explicit CsvGridSplitter(CsvColumns columns)
      : columns_(std::move(columns)), echo_(columns_.names) {}

  void split(std::span<const std::string_view> records, Grid& grid) override {
    size_t bytes = kPadding;
    for (const std::string_view record : records) bytes += record.size();
    scratch_.resize(bytes);
    char* scratch = scratch_.data();
    for (size_t row = 0; row < records.size(); ++row) {
      const auto text_of = [&](size_t column) { return grid.cells(column)[row].bytes(); };
      if (!take_fields(records[row], grid, row, scratch) || echo_.may_match(text_of) ||
          records[row] == columns_.rival)
        grid.leave_out(row);
    }
  }

 private:
  // Returns false unless the record is UTF-8, and has a sound field for each of the header's.
  bool take_fields(std::string_view record, Grid& grid, size_t row, char*& scratch) {
    if (!find_field_ends(record, columns_.delimiter, ends_)) {
      if (!is_utf8(record)) return false;
      if (!columns_.known_utf8) grid.evidence[row] = kUtf8;
    }
    const std::span<const uint32_t> ends = ends_, column_at = columns_.column_at;
    if (ends.size() != column_at.size()) return false;
    GridCell* cell = &grid.cells(0)[row];
    const size_t stride = grid.most_rows();
    for (size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++] + 1) {
      std::string_view text(record.data() + begin, ends[i] - begin);
      if (column_at[i] == kNoColumn) [[unlikely]] {
        if (!text.empty()) return false;
        continue;
      }
      // An empty field has its delimiter, a line end or padding here.
      if (record.data()[begin] == '"' && !text.empty()) {
        const auto value = unquote(text, columns_.delimiter, scratch);
        if (!value) return false;
        text = *value;
      }
      *std::exchange(cell, cell + stride) = GridCell::of(text, !text.empty());
    }
    return true;
  }

  CsvColumns columns_;
  HeaderEcho echo_;
  Buffer<uint32_t> ends_;
  Buffer<char> scratch_;
};

}  // namespace

std::unique_ptr<Splitter> make_csv_splitter(CsvColumns columns) {
  return std::make_unique<CsvSplitter>(std::move(columns));
}

std::unique_ptr<GridSplitter> make_csv_grid_splitter(CsvColumns columns) {
  return std::make_unique<CsvGridSplitter>(std::move(columns));
}

}  // namespace varve::formats
