// The workers of one session. Each belongs to one team, which runs one user's SQL under one reading
// of the grants, and it has one statement at a time.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "worker/worker.h"

namespace varve::worker {

class Reply;

// It is safe to use from any number of threads.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  struct Limits {
    uint64_t memory = 0;  // It is for each worker, and 0 means most of the machine's.
    size_t workers = 32;  // One team may have half of them.
  };

  // The use of a worker. Unless it is given back, the worker is killed when this goes.
  class Lease {
   public:
    Lease(std::shared_ptr<Pool> pool, uint64_t team) : pool_(std::move(pool)), team_(team) {}
    Lease(Lease&&) = default;
    ~Lease();

    Worker* operator->() const { return worker_.get(); }
    void give_back() &&;

   private:
    friend class Pool;
    std::shared_ptr<Pool> pool_;
    uint64_t team_;
    std::unique_ptr<Worker> worker_;
  };

  explicit Pool(Limits limits) : limits_(limits) {}

  [[nodiscard]] const Limits& limits() const { return limits_; }

  uint64_t add_team();
  void remove_team(uint64_t team);

  // Waits for a worker, first come first served within a team.
  Result<Lease> take(uint64_t team, const Deadline& deadline);

  // Notes a reply that holds its worker while nobody reads it, so that it can be set aside.
  void note_paused(uint64_t team, const std::shared_ptr<Reply>& reply);

  // Ends the workers that have long been idle, and those whose query is past its deadline.
  void sweep();

 private:
  struct Team {
    size_t busy = 0;
    Duration last_turn = 0;  // A worker was last taken or given back then.
  };
  struct Idle {
    uint64_t team;
    std::unique_ptr<Worker> worker;
    Duration since;
  };
  struct Waiter {
    uint64_t team;
    std::condition_variable served;
    bool has_turn = false;
    std::unique_ptr<Worker> worker;    // If it is null at its turn, the waiter starts one.
    std::unique_ptr<Worker> replaced;  // It ends this one of another team first.
  };
  using Paused = std::pair<uint64_t, std::weak_ptr<Reply>>;

  [[nodiscard]] size_t most_for_a_team() const { return (limits_.workers + 1) / 2; }
  [[nodiscard]] bool is_full() const { return busy_ + idle_.size() >= limits_.workers; }
  bool try_to_serve(Waiter& waiter);
  void serve_waiters();
  void end_turn(uint64_t team, std::unique_ptr<Worker> worker);
  std::shared_ptr<Reply> reply_in_the_way_of(uint64_t team);

  const Limits limits_;
  std::mutex mutex_;
  uint64_t teams_added_ = 0;
  std::map<uint64_t, Team> teams_;
  size_t busy_ = 0;
  std::list<Idle> idle_;  // The latest is first.
  std::list<Waiter*> waiters_;
  std::list<Paused> paused_;
};

}  // namespace varve::worker
