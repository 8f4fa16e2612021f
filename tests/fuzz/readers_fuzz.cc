// A text file of any bytes is read as UTF-8 rows, or refused with a code, a line and a hint.
//
// fuzz-sources: base/memory.cc base/error.cc base/hash.cc base/parallel.cc base/text.cc
// fuzz-sources: base/time.cc formats/byte_stream.cc formats/csv*.cc formats/dates.cc
// fuzz-sources: formats/decompress.cc formats/encoding.cc formats/json*.cc formats/limits.cc
// fuzz-sources: formats/line_reader.cc formats/records.cc formats/scanner*.cc
// fuzz-sources: formats/text_source.cc formats/date_format.cc formats/landed.cc
// fuzz-sources: formats/numbers.cc formats/object_splitter.cc
// fuzz-libraries: BZip2::BZip2 Iconv::Iconv hwy::hwy lib::isal simdjson::simdjson
// fuzz-libraries: zstd::libzstd_shared FastFloat::fast_float
#include <array>

#include "formats/read_bytes.h"
#include "formats/readers.h"
#include "fuzz.h"

// Parquet's bytes are parsed by Arrow, which is not built under the sanitisers.
varve::formats::OpenedFile varve::formats::open_parquet(
    std::unique_ptr<store::ObjectReader> /*object*/,  // NOLINT(performance-unnecessary-value-param)
    Compression /*compression*/) {
  std::abort();
}

void varve::fuzz(std::string_view input) {
  constexpr std::array kSuffixes = {"csv",    "tsv",   "json", "jsonl",
                                    "csv.gz", "jsonl", "csv",  "json"};
  const uint8_t choice = take_byte(input);
  formats::ReadOptions options;
  if ((choice & 7) >= 6)
    options = {.header_names = {{"id"}}, .known_names = {"id", "v"}, .records = "a.b"};

  const auto contents = formats::read_bytes(std::string(input), kSuffixes[choice & 7], options);
  if (!contents) {
    const Error& error = contents.error();
    require(error.kind == ErrorKind::Data && !error.code.empty() && !error.hint.empty() &&
            error.line != 0);
    return;
  }
  require(std::ranges::all_of(contents->rows, is_utf8) && std::ranges::is_sorted(contents->lines));
  Checksum checksum;
  checksum.add(input);
  require(contents->checksum == checksum.hex());
}
