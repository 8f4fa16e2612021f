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

// An empty field has its delimiter, a line end or padding at its start.
[[gnu::always_inline]] inline bool may_be_quoted(std::string_view field) {
  return (*field.data() | 2) == '"' && !field.empty();  // Only a space and a quote pass.
}

class CsvSplitter final : public Splitter {
 public:
  explicit CsvSplitter(CsvColumns columns)
      : columns_(std::move(columns)), echo_(columns_.names), decoder_(columns_.known_utf8) {}

  Status split(std::string_view record, Fields& out) override {
    out.evidence = 0;
    out.missing = 0;
    const bool is_rival = record == columns_.rival;
    const auto plain = find_fields(record, out.evidence);
    if (!plain) {
      out.fields.clear();
      return fail(plain.error());
    }
    Status status = take_fields(*plain, out);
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

  // Returns the record as plain CSV in UTF-8, and leaves the ends of its fields in `ends_`.
  Result<std::string_view> find_fields(std::string_view record, Evidence& evidence) {
    if (is_usual_ && find_field_ends(record, delimiter_, ends_)) [[likely]]
      return record;
    std::string_view text = is_ascii(record) ? record : TRY(decoder_.decode(record, evidence));
    if (!is_usual_) {
      rewritten_.clear();
      if (!columns_.dialect.append_as_csv(text, rewritten_)) return fail(explain(Fault::Quote));
      const size_t size = rewritten_.size();
      std::fill_n(rewritten_.extend(kPadding), kPadding, '\0');
      text = rewritten_.bytes().substr(0, size);
    }
    if (text.data() != record.data()) find_field_ends(text, delimiter_, ends_);
    return text;
  }

  Status take_fields(std::string_view record, Fields& out) {
    const Field::Kind bare = columns_.dialect.is_sheet() ? Field::Plain : Field::Text;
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
      Field::Kind kind = text.empty() ? Field::Null : bare;
      if (may_be_quoted(text)) {
        const auto value = unquote(text, delimiter_, scratch);
        if (!value) fault = Fault::Quote;
        text = value.value_or(text);
        kind = text.empty() && !columns_.keeps_quoted_empty ? Field::Null : Field::Text;
      }
      if (column_at[i] < kLeftOut) [[likely]] {
        *field++ = {text, column_at[i], kind};
      } else if (column_at[i] == kNoColumn && fault == Fault::None && !trim(text).empty()) {
        fault = Fault::SpareValue;
      }
    }
    out.fields.resize(field - out.fields.data());
    out.missing = columns_.dialect.is_sheet() ? 0 : columns_.names.size() - out.fields.size();
    // The file has these columns, so they are NULL and not left out.
    for (size_t i = count; i < columns_.column_at.size(); ++i) {
      if (column_at[i] < kLeftOut) out.fields.push_back({{}, column_at[i], Field::Null});
    }
    if (fault == Fault::None) [[likely]]
      return {};
    out.may_be_two =
        ends_.size() + 1 >= 2 * columns_.names.size() || !columns_.dialect.widths.empty();
    return fail(explain(fault));
  }

  [[nodiscard]] Error explain(Fault fault) const {
    if (fault == Fault::Quote) {
      return data_error(
          "bad-quote", "a quoted field has more text after its closing quote",
          "write each quote inside a quoted field twice, and close every field; or set escape = "
          "'\\' if the file has \\\", or quote = \"\" if its quotes are only text");
    }
    return data_error(
        "long-row",
        fmt::format("the record has {}, but the header names {}", counted(ends_.size(), "field"),
                    counted(columns_.names.size(), "column")),
        !columns_.dialect.widths.empty() ? "add a width for the rest of the line to `widths`"
        : columns_.dialect.is_sheet()
            ? "name every column; if the row is a note at the sheet's end, set `footer_rows`"
            : fmt::format("put quotes around a value that holds {}, or name every column; if the "
                          "file hides it with a backslash, set escape = '\\'; if the record is "
                          "small print at the file's end, set `footer_rows`",
                          in_quotes(columns_.dialect.delimiter)));
  }

  CsvColumns columns_;
  bool is_usual_ = columns_.dialect.is_usual();
  char delimiter_ = columns_.delimiter();
  HeaderEcho echo_;
  RecordDecoder decoder_;
  Buffer<char> rewritten_;
  Buffer<uint32_t> ends_;
  Buffer<char> scratch_;
};

class CsvGridSplitter final : public GridSplitter {
 public:
  explicit CsvGridSplitter(CsvColumns columns)
      : columns_(std::move(columns)), echo_(columns_.names) {}

  void split(std::span<const std::string_view> records, Grid& grid) override {
    const std::span<const std::string_view> plain =
        columns_.dialect.is_usual() ? records : rewrite(records);
    size_t bytes = kPadding;
    for (const std::string_view record : plain) bytes += record.size();
    scratch_.resize(bytes);
    char* scratch = scratch_.data();
    for (size_t row = 0; row < records.size(); ++row) {
      const auto text_of = [&](size_t column) { return grid.cells(column)[row].bytes(); };
      if (plain[row].empty() || !take_fields(plain[row], grid, row, scratch) ||
          echo_.may_match(text_of) || records[row] == columns_.rival)
        grid.leave_out(row);
    }
  }

 private:
  // Returns the records as plain CSV, with an empty text for any that cannot be rewritten.
  std::span<const std::string_view> rewrite(std::span<const std::string_view> records) {
    rewritten_.clear();
    ends_.clear();
    for (const std::string_view record : records) {
      const size_t before = rewritten_.size();
      if (!is_utf8(record) || !columns_.dialect.append_as_csv(record, rewritten_))
        rewritten_.truncate(before);
      ends_.push_back(rewritten_.size());
    }
    std::fill_n(rewritten_.extend(kPadding), kPadding, '\0');
    plain_.clear();
    for (size_t i = 0, begin = 0; i < ends_.size(); begin = ends_[i++])
      plain_.push_back(rewritten_.bytes().substr(begin, ends_[i] - begin));
    return plain_;
  }

  // Returns false unless the record is UTF-8, and has a sound field for each of the header's.
  bool take_fields(std::string_view record, Grid& grid, size_t row, char*& scratch) {
    if (!find_field_ends(record, delimiter_, ends_)) {
      if (!is_utf8(record)) return false;
      if (!columns_.known_utf8) grid.evidence[row] = kUtf8;
    }
    const std::span<const uint32_t> ends = ends_, column_at = columns_.column_at;
    if (ends.size() != column_at.size()) return false;
    GridCell* cell = &grid.cells(0)[row];
    const size_t stride = grid.most_rows();
    for (size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++] + 1) {
      std::string_view text(record.data() + begin, ends[i] - begin);
      if (column_at[i] >= kLeftOut) [[unlikely]] {
        if (!text.empty()) return false;
        continue;
      }
      bool present = !text.empty();
      if (may_be_quoted(text)) {
        const auto value = unquote(text, delimiter_, scratch);
        if (!value) return false;
        text = *value;
        present = !text.empty() || columns_.keeps_quoted_empty;
      }
      *std::exchange(cell, cell + stride) = GridCell::of(text, present);
    }
    return true;
  }

  CsvColumns columns_;
  char delimiter_ = columns_.delimiter();
  HeaderEcho echo_;
  Buffer<char> rewritten_;
  Buffer<std::string_view> plain_;
  Buffer<uint32_t> ends_;
  Buffer<char> scratch_;
};

}  // namespace

std::unique_ptr<Splitter> make_csv_splitter(CsvColumns columns) {
  return std::make_unique<CsvSplitter>(std::move(columns));
}

std::unique_ptr<GridSplitter> make_csv_grid_splitter(CsvColumns columns) {
  // A sheet's fields differ in kind from row to row. A delimiter that is not ASCII shows the
  // encoding, and is gone from the record that is rewritten.
  if (columns.dialect.is_sheet() || (!columns.known_utf8 && !is_ascii(columns.dialect.delimiter)))
    return nullptr;
  return std::make_unique<CsvGridSplitter>(std::move(columns));
}

}  // namespace varve::formats
