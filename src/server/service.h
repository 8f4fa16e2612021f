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
  std::string as_sent;  // For the log, if `sql` was rewritten.

  // Its user is always the caller, and its time limit at most query_timeout.
  query::Options options;
};

// Safe to use from any number of threads.
class Service {
 public:
  struct Settings {
    std::vector<query::Provider> providers;
    std::function<void(std::string_view)> say;  // Both are called from any thread.
    std::function<void(const Error&)> warn;
  };

  // Fails if any grant or password is at fault.
  static Result<std::unique_ptr<Service>> open(const std::string& folder, Settings settings);

  // As of the last reload. Ask again for each request.
  [[nodiscard]] std::shared_ptr<const history::Workspace> workspace() const;
  [[nodiscard]] config::Serve limits() const { return workspace()->config.serve; }

  // For the server's own questions. What a user sends goes through run().
  [[nodiscard]] const query::Session& session() const { return *session_; }

  Metrics& metrics() { return metrics_; }
  void warn(const Error& error) const { settings_.warn(error); }

  // Reads varve.toml again. If it is at fault, warns, and what was in force stays.
  void reload();

  // Call it a few times a second. Reloads a changed file once two calls have seen the same text,
  // since half a file can be valid and lack a row filter.
  void reload_if_changed();

  // For an endpoint that receives the password. Fails with login-failed or locked-out.
  Status log_in(const Caller& caller, std::string_view password);

  // The same in two steps, for one that receives a proof.
  [[nodiscard]] Verifier verifier(const std::string& user) const;
  Status admit(const Caller& caller, bool proven);

  // Whether a user who logged in under `verifier` still may: false once a reload has removed the
  // user or changed the password.
  [[nodiscard]] bool still_admits(const std::string& user, const Verifier& verifier) const;

  // One statement. It is logged when its rows end, fail or are dropped; a write, before this
  // returns. The rows must not outlive the service.
  Result<query::Answer> run(const Caller& caller, Request request);

  // Logs only a failure.
  Result<query::Description> describe(const Caller& caller, Request request);

  // Logs what an endpoint turned down by itself. `sql` is empty for a connection.
  void log_refusal(const Caller& caller, std::string_view sql, const Error& error);

 private:
  class LoggedRows;

  Service(Settings settings, std::unique_ptr<query::Session> session, std::string text);

  Status take(const std::string& text);
  void take_or_warn(const Result<std::string>& text);
  query::LoggedQuery begin(const Caller& caller, Request& request);
  void finish(query::LoggedQuery entry, const Error* error);

  Settings settings_;
  std::unique_ptr<query::Session> session_;
  Logins logins_;
  Metrics metrics_;
  QueryLog log_;

  std::mutex reloading_;
  std::optional<std::string> tried_;  // Texts of varve.toml; nothing if it could not be read.
  std::optional<std::string> seen_;
};

}  // namespace varve::server
