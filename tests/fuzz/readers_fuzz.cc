// A text file of any bytes is read as UTF-8 rows, or refused with a code, a line and a hint.
//
// fuzz-sources: base/memory.cc base/error.cc base/hash.cc base/parallel.cc base/cores.cc
// fuzz-sources: base/text.cc base/time.cc base/descriptor.cc formats/limits.cc
// fuzz-sources: formats/bytes/*.cc formats/text/*.cc formats/csv/*.cc formats/json/*.cc
// fuzz-sources: formats/values/*.cc formats/records.cc formats/landed.cc formats/format.cc
// fuzz-sources: base/fingerprint.cc base/call.cc formats/footer.cc formats/derived.cc
// fuzz-sources: formats/xml/*.cc store/object_store.cc
// fuzz-sources: store/ranges.cc
// fuzz-sources: formats/debezium/*.cc base/base64.cc base/json.cc
// fuzz-libraries: lib::expat lib::lzma OpenSSL::Crypto
// fuzz-libraries: BZip2::BZip2 Iconv::Iconv hwy::hwy lib::isal
// fuzz-libraries: zstd::libzstd_shared FastFloat::fast_float
#include <array>

#include "formats/convert/reader.h"
#include "formats/parquet/reader.h"
#include "formats/read_bytes.h"
#include "formats/xlsx/reader.h"
#include "formats/zip/reader.h"
#include "fuzz.h"

// These formats' bytes are parsed by libraries that are not built under the sanitisers.
namespace varve::formats {
// NOLINTBEGIN(performance-unnecessary-value-param)
OpenedFile open_parquet(StoredFile /*file*/, const ReadOptions& /*options*/) { std::abort(); }
OpenedFile open_xlsx(StoredFile /*file*/, const ReadOptions& /*options*/) { std::abort(); }
OpenedFile open_zip(StoredFile /*file*/, const ReadOptions& /*options*/) { std::abort(); }
OpenedFile open_converted(StoredFile /*file*/, const ReadOptions& /*options*/) { std::abort(); }
// NOLINTEND(performance-unnecessary-value-param)
}  // namespace varve::formats

void varve::fuzz(std::string_view input) {
  constexpr std::array kSuffixes = {"csv",    "tsv",   "json", "jsonl",
                                    "csv.gz", "jsonl", "csv",  "json"};
  const uint8_t choice = take_byte(input);
  formats::ReadOptions options;
  if ((choice & 7) >= 6)
    options = {.header_names = {{"id"}}, .known_names = {"id", "v"}, .records = "a.b"};
  // The seeds start with a digit for the usual options, and with a capital for one of these.
  const std::array<formats::ReadOptions, 8> others = {{
      {.format = "xml"},
      {.records = "r", .format = "xml"},
      {.records = "a.*", .format = "json"},
      {.format = "csv", .footer_rows = 2, .escape = "\\"},
      {.delimiter = "|~|", .format = "csv", .quote = "'", .keeps_quoted_empty = true},
      {.title_rows = 1, .format = "csv", .header = {"a", "b"}, .quote = ""},
      {.format = "fixed", .widths = {2, 3}},
      {.format = "jsonl", .footer_rows = 1},
  }};
  if ((choice & 0x40) != 0) options = others[choice & 7];
  if (choice == 'd') options = {.format = "jsonl", .is_debezium = true};

  const auto contents = formats::read_bytes(
      std::string(input), options.format.empty() ? kSuffixes[choice & 7] : options.format, options);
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
