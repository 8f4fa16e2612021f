// What every endpoint of `varve serve` shares: the configuration in force, logging in, and queries
// that are limited, counted and logged.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/session.h"
#include "server/logins.h"
#include "server/metrics.h"
#include "server/query_log.h"

namespace varve::server {

struct Request {
  std::string sql;
  // Its user is always the caller, and its time limit at most query_timeout.
  query::Options options;
};

// It is safe to use from any number of threads.
class Service {
 public:
  struct Settings {
    std::vector<query::Provider> providers;
    std::function<void(std::string_view)> say;  // Both are called from any thread.
    std::function<void(const Error&)> warn;
    // If it is set, it changes each reading of varve.toml.
    std::function<void(config::Config&)> amend;
  };

  // Fails if any grant or password is at fault.
  static Result<std::unique_ptr<Service>> open(table::Workspace workspace, Settings settings);

  // Returns the workspace as of the last reload. Ask again for each request.
  [[nodiscard]] std::shared_ptr<const table::Workspace> workspace() const;
  [[nodiscard]] config::Serve limits() const { return workspace()->config.serve; }

  // Returns query_timeout, or a shorter limit that a client asks for. 0 asks for none.
  [[nodiscard]] Duration time_limit(Duration asked) const;

  // Use this only for the server's own questions. What a user sends goes through run().
  [[nodiscard]] const query::Session& session() const { return *session_; }

  Metrics& metrics() { return metrics_; }
  void warn(const Error& error) const { settings_.warn(concealed(error)); }

  // Reads varve.toml again. If it is at fault, this warns and keeps the settings in force.
  void reload();

  // Call it a few times a second. Reloads a changed file once two calls have seen the same text,
  // since half a file can be valid and lack a row filter.
  void reload_if_changed();

  // Logs in at an endpoint that receives the password. It fails with login-failed or locked-out.
  Status log_in(const Caller& caller, std::string_view password);

  // These log in by two steps, at an endpoint that receives a proof instead.
  [[nodiscard]] Verifier verifier(const std::string& user) const;
  Status admit(const Caller& caller, bool proven);

  // Tells whether a user who logged in under `verifier` still may. It is false once a reload has
  // removed the user or changed the password.
  [[nodiscard]] bool still_admits(const std::string& user, const Verifier& verifier) const;

  // Runs one statement. A query is logged when its rows end, fail or are dropped, and a write
  // before this returns. The rows must not outlive the service.
  Result<query::Answer> run(const Caller& caller, Request request);

  // Logs only a failure.
  Result<query::Description> describe(const Caller& caller, Request request);

  // Logs what an endpoint turned down by itself. `sql` is empty for a connection.
  void log_refusal(const Caller& caller, std::string_view sql, const Error& error);

 private:
  class LoggedRows;

  Service(Settings settings, std::unique_ptr<query::Session> session);

  using Files = std::vector<config::SettingsFile>;

  [[nodiscard]] Result<Files> read_files() const;
  [[nodiscard]] Error concealed(Error error) const;
  Status take(const Files& files);
  void take_or_warn(const Result<Files>& files);
  query::LoggedQuery begin(const Caller& caller, Request& request);
  void finish(query::LoggedQuery entry, const Error* error);

  Settings settings_;
  std::unique_ptr<query::Session> session_;
  Logins logins_;
  Metrics metrics_;
  QueryLog log_;

  std::mutex reloading_;
  Files tried_;  // Both are empty if the files could not be read.
  Files seen_;
};

}  // namespace varve::server
