// Pulling the result of a query from PostgreSQL.
#include <poll.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/call.h"
#include "base/text.h"
#include "pull/result_file.h"

namespace varve::pull {
namespace {

// The settings fix how values are spelled, whatever the server's or the user's defaults are.
constexpr const char* kBegin =
    "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL DateStyle = 'ISO';"
    "SET LOCAL TimeZone = 'UTC'; SET LOCAL IntervalStyle = 'postgres';"
    "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'";

using Session = std::unique_ptr<PGconn, decltype(&PQfinish)>;
using Rows = std::unique_ptr<PGresult, decltype(&PQclear)>;
using Options = std::map<std::string, std::string>;

bool is_this_machine(std::string_view host) {
  return host.empty() || host.starts_with('/') || host == "localhost" || host == "127.0.0.1" ||
         host == "::1";
}

// Returns a connection's option as the URL gives it, or else as the environment does.
std::string option(const Options& options, const char* name, const char* variable) {
  if (const auto given = options.find(name); given != options.end()) return given->second;
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

Result<Options> options_of(const config::Pull& pull, const config::Config& config) {
  // libpq's own message would quote the URL.
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse((pull.url + pull.url_query).c_str(), nullptr), PQconninfoFree);
  if (!parsed) {
    return fail(usage_error("bad-config", "the database's URL is not well formed",
                            "write it as postgresql://user@host:5432/database?sslmode=require"));
  }
  Options options = {
      {"fallback_application_name", "varve"},
      {"connect_timeout", std::to_string(std::max<Duration>(pull.timeout / kSecond, 1))},
      {"keepalives_idle", "60"}};
  for (const PQconninfoOption* one = parsed.get(); one->keyword != nullptr; ++one) {
    if (one->val != nullptr) options[one->keyword] = one->val;
  }
  options["client_encoding"] = "UTF8";
  if (!pull.user.empty()) options["user"] = pull.user;
  if (!pull.password.empty()) options["password"] = pull.password;
  if (!pull.ca_file.empty()) options["sslrootcert"] = settings_path(pull.ca_file, config);

  // Left to itself, libpq checks no certificate.
  const bool is_near = is_this_machine(option(options, "host", "PGHOST")) && pull.ca_file.empty();
  if (!is_near && option(options, "sslmode", "PGSSLMODE").empty()) {
    options["sslmode"] = "verify-full";
    if (option(options, "sslrootcert", "PGSSLROOTCERT").empty()) options["sslrootcert"] = "system";
  }
  return options;
}

Error lost(const PGconn& session) {
  const std::string_view message = trim(PQerrorMessage(&session));
  return storage_error("source-down", std::string(message.substr(0, message.find('\n'))),
                       "check the server, `url` and `password`; a server on another machine needs "
                       "a trusted certificate (`ca_file`), unless `url` has ?sslmode=");
}

Error failure_of(const PGconn& session, const PGresult& result) {
  const char* state = PQresultErrorField(&result, PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(&result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || message == nullptr) return lost(session);
  // These classes are faults of the query itself: unsupported, data, transaction state and syntax.
  constexpr std::string_view kOwnFaults[] = {"0A", "22", "25", "42"};
  if (std::ranges::contains(kOwnFaults, std::string_view(state, 2))) {
    return usage_error("bad-query", std::string("the query failed: ") + message,
                       "mend `query`, which is one statement that only reads");
  }
  return storage_error("source-down", std::string("the query failed: ") + message, "pull again");
}

// Returns null after the last piece. A query may think for long, so there is no time limit.
Result<Rows> next_piece(PGconn& session) {
  constexpr int kMillisecondsBetweenLooks = 100;
  TRY(check_not_stopped());
  while (PQisBusy(&session) != 0) {
    pollfd socket{.fd = PQsocket(&session), .events = POLLIN};
    poll(&socket, 1, kMillisecondsBetweenLooks);
    TRY(check_not_stopped());
    if (PQconsumeInput(&session) == 0) return fail(lost(session));
  }
  return Rows(PQgetResult(&session), PQclear);
}

Result<Session> begin(const Options& options) {
  std::vector<const char*> names, values;
  for (const auto& [name, value] : options) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  Session session(PQconnectdbParams(names.data(), values.data(), 0), PQfinish);
  if (!session) throw std::bad_alloc();
  if (PQstatus(session.get()) != CONNECTION_OK) return fail(lost(*session));
  PQsetNoticeProcessor(session.get(), [](void*, const char*) {}, nullptr);
  const Rows begun(PQexec(session.get(), kBegin), PQclear);
  if (PQresultStatus(begun.get()) != PGRES_COMMAND_OK) return fail(lost(*session));
  return session;
}

Result<Fetched> read_result(const Options& options, const std::string& query) {
  const Session session = TRY(begin(options));
  // This call takes only one statement, so a query cannot end the transaction and then write.
  if (PQsendQueryParams(session.get(), query.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) ==
          0 ||
      PQsetSingleRowMode(session.get()) == 0)
    return fail(lost(*session));

  ResultFile file;
  while (const Rows rows = TRY(next_piece(*session))) {
    const ExecStatusType status = PQresultStatus(rows.get());
    if (status == PGRES_FATAL_ERROR) return fail(failure_of(*session, *rows));
    if ((status != PGRES_SINGLE_TUPLE && status != PGRES_TUPLES_OK) || PQnfields(rows.get()) == 0)
      return fail(usage_error("bad-query", "the query gives no columns", "write a SELECT"));
    TRY(file.add(*rows));
    if (status == PGRES_TUPLES_OK) return file.finish();
  }
  return fail(lost(*session));
}

class Postgres final : public Source {
 public:
  Postgres(const config::Pull& pull, Options options) : pull_(pull), options_(std::move(options)) {}

  // Each day's result is a file of its own, even if it has yesterday's rows.
  Result<std::vector<store::ObjectInfo>> list() override {
    return std::vector<store::ObjectInfo>{{.key = format_day(day_of(system_now())) + ".parquet"}};
  }

  Result<Fetched> fetch(const store::ObjectInfo& /*file*/, const std::string& known) override {
    Result<Fetched> result = read_result(options_, pull_.query);
    if (!result) return fail(std::move(result).error().at(pull_.url));
    if (result->stamp == known) result->content.reset();
    return result;
  }

  [[nodiscard]] std::string url(const std::string& /*key*/) const override { return pull_.url; }

 private:
  const config::Pull& pull_;
  Options options_;
};

}  // namespace

OpenedSource open_postgres(const config::Pull& pull, const config::Config& config) {
  return std::make_unique<Postgres>(pull, TRY(options_of(pull, config)));
}

}  // namespace varve::pull
