// A text file of any bytes is read as UTF-8 rows, or refused with a code, a line and a hint.
//
// fuzz-sources: base/memory.cc base/error.cc base/hash.cc base/parallel.cc base/cores.cc
// fuzz-sources: base/text.cc base/time.cc base/descriptor.cc formats/limits.cc
// fuzz-sources: formats/bytes/*.cc formats/text/*.cc formats/csv/*.cc formats/json/*.cc
// fuzz-sources: formats/values/*.cc formats/records.cc formats/landed.cc formats/format.cc
// fuzz-sources: base/fingerprint.cc
// fuzz-libraries: BZip2::BZip2 Iconv::Iconv hwy::hwy lib::isal
// fuzz-libraries: zstd::libzstd_shared FastFloat::fast_float
#include <array>

#include "formats/parquet/reader.h"
#include "formats/read_bytes.h"
#include "fuzz.h"

// Parquet's bytes are parsed by Arrow, which is not built under the sanitisers.
varve::formats::OpenedFile varve::formats::open_parquet(
    StoredFile /*file*/,  // NOLINT(performance-unnecessary-value-param)
    const ReadOptions& /*options*/) {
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
