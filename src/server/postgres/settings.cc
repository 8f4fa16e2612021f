#include "server/postgres/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "pg/translate.h"
#include "pg/values/input.h"

namespace varve::server::postgres {
namespace {

// It is spelled as SHOW spells it, and is empty if the value is not accepted.
using Value = std::optional<std::string>;

constexpr size_t kLongestValue = 256;
constexpr size_t kMostOwn = 100;

bool is_among(std::string_view value, std::initializer_list<std::string_view> spellings) {
  return std::ranges::contains(spellings, ascii_lower(value));
}

Value any_text(std::string_view value) { return std::string(value); }

Value a_time(std::string_view value) {
  if (is_among(value, {"", "now"})) return "";
  return parse_instant(value).transform(format_instant);
}

std::optional<Duration> timeout_of(std::string_view value) {
  if (value == "0") return 0;
  if (value.ends_with("min")) value.remove_suffix(2);
  return parse_duration(std::string(value) + (parse_integer(value) ? "ms" : ""));
}

Value a_timeout(std::string_view value) { return timeout_of(value) ? Value(value) : std::nullopt; }

Value a_switch(std::string_view value) {
  return pg::read_truth(value).transform([](bool on) { return std::string(on ? "on" : "off"); });
}

std::vector<std::string> schemas_of(std::string_view path) {
  std::vector<std::string> schemas;
  for (const std::string_view part : split(path, ',')) {
    std::string schema(trim(part));
    std::erase(schema, '"');
    if (!schema.empty() && schema != "$user") schemas.push_back(std::move(schema));
  }
  return schemas;
}

Value a_path(std::string_view value) { return join(schemas_of(value)); }

Value an_encoding(std::string_view value) {
  if (is_among(value, {"utf8", "utf-8", "'utf-8'", "unicode"})) return "UTF8";
  return is_among(value, {"sql_ascii"}) ? Value("SQL_ASCII") : std::nullopt;
}

Value iso_dates(std::string_view value) {
  return ascii_lower(value).starts_with("iso") ? Value("ISO, YMD") : std::nullopt;
}

// A number counts hours east, and UTC+3 or +03:00 counts them west, as in PostgreSQL.
Value a_zone(std::string_view value) {
  const auto east = parse_integer(value.substr(value.starts_with('+') ? 1 : 0));
  const auto zone = pg::Zone::find(east ? fmt::format("{:+}", -*east) : std::string(value));
  // PostgreSQL would take the likes of CET for a zone that has summer time.
  const bool is_abbreviation =
      zone && zone->name != "UTC" && !value.contains('/') && !is_digit(value.back());
  return zone && !is_abbreviation ? Value(zone->name) : std::nullopt;
}

Value a_dialect(std::string_view value) {
  const std::string name = ascii_lower(value);
  return std::ranges::contains(config::kDialects, name) ? Value(name) : std::nullopt;
}

struct Setting {
  std::string_view name;
  std::string_view initial;
  bool reported = false;
  // It is null if the setting can only be set to its present value.
  Value (*read)(std::string_view) = nullptr;
  std::string_view wanted;
};

constexpr std::string_view kTimeWanted = "an ISO 8601 date or timestamp, or DEFAULT for now";

constexpr Setting kSettings[] = {
    {"application_name", "", true, any_text},
    {"bytea_output", "hex"},
    {"client_encoding", "UTF8", true, an_encoding, "UTF8"},
    {"client_min_messages", "notice", false, any_text},
    {"DateStyle", "ISO, YMD", true, iso_dates, "ISO"},
    {"default_table_access_method", "heap"},
    {"default_transaction_isolation", "read committed"},
    {"default_transaction_read_only", "off", true, a_switch, "on or off"},
    {"extra_float_digits", "1", false, any_text},
    {"idle_in_transaction_session_timeout", "0", false, any_text},
    {"in_hot_standby", "off", true},
    {"integer_datetimes", "on", true},
    {"IntervalStyle", "postgres", true},
    {"is_superuser", "off", true},
    {"jit", "off", false, a_switch, "on or off"},
    {"lc_collate", "C"},
    {"lc_ctype", "C.UTF-8"},
    {"lock_timeout", "0", false, any_text},
    {"max_identifier_length", "63"},
    {"max_index_keys", "32"},
    {"role", "none"},
    {"search_path", "public", false, a_path},
    {"server_encoding", "UTF8", true},
    {"server_version", pg::kServerVersion, true},
    {"server_version_num", "140000"},
    {"session_authorization", ""},
    {"standard_conforming_strings", "on", true},
    {"statement_timeout", "0", false, a_timeout, "milliseconds, or a length such as '30s'"},
    {"TimeZone", "UTC", true, a_zone, "a name such as 'Europe/Paris', or whole hours"},
    {"transaction_isolation", "read committed"},
    {"transaction_read_only", "off", false, a_switch, "on or off"},
    {"varve.dialect", "duckdb", false, a_dialect, "duckdb or postgresql"},
    {"varve.mark", "", false, any_text},
    {"varve.system_time", "", false, a_time, kTimeWanted},
    {"varve.valid_time", "", false, a_time, kTimeWanted},
    {"work_mem", "4MB", false, any_text},
};

const Setting* find_setting(std::string_view name) {
  const auto* found = std::ranges::find_if(kSettings, [&](const Setting& one) {
    return one.name.size() == name.size() &&
           (one.name == name || ascii_lower(one.name) == ascii_lower(name));
  });
  return found == std::end(kSettings) ? nullptr : found;
}

bool is_own(const std::string& name) { return name.contains('.') && !name.starts_with("varve."); }

Error unknown_setting(std::string_view name) {
  std::vector<std::string> names;
  for (const Setting& setting : kSettings) names.emplace_back(setting.name);
  return usage_error("not-allowed", in_quotes(name) + " is not a setting here",
                     suggest(name, names, "SHOW ALL lists the settings"));
}

}  // namespace

Settings::Settings() {
  for (const Setting& setting : kSettings) values_.emplace_back(setting.initial);
}

Status Settings::set(std::string_view name, std::string_view value) {
  const Setting* setting = find_setting(name);
  if (const std::string lower = ascii_lower(name); is_own(lower)) {
    const bool has_room = own_.size() < kMostOwn || own_.contains(lower);
    if (has_room && name.size() + value.size() <= kLongestValue)
      return own_[lower] = value, Status();
    return fail(usage_error("bad-setting", "there is no room for " + in_quotes(name),
                            "set fewer, or shorter ones"));
  }
  if (setting == nullptr) return fail(unknown_setting(name));
  Value taken;
  if (setting->read != nullptr) {
    taken = setting->read(trim(value));
  } else if (is_among(value, {ascii_lower(setting->initial)})) {
    taken = setting->initial;
  }
  if (!taken || taken->size() > kLongestValue) {
    return fail(usage_error("bad-setting",
                            fmt::format("{} cannot be {}", setting->name, in_quotes(value)),
                            setting->read == nullptr ? "it is always " + in_quotes(setting->initial)
                            : taken                  ? "give a shorter value"
                                                     : fmt::format("give {}", setting->wanted)));
  }
  values_[setting - kSettings] = *std::move(taken);
  return {};
}

Result<std::string> Settings::get(std::string_view name) const {
  if (const Setting* setting = find_setting(name)) return values_[setting - kSettings];
  if (const auto own = own_.find(ascii_lower(name)); own != own_.end()) return own->second;
  return fail(unknown_setting(name));
}

Settings::Named Settings::all() const {
  Named named;
  for (size_t i = 0; i < values_.size(); ++i) named.emplace_back(kSettings[i].name, values_[i]);
  return named;
}

Settings::Named Settings::reported() const {
  Named named;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (kSettings[i].reported) named.emplace_back(kSettings[i].name, values_[i]);
  }
  return named;
}

query::Times Settings::times() const {
  return {parse_instant(*get("varve.valid_time")), parse_instant(*get("varve.system_time")),
          *get("varve.mark")};
}

std::vector<std::string> Settings::search_path() const { return schemas_of(*get("search_path")); }

pg::Zone Settings::zone() const { return *pg::Zone::find(*get("TimeZone")); }

Duration Settings::statement_timeout() const { return *timeout_of(*get("statement_timeout")); }

}  // namespace varve::server::postgres
