#include "formats/csv/reader.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "formats/csv/header.h"
#include "formats/csv/splitter.h"
#include "formats/text/line_reader.h"

namespace varve::formats {
namespace {

class CsvFile final : public RecordFile {
 public:
  CsvFile(std::unique_ptr<TextSource> source, const CsvHeader& header, const ReadOptions& options)
      : columns_{.dialect = header.dialect,
                 .known_utf8 = source->known_utf8(),
                 .keeps_quoted_empty = options.keeps_quoted_empty,
                 .rival = header.rival},
        evidence_(header.evidence),
        lines_(std::move(source), {.syntax = columns_.dialect.syntax(header.line_end),
                                   .first_line = header.line,
                                   // A value in a table of one column may well equal its name.
                                   .header = header.names.size() > 1 ? header.text : "",
                                   .footer_rows = options.footer_rows,
                                   .keeps_quoted_empty = options.keeps_quoted_empty}) {
    std::set<std::string> seen;
    for (const std::string& name : header.names) {
      const bool is_new =
          !name.empty() && (seen.insert(fold_name(name)).second || options.guesses_header);
      columns_.column_at.push_back(is_new         ? columns_.names.size()
                                   : name.empty() ? kNoColumn
                                                  : kLeftOut);
      if (is_new) columns_.names.push_back(name);
    }
    signature_ = fmt::format("csv 2 {} {:d}", header.dialect.signature(), columns_.known_utf8);
    for (const std::string& name : header.names) signature_.append(1, '\0').append(name);
    signature_.append(1, '\n').append(header.rival);
  }

  Result<Next> next(Chunk& chunk) override { return lines_.next(chunk); }
  Result<Cut> keep_to(Piece piece) override { return lines_.keep_to(piece); }
  std::unique_ptr<Splitter> splitter() override { return make_csv_splitter(columns_); }
  std::unique_ptr<GridSplitter> grid_splitter() override {
    return make_csv_grid_splitter(columns_);
  }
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
  return std::make_unique<CsvFile>(std::move(source), *header, options);
}

}  // namespace

OpenedFile open_csv(StoredFile file, const ReadOptions& options) {
  return open_delimited(std::move(file), ',', options);
}

OpenedFile open_fixed(StoredFile file, const ReadOptions& options) {
  if (!options.widths.empty()) return open_delimited(std::move(file), ' ', options);
  return fail(data_error("unknown-format", "the widths of the file's fields are not known",
                         "set `widths`"));
}

OpenedFile open_tsv(StoredFile file, const ReadOptions& options) {
  return open_delimited(std::move(file), '\t', options);
}

}  // namespace varve::formats
