#include "table/mark.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::table {
namespace {

// It is followed by a load's system time, in the name of a counter of the log.
constexpr std::string_view kPinned = "varve.marked ";

std::string counter_of(const Mark::Pin& pin) { return fmt::format("{}{}", kPinned, pin.last_load); }

// A name is any text, so it is never part of a path.
std::string key_of(std::string_view name) {
  return fmt::format("{}{}.json", kMarksFolder, hash128(name).hex());
}

Json time_json(std::optional<Instant> time) { return time ? Json(format_instant(*time)) : Json(); }

Result<Mark> parse_mark(std::string_view text) {
  bool is_sound = true;
  const auto checked = [&]<class T>(const std::optional<T>& value) {
    is_sound &= value.has_value();
    return value.value_or(T());
  };
  const auto time = [&](const Json& json) {
    return json.is_null() ? std::optional<Instant>()
                          : checked(parse_instant(json.get<std::string>()));
  };
  const auto name = [&](const Json& json) {
    return checked(config::TableName::parse(json.get<std::string>()));
  };
  Result<Mark> read = read_json(text, [&](const Json& json) {
    Mark mark{json.at("name"), checked(time(json.at("system_time"))), time(json.at("valid_time")),
              json.at("user"), json.at("reason")};
    for (const Json& pin : json.at("tables")) {
      mark.pins.push_back({name(pin.at("name")),
                           pin.at("id"),
                           time(pin.at("last_load")).value_or(kBeginning),
                           {},
                           {},
                           pin.at("owner"),
                           pin.at("owner_column")});
      for (const auto& [column, type] : pin.at("key").items())
        mark.pins.back().key.emplace_back(column, checked(Type::parse(type.get<std::string>())));
      for (const auto& [column, parent] : pin.at("references").items())
        mark.pins.back().references.emplace_back(column, name(parent));
    }
    for (const Json& view : json.at("views"))
      mark.views.push_back({.name = name(view.at("name")), .sql = view.at("sql")});
    return mark;
  });
  if (read && is_sound) return read;
  return fail(storage_error("damaged-mark", "the mark cannot be read",
                            "copy this file back from a replica or a backup"));
}

Result<std::optional<Mark>> read_at(store::ObjectStore& history, const std::string& key) {
  const std::optional<std::string> text = TRY(history.get_if_present(key));
  if (!text) return std::nullopt;
  return parse_mark(*text).transform_error(
      [&](Error error) { return std::move(error).at(history.url(key)); });
}

}  // namespace

config::Table Mark::Pin::applied_to(config::Table today) const {
  today.name = table;
  today.semantics.key.clear();
  for (const auto& [column, type] : key) {
    today.semantics.key.push_back(column);
    const std::string present = today.resolve_alias(column);
    const auto declared = std::ranges::find(today.columns, fold_name(present),
                                            [](const auto& one) { return fold_name(one.first); });
    if (declared == today.columns.end())
      today.columns.emplace_back(present, type);
    else
      declared->second = type;
  }
  today.references = references;
  today.owner = owner;
  today.owner_column = owner_column;
  return today;
}

const Mark::Pin* Mark::pin_on(const Table& table) const {
  const auto found = std::ranges::find(pins, table.snapshot().metadata.id, &Pin::id);
  return found == pins.end() || found->id.empty() ? nullptr : &*found;
}

Json Mark::json() const {
  Json json = {{"name", name},
               {"system_time", format_instant(made)},
               {"valid_time", time_json(valid_time)},
               {"user", user},
               {"reason", reason},
               {"tables", Json::array()},
               {"views", Json::array()}};
  for (const Pin& pin : pins) {
    Json key = Json::object(), references = Json::object();
    for (const auto& [column, type] : pin.key) key[column] = type.name();
    for (const auto& [column, parent] : pin.references) references[column] = parent.text();
    json["tables"].push_back({{"name", pin.table.text()},
                              {"id", pin.id},
                              {"last_load", pin.id.empty() ? Json() : time_json(pin.last_load)},
                              {"key", key},
                              {"references", references},
                              {"owner", pin.owner},
                              {"owner_column", pin.owner_column}});
  }
  for (const config::View& view : views)
    json["views"].push_back({{"name", view.name.text()}, {"sql", view.sql}});
  return json;
}

Error mark_exists(const Mark& mark) {
  return usage_error(
      "mark-exists",
      fmt::format("the mark {} was made at {}", in_quotes(mark.name), format_instant(mark.made)),
      "a mark never changes; give this one another name");
}

Status write_mark(store::ObjectStore& history, const Mark& mark) {
  const Status written =
      history.put(key_of(mark.name), json_text(mark.json(), 2) + '\n', store::WriteMode::Create);
  if (written) return {};
  // A write whose answer was lost may have been made.
  const std::optional<Mark> found = read_mark(history, mark.name).value_or(std::nullopt);
  if (!found) return written;
  return found->json() == mark.json() ? Status() : fail(mark_exists(*found));
}

Result<std::optional<Mark>> read_mark(store::ObjectStore& history, std::string_view name) {
  return read_at(history, key_of(name));
}

Result<std::vector<Mark>> read_marks(store::ObjectStore& history) {
  std::vector<store::ObjectInfo> files = TRY(history.list(kMarksFolder, ""));
  std::erase_if(files, [](const auto& file) { return !file.key.ends_with(".json"); });
  std::vector<Mark> marks(files.size());
  const auto read = [&](size_t i) -> Status {
    marks[i] = TRY(read_at(history, files[i].key)).value_or(Mark());
    return {};
  };
  TRY(parallel_io(files.size(), read, history.concurrency()));
  std::erase_if(marks, [](const Mark& mark) { return mark.name.empty(); });
  std::ranges::sort(marks, {}, &Mark::made);
  return marks;
}

// A retention that is under way loses its commit to this one, and starts over.
Result<Mark::Pin> pin_last_load(Table& table, const config::Table& settings) {
  Mark::Pin pin{
      table.name(),   table.snapshot().metadata.id, table.last_load(), {}, settings.references,
      settings.owner, settings.owner_column};
  for (const std::string& column : settings.semantics.key)
    pin.key.emplace_back(column, settings.declared_type(column).value_or(Type()));
  if (pin.id.empty() || has_pin(table, pin)) return pin;
  TRY(table.commit({.operation = "mark",
                    .time = system_now(),
                    .counters = {{counter_of(pin), 1}},
                    .changes_data = false},
                   kForever));
  return pin;
}

bool has_pin(const Table& table, const Mark::Pin& pin) {
  return table.snapshot().metadata.id == pin.id &&
         table.snapshot().counters.contains(counter_of(pin));
}

Instant last_pinned_load(const Table& table) {
  Instant last = kBeginning;
  for (const auto& [name, version] : table.snapshot().counters) {
    if (name.starts_with(kPinned))
      last = std::max(last, parse_integer(name.substr(kPinned.size())).value_or(kForever));
  }
  return last;
}

}  // namespace varve::table
