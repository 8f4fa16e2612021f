// The workers that run one user's SQL. They are started as they are needed, and none is ever given
// to another user.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "worker/pool.h"

namespace varve::worker {

// It is safe to use from any number of threads. A query that reaches its deadline, crashes or takes
// too much memory costs its worker, and no other query notices.
class Team {
 public:
  explicit Team(std::shared_ptr<Pool> pool) : pool_(std::move(pool)), id_(pool_->add_team()) {}
  Team(const Team&) = delete;
  ~Team() { pool_->remove_team(id_); }

  Result<std::shared_ptr<const Analysis>> analyse(const std::string& sql, const Deadline& deadline);

  // Unless the job's goal is to run, the result has fields and no rows. It may outlive the team.
  Result<std::unique_ptr<duck::Rows>> run(Job job, const Deadline& deadline);

 private:
  const std::shared_ptr<Pool> pool_;
  const uint64_t id_;

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Analysis>> analyses_;
};

}  // namespace varve::worker
