#include "server/service.h"

#include <algorithm>

#include "base/text.h"
#include "history/upkeep/replicate.h"
#include "store/local_store.h"

namespace varve::server {
namespace {

constexpr std::string_view kRefusals[] = {"not-allowed", "unknown-table", "unknown-user",
                                          "bad-grant", "bad-write"};

Result<std::string> read_config_text(const std::string& folder) {
  return store::open_local_store(folder)->get(config::kFileName);
}

std::optional<std::string> if_read(const Result<std::string>& text) {
  return text ? std::optional(*text) : std::nullopt;
}

query::LoggedQuery entry_for(const Caller& caller, std::string_view sql) {
  return {.started = system_now(),
          .user = caller.user,
          .client = caller.client,
          .endpoint = caller.endpoint,
          .application = caller.application,
          .sql = std::string(sql)};
}

}  // namespace

class Service::LoggedRows final : public duck::Rows {
 public:
  LoggedRows(Service& service, query::LoggedQuery entry, std::unique_ptr<duck::Rows> rows)
      : service_(service), entry_(std::move(entry)), rows_(std::move(rows)) {}
  ~LoggedRows() override { finish(nullptr); }

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return rows_->fields(); }

  Result<std::optional<duck::Batch>> next() override {
    auto batch = rows_->next();
    if (!batch || !*batch) {
      finish(batch ? nullptr : &batch.error());
    } else if (entry_) {
      entry_->rows += (*batch)->size();
    }
    return batch;
  }

 private:
  void finish(const Error* error) {
    if (entry_) service_.finish(*std::exchange(entry_, std::nullopt), error);
  }

  Service& service_;
  std::optional<query::LoggedQuery> entry_;
  std::unique_ptr<duck::Rows> rows_;
};

Service::Service(Settings settings, std::unique_ptr<query::Session> session, std::string text)
    : settings_(std::move(settings)),
      session_(std::move(session)),
      log_(session_->workspace()->history, settings_.warn),
      tried_(std::move(text)),
      seen_(tried_) {}

Result<std::unique_ptr<Service>> Service::open(const std::string& folder, Settings settings) {
  // Read first, so that a change between the two reads is taken for a change.
  std::string text = read_config_text(TRY(store::locate(folder, ".")).url).value_or("");
  auto workspace = TRY(history::Workspace::open(folder));
  TRY(check_passwords(workspace.config));
  const uint64_t memory = workspace.config.serve.query_memory;
  auto session = TRY(query::Session::open(
      std::move(workspace),
      {.memory_limit = memory, .providers = settings.providers, .warn = settings.warn}));
  TRY(session->check_grants());
  return std::unique_ptr<Service>(
      new Service(std::move(settings), std::move(session), std::move(text)));
}

std::shared_ptr<const history::Workspace> Service::workspace() const {
  return session_->workspace();
}

Status Service::take(const std::string& text) {
  const auto before = workspace();
  history::Workspace after = *before;
  after.config = TRY(config::parse_config(text, before->config.folder));
  if (after.config.history.url != before->config.history.url) {
    return fail(usage_error("bad-config", "the history cannot move while it is served",
                            "start the server again"));
  }
  after.lake = TRY(store::open_store(after.config.lake));
  after.replicas = TRY(history::open_replicas(after.config));
  TRY(check_passwords(after.config));
  return session_->reload(std::move(after));
}

void Service::take_or_warn(const Result<std::string>& text) {
  tried_ = seen_ = if_read(text);
  Status taken = text ? take(*text) : fail(text.error());
  if (taken) {
    ++metrics_.reloads;
    settings_.say("reloaded varve.toml");
    return;
  }
  ++metrics_.reloads_refused;
  taken.error().message += "; the earlier varve.toml stays in force";
  warn(taken.error());
}

void Service::reload() {
  const std::scoped_lock lock(reloading_);
  take_or_warn(read_config_text(workspace()->config.folder));
}

void Service::reload_if_changed() {
  const std::scoped_lock lock(reloading_);
  const auto text = read_config_text(workspace()->config.folder);
  const auto earlier = std::exchange(seen_, if_read(text));
  if (seen_ == earlier && seen_ != tried_) take_or_warn(text);
}

Verifier Service::verifier(const std::string& user) const {
  return logins_.verifier(workspace()->config, user);
}

Status Service::log_in(const Caller& caller, std::string_view password) {
  return admit(caller, verifier(caller.user).matches(password));
}

Status Service::admit(const Caller& caller, bool proven) {
  Status admitted = logins_.judge(limits(), caller, proven);
  ++(admitted ? metrics_.logins : metrics_.logins_refused);
  if (!admitted) log_refusal(caller, "", admitted.error());
  return admitted;
}

bool Service::still_admits(const std::string& user, const Verifier& verifier) const {
  return this->verifier(user).stored_key == verifier.stored_key;
}

query::LoggedQuery Service::begin(const Caller& caller, Request& request) {
  query::Options& options = request.options;
  const Duration longest = limits().query_timeout;
  options.user = caller.user;
  options.time_limit = options.time_limit == 0 ? longest : std::min(options.time_limit, longest);

  auto entry = entry_for(caller, request.as_sent.empty() ? request.sql : request.as_sent);
  for (const auto& parameter : options.parameters) entry.parameters.push_back(parameter.text);
  entry.valid_time = options.times.valid;
  entry.system_time = options.times.system;
  ++metrics_.queries_running;
  return entry;
}

void Service::finish(query::LoggedQuery entry, const Error* error) {
  const auto conclude = [&](std::string_view outcome, Metrics::Counter& counter) {
    entry.outcome = outcome;
    ++counter;
  };
  if (error != nullptr) entry.code = error->code;
  if (error == nullptr) {
    conclude("ok", metrics_.queries_ok);
  } else if (std::ranges::contains(kRefusals, error->code)) {
    conclude("refused", metrics_.queries_refused);
    // Other messages can quote a cell, which a reader of the log may have no grant for.
    if (error->code != "bad-write") entry.message = error->message;
  } else if (error->code == "cancelled") {
    conclude("cancelled", metrics_.queries_cancelled);
  } else {
    conclude("failed", metrics_.queries_failed);
    if (error->kind != ErrorKind::Usage) warn(*error);
  }
  entry.elapsed = std::max<Duration>(0, system_now() - entry.started);
  --metrics_.queries_running;
  metrics_.query_microseconds += entry.elapsed;
  metrics_.rows += entry.rows;
  log_.add(entry);
}

Result<query::Answer> Service::run(const Caller& caller, Request request) {
  TRY(log_.has_room());
  // So that varve.queries shows all that came before. The log's own thread reports a failure.
  if (ascii_lower(request.sql).contains("queries")) std::ignore = log_.flush();

  query::LoggedQuery entry = begin(caller, request);
  auto answer = session_->run(request.sql, request.options);
  if (!answer) {
    finish(std::move(entry), &answer.error());
  } else if (answer->written) {
    entry.rows = answer->written->rows;
    entry.file = answer->written->file;
    finish(std::move(entry), nullptr);
    std::ignore = log_.flush();
  } else {
    answer->rows = std::make_unique<LoggedRows>(*this, std::move(entry), std::move(answer->rows));
  }
  return answer;
}

Result<query::Description> Service::describe(const Caller& caller, Request request) {
  query::LoggedQuery entry = begin(caller, request);
  auto description = session_->describe(request.sql, request.options);
  if (description) {
    --metrics_.queries_running;
  } else {
    finish(std::move(entry), &description.error());
  }
  return description;
}

void Service::log_refusal(const Caller& caller, std::string_view sql, const Error& error) {
  query::LoggedQuery entry = entry_for(caller, sql);
  entry.outcome = "refused";
  entry.code = error.code;
  entry.message = error.message;
  if (!sql.empty()) ++metrics_.queries_refused;
  log_.add(entry);
}

}  // namespace varve::server
