#include "history/meaning.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "duck/tokens.h"
#include "history/identity.h"

namespace varve::history {
namespace {

// Names compare as the columns that they stand for: in no order, and through aliases.
std::set<std::string> name_set(std::span<const std::string> names, const config::Table& settings) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(fold_name(settings.resolve_alias(name)));
  return folded;
}

// A rule's tokens, with each column under its present name.
std::vector<std::string> plain_rule(std::string_view sql, const ColumnLives& columns) {
  const duck::Tokens tokens(sql);
  std::vector<std::string> plain;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool may_be_column = tokens[i].is_name() && !tokens[i + 1].is("(");
    plain.push_back(may_be_column ? fold_name(columns.present_name(tokens[i].unquoted()))
                                  : std::string(tokens[i].text));
  }
  return plain;
}

bool is_same_rule(std::string_view was, std::span<const Shape> shapes,
                  const config::Table& settings) {
  if (trim(was) == trim(settings.meaning.deleted)) return true;
  const ColumnLives columns(shapes, settings);
  return plain_rule(was, columns) == plain_rule(settings.meaning.deleted, columns);
}

Type type_today(const TableColumn& column, const config::Table& settings) {
  return settings.declared_type(settings.resolve_alias(column.name)).value_or(Type{});
}

// A commit's options, with its rules as they read under the present names.
Result<Json> plain_options(std::string_view text, const ColumnLives& columns) {
  return read_json(text, [&](Json options) {
    const auto make_plain = [&](Json& rule) {
      rule = plain_rule(rule.get<std::string>(), columns);
    };
    if (options.contains("skip_rows")) make_plain(options["skip_rows"]);
    if (options.contains("checks")) std::ranges::for_each(options["checks"], make_plain);
    return options;
  });
}

// Whether a file that loaded under the options `was` could load otherwise under `now`. A setting
// that only lets more through cannot do that, unless bad records were being left out.
bool reads_otherwise(const std::string& setting, const Json& was, const Json& now) {
  const Json before = was.value(setting, Json()), after = now.value(setting, Json());
  if (before == after) return false;
  const bool left_records_out = was.contains("max_bad_records");
  if (setting == "max_bad_records") return after < before;
  if (setting == "short_rows" || setting == "on_bad_value")
    return after.is_null() || left_records_out;
  if (setting != "checks" || left_records_out) return true;
  const auto is_new = [&](const Json& check) { return !std::ranges::contains(before, check); };
  return std::ranges::any_of(after, is_new);
}

}  // namespace

std::optional<std::string> changed_meaning(std::span<const Shape> shapes,
                                           const config::Table& settings) {
  // With no layout, no file is loaded that has a row.
  if (shapes.empty() || shapes.back().layouts.empty()) return {};
  const config::Meaning &was = shapes.back().meaning, &now = settings.meaning;
  const auto differ = [&](std::span<const std::string> a, std::span<const std::string> b) {
    return name_set(a, settings) != name_set(b, settings);
  };
  if (was.mode != now.mode) return "mode";
  if (differ(was.key, now.key)) return "key";
  if (differ({&was.time, 1}, {&now.time, 1})) return "time";
  if (differ({&was.sequence, 1}, {&now.sequence, 1})) return "sequence";
  if (!is_same_rule(was.deleted, shapes, settings)) return "deleted";
  if (differ(was.exclude, now.exclude)) return "exclude";
  if (was.timed_deliveries != now.timed_deliveries) return "valid_time";

  std::set<std::string> names;
  for (const TableColumn& column : shapes.back().columns) {
    if (!names.insert(fold_name(settings.resolve_alias(column.name))).second)
      return "aliases, which join two loaded columns";
    const Type type = type_today(column, settings);
    if (type == column.type || widens(column.type, type)) continue;
    return fmt::format("the type of {}, from {} to {}", in_quotes(column.name), column.type.name(),
                       type.name());
  }
  return {};
}

std::vector<std::string> alterations(const Shape& shape, const config::Table& settings) {
  std::vector<std::string> phrases;
  if (shape.layouts.empty()) return phrases;
  const auto note_rename = [&](const std::string& was) {
    const std::string name = settings.resolve_alias(was);
    if (name != was) phrases.push_back(in_quotes(was) + " is renamed to " + in_quotes(name));
    return name;
  };
  for (const TableColumn& column : shape.columns) {
    const std::string name = note_rename(column.name);
    if (const Type type = type_today(column, settings); widens(column.type, type))
      phrases.push_back(fmt::format("{} is widened to {}", in_quotes(name), type.name()));
  }
  std::ranges::for_each(shape.meaning.exclude, note_rename);
  if (trim(shape.meaning.deleted) != trim(settings.meaning.deleted))
    phrases.emplace_back("`deleted` is spelled anew");
  return phrases;
}

Result<std::vector<std::string>> changed_reading(const Table& table,
                                                 std::span<const LedgerEntry> ledger,
                                                 std::span<const Instant> loads,
                                                 const config::Table& settings) {
  constexpr const char* kSettings[] = {
      "skip_rows", "checks",   "short_rows",   "on_bad_value", "max_bad_records", "records",
      "delimiter", "encoding", "decimal_mark", "date_format",  "null_values"};
  std::string ending = settings.load_options() + "}";
  std::vector<std::string> changed;
  for (const LedgerEntry& entry : ledger) {
    // Years of commits have the same options, which need no parsing to compare.
    if (entry.kind != LedgerEntry::Commit || entry.detail.ends_with(ending)) continue;
    if (!std::ranges::binary_search(loads, entry.system_time)) continue;
    const std::string options = TRY(CommitDetail::from_json(entry.detail)).options;
    ending = options + "}";
    const ColumnLives columns(table.shapes(), settings);
    const Json was = TRY(plain_options(options, columns));
    const Json now = TRY(plain_options(settings.load_options(), columns));
    for (const char* setting : kSettings) {
      if (reads_otherwise(setting, was, now) && !std::ranges::contains(changed, setting))
        changed.emplace_back(setting);
    }
  }
  return changed;
}

}  // namespace varve::history
