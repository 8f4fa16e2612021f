#include "query/policy/sandbox.h"

#include <algorithm>

namespace varve::query {
namespace {

constexpr size_t kMaxKept = 12;
constexpr size_t kMaxAsked = 64;

// Copying all rows costs about as much as this many reads of a few.
constexpr ptrdiff_t kAsksBeforeKeeping = 3;

}  // namespace

bool Sandbox::Subject::includes(const Subject& other) const {
  return table == other.table && selection == other.selection && commit == other.commit &&
         std::ranges::all_of(other.columns, [this](const std::string& column) {
           return std::ranges::contains(columns, column);
         });
}

Result<std::shared_ptr<Sandbox>> Sandbox::open(uint64_t memory_limit) {
  return std::make_shared<Sandbox>(
      TRY(duck::Database::open({.trusted = true, .memory = memory_limit, .strict_try = true})),
      TRY(duck::Database::open({.memory = memory_limit})));
}

Result<std::shared_ptr<const Sandbox::Copy>> Sandbox::copy(const Subject& subject,
                                                           bool needs_few_rows,
                                                           const Source& source,
                                                           Watchdog& watchdog) {
  std::unique_lock lock(mutex_);
  if (auto kept = find(subject)) return kept;
  const auto is_under_way = [&] {
    return std::ranges::any_of(under_way_,
                               [&](const Subject& one) { return one.includes(subject); });
  };
  // After a commit all clients miss at once, and each read of their own would slow the one copy.
  if (needs_few_rows && !is_under_way() && !is_in_demand(subject)) {
    lock.unlock();
    return make(subject, TRY(source(false)), watchdog);
  }
  copied_.wait(lock, watchdog.token(), [&] { return !is_under_way(); });
  TRY(watchdog.check());
  if (auto kept = find(subject)) return kept;

  const auto mine = under_way_.insert(under_way_.end(), subject);
  lock.unlock();
  auto made = source(true).and_then([&](const auto& sql) { return make(subject, sql, watchdog); });
  lock.lock();
  under_way_.erase(mine);
  if (made) keep(*made);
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
                                                           const std::string& sql,
                                                           Watchdog& watchdog) const {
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
