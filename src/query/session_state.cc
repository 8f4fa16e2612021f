#include "query/session_state.h"

#include <algorithm>

#include "query/policy/sandbox.h"
#include "replica/failover.h"
#include "replica/marks.h"
#include "replica/mask_key.h"

namespace varve::query {
namespace {

constexpr size_t kMaxIdleSandboxes = 32;
constexpr size_t kMostMarksKept = 32;

}  // namespace

std::timed_mutex& WriteTurns::of(const config::TableName& table) {
  const std::scoped_lock lock(mutex_);
  return turns_[table];
}

Result<std::shared_ptr<SessionState>> SessionState::open(table::Workspace workspace,
                                                         const Session::Settings& settings,
                                                         const SessionState* earlier) {
  std::shared_ptr<SessionState> session_state(new SessionState(std::move(workspace), settings));
  session_state->turns_ = earlier != nullptr ? earlier->turns_ : std::make_shared<WriteTurns>();
  session_state->pool_ = earlier != nullptr ? earlier->pool_
                                            : std::make_shared<worker::Pool>(worker::Pool::Limits{
                                                  settings.memory_limit, settings.most_workers});
  if (!settings.warn) session_state->settings_.warn = [](const Error&) {};
  auto providers = standard_providers();
  providers.append_range(settings.providers);
  session_state->names_ = TRY(Names::of(session_state->workspace_.config, providers));
  return session_state;
}

Result<std::shared_ptr<const Names>> SessionState::names(const std::string& mark) {
  if (mark.empty()) return names_;
  std::unique_lock lock(mutex_);
  if (const auto known = names_at_marks_.find(mark); known != names_at_marks_.end())
    return known->second;
  lock.unlock();
  std::shared_ptr<const Names> names = names_->at(TRY(replica::find_mark(workspace_, mark)));
  lock.lock();
  if (names_at_marks_.size() >= kMostMarksKept) names_at_marks_.clear();
  return names_at_marks_[mark] = std::move(names);
}

Result<std::shared_ptr<const table::Table>> SessionState::open_table(const config::Table& table) {
  std::unique_lock lock(mutex_);
  const auto known = tables_[&table];
  lock.unlock();
  std::optional<table::Table> latest;
  // Which copy to read is decided anew each time with replicas, and until a new name has the
  // history.
  const bool is_settled = known && known->folder() == table.name && known->snapshot().version >= 0;
  if (is_settled && workspace_.config.replicas.empty()) latest = *known;
  const Status refreshed = latest ? latest->refresh() : Status();
  if (!refreshed && refreshed.error().kind == ErrorKind::Transient) return fail(refreshed.error());
  if (!latest || !refreshed)
    latest = TRY(replica::open_for_reading(workspace_, table, settings_.warn));
  lock.lock();
  return tables_[&table] = std::make_shared<const table::Table>(std::move(*latest));
}

Result<duck::Database> SessionState::owner_database() {
  const std::scoped_lock lock(mutex_);
  if (!owner_database_) {
    owner_database_ = TRY(duck::Database::open(
        {.trusted = true, .folder = workspace_.config.folder, .memory = settings_.memory_limit}));
  }
  return *owner_database_;
}

Result<std::shared_ptr<Sandbox>> SessionState::sandbox(const config::User& user) {
  const std::scoped_lock lock(mutex_);
  const auto known =
      std::ranges::find(sandboxes_, &user, [](const auto& one) { return one.first; });
  if (known != sandboxes_.end()) {
    sandboxes_.splice(sandboxes_.begin(), sandboxes_, known);
  } else {
    sandboxes_.emplace_front(&user, TRY(Sandbox::open(pool_)));
    const auto idle = std::ranges::find_last_if(
        sandboxes_, [](auto& one) { return one.second.use_count() == 1; });
    if (sandboxes_.size() > kMaxIdleSandboxes && idle.begin() != sandboxes_.begin())
      sandboxes_.erase(idle.begin());
  }
  return sandboxes_.front().second;
}

void SessionState::sweep() {
  std::unique_lock lock(mutex_);
  const auto sandboxes = sandboxes_;
  lock.unlock();
  std::map<const config::Table*, std::string> commits;
  const auto latest = [&](const config::Table& table) {
    const auto [commit, is_new] = commits.try_emplace(&table);
    const auto opened = is_new ? open_table(table).value_or(nullptr) : nullptr;
    return opened ? commit->second = opened->snapshot().token : commit->second;
  };
  for (const auto& [user, sandbox] : sandboxes) sandbox->sweep(latest);
  pool_->sweep();
}

Result<std::string> SessionState::mask_key() {
  std::unique_lock lock(mutex_);
  if (!mask_key_.empty()) return mask_key_;
  lock.unlock();
  const std::string key = TRY(replica::mask_key(workspace_));
  lock.lock();
  return mask_key_ = key;
}

}  // namespace varve::query
