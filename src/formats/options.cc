#include "formats/options.h"

#include "base/text.h"
#include "base/zone.h"
#include "formats/format.h"
#include "formats/text/encoding.h"
#include "formats/values/date_format.h"

namespace varve::formats {
namespace {

Status bad_option(std::string_view name, std::string_view value, std::string hint) {
  return fail(usage_error("bad-option", "`" + std::string(name) + "` cannot be " + in_quotes(value),
                          std::move(hint)));
}

Status check_dialect(const ReadOptions& options) {
  const auto is_one_sign = [](const std::string& text) {
    return text.size() <= 1 && is_ascii(text) && text.find_first_of(" \r\n") == text.npos;
  };
  if (!is_one_sign(options.quote))
    return bad_option("quote", options.quote, R"(give one ASCII character, or "" for none)");
  if (!is_one_sign(options.escape))
    return bad_option("escape", options.escape, R"(give one ASCII character, such as '\')");
  if (options.delimiter.find_first_of("\r\n" + options.quote + options.escape) !=
      std::string::npos) {
    return bad_option("delimiter", options.delimiter,
                      R"(give text with no line end, quote or escape in it, such as ";" or "\t")");
  }
  return {};
}

Status check_date_format(std::string_view name, const std::string& format) {
  if (format.empty() || is_date_format(format)) return {};
  return bad_option(name, format,
                    R"(give a strptime format with a year, such as "%d/%m/%Y", or one of )"
                    "epoch_s, epoch_ms, epoch_us and epoch_days");
}

}  // namespace

Status check_options(const ReadOptions& options) {
  TRY(check_dialect(options));
  if (!options.encoding.empty() && !make_decoder(choose_encoding({}, options.encoding))) {
    return bad_option("encoding", options.encoding,
                      R"(give a name such as "utf-8", "utf-16", "windows-1252" or "shift_jis")");
  }
  if (!options.decimal_mark.empty() && options.decimal_mark != "." && options.decimal_mark != ",") {
    return bad_option("decimal_mark", options.decimal_mark, R"(give "." or ",")");
  }
  TRY(check_date_format("date_format", options.date_format));
  for (const auto& [column, spelling] : options.spellings)
    TRY(check_date_format("format", spelling.format));
  if (!options.time_zone.empty() && !TimeZone::find(options.time_zone)) {
    return bad_option("time_zone", options.time_zone,
                      R"(give a name from the tz database, such as "America/New_York")");
  }
  if (!options.format.empty() && !file_type(options.format)) {
    return bad_option("format", options.format,
                      "give one of " + join(usual_suffixes()) + "; `convert` reads any other");
  }
  return {};
}

}  // namespace varve::formats
