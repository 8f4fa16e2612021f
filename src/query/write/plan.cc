#include "query/write/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "worker/allow_list.h"

namespace varve::query {
namespace {

Status find_set_columns(WritePlan& plan, std::span<const std::string> visible) {
  for (const auto& name : plan.statement.columns) {
    const auto found = std::ranges::find_if(plan.all, [&](size_t i) {
      return fold_name(plan.columns[i].name) == fold_name(name) &&
             std::ranges::contains(visible, plan.columns[i].name);
    });
    if (found == plan.all.end()) {
      return fail(write_error("there is no column " + in_quotes(name),
                              suggest(name, visible, "DESCRIBE shows a table's columns")));
    }
    if (std::ranges::contains(plan.set, *found)) {
      return fail(write_error(in_quotes(name) + " is set twice", "name it once"));
    }
    if (plan.is(WriteStatement::Update) && std::ranges::contains(plan.key, *found)) {
      return fail(
          write_error("an UPDATE cannot change the key", "DELETE the row and INSERT another"));
    }
    plan.set.push_back(*found);
  }
  if (plan.is(WriteStatement::Insert) && plan.set.empty()) plan.set = plan.all;
  return {};
}

Status check_writable(const WritePlan& plan) {
  for (const size_t i : plan.written()) {
    if (!plan.grants_writing(i).empty()) continue;
    return fail(worker::not_allowed(
        plan.is(WriteStatement::Update)
            ? "you may not write " + in_quotes(plan.columns[i].name)
            : fmt::format("{} needs a grant to write every column", plan.statement.verb_name()),
        "a grant's `write` names the columns, and the grant must show the key"));
  }
  return {};
}

}  // namespace

bool WritePlan::is_named(size_t position, std::string_view name) const {
  return !name.empty() && columns[position].is_named(name);
}

std::vector<size_t> WritePlan::grants_writing(size_t position) const {
  std::vector<size_t> writing;
  for (size_t g = 0; g < policy->grants().size(); ++g) {
    const config::Grant& grant = *policy->grants()[g];
    const auto shows = [&](size_t i) {
      return policy->reveals(grant, columns[i].life) == config::Mask::Plain;
    };
    if (policy->writes(grant, columns[position].life) && std::ranges::all_of(key, shows)) {
      writing.push_back(g);
    }
  }
  return writing;
}

Result<WritePlan> plan_write(QueryContext& context, const config::Table& settings,
                             const WriteStatement& statement) {
  const table::Workspace& workspace = context.session_state().workspace();
  WritePlan plan{statement, settings, TRY(context.open(settings))};
  if (context.user() != nullptr)
    plan.policy.emplace(workspace.config, *context.user(), settings, *plan.table);
  plan.now = workspace.clock();
  plan.columns = columns_of(*plan.table, settings, {});
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    // The write's own load takes a widening that is still to come, so no value is rounded before
    // it.
    ShownColumn& column = plan.columns[i];
    const Type declared =
        settings.declared_type(settings.resolve_alias(column.name)).value_or(Type{});
    if (widens(column.type, declared)) column.type = declared;

    const auto is_it = [&](const std::string& name) { return plan.is_named(i, name); };
    const bool is_key = std::ranges::any_of(settings.semantics.key, is_it);
    if (is_key) plan.key.push_back(i);
    if (is_key || !origin::is_column(fold_name(plan.columns[i].name))) plan.all.push_back(i);
  }
  std::vector<std::string> visible;
  for (const auto& column : TRY(context.columns({.table = &settings}, {})))
    visible.push_back(column.name);
  TRY(find_set_columns(plan, visible));
  if (plan.policy) TRY(check_writable(plan));
  return plan;
}

}  // namespace varve::query
