#include "formats/format.h"

#include <algorithm>

#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/convert/reader.h"
#include "formats/csv/reader.h"
#include "formats/debezium/envelope.h"
#include "formats/derived.h"
#include "formats/footer.h"
#include "formats/json/reader.h"
#include "formats/json/splitter.h"
#include "formats/landed.h"
#include "formats/parquet/reader.h"
#include "formats/text/encoding.h"
#include "formats/text/source.h"
#include "formats/xlsx/reader.h"
#include "formats/xml/reader.h"
#include "formats/zip/reader.h"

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
    {.suffix = "fixed", .name = "fixed widths", .open = open_fixed, .least_piece = kLeastTextPiece},
    {.suffix = "xml", .name = "XML", .open = open_xml},
    {.suffix = "xlsx", .name = "a workbook", .open = open_xlsx, .is_text = false},
    {.suffix = "xlsm", .name = "a workbook", .open = open_xlsx, .is_text = false},
    {.suffix = "zip", .name = "a zip", .open = open_zip, .is_text = false},
};

constexpr Format kConverted{.name = "`convert`", .open = open_converted, .is_text = false};

// A file of no bytes, where that is allowed.
class NoRecords final : public JsonRecords {
 public:
  explicit NoRecords(std::string checksum) : JsonRecords(true), checksum_(std::move(checksum)) {}
  Result<Next> next(Chunk& /*chunk*/) override { return Next::End; }
  [[nodiscard]] std::string checksum() const override { return checksum_; }

 private:
  std::string checksum_;
};

// Spark compresses its empty parts too.
bool holds_nothing(const StoredFile& file) {
  constexpr uint64_t kLongestNothing = 256;
  const uint64_t size = file.object->info().size;
  if (size == 0 || size > kLongestNothing) return size == 0;
  char byte = 0;
  return open_stream(*file.object, file.compression)->read({&byte, 1}) == 0U;
}

}  // namespace

Result<std::unique_ptr<store::ObjectReader>> seekable(StoredFile file) {
  if (!file.stream && file.compression == Compression::None) return std::move(file.object);
  return TemporaryObject::of(*file.take_stream());
}

std::optional<FileType> file_type(std::string_view suffix, std::string_view format) {
  const Compression compression = compression_of("." + std::string(suffix));
  if (compression != Compression::None) suffix = suffix.substr(0, suffix.rfind('.'));
  const std::string name = ascii_lower(suffix);
  const std::string last = name.substr(name.rfind('.') + 1);
  if (!format.empty() && last != "zip") {
    std::optional<FileType> stated = file_type(format);
    if (stated && compression != Compression::None) stated->compression = compression;
    return stated;
  }
  for (const Format& known : kFormats) {
    // Spark and Hive name the codec that is used inside the file: snappy.parquet.
    if (known.suffix == (known.is_text ? name : last)) return FileType{&known, compression};
  }
  return {};
}

std::optional<FileType> file_type(std::string_view suffix, const ReadOptions& options) {
  if (!options.convert.empty()) return FileType{&kConverted, Compression::None};
  return file_type(suffix, options.format);
}

std::string_view suffix_by_content(std::string_view head) {
  constexpr std::pair<std::string_view, std::string_view> kMagics[] = {{"\x1F\x8B", "gz"},
                                                                       {"\x28\xB5\x2F\xFD", "zst"},
                                                                       {"\xFD"
                                                                        "7zXZ",
                                                                        "xz"},
                                                                       {"PAR1\x15", "parquet"},
                                                                       {"PK\x03\x04", "zip"},
                                                                       {"\xD0\xCF\x11\xE0", "xls"},
                                                                       {"%PDF-", "pdf"}};
  for (const auto& [magic, suffix] : kMagics) {
    if (head.starts_with(magic)) return suffix;
  }
  const bool is_bzip2 = head.starts_with("BZh") && head.size() >= 10 &&
                        (head.substr(4, 6) == "1AY&SY" || head.substr(4, 4) == "\x17rE8");
  return is_bzip2 ? "bz2" : "";
}

std::string suffix_of(std::string_view file_name) {
  const std::string name = ascii_lower(file_name.substr(file_name.rfind('/') + 1));
  const auto parts = split(name, '.');
  const auto is_suffix = [](std::string_view part) {
    return !std::ranges::all_of(part, is_digit) &&
           std::ranges::all_of(part, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); });
  };
  if (parts.size() < 2 || !is_suffix(parts.back())) return "";
  const std::string_view inner = parts[parts.size() - 2];
  const bool two =
      parts.size() > 2 && compression_of(name) != Compression::None && is_suffix(inner);
  return (two ? std::string(inner) + "." : "") + std::string(parts.back());
}

bool is_empty_part(const RecordFile& file) {
  return dynamic_cast<const NoRecords*>(&file) != nullptr;
}

Error unknown_format(std::string_view suffix) {
  return data_error("unknown-format", "Varve reads no rows from a ." + printable(suffix) + " file",
                    "set `format` to what it holds (" + join(usual_suffixes()) +
                        "), or `convert` to a command that reads it");
}

std::vector<std::string> usual_suffixes() {
  std::vector<std::string> suffixes;
  for (std::string_view last; const Format& format : kFormats) {
    if (std::exchange(last, format.name) != format.name) suffixes.emplace_back(format.suffix);
  }
  return suffixes;
}

OpenedFile open_content(StoredFile file, const Format& format, const ReadOptions& options) {
  auto records = format.open(std::move(file), options);
  if (!records && records.error().kind == ErrorKind::Data && format.is_text)
    return fail(std::move(records).error().at({}, 1));
  // Each file in a zip has a footer of its own.
  if (!records || options.footer_rows == 0 || format.open == open_zip) return records;
  return without_footer(*std::move(records), options.footer_rows);
}

OpenedFile open_records(std::unique_ptr<store::ObjectReader> object, FileType type,
                        const ReadOptions& options, std::unique_ptr<ByteStream> stream) {
  StoredFile file{std::move(object), type.compression, std::move(stream)};
  const bool may_be_landed =
      (options.reshapes_lines() || !options.encoding.empty()) &&
      (type.format->is_json_lines || file.object->info().key.ends_with(".jsonl"));
  std::unique_ptr<RecordFile> records;
  if (may_be_landed && TRY(is_landed_file(*file.object))) {
    records = TRY(open_json_lines({std::move(file.object)}, {.encoding = std::string(kUtf8Name)}));
  } else if (options.may_be_empty && !type.format->is_json_lines && holds_nothing(file)) {
    return std::make_unique<NoRecords>(TRY(store::checksum_of(*file.object)));
  } else {
    records = TRY(open_content(
        std::move(file), *type.format,
        options.deriver ? options_before(*TRY(options.deriver->plan()), options) : options));
  }
  if (options.is_debezium) records = TRY(out_of_envelopes(std::move(records)));
  return options.deriver ? with_derived(std::move(records), options) : std::move(records);
}

}  // namespace varve::formats
