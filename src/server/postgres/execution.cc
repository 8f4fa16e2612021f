// Describing and running a connection's statements.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/in_memory_table.h"
#include "server/postgres/catalog.h"
#include "server/postgres/connection.h"
#include "server/postgres/copy.h"

namespace varve::server::postgres {
namespace {

constexpr std::string_view kRefusals[] = {"login-revoked", "not-allowed", "not-supported",
                                          "read-only"};

using Headings = std::vector<duck::InMemoryTable::Heading>;

Result<std::unique_ptr<duck::Rows>> show(const Settings& settings, const std::string& name) {
  if (name != "all") {
    auto in_memory = std::make_unique<duck::InMemoryTable>(Headings{{name}});
    in_memory->add({TRY(settings.get(name))});
    return in_memory;
  }
  auto in_memory = std::make_unique<duck::InMemoryTable>(Headings{{"name"}, {"setting"}});
  for (const auto& [each, value] : settings.all()) in_memory->add({each, value});
  return in_memory;
}

}  // namespace

Error Connection::logged(std::string_view sql, Error error) {
  if (std::ranges::contains(kRefusals, error.code)) service_.log_refusal(login_.caller, sql, error);
  return error;
}

Result<Statement> Connection::parse(const duck::TokenTree& tokens) {
  return Statement::parse(tokens, transaction_.settings())
      .transform_error(std::bind_front(&Connection::logged, this, std::string_view(tokens.sql())));
}

Status Connection::check(const Statement& statement) {
  const Status allowed =
      service_.still_admits(login_.caller.user, login_.verifier)
          ? transaction_.permits(statement)
          : fail(usage_error("login-revoked", "the user was removed, or the password changed",
                             "log in again"));
  return allowed ? allowed : fail(logged(statement.sql, allowed.error()));
}

Identity Connection::identity() const {
  Identity identity{login_.caller.user, login_.database, client_.process, transaction_.settings()};
  for (const auto& [name, portal] : portals_) {
    if (!name.empty()) identity.cursors.push_back(name);
  }
  return identity;
}

query::Options Connection::options() const {
  const Settings& settings = transaction_.settings();
  query::Options options{.user = login_.caller.user,
                         .times = settings.times(),
                         .time_limit = settings.statement_timeout(),
                         .time_zone = settings.zone().name,
                         .search_path = settings.search_path(),
                         .overlay = std::string(kOverlay)};
  options.search_path.insert(options.search_path.begin(), "pg_catalog");
  return options;
}

// Asks as the user, so a hidden table or column is like one that does not exist.
void Connection::infer(Prepared& prepared) {
  if (!std::ranges::contains(prepared.types, pg::kUnspecified) ||
      std::exchange(prepared.is_inferred, true))
    return;
  const std::stop_source stop;
  client_.run_under(stop);
  query::Options limited = options();
  limited.time_limit = service_.time_limit(limited.time_limit);
  limited.stop = stop.get_token();
  infer_types(service_.session(), limited, prepared, identity(), prepared.types);
}

Request Connection::request_for(const Portal& portal, Interpretation& made) {
  const Statement& statement = portal.prepared->statement;
  login_.caller.application = *transaction_.settings().get("application_name");
  client_.run_under(portal.stop);
  Request request{statement.sql, options()};
  for (const pg::Argument& argument : portal.arguments)
    request.options.parameters.push_back({argument.text});
  const auto own = std::make_shared<const Identity>(identity());
  request.options.stop = portal.stop.get_token();
  request.options.connection = own;
  request.options.compose = [&portal, &made, own](query::Scope& scope) {
    return compose(scope, *portal.prepared, *own, portal.arguments, made);
  };
  return request;
}

Result<Columns> Connection::describe_columns(const std::shared_ptr<Prepared>& prepared) {
  const Statement& statement = prepared->statement;
  if (!statement.returns_rows()) return {};
  Portal trial{prepared};
  if (statement.kind != Statement::Read) return TRY(open(trial))->columns();
  for (size_t i = 0; i < statement.parameters; ++i) trial.arguments.push_back({prepared->types[i]});
  Interpretation made;
  const auto fields = TRY(service_.describe(login_.caller, request_for(trial, made))).fields;
  return made.columns ? *made.columns : columns_of(fields);
}

Status Connection::describe_statement(const std::shared_ptr<Prepared>& prepared) {
  const Statement& statement = prepared->statement;
  TRY(check(statement));
  infer(*prepared);
  prepared->told = TRY(describe_columns(prepared));
  {
    const auto message = out_.message('t');
    out_.int16(prepared->types.size());
    for (const Oid type : prepared->types) out_.int32(type == pg::kUnspecified ? pg::kText : type);
  }
  statement.returns_rows() ? write_description(out_, *prepared->told, {}) : out_.empty_message('n');
  return {};
}

// The query starts here, so that the columns described are those of the commit that it reads.
Status Connection::describe_portal(Portal& portal) {
  if (!portal.prepared->statement.returns_rows()) {
    out_.empty_message('n');
    return {};
  }
  TRY(check(portal.prepared->statement));
  const Cursor* cursor = TRY(open(portal));
  portal.prepared->told = cursor->columns();
  portal.described = true;
  write_description(out_, cursor->columns(), portal.formats);
  return {};
}

Result<Cursor> Connection::start(const Portal& portal) {
  const Statement& statement = portal.prepared->statement;
  Interpretation made;
  std::unique_ptr<duck::Rows> rows =
      statement.kind == Statement::Show
          ? TRY(show(transaction_.settings(), statement.name))
          : TRY(service_.run(login_.caller, request_for(portal, made))).rows;
  Columns columns = made.columns ? *std::move(made.columns) : TRY(columns_of(rows->fields()));
  const pg::Zone zone = transaction_.settings().zone();
  if (!made.assignments.empty())
    TRY(transaction_.apply({.kind = Statement::Set, .assignments = std::move(made.assignments)}));
  return Cursor(std::move(rows), std::move(columns), zone);
}

Result<Cursor*> Connection::open(Portal& portal) {
  const Statement::Kind kind = portal.prepared->statement.kind;
  const std::string& name = portal.prepared->statement.name;
  Portal* source = &portal;
  if (kind == Statement::Fetch || kind == Statement::Move) {
    source = TRY(this->portal(name)).get();
    if (source->prepared->statement.kind != Statement::Read) {
      return fail(usage_error("unknown-portal", in_quotes(name) + " is not a cursor",
                              "name one that DECLARE made"));
    }
  }
  if (!source->cursor) source->cursor = TRY(start(*source));
  if (!portal.formats.suit(source->cursor->columns().size())) {
    return fail(bad_message("the result formats do not match the columns"));
  }
  client_.run_under(source->stop);
  return &*source->cursor;
}

Status Connection::execute(Portal& portal, uint64_t most_rows) {
  const Statement& statement = portal.prepared->statement;
  TRY(check(statement));
  if (statement.returns_rows()) return send_rows(portal, most_rows);
  if (statement.kind != Statement::Empty && std::exchange(portal.finished, true)) {
    return fail(usage_error("unknown-portal", "the portal has run already", "bind it again"));
  }
  switch (statement.kind) {
    case Statement::Empty:
      out_.empty_message('I');
      return {};
    case Statement::Move:
      return send_rows(portal, 0);
    case Statement::Copy:
      return complete(copy_out(portal));
    case Statement::Declare:
      return complete(declare(portal));
    case Statement::Write:
      return complete(write(portal));
    default:
      return complete(steer(statement));
  }
}

Status Connection::send_rows(Portal& portal, uint64_t most_rows) {
  const Statement& statement = portal.prepared->statement;
  Cursor* cursor = TRY(open(portal));
  const auto& told = portal.prepared->told;
  const auto type_of = [](const pg::Member& column) { return column.type.oid; };
  if (statement.returns_rows() && !std::exchange(portal.described, true) && told &&
      !std::ranges::equal(*told, cursor->columns(), {}, type_of, type_of)) {
    return fail(usage_error("columns-changed", "cached plan must not change result type",
                            "prepare the statement again, and cast any untyped parameter"));
  }
  uint64_t sent = 0;
  while (portal.taken < statement.count && TRY(cursor->advance()) == Next::Ready) {
    ++portal.taken;
    if (statement.returns_rows()) {
      const auto message = out_.message('D');
      cursor->write_cells(out_, portal.formats);
    }
    TRY(send_if_full());
    if (++sent != most_rows) continue;
    out_.empty_message('s');
    return {};
  }
  return complete(statement.kind == Statement::Show ? statement.tag
                                                    : fmt::format("{} {}", statement.tag, sent));
}

Result<std::string> Connection::copy_out(Portal& portal) {
  const CopyFormat& format = portal.prepared->statement.copy;
  Cursor* cursor = TRY(open(portal));
  start_copy(out_, *cursor, format);
  while (TRY(cursor->advance()) == Next::Ready) {
    copy_row(out_, *cursor, format, portal.taken++ == 0);
    TRY(send_if_full());
  }
  end_copy(out_, format, portal.taken == 0);
  return fmt::format("COPY {}", portal.taken);
}

Result<std::string> Connection::declare(const Portal& portal) {
  const Statement& statement = portal.prepared->statement;
  if (!statement.hold && !transaction_.is_open()) {
    return fail(usage_error("no-transaction", "a cursor needs a transaction",
                            "send BEGIN first, or declare it WITH HOLD"));
  }
  const auto query = std::make_shared<Prepared>(statement);
  query->statement.kind = Statement::Read;
  query->statement.tag = "SELECT";
  const auto cursor = std::make_shared<Portal>(query, portal.arguments);
  cursor->kept = !transaction_.is_open();
  TRY(open(*cursor));
  TRY(add_portal(statement.name, cursor));
  return statement.tag;
}

Result<std::string> Connection::write(const Portal& portal) {
  Interpretation made;
  const auto written = TRY(service_.run(login_.caller, request_for(portal, made))).written;
  if (!written) return "SELECT 0";
  if (written->rows > 0) transaction_.note_write();
  return fmt::format("{}{} {}", written->verb, written->verb == "INSERT" ? " 0" : "",
                     written->rows);
}

Result<std::string> Connection::steer(const Statement& statement) {
  const Statement::Kind kind = statement.kind;
  if (kind == Statement::Deallocate) {
    TRY(prepared(statement.name));
    prepared_.erase(statement.name);
  }
  if (kind == Statement::Close) {
    TRY(portal(statement.name));
    portals_.erase(statement.name);
  }
  if (kind == Statement::DeallocateAll || kind == Statement::DiscardAll) {
    std::erase_if(prepared_, [](const auto& entry) { return !entry.first.empty(); });
  }
  if (kind == Statement::CloseAll || kind == Statement::DiscardAll) portals_.clear();
  if (kind == Statement::Commit || kind == Statement::Rollback) {
    end_portals(kind == Statement::Commit && !transaction_.has_failed());
  }
  const auto tag = transaction_.apply(statement);
  return tag ? tag : fail(logged(statement.sql, tag.error()));
}

Status Connection::complete(const Result<std::string>& tag) {
  if (!tag) return fail(tag.error());
  const auto message = out_.message('C');
  out_.string(*tag);
  return {};
}

}  // namespace varve::server::postgres
