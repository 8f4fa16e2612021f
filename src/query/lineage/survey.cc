#include "query/lineage/survey.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "query/derived/derived.h"
#include "query/lineage/tracer.h"
#include "query/resolve.h"

namespace varve::query::lineage {
namespace {

class Survey {
 public:
  explicit Survey(Scope& scope) : scope_(scope), vault_(vault_of(scope.tables())) {}

  Result<std::map<ColumnName, Inputs>> run(std::string_view also) && {
    Tracer tracer = TRY(Tracer::open(std::bind_front(&Survey::look_up, this)));
    for (const config::View& view : scope_.workspace().config.views) {
      if (auto known = look_up(view.name.sql_schema(), view.name.sql_table(), {})) {
        queue_.push_back({*std::move(known), view.sql});
      }
    }
    if (const auto name = config::TableName::parse(also))
      look_up(name->sql_schema(), name->sql_table(), {});
    while (!queue_.empty()) {
      const auto [known, sql] = std::move(queue_.back());
      queue_.pop_back();
      record(known.table, tracer.trace(sql, known.columns));
    }
    TRY(failure_);
    spell_out_unknowns();
    drop_uncounted_rows();
    return std::move(inputs_);
  }

 private:
  // "Any column of a view" becomes each of them, so that a path goes on through what the view
  // reads, and through nothing else of its tables.
  void spell_out_unknowns() {
    for (auto& [column, inputs] : inputs_) {
      Inputs spelled;
      for (const Input& input : inputs) {
        if (!input.means_any_column() || !inputs_.contains(input.source)) {
          spelled.push_back(input);
          continue;
        }
        const std::string& view = input.source.table;
        for (auto at = inputs_.lower_bound({view}); at != inputs_.end() && at->first.table == view;
             ++at) {
          if (at->first.column != kAllRows)
            spelled.push_back({at->first, Kind::Unknown, input.steps});
        }
      }
      inputs = std::move(spelled);
    }
  }

  // A view's rows as such are of interest only where another view's column counts them.
  void drop_uncounted_rows() {
    std::set<ColumnName> counted;
    std::vector<ColumnName> reached;
    for (const auto& [column, inputs] : inputs_) {
      if (column.column != kAllRows) reached.push_back(column);
    }
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const Input& input : inputs_.at(reached[next])) {
        if (inputs_.contains(input.source) && counted.insert(input.source).second)
          reached.push_back(input.source);
      }
    }
    std::erase_if(inputs_, [&](const auto& one) {
      return one.first.column == kAllRows && !counted.contains(one.first);
    });
  }

  void record(const std::string& table, Traced traced) {
    if (traced.tables.empty()) traced.tables = {{{}, Kind::Constant}};
    traced.columns.push_back({std::string(kAllRows), traced.tables});
    for (OutputColumn& column : traced.columns) {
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
    std::map<std::string, table::TableColumn> today;
    for (const ShownColumn& one : columns_at(scope_.times().system))
      today.emplace(one.name, one.life.last);
    std::map<ColumnId, std::string> names_then;
    for (const ShownColumn& one : columns_at(system_time_of(system)))
      names_then.emplace(one.life.last.identity, one.name);
    for (std::string& column : known.columns) {
      const auto own = today.find(column);
      if (own == today.end()) continue;
      const table::TableColumn& last = own->second;
      if (const auto then = names_then.find(last.identity); then != names_then.end())
        column = then->second;
      if (column != last.name) known.renamed.emplace(column, last.name);
    }
    return {};
  }

  std::optional<Tracer::Known> look_up(const std::string& schema, const std::string& name,
                                       const Clause& system) {
    const auto listed = scope_.listing(schema, name);
    if (!listed) failure_ = fail(listed.error());
    if (!listed || !*listed) return {};
    Tracer::Known known{name_of(schema, name)};
    for (const duck::Field& field : (*listed)->columns) known.columns.push_back(field.name);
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

}  // namespace

Result<std::map<ColumnName, Inputs>> survey(Scope& scope, std::string_view also) {
  return Survey(scope).run(also);
}

}  // namespace varve::query::lineage
