// varve.lineage: for each column of each view, every column that it comes from, at any depth.
#include "query/relation.h"

#include "base/json.h"
#include "explain/calendar.h"
#include "query/lineage/survey.h"

namespace varve::query {
namespace {

using duck::Cell;
using lineage::ColumnName;
using lineage::Inputs;
using lineage::Kind;

struct Loaded {
  uint64_t files = 0;
  std::string last_file;
};

Result<Loaded> loaded_into(Scope& scope, const std::string& table) {
  const auto settings = scope.workspace().config.table(table);
  if (!settings || !(scope.may_read("files") || scope.may_read("last_file"))) return Loaded();
  const auto files = TRY(
      explain::loaded_files(*TRY(scope.open(**settings)), scope.times().system.value_or(kForever)));
  return Loaded{files.size(), files.empty() ? "" : files.back()};
}

// Returns the inputs of these inputs. What is unknown stays so.
Inputs further(const Inputs& inputs, const std::map<ColumnName, Inputs>& direct) {
  Inputs next;
  for (const lineage::Input& input : inputs) {
    const auto found = direct.find(input.source);
    if (found == direct.end()) continue;
    for (const lineage::Input& inner : found->second) {
      // As unknown, a table's rows would stand for each of its columns.
      const bool stays = input.kind == Kind::Unknown && inner.source.column == lineage::kAllRows;
      add(next, {&inner, 1}, stays ? Kind::Identity : input.kind, input.steps);
    }
  }
  return next;
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  const auto direct = TRY(lineage::survey(scope));
  std::map<std::string, Loaded> loaded;
  for (auto [column, inputs] : direct) {
    for (int depth = 1; !inputs.empty(); inputs = further(inputs, direct), ++depth) {
      for (const lineage::Input& input : inputs) {
        const auto& [table, name] = input.source;
        if (!loaded.contains(table)) loaded[table] = TRY(loaded_into(scope, table));
        in_memory.add({column.table, column.column, Cell::unless_empty(table),
                       Cell::unless_empty(name), kind_name(input.kind),
                       Cell::unless_empty(input.transformation()), json_text(input.steps), depth,
                       direct.contains(input.source), Cell::unless_zero(loaded[table].files),
                       Cell::unless_empty(loaded[table].last_file)});
      }
    }
  }
  return {};
}

}  // namespace

std::vector<Relation> lineage_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "lineage",
           .headings = {{"table_name"},
                        {"column_name"},
                        {"source_table"},
                        {"source_column"},
                        {"kind"},
                        {"transformation"},
                        {"steps", Type::Json},
                        {"depth", Type::Bigint},
                        {"source_is_view", Type::Boolean},
                        {"files", Type::Bigint},
                        {"last_file"}},
           .fill = fill}};
}

}  // namespace varve::query
