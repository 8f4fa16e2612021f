// Loading a continuous dataset's files as they land.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/parallel.h"
#include "base/time.h"

namespace varve::ingest {

// A Follower has a thread of its own, so that landing never waits for a load.
class Follower {
 public:
  enum class TableState { UpToDate, Behind };

  // Loads just these files, which spares listing a lake that only grows; or, if there are none,
  // all that the lake has. A failure ends the loads.
  using Load = std::function<Result<TableState>(const std::vector<std::string>& files)>;

  explicit Follower(Load load)
      : load_(std::move(load)), thread_(start_thread([this](const auto&) { work(); })) {}
  Follower(const Follower&) = delete;
  ~Follower() { std::ignore = finish(); }

  void landed(std::string file);

  // Waits for the load under way, and starts no other.
  Status finish();

 private:
  void work();

  Load load_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::string> waiting_;
  bool closing_ = false;
  Status status_;
  std::jthread thread_;
};

}  // namespace varve::ingest
