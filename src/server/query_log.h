// Writes what varve.queries shows. Each server has segments of its own, so several can share a
// history; the latest is replaced whole as it grows.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "query/meta/queries.h"
#include "store/object_store.h"

namespace varve::server {

// It is safe to use from several threads.
class QueryLog {
 public:
  QueryLog(std::shared_ptr<store::ObjectStore> history, std::function<void(const Error&)> warn);
  ~QueryLog();

  // Never waits for storage. An entry is written at once, or with its neighbours a moment later.
  void add(const query::LoggedQuery& entry);

  // Returns when all that was added is durable. What cannot be written is kept for the next try.
  Status flush();

  // Fails with log-unwritable once too much is waiting, so that nothing runs unrecorded.
  [[nodiscard]] Status has_room() const;

 private:
  void write_behind(const std::stop_token& stop);

  std::shared_ptr<store::ObjectStore> history_;
  std::function<void(const Error&)> warn_;

  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::string waiting_;

  std::mutex writing_;
  std::string key_;
  std::string segment_;
  Day day_ = 0;

  std::jthread writer_;
};

}  // namespace varve::server
