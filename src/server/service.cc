#include "server/service.h"

#include <algorithm>

#include "base/text.h"

namespace varve::server {
namespace {

constexpr std::string_view kRefusals[] = {"not-allowed", "unknown-table", "unknown-user",
                                          "bad-grant", "bad-write"};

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
    auto batch = rows_->next().transform_error(std::bind_front(&Service::concealed, &service_));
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

Service::Service(Settings settings, std::unique_ptr<query::Session> session)
    : settings_(std::move(settings)),
      session_(std::move(session)),
      log_(session_->workspace()->history, settings_.warn),
      tried_(workspace()->config.files),
      seen_(tried_) {}

Result<std::unique_ptr<Service>> Service::open(table::Workspace workspace, Settings settings) {
  if (settings.amend) settings.amend(workspace.config);
  TRY(check_passwords(workspace.config));
  const config::Serve limits = workspace.config.serve;
  auto session =
      TRY(query::Session::open(std::move(workspace), {.memory_limit = limits.query_memory,
                                                      .most_workers = limits.max_workers,
                                                      .providers = settings.providers,
                                                      .warn = settings.warn}));
  TRY(session->check_grants());
  return std::unique_ptr<Service>(new Service(std::move(settings), std::move(session)));
}

std::shared_ptr<const table::Workspace> Service::workspace() const { return session_->workspace(); }

Result<Service::Files> Service::read_files() const {
  const auto now = workspace();
  return config::read_settings_files(now->config.folder, now->config.files.front().name);
}

Error Service::concealed(Error error) const {
  return workspace()->config.variables.conceal(std::move(error));
}

Status Service::take(const Files& files) {
  const auto before = workspace();
  table::Workspace after = *before;
  after.config = TRY(config::parse_config(files, before->config.folder));
  if (settings_.amend) settings_.amend(after.config);
  if (after.config.history.url != before->config.history.url) {
    return fail(usage_error("bad-config", "the history cannot move while it is served",
                            "start the server again"));
  }
  const Status taken = [&]() -> Status {
    after.lake = TRY(store::open_store(after.config.lake));
    after.replicas = TRY(table::open_replicas(after.config));
    TRY(check_passwords(after.config));
    return session_->reload(after);
  }();
  return taken ? taken : fail(after.config.variables.conceal(taken.error()));
}

void Service::take_or_warn(const Result<Files>& files) {
  tried_ = seen_ = files.value_or(Files());
  const std::string name = workspace()->config.files.front().name;
  Status taken = files ? take(*files) : fail(files.error());
  if (taken) {
    ++metrics_.reloads;
    settings_.say("reloaded " + name);
    return;
  }
  ++metrics_.reloads_refused;
  taken.error().message += "; the earlier " + name + " stays in force";
  warn(taken.error());
}

void Service::reload() {
  const std::scoped_lock lock(reloading_);
  take_or_warn(read_files());
}

void Service::reload_if_changed() {
  const std::scoped_lock lock(reloading_);
  const auto files = read_files();
  const auto earlier = std::exchange(seen_, files.value_or(Files()));
  if (seen_ == earlier && seen_ != tried_) take_or_warn(files);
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

Duration Service::time_limit(Duration asked) const {
  const Duration longest = workspace()->config.serve.query_timeout;
  return asked == 0 ? longest : std::min(asked, longest);
}

query::LoggedQuery Service::begin(const Caller& caller, Request& request) {
  query::Options& options = request.options;
  options.user = caller.user;
  options.time_limit = time_limit(options.time_limit);

  auto entry = entry_for(caller, request.sql);
  for (const auto& parameter : options.parameters) entry.parameters.push_back(parameter.text);
  entry.valid_time = options.times.valid;
  entry.system_time = options.times.system;
  entry.mark = options.times.mark;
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
  TRY(log_.has_room().transform_error(std::bind_front(&Service::concealed, this)));
  // Flush so that varve.queries shows all that came before. The log's own thread reports a failure.
  if (ascii_lower(request.sql).contains("queries")) std::ignore = log_.flush();

  query::LoggedQuery entry = begin(caller, request);
  auto answer = session_->run(request.sql, request.options)
                    .transform_error(std::bind_front(&Service::concealed, this));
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
  auto description = session_->describe(request.sql, request.options)
                         .transform_error(std::bind_front(&Service::concealed, this));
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
