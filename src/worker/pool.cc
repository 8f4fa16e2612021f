#include "worker/pool.h"

#include <algorithm>
#include <chrono>

#include "base/parallel.h"
#include "worker/reply.h"

namespace varve::worker {
namespace {

constexpr Duration kLongestIdle = kMinute;

// More workers than this make short statements no quicker. So a team gets another only when all of
// its own have been at one statement for a while.
size_t usual_team_size() { return 2 * core_count(); }
constexpr Duration kWhile = 50 * kMillisecond;

}  // namespace

Pool::Lease::~Lease() {
  worker_.reset();
  if (pool_) pool_->end_turn(team_, nullptr);
}

void Pool::Lease::give_back() && { std::exchange(pool_, {})->end_turn(team_, std::move(worker_)); }

uint64_t Pool::add_team() {
  const std::scoped_lock lock(mutex_);
  return teams_.try_emplace(++teams_added_).first->first;
}

void Pool::remove_team(uint64_t team) {
  std::list<Idle> ended;
  const std::scoped_lock lock(mutex_);
  teams_.erase(team);
  for (auto next = idle_.begin(); next != idle_.end();) {
    if (const auto one = next++; one->team == team) ended.splice(ended.end(), idle_, one);
  }
}

bool Pool::try_to_serve(Waiter& waiter) {
  Team& team = teams_[waiter.team];
  const Duration now = steady_now();
  if (const auto own = std::ranges::find(idle_, waiter.team, &Idle::team); own != idle_.end()) {
    waiter.worker = std::move(own->worker);
    idle_.erase(own);
  } else if (team.busy >= most_for_a_team() || busy_ >= limits_.workers ||
             (team.busy >= usual_team_size() && now - team.last_turn < kWhile)) {
    return false;
  } else if (is_full()) {
    waiter.replaced = std::move(idle_.back().worker);
    idle_.pop_back();
  }
  team = {team.busy + 1, now};
  ++busy_;
  waiter.has_turn = true;
  waiter.served.notify_one();
  return true;
}

void Pool::serve_waiters() {
  std::erase_if(waiters_, [this](Waiter* waiter) { return try_to_serve(*waiter); });
}

void Pool::end_turn(uint64_t team, std::unique_ptr<Worker> worker) {
  const std::scoped_lock lock(mutex_);
  --busy_;
  if (const auto known = teams_.find(team); known != teams_.end()) {
    known->second = {known->second.busy - 1, steady_now()};
    if (worker) idle_.emplace_front(team, std::move(worker), steady_now());
  }
  serve_waiters();
}

void Pool::note_paused(uint64_t team, const std::shared_ptr<Reply>& reply) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(paused_, [](const Paused& one) { return one.second.expired(); });
  paused_.emplace_back(team, reply);
}

// Each is offered in its turn, since one may be in use just now.
std::shared_ptr<Reply> Pool::reply_in_the_way_of(uint64_t team) {
  const bool is_team_full = teams_[team].busy >= most_for_a_team();
  if (!is_team_full && busy_ < limits_.workers) return nullptr;
  const auto found = std::ranges::find_if(
      paused_, [&](const Paused& one) { return !is_team_full || one.first == team; });
  if (found == paused_.end()) return nullptr;
  paused_.splice(paused_.end(), paused_, found);
  return found->second.lock();
}

Result<Pool::Lease> Pool::take(uint64_t team, const Deadline& deadline) {
  Waiter waiter{team};
  std::unique_lock lock(mutex_);
  waiters_.push_back(&waiter);
  serve_waiters();
  while (!waiter.served.wait_for(lock, std::chrono::microseconds(Deadline::kTick),
                                 [&] { return waiter.has_turn; })) {
    if (Status running = deadline.check(); !running) {
      waiters_.remove(&waiter);
      return fail(std::move(running).error());
    }
    serve_waiters();
    std::shared_ptr<Reply> reply = waiter.has_turn ? nullptr : reply_in_the_way_of(team);
    lock.unlock();
    if (reply) std::exchange(reply, {})->set_aside(deadline);
    lock.lock();
  }
  lock.unlock();
  Lease lease(shared_from_this(), team);
  waiter.replaced.reset();
  if (waiter.worker && !waiter.worker->is_ready()) waiter.worker.reset();
  lease.worker_ = waiter.worker ? std::move(waiter.worker) : TRY(Worker::start(limits_.memory));
  return lease;
}

void Pool::sweep() {
  std::list<Idle> ended;
  std::unique_lock lock(mutex_);
  while (!idle_.empty() && steady_now() - idle_.back().since > kLongestIdle)
    ended.splice(ended.end(), idle_, std::prev(idle_.end()));
  const std::list<Paused> paused = paused_;
  lock.unlock();
  for (const auto& [team, held] : paused) {
    if (const std::shared_ptr<Reply> reply = held.lock()) reply->end_if_overdue();
  }
}

}  // namespace varve::worker
