// Describing and running a connection's statements.
#include <fmt/format.h>

#include <algorithm>

#include "duck/sheet.h"
#include "server/postgres/connection.h"
#include "server/postgres/dialect.h"
#include "server/postgres/parameters.h"

namespace varve::server::postgres {
namespace {

using Headings = std::vector<duck::Sheet::Heading>;

std::unique_ptr<duck::Rows> show(const Settings& settings, const std::string& name) {
  if (name != "all") {
    auto sheet = std::make_unique<duck::Sheet>(Headings{{name}});
    sheet->add({settings.get(name)});
    return sheet;
  }
  auto sheet = std::make_unique<duck::Sheet>(Headings{{"name"}, {"setting"}});
  for (const auto& [each, value] : settings.all()) sheet->add({each, value});
  return sheet;
}

}  // namespace

Status Connection::check(const Statement& statement) {
  if (service_.still_admits(login_.caller.user, login_.verifier)) {
    return transaction_.permits(statement);
  }
  const Error revoked =
      usage_error("login-revoked", "the user was removed, or the password changed", "log in again");
  service_.log_refusal(login_.caller, statement.sql, revoked);
  return fail(revoked);
}

Request Connection::request_for(const Portal& portal) {
  const Settings& settings = transaction_.settings();
  const std::string& sql = portal.prepared->statement.sql;
  login_.caller.application = *settings.get("application_name");
  client_.run_under(portal.stop);
  return {.sql = translate(sql, {login_.caller.user, login_.database, client_.process, settings}),
          .as_sent = sql,
          .options = {.times = settings.times(),
                      .parameters = portal.parameters,
                      .time_limit = settings.statement_timeout(),
                      .stop = portal.stop.get_token()}};
}

Status Connection::describe_statement(const std::shared_ptr<Prepared>& prepared) {
  const Statement& statement = prepared->statement;
  TRY(check(statement));
  std::vector<duck::Field> fields;
  if (statement.kind == Statement::Show) {
    fields = show(transaction_.settings(), statement.name)->fields();
  } else if (statement.kind == Statement::Read) {
    Portal trial{prepared};
    for (size_t i = 0; i < statement.parameters.size(); ++i) {
      trial.parameters.push_back(TRY(read_parameter(prepared->types[i], false, {})));
    }
    fields = TRY(service_.describe(login_.caller, request_for(trial))).fields;
  }
  prepared->shape = TRY(shape_of(fields));
  {
    const auto message = out_.message('t');
    out_.int16(prepared->types.size());
    for (const Oid type : prepared->types) out_.int32(type == kUnspecified ? kText : type);
  }
  statement.returns_rows() ? write_description(out_, fields, {}) : out_.empty_message('n');
  return {};
}

// The query starts here, so that the columns described are those of the commit that it reads.
Status Connection::describe_portal(Portal& portal) {
  if (!portal.prepared->statement.returns_rows() || portal.finished) {
    out_.empty_message('n');
    return {};
  }
  TRY(check(portal.prepared->statement));
  TRY(open(portal));
  portal.prepared->shape = portal.cursor->shape();
  portal.cursor->describe(out_);
  return {};
}

Status Connection::open(Portal& portal) {
  if (portal.cursor) return {};
  const Statement& statement = portal.prepared->statement;
  auto rows = statement.kind == Statement::Show
                  ? show(transaction_.settings(), statement.name)
                  : TRY(service_.run(login_.caller, request_for(portal))).rows;
  portal.cursor = TRY(Cursor::open(std::move(rows), portal.formats));
  return {};
}

Status Connection::execute(Portal& portal, uint64_t most_rows) {
  const Statement& statement = portal.prepared->statement;
  TRY(check(statement));
  if (statement.kind == Statement::Empty) {
    out_.empty_message('I');
  } else if (statement.returns_rows()) {
    TRY(send_rows(portal, most_rows));
  } else if (std::exchange(portal.finished, true)) {
    return fail(usage_error("unknown-portal", "the portal has run already", "bind it again"));
  } else {
    complete(TRY(statement.kind == Statement::Write ? write(portal) : steer(statement)));
  }
  return {};
}

Status Connection::send_rows(Portal& portal, uint64_t most_rows) {
  if (!portal.finished && !portal.cursor) {
    TRY(open(portal));
    const auto& told = portal.prepared->shape;
    if (told && !std::ranges::equal(*told, portal.cursor->shape(), {}, &ColumnType::oid,
                                    &ColumnType::oid)) {
      return fail(usage_error("columns-changed", "cached plan must not change result type",
                              "prepare the statement again, and cast any untyped parameter"));
    }
  }
  client_.run_under(portal.stop);
  uint64_t sent = 0;
  while (!portal.finished && TRY(portal.cursor->write_row(out_))) {
    if (out_.size() >= kSendAt) TRY(send());
    if (++sent != most_rows) continue;
    out_.empty_message('s');
    return {};
  }
  portal.finished = true;
  portal.cursor.reset();
  const std::string& tag = portal.prepared->statement.tag;
  complete(tag.empty() ? fmt::format("SELECT {}", sent) : tag);
  return {};
}

Result<std::string> Connection::write(const Portal& portal) {
  const auto written = TRY(service_.run(login_.caller, request_for(portal))).written;
  if (!written) return "SELECT 0";
  if (written->rows > 0) transaction_.note_write();
  return fmt::format("{}{} {}", written->verb, written->verb == "INSERT" ? " 0" : "",
                     written->rows);
}

Result<std::string> Connection::steer(const Statement& statement) {
  if (statement.kind == Statement::Deallocate) {
    TRY(prepared(statement.name));
    prepared_.erase(statement.name);
  }
  if (statement.kind == Statement::DeallocateAll || statement.kind == Statement::DiscardAll) {
    std::erase_if(prepared_, [](const auto& entry) { return !entry.first.empty(); });
  }
  if (statement.kind == Statement::Commit || statement.kind == Statement::Rollback) {
    portals_.clear();
  }
  auto tag = transaction_.apply(statement);
  if (!tag && tag.error().code == "not-allowed") {
    service_.log_refusal(login_.caller, statement.sql, tag.error());
  }
  return tag;
}

void Connection::complete(std::string_view tag) {
  const auto message = out_.message('C');
  out_.string(tag);
}

}  // namespace varve::server::postgres
