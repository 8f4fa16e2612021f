#include "query/policy/sandbox.h"

#include <algorithm>
#include <chrono>

#include "base/parallel.h"

namespace varve::query {
namespace {

constexpr size_t kMaxKept = 12;
constexpr Duration kLongestUnused = 10 * kMinute;
constexpr Duration kLately = kMinute;

// Copying a whole table takes about four times as long as reading this many bytes a microsecond.
constexpr uint64_t kStoredBytesAMicrosecond = 250;

// More would be no quicker, and each holds a row group of every column that it reads.
size_t copies_at_once() { return core_count() + 1; }

}  // namespace

bool Sandbox::Subject::includes(const Subject& other) const {
  return table == other.table && selection == other.selection && commit == other.commit &&
         (conditions.empty() || conditions == other.conditions) &&
         std::ranges::all_of(other.columns, [this](const std::string& column) {
           return std::ranges::contains(columns, column);
         });
}

Result<std::shared_ptr<Sandbox>> Sandbox::open(const std::shared_ptr<worker::Pool>& pool) {
  return std::make_shared<Sandbox>(
      TRY(duck::Database::open(
          {.trusted = true, .memory = pool->limits().memory, .strict_try = true})),
      pool);
}

Result<Sandbox::Copy> Sandbox::copy(Subject needed, uint64_t stored_bytes, const Source& source,
                                    Watchdog& watchdog) {
  std::unique_lock lock(mutex_);
  // After a commit all clients miss at once: one makes the copy, and the others wait for it.
  const auto will_serve = [&](const Subject& one) { return one.includes(needed); };
  while (true) {
    if (Copy kept = find(needed)) return kept;
    if (under_way_.size() < copies_at_once() && std::ranges::none_of(under_way_, will_serve)) break;
    copied_.wait_for(lock, std::chrono::microseconds(worker::Deadline::kTick));
    TRY(watchdog.check());
  }

  const bool fits = memory_ == 0 || stored_bytes <= memory_ / 4;
  const bool widens =
      fits && !needed.conditions.empty() &&
      std::cmp_greater(spent_on(needed.table), stored_bytes / kStoredBytesAMicrosecond);
  if (widens) {
    needed.conditions.clear();
    spent_on(needed.table) = 0;
  }
  const auto mine = under_way_.insert(under_way_.end(), needed);
  lock.unlock();
  const Duration started = steady_now();
  Result<Copy> made = make(needed, source, watchdog);
  lock.lock();
  under_way_.erase(mine);
  if (!needed.conditions.empty()) spent_on(needed.table) += steady_now() - started;
  if (made) keep({std::move(needed), *made, steady_now()});
  copied_.notify_all();
  return made;
}

Sandbox::Copy Sandbox::find(const Subject& subject) {
  const auto found =
      std::ranges::find_if(kept_, [&](const Kept& one) { return one.subject.includes(subject); });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  found->last_used = steady_now();
  return found->copy;
}

Duration& Sandbox::spent_on(const config::Table* table) {
  Spending& spending = spending_[table];
  if (steady_now() - spending.since > kLately) spending = {steady_now()};
  return spending.total;
}

// Copies of a few rows are the first to go, as they are cheap to make again.
void Sandbox::keep(Kept kept) {
  std::erase_if(kept_, [&](const Kept& other) {
    return kept.subject.includes(other.subject) || (other.subject.table == kept.subject.table &&
                                                    other.subject.commit != kept.subject.commit);
  });
  kept_.push_front(std::move(kept));
  const auto is_too_much = [this] {
    uint64_t bytes = 0;
    for (const Kept& one : kept_) bytes += one.copy->bytes();
    return kept_.size() > kMaxKept || (memory_ != 0 && bytes > memory_ && kept_.size() > 1);
  };
  while (is_too_much()) {
    const auto partial = std::ranges::find_last_if(
        kept_, [](const Kept& one) { return !one.subject.conditions.empty(); });
    kept_.erase(partial.empty() ? std::prev(kept_.end()) : partial.begin());
  }
}

Result<Sandbox::Copy> Sandbox::make(const Subject& subject, const Source& source,
                                    Watchdog& watchdog) const {
  const std::string sql = TRY(source(subject));
  return TRY(watchdog.connect(reader_))
      .query(sql)
      .and_then([&](auto rows) { return worker::SharedRows::copy(*rows, watchdog.deadline()); })
      .transform_error(without_values);
}

void Sandbox::sweep(const std::function<std::string(const config::Table&)>& latest) {
  std::map<const config::Table*, std::string> commits;
  std::unique_lock lock(mutex_);
  for (const Kept& one : kept_) commits.try_emplace(one.subject.table);
  const Duration now = steady_now();
  lock.unlock();
  for (auto& [table, commit] : commits) commit = latest(*table);
  lock.lock();
  std::erase_if(kept_, [&](const Kept& one) {
    return one.last_used < now && (now - one.last_used > kLongestUnused ||
                                   one.subject.commit != commits[one.subject.table]);
  });
}

Error without_values(Error error) {
  if (error.code == "cancelled" || error.code == "out-of-memory") return error;
  return storage_error("query-storage", "cannot read the table's history",
                       "run the query again; if it still fails, its owner can see why by running "
                       "it with `varve sql`");
}

}  // namespace varve::query
