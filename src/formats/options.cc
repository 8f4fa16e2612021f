#include "formats/options.h"

#include "base/text.h"
#include "formats/text/encoding.h"
#include "formats/values/date_format.h"

namespace varve::formats {
namespace {

Status bad_option(std::string_view name, std::string_view value, std::string hint) {
  return fail(usage_error("bad-option", "`" + std::string(name) + "` cannot be " + in_quotes(value),
                          std::move(hint)));
}

}  // namespace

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
