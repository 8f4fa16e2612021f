// varve.lineage: for each column of each view, every column that it comes from, at any depth.
#include "query/relation.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "explain/calendar.h"
#include "query/derived/derived.h"
#include "query/lineage/tracer.h"
#include "query/resolve.h"

namespace varve::query {
namespace {

using duck::Cell;
using lineage::ColumnName;
using lineage::Inputs;
using lineage::Kind;
using lineage::same_name;
using lineage::Tracer;

// Finds the direct inputs of each column of the views, and of the vault's as far as a view reads
// them.
class Survey {
 public:
  explicit Survey(Scope& scope)
      : scope_(scope), vault_(vault_of(scope.tables())) {}

  Result<std::map<ColumnName, Inputs>> run() && {
    Tracer tracer = TRY(Tracer::open(std::bind_front(&Survey::look_up, this)));
    for (const config::View& view : scope_.workspace().config.views) {
      if (auto known = look_up(view.name.sql_schema(), view.name.sql_table(), {})) {
        queue_.push_back({*std::move(known), view.sql});
      }
    }
    while (!queue_.empty()) {
      const auto [known, sql] = std::move(queue_.back());
      queue_.pop_back();
      record(known.table, tracer.trace(sql, known.columns));
    }
    TRY(failure_);
    drop_uncounted_rows();
    return std::move(inputs_);
  }

 private:
  // A view's rows as such are of interest only where another view's column counts them.
  void drop_uncounted_rows() {
    std::set<ColumnName> counted;
    std::vector<ColumnName> reached;
    for (const auto& [column, inputs] : inputs_) {
      if (column.column != lineage::kAllRows) reached.push_back(column);
    }
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const lineage::Input& input : inputs_.at(reached[next])) {
        if (inputs_.contains(input.source) && counted.insert(input.source).second)
          reached.push_back(input.source);
      }
    }
    std::erase_if(inputs_, [&](const auto& one) {
      return one.first.column == lineage::kAllRows && !counted.contains(one.first);
    });
  }

  void record(const std::string& table, lineage::Traced traced) {
    if (traced.tables.empty()) traced.tables = {{{}, Kind::Constant}};
    traced.columns.push_back({std::string(lineage::kAllRows), traced.tables});
    for (lineage::OutputColumn& column : traced.columns) {
      add(column.inputs, traced.rows);
      std::ranges::stable_sort(column.inputs, {},
                               [](auto& one) { return !carries_values(one.kind); });
      inputs_.emplace(ColumnName{table, column.name}, std::move(column.inputs));
    }
  }

  [[nodiscard]] std::string name_of(const std::string& schema, const std::string& name) const {
    const auto is_it = [&](const config::TableName& own, std::string_view suffix) {
      return same_name(own.sql_schema(), schema) && same_name(own.sql_table().append(suffix), name);
    };
    for (const config::View& view : scope_.workspace().config.views) {
      if (is_it(view.name, "")) return view.name.text();
    }
    for (const config::Table& table : scope_.workspace().config.tables) {
      for (const View view : kViews) {
        if (is_it(table.name, view_suffix(view))) return table.name.text();
      }
    }
    return ascii_lower(schema + "/" + name);
  }

  // Returns nothing for a time that only running the query can tell.
  [[nodiscard]] std::optional<Instant> system_time_of(const Clause& system) const {
    if (system.form != Clause::AsOf) return scope_.times().system;
    const duck::TokenTree& tokens = system.first;
    const duck::Token last = tokens[tokens.size() - 1];
    return tokens.size() <= 2 && last.kind == duck::Token::String ? parse_instant(last.unquoted())
                                                                  : std::nullopt;
  }

  // At an earlier system time a table's columns have the names that they had then, and each leads
  // to the column that it is today.
  Status follow_renames(Tracer::Known& known, const std::string& name, const Clause& system) {
    const auto settings = scope_.workspace().config.table(known.table);
    if (!settings || name.ends_with(view_suffix(View::Audit))) return {};
    const auto table = TRY(scope_.open(**settings));
    const auto columns_at = [&](std::optional<Instant> time) {
      return columns_of(*table, **settings, {.system = Period::as_of(time)});
    };
    const auto listed = columns_at(scope_.times().system),
               asked = columns_at(system_time_of(system));
    const auto identity = [](const ShownColumn& one) { return one.life.last.identity; };
    for (std::string& column : known.columns) {
      const auto own = std::ranges::find(listed, column, &ShownColumn::name);
      if (own == listed.end()) continue;
      const auto then = std::ranges::find(asked, identity(*own), identity);
      if (then != asked.end()) column = then->name;
      if (column != own->life.last.name) known.renamed.emplace(column, own->life.last.name);
    }
    return {};
  }

  std::optional<Tracer::Known> look_up(const std::string& schema, const std::string& name,
                                       const Clause& system) {
    const auto fields = scope_.columns(schema, name);
    if (!fields) failure_ = fail(fields.error());
    if (!fields || !*fields) return {};
    Tracer::Known known{name_of(schema, name)};
    for (const duck::Field& field : **fields) known.columns.push_back(field.name);
    if (Status followed = follow_renames(known, name, system); !followed) failure_ = followed;

    const auto derived = std::ranges::find_if(vault_, [&](const Relation& one) {
      return same_name(one.schema, schema) && same_name(one.name, name);
    });
    if (derived != vault_.end()) {
      if (auto sql = derived->sql(scope_)) queue_.push_back({known, *std::move(sql)});
      vault_.erase(derived);
    }
    return known;
  }

  Scope& scope_;
  std::vector<Relation> vault_;  // These are the vault's relations that no view has named yet.
  std::vector<std::pair<Tracer::Known, std::string>> queue_;
  std::map<ColumnName, Inputs> inputs_;
  Status failure_;
};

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
    if (found != direct.end()) add(next, found->second, input.kind, input.steps);
  }
  return next;
}

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  const auto direct = TRY(Survey(scope).run());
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
