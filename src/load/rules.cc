#include "load/rules.h"

#include <algorithm>
#include <ranges>

#include "base/origin.h"
#include "base/text.h"
#include "config/config.h"
#include "load/layouts.h"

namespace varve::load {
namespace {

using duck::Truth;

constexpr size_t kFirstCheck = 3;  // The checks follow skip_rows, deleted and truncated.

std::string or_false(const std::string& expression) {
  return expression.empty() ? "false" : expression;
}

Status failed(std::string_view code, const std::string& rule, std::string_view what) {
  return fail(data_error(std::string(code), "the rule " + in_quotes(rule) + std::string(what),
                         "mend the record in the file's next version, or the rule in varve.toml"));
}

}  // namespace

Result<Rules> Rules::compile(const config::Table& table) {
  Rules rules;
  rules.table_ = &table;
  const config::TableSemantics& semantics = table.semantics;
  if ((table.skip_rows + semantics.deleted + semantics.truncated).empty() && table.checks.empty())
    return rules;
  const auto in_config = [&](Error error) { return std::move(error).at(table.file, table.line); };

  std::vector<std::string> expressions = {or_false(table.skip_rows), or_false(semantics.deleted),
                                          or_false(semantics.truncated)};
  expressions.append_range(table.checks);
  std::vector<Column> as_mentioned;
  for (const std::string& expression : expressions) {
    std::vector<ColumnId>& mentioned = rules.mentioned_.emplace_back();
    for (auto& name : TRY(duck::Expressions::columns_in(expression).transform_error(in_config))) {
      const auto is_same = [&](const Column& c) {
        return ascii_lower(c.name) == ascii_lower(name);
      };
      const auto id = mentioned.emplace_back(std::ranges::find_if(as_mentioned, is_same) -
                                             as_mentioned.begin());
      if (id < as_mentioned.size()) continue;
      const std::string own = table.resolve_alias(name);
      rules.columns_.push_back({id, own, table.declared_type(own).value_or(Type{})});
      as_mentioned.push_back({id, std::move(name), rules.columns_.back().type});
    }
    if (rules.mentioned_.size() == 1) rules.skip_columns_ = rules.columns_.size();
    if (rules.mentioned_.size() == kFirstCheck) rules.deciding_columns_ = rules.columns_.size();
  }
  rules.expressions_ =
      TRY(duck::Expressions::compile(expressions, as_mentioned).transform_error(in_config));
  return rules;
}

Result<std::vector<Rules::Verdict>> Rules::judge(std::span<const std::string_view> rows) const {
  constexpr std::string_view kRaises = " raises an error for this record";
  const std::vector<Truth> truths = TRY(expressions_->evaluate(rows));
  const std::vector<std::string>& checks = table_->checks;
  std::vector<Verdict> verdicts(rows.size());
  const Truth* truth = truths.data();
  for (auto&& [verdict, row] : std::views::zip(verdicts, rows)) {
    const auto holds = [&](const std::string& rule) {
      if (*truth == Truth::Failed) verdict.status = failed("failed-rule", rule, kRaises);
      return *truth++ == Truth::True;
    };
    verdict.skipped = holds(table_->skip_rows);
    verdict.deleted = holds(table_->semantics.deleted);
    verdict.truncated = holds(table_->semantics.truncated);
    const auto is_kept = [&](ColumnId id) { return find_cell(row, kept_mark({id})).has_value(); };
    for (size_t i = 0; i < checks.size(); ++i, ++truth) {
      if (*truth == Truth::True || *truth == Truth::Null || !verdict.check ||
          std::ranges::any_of(mentioned_[kFirstCheck + i], is_kept))
        continue;
      verdict.check = *truth == Truth::Failed ? failed("failed-rule", checks[i], kRaises)
                                              : failed("failed-check", checks[i], " is false");
    }
  }
  return verdicts;
}

Status Rules::check_columns(const table::SchemaVersion& schema) const {
  // The columns of an ingested table come with its records, as under `evolve`.
  if (table_->evolve || schema.columns.empty() || schema.find(origin::kDataset) != nullptr ||
      !has_had_rows(schema))
    return {};
  for (const Column& column : columns_) {
    if (schema.find(column.name) != nullptr || table_->declared_type(column.name) ||
        std::ranges::contains(table_->semantics.exclude, fold_name(column.name), fold_name)) {
      continue;
    }
    std::vector<std::string> names;
    for (const Column& other : schema.columns) names.push_back(other.name);
    return fail(usage_error("bad-config",
                            "a rule mentions " + in_quotes(column.name) + ", which is not a column",
                            suggest(column.name, names, "the columns are: " + join(names)))
                    .at(table_->file, table_->line));
  }
  return {};
}

}  // namespace varve::load
