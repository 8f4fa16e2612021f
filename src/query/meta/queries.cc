// varve.queries: who ran what through a server, and what was refused.
#include "query/meta/queries.h"

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "query/relation.h"
#include "store/retry.h"

namespace varve::query {
namespace {

using duck::Cell;

constexpr int kFormat = 1;

// These read members that are left out when they are empty, and are then NULL.
Cell text_cell(const Json& entry, const char* member) {
  return Cell::unless_empty(entry.value(member, ""));
}

Cell time_cell(const Json& entry, const char* member) {
  return parse_instant(entry.value(member, ""));
}

std::vector<Cell> cells_of(const Json& entry) {
  return {time_cell(entry, "started"),
          text_cell(entry, "user"),
          text_cell(entry, "query"),
          text_cell(entry, "outcome"),
          text_cell(entry, "code"),
          text_cell(entry, "message"),
          entry.value("rows", int64_t{0}),
          static_cast<double>(entry.value("microseconds", int64_t{0})) / kSecond,
          entry.contains("parameters") ? Cell(json_text(entry["parameters"])) : std::nullopt,
          time_cell(entry, "valid_time"),
          time_cell(entry, "system_time"),
          text_cell(entry, "file"),
          text_cell(entry, "endpoint"),
          text_cell(entry, "client"),
          text_cell(entry, "application"),
          text_cell(entry, "mark")};
}

Status add_line(std::string_view line, duck::InMemoryTable& in_memory) {
  return TRY(read_json(line, [&](const Json& entry) -> Status {
    if (entry.at("format").get<int>() > kFormat) {
      return fail(data_error("newer-format", "a later Varve wrote this log", "upgrade Varve"));
    }
    in_memory.add(cells_of(entry));
    return {};
  }));
}

// A server may be replacing the segment as it is read.
Result<std::string> read_segment(store::ObjectStore& store, const std::string& key) {
  for (store::Retries retries;;) {
    auto text = store.get_if_present(key);
    if (text) return std::move(*text).value_or("");
    if (text.error().kind != ErrorKind::Conflict || !retries.wait()) return fail(text.error());
  }
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  store::ObjectStore& store = *scope.workspace().history;
  auto segments = TRY(store.list(kQueryLogFolder, ""));
  std::erase_if(segments, [](const auto& object) { return !object.key.ends_with(".jsonl"); });
  Turns turns;
  const auto add_segment = [&](size_t i) -> Status {
    const Turns::Turn turn(turns, i);
    const auto text = read_segment(store, segments[i].key);
    turn.wait();
    if (!text) return fail(text.error());
    for (const std::string_view line : split(*text, '\n')) {
      if (line.empty()) continue;
      Status added = add_line(line, in_memory);
      if (!added) return fail(std::move(added).error().at(store.url(segments[i].key)));
    }
    return {};
  };
  return parallel_io(segments.size(), add_segment, store.concurrency());
}

}  // namespace

std::string LoggedQuery::line() const {
  Json entry = {{"format", kFormat},
                {"started", format_instant(started)},
                {"microseconds", elapsed},
                {"rows", rows}};
  const auto add = [&](const char* member, const std::string& text) {
    if (!text.empty()) entry[member] = text;
  };
  add("user", user);
  add("query", sql);
  for (const auto& value : parameters) entry["parameters"].push_back(value ? Json(*value) : Json());
  if (valid_time) add("valid_time", format_instant(*valid_time));
  if (system_time) add("system_time", format_instant(*system_time));
  add("mark", mark);
  add("outcome", outcome);
  add("code", code);
  add("message", message);
  add("file", file);
  add("endpoint", endpoint);
  add("client", client);
  add("application", application);
  return json_text(entry) + "\n";
}

std::vector<Relation> queries_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "queries",
           .headings = {{"started", Type::Timestamp},
                        {"user_name"},
                        {"query"},
                        {"outcome"},
                        {"code"},
                        {"message"},
                        {"rows", Type::Bigint},
                        {"seconds", Type::Double},
                        {"parameters", Type::Json},
                        {"valid_time", Type::Timestamp},
                        {"system_time", Type::Timestamp},
                        {"file"},
                        {"endpoint"},
                        {"client"},
                        {"application"},
                        {"mark"}},
           .fill = fill}};
}

}  // namespace varve::query
