#include "formats/format.h"

#include <algorithm>

#include "base/text.h"
#include "formats/csv/reader.h"
#include "formats/json/reader.h"
#include "formats/parquet/reader.h"
#include "formats/text/source.h"

namespace varve::formats {
namespace {

// A format's usual suffix comes first.
constexpr Format kFormats[] = {
    {.suffix = "csv", .name = "CSV", .open = open_csv, .least_piece = kLeastTextPiece},
    {.suffix = "tsv", .name = "TSV", .open = open_tsv, .least_piece = kLeastTextPiece},
    {.suffix = "json", .name = "JSON", .open = open_json, .least_piece = kLeastTextPiece},
    {"jsonl", "JSON Lines", open_json_lines, /*is_text=*/true, /*is_json_lines=*/true,
     kLeastTextPiece},
    {"ndjson", "JSON Lines", open_json_lines, /*is_text=*/true, /*is_json_lines=*/true,
     kLeastTextPiece},
    {"parquet", "Parquet", open_parquet, /*is_text=*/false, /*is_json_lines=*/false, 8 << 20},
};

std::vector<std::string> of_each_format(std::string_view Format::* member) {
  std::vector<std::string> texts;
  for (std::string_view last; const Format& format : kFormats) {
    if (std::exchange(last, format.name) != format.name) texts.emplace_back(format.*member);
  }
  return texts;
}

}  // namespace

std::optional<FileType> file_type(std::string_view suffix) {
  const Compression compression = compression_of(suffix);
  if (compression != Compression::None) suffix = suffix.substr(0, suffix.rfind('.'));
  const std::string name = ascii_lower(suffix);
  const std::string last = name.substr(name.rfind('.') + 1);
  for (const Format& format : kFormats) {
    // Spark and Hive name the codec that is used inside the file: snappy.parquet.
    if (format.suffix == (format.is_text ? name : last)) return FileType{&format, compression};
  }
  return {};
}

std::vector<std::string> usual_suffixes() { return of_each_format(&Format::suffix); }

std::string format_names() {
  const std::vector<std::string> names = of_each_format(&Format::name);
  return join(std::span(names).first(names.size() - 1)) + " or " + names.back();
}

OpenedFile open_records(std::unique_ptr<store::ObjectReader> object, FileType type,
                        const ReadOptions& options, std::unique_ptr<ByteStream> stream) {
  auto file = type.format->open({std::move(object), type.compression, std::move(stream)}, options);
  if (file || file.error().kind != ErrorKind::Data || !type.format->is_text) return file;
  return fail(std::move(file).error().at({}, 1));
}

}  // namespace varve::formats
