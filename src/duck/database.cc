#include "duck/database.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/parallel.h"
#include "duck/api.h"
#include "duck/errors.h"
#include "duck/sql.h"

namespace varve::duck {
namespace {

std::vector<std::pair<const char*, std::string>> settings(const Database::Options& options,
                                                          const std::string& spill_folder) {
  std::vector<std::pair<const char*, std::string>> settings = {
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"allow_persistent_secrets", "false"},
      {"enable_external_file_cache", "false"},  // The system caches local files already.
      {"errors_as_json", "true"},
      {"arrow_lossless_conversion", "true"},
      {"temp_directory", spill_folder},
      {"threads", fmt::to_string(options.threads != 0 ? options.threads : core_count())},
  };
  if (options.memory != 0)
    settings.emplace_back("memory_limit", fmt::format("{}B", options.memory));
  // The httpfs build is unsigned.
  if (options.trusted) settings.emplace_back("allow_unsigned_extensions", "true");
  // DuckDB 1.5 can use a join's Bloom filter before it is built, if it has pushed the filter below
  // a GROUP BY or a DISTINCT. Rows then go missing on some runs, such as a history's amendments.
  settings.emplace_back(
      "disabled_optimizers",
      std::string("join_filter_pushdown") + (options.strict_try ? ",common_subexpressions" : ""));
  return settings;
}

Status load_httpfs(const Connection& connection) {
  const std::string build =
      TRY(connection.scalar("SELECT version() || '/' || platform FROM pragma_platform()"));
  const auto path =
      api().folder().parent_path() / "duckdb/extensions" / build / "httpfs.duckdb_extension";
  return connection.execute("SET GLOBAL enable_external_file_cache = true; LOAD " +
                            literal(path.string()));
}

// Naming the server as its own proxy keeps any proxy of the environment out of it. The timeout is
// a day, in seconds: the server ends a wait when it should.
std::string relay_sql(const std::string& address, const std::string& secret) {
  return fmt::format(
      "CREATE SECRET varve_relay (TYPE http, SCOPE {}, HTTP_PROXY {}, "
      "EXTRA_HTTP_HEADERS MAP {{{}: {}}}); SET GLOBAL http_timeout = 86400",
      literal("http://" + address + "/"), literal(address), literal(Database::kRelaySecretHeader),
      literal(secret));
}

}  // namespace

Result<Database> Database::open(const Options& options) {
  TRY(load_library());
  Database database(std::make_shared<State>());
  State& state = *database.state_;
  const std::string& spill_folder =
      options.spill_folder ? *options.spill_folder : state.spill_folder.emplace().path();
  Owned config(api().destroy_config);
  bool is_ready = api().create_config(config.out()) == kWorked;
  for (const auto& [name, value] : settings(options, spill_folder))
    is_ready = is_ready && api().set_config(config.get(), name, value.c_str()) == kWorked;
  char* cause = nullptr;
  if (!is_ready || api().open_ext(nullptr, state.database.out(), config.get(), &cause) != kWorked) {
    const std::unique_ptr<char, void (*)(void*)> freed(cause, api().free);
    return fail(storage_error(
        "no-duckdb", fmt::format("cannot start DuckDB: {}", freed ? cause : "a setting is refused"),
        "install Varve's environment again"));
  }
  // Data files never change, so what was read of their footers holds.
  TRY(TRY(database.connect())
          .execute(fmt::format("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'; {}",
                               options.trusted ? "SET GLOBAL parquet_metadata_cache = true"
                                               : "SET enable_external_access = false; "
                                                 "SET allowed_configs = ['TimeZone', 'threads']; "
                                                 "SET lock_configuration = true")));
  state.folder = options.folder;
  return database;
}

Result<Connection> Database::connect() const {
  auto state = std::make_shared<Connection::State>();
  state->database = state_;
  if (api().connect(state_->database.get(), state->connection.out()) != kWorked)
    return fail(query_error(sqlstate::kInternal, "cannot connect to DuckDB", "run it again"));
  Connection connection(std::move(state));
  if (!state_->folder.empty()) {
    TRY(connection.execute("SET file_search_path = " + literal(state_->folder)));
  }
  return connection;
}

Status Database::reach(const std::string& address, const std::string& secret) const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->has_relay) return {};
  const Connection connection = TRY(connect());
  TRY(load_httpfs(connection));
  // DuckDB's message could quote the statement, and with it the secret.
  state_->has_relay = connection.execute(relay_sql(address, secret)).has_value();
  if (state_->has_relay) return {};
  return fail(storage_error("query-storage", "cannot set DuckDB up to read from S3",
                            "install Varve's environment again"));
}

}  // namespace varve::duck
