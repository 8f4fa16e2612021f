#include "query/policy/sandbox.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::query {
namespace {

constexpr size_t kMaxKept = 12;
constexpr size_t kMaxAsked = 64;
constexpr ptrdiff_t kAsksBeforeKeeping = 3;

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

Result<std::shared_ptr<Sandbox>> Sandbox::open(uint64_t memory_limit) {
  return std::make_shared<Sandbox>(
      TRY(duck::Database::open({.trusted = true, .memory = memory_limit, .strict_try = true})),
      TRY(duck::Database::open({.memory = memory_limit})));
}

Result<std::shared_ptr<const Sandbox::Copy>> Sandbox::copy(const Subject& needed,
                                                           const Subject& wider,
                                                           const Source& source,
                                                           Watchdog& watchdog) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Copy> kept;
  // After a commit all clients miss at once: one makes the copy, and the others wait for it.
  copied_.wait(lock, watchdog.token(), [&] {
    const auto will_serve = [&](const Subject& one) { return one.includes(needed); };
    return (kept = find(needed)) ||
           (under_way_.size() < copies_at_once() && std::ranges::none_of(under_way_, will_serve));
  });
  TRY(watchdog.check());
  if (kept) return kept;

  const bool will_keep = needed.conditions.empty() || is_in_demand(wider);
  const auto mine = under_way_.insert(under_way_.end(), will_keep ? wider : needed);
  lock.unlock();
  auto made = make(*mine, source, watchdog);
  lock.lock();
  under_way_.erase(mine);
  if (made && will_keep) keep(*made);
  copied_.notify_all();
  return made;
}

std::shared_ptr<const Sandbox::Copy> Sandbox::find(const Subject& subject) {
  std::erase_if(kept_, [&](const auto& copy) {
    return copy->subject.table == subject.table && copy->subject.commit != subject.commit;
  });
  const auto found = std::ranges::find_if(
      kept_, [&](const auto& copy) { return copy->subject.includes(subject); });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  return kept_.front();
}

bool Sandbox::is_in_demand(const Subject& subject) {
  asked_.push_front(subject);
  if (asked_.size() > kMaxAsked) asked_.pop_back();
  return std::ranges::count_if(asked_, [&](const Subject& one) { return subject.includes(one); }) >
         kAsksBeforeKeeping;
}

void Sandbox::keep(const std::shared_ptr<const Copy>& copy) {
  std::erase_if(kept_, [&](const auto& other) { return copy->subject.includes(other->subject); });
  kept_.push_front(copy);
  if (kept_.size() > kMaxKept) kept_.pop_back();
}

Result<std::shared_ptr<const Sandbox::Copy>> Sandbox::make(const Subject& subject,
                                                           const Source& source,
                                                           Watchdog& watchdog) const {
  const std::string sql = TRY(source(subject));
  auto copy = std::make_shared<Copy>(subject, TRY(duck::Catalog::attach(database_)));
  const auto rows = TRY(TRY(watchdog.connect(reader_)).query(sql).transform_error(without_values));
  TRY(TRY(watchdog.connect(database_))
          .create_table(copy->name(), *rows)
          .transform_error(without_values));
  return copy;
}

Error without_values(Error error) {
  if (error.code == "cancelled" || error.code == "out-of-memory") return error;
  return storage_error("query-storage", "cannot read the table's history",
                       "run the query again; if it still fails, its owner can see why by running "
                       "it with `varve sql`");
}

}  // namespace varve::query
