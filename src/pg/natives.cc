#include "pg/natives.h"

#include "pg/values/input.h"
#include "pg/values/intervals.h"
#include "pg/values/json.h"
#include "pg/values/moments.h"
#include "pg/values/numeric.h"
#include "pg/values/patterns.h"
#include "pg/values/regex.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

Result<std::string> zone_name(std::string_view text) { return TRY(Zone::find(text)).name; }

Result<std::string> trim_scale(std::string_view text) {
  return TRY(Numeric::parse(text)).trimmed().text();
}

}  // namespace

std::vector<duck::ScalarFunction> native_functions() {
  using duck::make_function;
  return {
      make_function("pg_input", read_value),
      make_function("pg_format_type", format_type),

      make_function("pg_calculate", calculate),
      make_function("pg_apply", apply_function),
      make_function("pg_round", round_numeric),
      make_function("pg_trim_scale", trim_scale),
      make_function("pg_float_digits", float_as_numeric),
      make_function("pg_float_text", float_text),

      make_function("pg_zone", zone_name),
      make_function("pg_interval_text", interval_text),
      make_function("pg_interval_part", interval_part),
      make_function("pg_scale_interval", scale_interval),
      make_function("pg_sum_intervals", sum_intervals),
      make_function("pg_bin", bin),
      make_function("pg_justify", justify),
      make_function("pg_moment_to_char", moment_to_char),
      make_function("pg_moment_from_char", moment_from_char),
      make_function("pg_interval_to_char", interval_to_char),
      make_function("pg_number_to_char", number_to_char),
      make_function("pg_float_to_char", float_to_char),

      make_function("pg_substring", substring),
      make_function("pg_reverse", reversed),
      make_function("pg_initcap", initcap),
      make_function("pg_split", split_text),
      make_function("pg_split_part", split_part),
      make_function("pg_join", join_texts),
      make_function("pg_like_escape", like_escape),
      make_function("pg_size_text", size_text),
      make_function("pg_keywords", reserved_words),
      make_function("pg_quote_ident", quote_ident),
      make_function("pg_quote_literal", quote_literal),
      make_function("pg_format", format_text),
      make_function("pg_array_text", array_text),
      make_function("pg_array_items", array_items),
      make_function("pg_record_text", record_text),

      make_function("pg_regex_matches", regex::matches),
      make_function("pg_regex_count", regex::count),
      make_function("pg_regex_split", regex::split_at),
      make_function("pg_regex_replace", regex::replace),
      make_function("pg_regex_groups", regex::groups),
      make_function("pg_regex_from_similar", regex::from_similar),

      make_function("pg_jsonb", json::canonical),
      make_function("pg_json_quote", json::quote),
      make_function("pg_json_pretty", json::pretty),
      make_function("pg_json_type", json::type_name),
      make_function("pg_json_text", json::as_text),
      make_function("pg_json_scalar", json::scalar),
      make_function("pg_json_member", json::member),
      make_function("pg_json_item", json::item),
      make_function("pg_json_at", json::at_path),
      make_function("pg_json_keys", json::keys),
      make_function("pg_json_values", json::values),
      make_function("pg_json_contains", json::contains),
      make_function("pg_json_count_present", json::count_present),
      make_function("pg_json_concatenate", json::concatenated),
      make_function("pg_json_without_keys", json::without_keys),
      make_function("pg_json_without_item", json::without_item),
      make_function("pg_json_without_path", json::without_path),
      make_function("pg_json_without_nulls", json::without_nulls),
      make_function("pg_json_with_path", json::with_path),
  };
}

}  // namespace varve::pg
