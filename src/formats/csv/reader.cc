#include "formats/csv/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/csv/doubts.h"
#include "formats/csv/field.h"
#include "formats/csv/header.h"
#include "formats/text/encoding.h"
#include "formats/text/line_reader.h"

namespace varve::formats {
namespace {

constexpr uint32_t kNoColumn = ~uint32_t{0};

struct CsvColumns {
  char delimiter;
  bool known_utf8;
  std::vector<std::string> names;
  std::vector<uint32_t> column_at;  // It gives the column of each field that a record may have.
  std::string rival;                // It has the same meaning as in CsvHeader.
};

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

  [[nodiscard]] bool matches(std::span<const Field> fields) const {
    if (fields.size() != folded_.size() || fields.empty()) return false;
    for (const Field& field : fields) {
      if ((initial_of(field.text) & initials_) == 0) [[likely]]
        return false;
    }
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

class CsvFile final : public RecordFile {
 public:
  CsvFile(std::unique_ptr<TextSource> source, const CsvHeader& header)
      : columns_{.delimiter = header.syntax.delimiter,
                 .known_utf8 = source->known_utf8(),
                 .rival = header.rival},
        evidence_(header.evidence),
        // A value in a table of one column may well equal its name.
        lines_(std::move(source),
               {header.syntax, header.line, header.names.size() > 1 ? header.text : ""}) {
    for (const std::string& name : header.names) {
      columns_.column_at.push_back(name.empty() ? kNoColumn : columns_.names.size());
      if (!name.empty()) columns_.names.push_back(name);
    }
    signature_ = fmt::format("csv 1 {} {:d}", columns_.delimiter, columns_.known_utf8);
    for (const std::string& name : header.names) signature_.append(1, '\0').append(name);
    signature_.append(1, '\n').append(header.rival);
  }

  Result<Next> next(Chunk& chunk) override { return lines_.next(chunk); }
  std::unique_ptr<Splitter> splitter() override { return std::make_unique<CsvSplitter>(columns_); }
  [[nodiscard]] bool has_header() const override { return true; }
  [[nodiscard]] size_t column_count() const override { return columns_.names.size(); }
  [[nodiscard]] std::string column_name(uint32_t column) const override {
    return columns_.names[column];
  }
  [[nodiscard]] std::string signature() const override { return signature_; }
  [[nodiscard]] Evidence evidence() const override { return evidence_; }
  [[nodiscard]] std::string checksum() const override { return lines_.source().checksum(); }

 private:
  CsvColumns columns_;
  Evidence evidence_;
  LineReader lines_;
  std::string signature_;
};

Result<CsvHeader> read_header(TextSource& source, size_t bytes, char usual_delimiter,
                              const ReadOptions& options) {
  const std::string_view text = TRY(source.peek(bytes));
  return find_csv_header({text, text.size() < bytes, source.known_utf8(), usual_delimiter},
                         options);
}

OpenedFile open_delimited(StoredFile file, char usual_delimiter, const ReadOptions& options) {
  auto source = TRY(TextSource::open(std::move(file), options.encoding));
  constexpr size_t kUsualHead = size_t{128} << 10;
  constexpr size_t kLongestHead = size_t{4} << 20;
  auto header = read_header(*source, kUsualHead, usual_delimiter, options);
  if (!header && header.error().code == "no-header") {
    header = read_header(*source, kLongestHead, usual_delimiter, options);
  }
  if (!header) return fail(std::move(header).error());
  source->skip(header->end);
  return std::make_unique<CsvFile>(std::move(source), *header);
}

}  // namespace

OpenedFile open_csv(StoredFile file, const ReadOptions& options) {
  return open_delimited(std::move(file), ',', options);
}

OpenedFile open_tsv(StoredFile file, const ReadOptions& options) {
  return open_delimited(std::move(file), '\t', options);
}

}  // namespace varve::formats
