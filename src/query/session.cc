#include "query/session.h"

#include "duck/errors.h"
#include "duck/token_tree.h"
#include "query/binder.h"
#include "query/policy/grants.h"
#include "query/statement.h"
#include "query/write/records.h"
#include "query/write/write.h"

namespace varve::query {
namespace {

using duck::TokenTree;
using Context = std::shared_ptr<QueryContext>;

// Calls `use` with a new context, under the query's limit and cancel.
template <class Use>
std::invoke_result_t<Use, Context> in_context(std::shared_ptr<SessionState> state,
                                              const Options& options, const Use& use) {
  const auto context = std::make_shared<QueryContext>(std::move(state), options);
  const CallScope scope(context->call());
  return context->start().and_then([&] { return use(context); }).transform_error([&](Error error) {
    return context->with_cause(std::move(error));
  });
}

class BoundRows final : public duck::Rows {
 public:
  BoundRows(const Context& context, const Times& times)
      : context_(context), binder_(context, times, StatementBinder::Purpose::Run) {}

  Status start(const TokenTree& sql) {
    rows_ = TRY(binder_.run(sql));
    return {};
  }

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return rows_->fields(); }

  Result<std::optional<duck::Batch>> next() override {
    TRY(context_->watchdog().check());
    auto batch = rows_->next();
    if (!batch) return fail(context_->with_cause(std::move(batch).error()));
    // An interrupted stream can look like one that has ended.
    if (!*batch) TRY(context_->watchdog().check());
    return batch;
  }

 private:
  Context context_;
  StatementBinder binder_;
  std::unique_ptr<duck::Rows> rows_;
};

// Returns null for a table that the owner made with SQL, which is DuckDB's to write.
Result<const Entry*> target_of(const QueryContext& context,
                               const std::optional<WriteStatement>& statement) {
  if (!statement) return nullptr;
  const Entry* entry = context.find(statement->schema, statement->name, context.options().times);
  if (entry != nullptr || context.user() == nullptr) return entry;
  return fail(context.unknown_table(statement->schema, statement->name, context.options().times));
}

// This matters for the owner, who may otherwise send several statements.
Status check_writes_come_alone(const QueryContext& context, const TokenTree& sql) {
  const auto statements = sql.statements();
  if (statements.size() == 1) return {};
  for (const TokenTree& one : statements) {
    if (TRY(target_of(context, read_write(one))) != nullptr)
      return fail(write_error("a write must be the only statement", "send it alone"));
  }
  return {};
}

Answer answer_of(Written written) {
  auto count = std::make_unique<duck::InMemoryTable>(
      std::vector<duck::InMemoryTable::Heading>{{"count", Type::Bigint}});
  count->add({written.rows});
  return {std::move(count), std::move(written)};
}

StatementBinder describer(const Context& context) {
  return {context, context->options().times, StatementBinder::Purpose::Describe};
}

Result<Answer> answer(const Context& context, const TokenTree& sql) {
  const Times& times = context->options().times;
  if (context->user() == nullptr) TRY(check_writes_come_alone(*context, sql));
  const auto statement = read_write(sql);
  if (const Entry* target = TRY(target_of(*context, statement))) {
    return write(context, *target, *statement, times).transform(answer_of);
  }
  auto rows = std::make_unique<BoundRows>(context, times);
  const Status started = rows->start(sql);
  if (started) return Answer{std::move(rows)};
  // The tables may have held only the columns that the query names. With all, DuckDB can suggest
  // one.
  const auto is_of_column = [](const auto& outcome) {
    return !outcome && outcome.error().sqlstate == sqlstate::kUnknownColumn;
  };
  if (is_of_column(started)) {
    if (const auto whole = describer(context).fields(sql); is_of_column(whole))
      return fail(whole.error());
  }
  return fail(started.error());
}

Result<std::vector<duck::Field>> fields_of(const Context& context, const TokenTree& sql) {
  if (TRY(target_of(*context, read_write(sql))) != nullptr) return {};
  return describer(context).fields(sql);
}

// Calls `use` with the statement made ready. With `fill`, parameters that are not given are NULL.
template <class Use>
std::invoke_result_t<Use, TokenTree> with_statement(const Context& context, std::string_view given,
                                                    bool fill, const Use& use) {
  const Options& options = context->options();
  StatementBinder scope = describer(context);
  auto [sql, parameters] =
      options.compose
          ? TRY(options.compose(scope))
          : Composed{options.tells_places ? TokenTree::written(given) : TokenTree(given),
                     options.parameters};
  if (fill) parameters.resize(std::max(parameters.size(), TRY(count_parameters(sql))));
  for (const Parameter& parameter : parameters) context->values.push_back(parameter.text);

  // Of several statements, the first would have run by the time that a later one is refused.
  if (parameters.empty() || sql.find(0, {";"}) + 1 >= sql.size()) {
    auto outcome = use(TRY(ready_statement(sql, parameters)));
    const auto takes_no_placeholder = [](const Error& error) {
      return error.sqlstate == sqlstate::kSyntax || error.sqlstate == sqlstate::kNotSupported ||
             duck::is_unbound(error) || error.code == "bad-temporal-clause";
    };
    if (outcome || parameters.empty() || !takes_no_placeholder(outcome.error())) return outcome;
  }
  return use(TRY(ready_statement(sql, parameters, Passing::Spelled)));
}

Result<std::vector<duck::Field>> infer_parameters(const Context& context, std::string_view sql) {
  const auto infer = [&](TokenTree statement) -> Result<std::vector<duck::Field>> {
    const auto write = read_write(statement);
    if (const Entry* target = TRY(target_of(*context, write))) {
      if (target->table == nullptr || !write->fault) return {};
      statement = asked_sql(TRY(plan_write(*context, *target->table, *write)));
    }
    return describer(context).fields(statement, worker::Job::InferParameters);
  };
  std::vector<duck::Field> types = TRY(with_statement(context, sql, true, infer));
  types.resize(context->values.size());
  for (const size_t number : context->time_placeholders)
    types[number - 1] = duck::field_of({.type = {Type::Timestamp}});
  return types;
}

Result<std::vector<ResultColumn>> columns_in(const Context& context,
                                             const config::TableName& table) {
  const Times& times = context->options().times;
  const Entry* entry = context->find(table.sql_schema(), table.sql_table(), times);
  if (entry == nullptr || entry->table == nullptr)
    return fail(context->unknown_table(table.sql_schema(), table.sql_table(), times));
  return context->columns(*entry, TRY(context->selection_at(*entry, times)));
}

}  // namespace

Result<std::unique_ptr<Session>> Session::open(table::Workspace workspace, Settings settings) {
  auto session_state = TRY(SessionState::open(std::move(workspace), settings, nullptr));
  return std::unique_ptr<Session>(new Session(std::move(settings), std::move(session_state)));
}

Status Session::reload(table::Workspace workspace) {
  auto session_state =
      TRY(SessionState::open(std::move(workspace), settings_, this->session_state().get()));
  TRY(check_all_grants(*session_state));
  const std::scoped_lock lock(mutex_);
  session_state_.swap(session_state);
  return {};
}

Status Session::check_grants() const { return check_all_grants(*session_state()); }

std::shared_ptr<SessionState> Session::session_state() const {
  const std::scoped_lock lock(mutex_);
  return session_state_;
}

std::shared_ptr<const table::Workspace> Session::workspace() const {
  const auto current = session_state();
  return {current, &current->workspace()};
}

Result<Answer> Session::run(std::string_view sql, const Options& options) const {
  return in_context(session_state(), options, [&](const Context& context) {
    return with_statement(context, sql, false, std::bind_front(answer, context));
  });
}

Result<Description> Session::describe(std::string_view sql, const Options& options) const {
  return in_context(session_state(), options, [&](const Context& context) -> Result<Description> {
    auto fields = TRY(with_statement(context, sql, true, std::bind_front(fields_of, context)));
    return Description{std::move(fields), context->values.size()};
  });
}

Result<std::vector<duck::Field>> Session::parameter_types(std::string_view sql,
                                                          const Options& options) const {
  return in_context(session_state(), options,
                    [&](const Context& context) { return infer_parameters(context, sql); });
}

Status Session::consult(const Options& options, const std::function<Status(Scope&)>& use) const {
  return in_context(session_state(), options, [&](const Context& context) {
    StatementBinder scope = describer(context);
    return use(scope);
  });
}

void Session::sweep() const { session_state()->sweep(); }

Result<std::vector<ResultColumn>> Session::columns(const config::TableName& table,
                                                   const Options& options) const {
  return in_context(session_state(), options,
                    [&](const Context& context) { return columns_in(context, table); });
}

Result<std::vector<Listed>> Session::catalog(const Options& options) const {
  return in_context(session_state(), options, [](const Context& context) {
    return describer(context).catalog().transform(
        [](std::span<const Listed> all) { return std::vector(std::from_range, all); });
  });
}

}  // namespace varve::query
