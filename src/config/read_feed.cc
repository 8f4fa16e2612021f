#include "config/read_feed.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/debezium.h"
#include "base/origin.h"
#include "base/text.h"

namespace varve::config {
namespace {

void read_settings(Section& section, Table& table) {
  TableSemantics& semantics = table.semantics;
  semantics.is_debezium = section.choice("envelope", {"none", "debezium"}) == "debezium";
  semantics.mode = parse_mode(section.choice("mode", {"snapshot", "changes", "append"},
                                             semantics.is_debezium ? "changes" : "snapshot"))
                       .value_or(Mode::Snapshot);
  semantics.key = section.texts("key");
  semantics.time = section.text("time");
  const Node* sequence = section.find("sequence");
  semantics.state_sequence(sequence != nullptr && sequence->kind == Node::List
                               ? section.texts("sequence")
                               : std::vector{section.text("sequence")});
  semantics.deleted = section.text("deleted");
  semantics.truncated = section.text("truncated");
  semantics.partial_updates = section.flag("partial_updates", false);
  semantics.unchanged_values = section.texts("unchanged_values");
  semantics.exclude = section.texts("exclude");
  semantics.timed_deliveries = section.choice("valid_time", {"day", "timestamp"}) == "timestamp";
  table.null_time_is_day = section.choice("null_time", {"refuse", "day"}) == "day";
  table.takes_equal_repeats =
      section.choice("on_repeated_key", {"refuse", "identical"}) == "identical";
  // Which columns a file of partial updates happens to have says nothing of the table's.
  table.evolve = section.choice("on_schema_change", {"refuse", "evolve"},
                                semantics.partial_updates ? "evolve" : "refuse") == "evolve";
}

// Settings may name a column by an alias; from here on it goes by its own name.
void resolve_aliases(Table& table) {
  const auto resolve = [&](std::string& name) { name = table.resolve_alias(trim(name)); };
  std::ranges::for_each(table.semantics.key, resolve);
  std::ranges::for_each(table.semantics.exclude, resolve);
  std::ranges::for_each(table.semantics.sequence, resolve);
  resolve(table.semantics.time);
}

void check_mode(const Table& table, Section& section) {
  const TableSemantics& semantics = table.semantics;
  const auto only_for = [&](std::string_view key, bool allowed, std::string_view modes) {
    if (allowed || !section.has(key)) return;
    section.reject(key,
                   fmt::format("'{}' has no meaning in {} mode", key, mode_name(semantics.mode)),
                   fmt::format("remove it, or set mode = {}", modes));
  };
  only_for("time", semantics.mode != Mode::Snapshot, R"("changes" or "append")");
  for (const char* key :
       {"sequence", "deleted", "truncated", "partial_updates", "unchanged_values", "envelope"})
    only_for(key, semantics.mode == Mode::Changes, R"("changes")");
  only_for("key", semantics.mode != Mode::Append || semantics.key.empty(), R"("changes")");
  only_for("on_repeated_key", semantics.mode != Mode::Append, R"("changes")");
  if (semantics.mode != Mode::Append && semantics.key.empty()) {
    section.reject("key", in_quotes(table.name.text()) + " has no key",
                   R"(add key = ["column"], or mode = "append" for a log that has none)");
  }
  if (table.null_time_is_day && semantics.time.empty() && !semantics.is_debezium) {
    section.reject("null_time", "'null_time' is about 'time', which is not set",
                   R"(add time = "column")");
  }
  for (const char* key : {"time", "sequence"}) {
    if (!semantics.is_debezium || !section.has(key)) continue;
    section.reject(key, fmt::format("Debezium's envelope gives the '{}'", key), "remove it");
  }
  if (semantics.timed_deliveries && table.parts > 1) {
    section.reject("parts", "each time specifier is its own delivery, so none has several parts",
                   "remove 'parts' or 'valid_time'");
  }
}

void check_columns(const Table& table, Section& section) {
  const TableSemantics& semantics = table.semantics;
  const auto check_kept = [&](std::string_view key, const std::string& column) {
    if (!std::ranges::contains(semantics.exclude, fold_name(column), fold_name)) return;
    section.reject(key, fmt::format("'{}' needs {}, which is excluded", key, in_quotes(column)),
                   "take it out of 'exclude'");
  };
  std::set<std::string> key_columns;
  for (const std::string& column : semantics.key) {
    check_kept("key", column);
    if (!column.empty() && key_columns.insert(fold_name(column)).second) continue;
    section.reject("key", "the key has a column that is empty or repeated", "name each one once");
  }
  if (std::ranges::contains(semantics.sequence, "_record", fold_name)) {
    section.reject("sequence", "nothing can follow '_record', since it leaves no tie",
                   "put it last in 'sequence'");
  }
  for (const std::string& column : semantics.ordering_columns()) {
    if (table.declared_type(column)) continue;
    const char* key = column == semantics.time ? "time" : "sequence";
    section.reject(key, fmt::format("the {} column {} has no type", key, in_quotes(column)),
                   "declare it under the table's 'columns'");
  }
  if (semantics.mode == Mode::Changes && semantics.time.empty() && !semantics.is_debezium)
    check_kept("mode", std::string(origin::kTime));
  const auto time = table.declared_type(semantics.time);
  if (time && time->kind != Type::Date && time->kind != Type::Timestamp) {
    section.reject("time", fmt::format("the time column is {}", time->name()),
                   "declare it as date or timestamp");
  }
}

void hide_ordering_columns(TableSemantics& semantics) {
  for (const std::string& column : semantics.ordering_columns()) {
    const auto is_it = [&](const std::string& name) {
      return fold_name(name) == fold_name(column);
    };
    if (std::erase_if(semantics.exclude, is_it) > 0) semantics.hidden.push_back(column);
  }
}

void open_envelope(Table& table) {
  TableSemantics& semantics = table.semantics;
  semantics.time = debezium::kTime;
  semantics.sequence = {std::string(debezium::kPosition)};
  semantics.in_file_order = true;
  semantics.hidden = {semantics.time, semantics.sequence.front(), std::string(debezium::kOp)};
  table.columns.emplace_back(semantics.time, Type{Type::Timestamp});
  table.reading.is_debezium = true;
  for (const std::string_view placeholder : debezium::kPlaceholders)
    table.reading.unchanged_values.emplace_back(placeholder);
}

}  // namespace

void read_semantics(Section& section, Table& table) {
  read_settings(section, table);
  resolve_aliases(table);
  check_mode(table, section);
  check_columns(table, section);
  hide_ordering_columns(table.semantics);
  table.reading.keeps_missing = table.semantics.partial_updates;
  table.reading.unchanged_values = table.semantics.unchanged_values;
  if (table.semantics.is_debezium) open_envelope(table);
}

}  // namespace varve::config
