#include "formats/records.h"

#include <algorithm>

#include "base/text.h"
#include "formats/date_format.h"
#include "formats/encoding.h"
#include "formats/landed.h"
#include "formats/readers.h"

namespace varve::formats {
namespace {

OpenedFile open_text(std::unique_ptr<TextSource> source, FileType type,
                     const ReadOptions& options) {
  if (type.format == Format::Json) return open_json(std::move(source), options);
  if (type.format == Format::JsonLines) return open_json_lines(std::move(source));
  return open_csv(std::move(source), type.format == Format::Tsv ? '\t' : ',', options);
}

Status bad_option(std::string_view name, std::string_view value, std::string hint) {
  return fail(usage_error("bad-option", "`" + std::string(name) + "` cannot be " + in_quotes(value),
                          std::move(hint)));
}

}  // namespace

std::optional<FileType> file_type(std::string_view suffix) {
  constexpr std::pair<std::string_view, Format> kFormats[] = {
      {"csv", Format::Csv},         {"tsv", Format::Tsv},          {"json", Format::Json},
      {"jsonl", Format::JsonLines}, {"ndjson", Format::JsonLines}, {"parquet", Format::Parquet}};
  const Compression compression = compression_of(suffix);
  if (compression != Compression::None) suffix = suffix.substr(0, suffix.rfind('.'));
  const std::string name = ascii_lower(suffix);
  // Spark and Hive name the codec that is used inside the file: snappy.parquet.
  if (name.ends_with(".parquet")) return FileType{Format::Parquet, compression};
  for (const auto& [known, format] : kFormats) {
    if (name == known) return FileType{format, compression};
  }
  return {};
}

uint64_t Chunk::line_of(size_t i) const {
  if (first_line == 0) return 0;
  return first_line +
         std::count(bytes.data() + first_byte, bytes.data() + spans[i].begin, line_end);
}

Result<std::unique_ptr<RecordFile>> open_records(std::unique_ptr<store::ObjectReader> object,
                                                 FileType type, const ReadOptions& options,
                                                 std::unique_ptr<ByteStream> stream) {
  if (type.format == Format::Parquet) return open_parquet(std::move(object), type.compression);
  std::string_view encoding = options.encoding;
  if (!encoding.empty() && type.format == Format::JsonLines &&
      type.compression == Compression::None && TRY(is_landed_file(*object))) {
    encoding = kUtf8Name;
  }
  auto file =
      TextSource::open(std::move(object), type.compression, encoding, std::move(stream))
          .and_then([&](auto source) { return open_text(std::move(source), type, options); });
  if (file || file.error().kind != ErrorKind::Data) return file;
  return fail(std::move(file).error().at({}, 1));
}

Status check_options(const ReadOptions& options) {
  const std::string& delimiter = options.delimiter;
  if (delimiter.size() > 1 || !is_ascii(delimiter) || delimiter.find_first_of("\"\r\n") == 0) {
    return bad_option("delimiter", delimiter, R"(give one ASCII character, such as ";" or "\t")");
  }
  if (!options.encoding.empty() && !make_decoder(choose_encoding({}, options.encoding))) {
    return bad_option("encoding", options.encoding,
                      R"(give a name such as "utf-8", "utf-16", "windows-1252" or "shift_jis")");
  }
  if (!options.decimal_mark.empty() && options.decimal_mark != "." && options.decimal_mark != ",") {
    return bad_option("decimal_mark", options.decimal_mark, R"(give "." or ",")");
  }
  if (!options.date_format.empty() && !is_date_format(options.date_format)) {
    return bad_option("date_format", options.date_format,
                      R"(give a strptime format with a year, such as "%d/%m/%Y")");
  }
  return {};
}

}  // namespace varve::formats
