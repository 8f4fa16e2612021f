#include "formats/csv/reader.h"

#include <fmt/format.h>

#include "formats/csv/header.h"
#include "formats/csv/splitter.h"
#include "formats/text/line_reader.h"

namespace varve::formats {
namespace {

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
