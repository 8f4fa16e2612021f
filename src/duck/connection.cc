#include <fmt/format.h>

#include "base/text.h"
#include "duck/api.h"
#include "duck/errors.h"
#include "duck/schema.h"
#include "duck/sql.h"
#include "duck/token_tree.h"

namespace varve::duck {
namespace {

using State = Connection::State;
using Plan = std::shared_ptr<const Owned>;

constexpr size_t kMostPlans = 64;

std::unexpected<Error> failure(const char* report, std::string_view sql = {}) {
  return fail(error_from_duckdb(report != nullptr ? report : "the query failed", sql));
}

// Takes what one of the calls that convert to and from Arrow returns.
Status converted(Handle error) {
  const Owned held(api().destroy_error_data, error);
  return error == nullptr ? Status() : failure(api().error_data_message(error));
}

struct HeldResult {
  RawResult raw{};

  ~HeldResult() { api().destroy_result(&raw); }
};

size_t number_of(const Plan& plan, Index position) {
  const std::unique_ptr<char, void (*)(void*)> name(api().parameter_name(plan->get(), position),
                                                    api().free);
  return name ? placeholder_number(name.get()) : 0;
}

// DuckDB plans a statement again unless each value has the type that it inferred.
void bind_values(const Plan& plan, Values values) {
  const Handle statement = plan->get();
  api().clear_bindings(statement);
  for (Index at = 1; at <= api().nparams(statement); ++at) {
    const size_t i = number_of(plan, at) - 1;
    if (i >= values.size() || !values[i]) {
      api().bind_null(statement, at);
      continue;
    }
    const TypeId type = api().param_type(statement, at);
    const std::optional<int64_t> whole = parse_integer(*values[i]);
    if (whole && type == TypeId::Bigint) {
      api().bind_int64(statement, at, *whole);
    } else if (whole && type == TypeId::Integer && std::in_range<int32_t>(*whole)) {
      api().bind_int32(statement, at, static_cast<int32_t>(*whole));
    } else {
      api().bind_varchar_length(statement, at, values[i]->data(), values[i]->size());
    }
  }
}

// Runs all statements but the last, and returns the plan of that.
Result<Plan> prepare(State& state, const std::string& sql, Values values) {
  Owned statements(api().destroy_extracted);
  const Index count =
      api().extract_statements(state.connection.get(), sql.c_str(), statements.out());
  if (count == 0) return failure(api().extract_statements_error(statements.get()), sql);
  for (Index i = 0;; ++i) {
    auto plan = std::make_shared<Owned>(api().destroy_prepare);
    if (api().prepare_extracted_statement(state.connection.get(), statements.get(), i,
                                          plan->out()) != kWorked)
      return failure(api().prepare_error(plan->get()), sql);
    if (i + 1 == count) return plan;
    bind_values(plan, values);
    HeldResult result;
    if (api().execute_prepared(plan->get(), &result.raw) != kWorked)
      return failure(api().result_error(&result.raw));
  }
}

Owned arrow_options(const State& state) {
  Owned options(api().destroy_arrow_options);
  api().connection_get_arrow_options(state.connection.get(), options.out());
  return options;
}

Result<std::vector<Field>> fields_of(const Owned& options, std::span<const Owned> types,
                                     std::vector<const char*> names) {
  std::vector<Handle> handles;
  for (const Owned& type : types) handles.push_back(type.get());
  if (handles.empty()) return {};
  ArrowSchema schema{};
  TRY(converted(
      api().to_arrow_schema(options.get(), handles.data(), names.data(), names.size(), &schema)));
  auto fields = read_fields(schema);
  schema.release(&schema);
  return fields;
}

class Stream final : public Rows {
 public:
  Stream(std::shared_ptr<State> state, std::string sql, Values values)
      : state_(std::move(state)), sql_(std::move(sql)), values_(values.begin(), values.end()) {}

  Status start(Plan plan) {
    plan_ = std::move(plan);
    bind_values(plan_, values_);
    if (api().execute_prepared_streaming(plan_->get(), &result_.raw) != kWorked)
      return failure(api().result_error(&result_.raw));
    std::vector<Owned> types;
    std::vector<const char*> names;
    for (Index i = 0; i < api().column_count(&result_.raw); ++i) {
      types.push_back(logical_type(api().column_logical_type(&result_.raw, i)));
      names.push_back(api().column_name(&result_.raw, i));
    }
    fields_ = TRY(fields_of(options_, types, std::move(names)));
    return {};
  }

  [[nodiscard]] const std::vector<Field>& fields() const override { return fields_; }

  Result<std::optional<Batch>> next() override {
    if (ended_) return std::nullopt;
    const Owned chunk(api().destroy_data_chunk, api().fetch_chunk(result_.raw));
    ended_ = chunk.get() == nullptr;
    if (const char* message = ended_ ? api().result_error(&result_.raw) : nullptr)
      return fail(true_cause(error_from_duckdb(message)));
    if (ended_) return std::nullopt;
    ArrowArray array{};
    TRY(converted(api().data_chunk_to_arrow(options_.get(), chunk.get(), &array)));
    return Batch(fields_, array);
  }

 private:
  // A thread of DuckDB's that fails interrupts the others, and a stream can then report that in
  // place of the failure. Under an aggregate nothing is streamed, so the query fails again,
  // plainly.
  [[nodiscard]] Error true_cause(Error error) const {
    if (error.code != "cancelled" || state_->interrupted) return error;
    const std::string sql = fmt::format("FROM ({}\n) SELECT max(hash(COLUMNS(*)))",
                                        TokenTree(sql_).statements().back().sql());
    const Status ran = prepare(*state_, sql, values_).and_then([&](const Plan& plan) {
      return Stream(state_, sql, values_).start(plan);
    });
    if (!ran && ran.error().sqlstate != sqlstate::kSyntax) return ran.error();
    return query_error("", "the query failed part of the way through", "run it again");
  }

  std::shared_ptr<State> state_;
  std::string sql_;
  std::vector<std::optional<std::string>> values_;
  Owned options_ = arrow_options(*state_);
  Plan plan_;
  HeldResult result_;
  std::vector<Field> fields_;
  bool ended_ = false;
};

Result<std::unique_ptr<Rows>> run(const std::shared_ptr<State>& state, Plan plan,
                                  const std::string& sql, Values values) {
  auto stream = std::make_unique<Stream>(state, sql, values);
  TRY(stream->start(std::move(plan)));
  return stream;
}

std::string create_table_sql(const TableName& name, const std::vector<Field>& fields) {
  std::vector<std::string> columns;
  columns.reserve(fields.size());
  for (const auto& field : fields) columns.push_back(field.name);
  columns = distinct_names(columns);
  for (size_t i = 0; i < fields.size(); ++i) {
    columns[i] = identifier(columns[i]) + " " + fields[i].type_name();
  }
  return fmt::format("CREATE TABLE {} ({})", name.sql(), join(columns));
}

}  // namespace

std::string placeholder(size_t number) { return fmt::format("$p{}", number); }

size_t placeholder_number(std::string_view name) {
  return name.starts_with('p') ? parse_integer(name.substr(1)).value_or(0) : 0;
}

std::string TableName::sql() const {
  return fmt::format("{}.{}.{}", identifier(catalog), identifier(schema), identifier(table));
}

Status Connection::execute(const std::string& sql) const {
  return TRY(query(sql))->for_each([](const Batch&, size_t) { return Status(); });
}

Result<std::unique_ptr<Rows>> Connection::query(const std::string& sql, Values values) const {
  return run(state_, TRY(prepare(*state_, sql, values)), sql, values);
}

Result<std::unique_ptr<Rows>> Connection::query_often(const std::string& sql, Values values) const {
  auto kept = state_->plans.find(sql);
  if (kept == state_->plans.end()) {
    if (state_->plans.size() == kMostPlans) forget_plans();
    kept = state_->plans.emplace(sql, TRY(prepare(*state_, sql, values))).first;
  }
  return run(state_, kept->second, sql, values);
}

void Connection::forget_plans() const { state_->plans.clear(); }

Result<std::vector<Field>> Connection::describe(const std::string& sql, Values values) const {
  auto fields =
      TRY(query(fmt::format("FROM (\n{}\n) LIMIT 0", sql), values).transform_error(on_line_before))
          ->fields();
  // Because the statement ran as a subquery, columns of the same name have been numbered.
  const auto is_numbered = [](const Field& field) { return is_digit(field.name.back()); };
  if (std::ranges::none_of(fields, is_numbered)) return fields;
  if (const auto described = query("DESCRIBE " + sql, values)) {
    const auto names = TRY((*described)->texts());
    for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names.at(i)[0].value_or("");
  }
  return fields;
}

Result<std::vector<Field>> Connection::parameter_types(const std::string& sql) const {
  const Plan plan = TRY(prepare(*state_, sql, {}));
  const Owned options = arrow_options(*state_);
  std::vector<Field> types;
  for (Index at = 1; at <= api().nparams(plan->get()); ++at) {
    const size_t number = number_of(plan, at);
    if (number == 0 || api().param_type(plan->get(), at) == TypeId::Invalid) continue;
    const Owned type = logical_type(api().param_logical_type(plan->get(), at));
    types.resize(std::max(types.size(), number), Field{.format = "n"});
    if (const auto one = fields_of(options, {&type, 1}, {""})) types[number - 1] = one->front();
  }
  return types;
}

Result<std::string> Connection::scalar(const std::string& sql) const {
  const auto rows = TRY(TRY(query(sql))->texts());
  return rows.empty() ? "" : rows[0][0].value_or("");
}

Status Connection::create_table(const TableName& name, Rows& rows) const {
  TRY(execute(create_table_sql(name, rows.fields())));
  return append(name, rows);
}

Status Connection::append(const TableName& name, Rows& rows) const {
  const Handle connection = state_->connection.get();
  ArrowSchema schema{};
  describe_fields(rows.fields(), schema);
  Owned types(api().destroy_arrow_converted_schema);
  const Status understood = converted(api().schema_from_arrow(connection, &schema, types.out()));
  schema.release(&schema);
  TRY(Status(understood));

  Owned appender(api().appender_destroy);
  const auto check = [&](Outcome outcome) {
    return outcome == kWorked ? Status() : failure(api().appender_error(appender.get()));
  };
  TRY(check(api().appender_create_ext(connection, name.catalog.c_str(), name.schema.c_str(),
                                      name.table.c_str(), appender.out())));
  while (std::optional<Batch> batch = TRY(rows.next())) {
    ArrowArray array{};
    std::move(*batch).move_to(array);
    Owned chunk(api().destroy_data_chunk);
    TRY(converted(api().data_chunk_from_arrow(connection, &array, types.get(), chunk.out())));
    TRY(check(api().append_data_chunk(appender.get(), chunk.get())));
  }
  return check(api().appender_close(appender.get()));
}

void Connection::interrupt() const {
  state_->interrupted = true;
  api().interrupt(state_->connection.get());
}

}  // namespace varve::duck
