// A worker's database, which runs one job at a time. It keeps the views, plans and indexes of the
// jobs before, so that one like them has little to do.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "worker/channel.h"
#include "worker/job.h"
#include "worker/row_index.h"

namespace varve::worker {

class Executor {
 public:
  static Result<std::unique_ptr<Executor>> open(const duck::Database::Options& options);

  // Does what a frame asks, and adds its answer to the channel. It sends a long answer as it goes.
  Status handle(const Frame& frame, Channel& channel);

 private:
  struct Table {
    std::shared_ptr<duck::BatchTable> rows;
    std::map<size_t, RowIndex> indexes;  // They go by the position of their column.
  };

  Executor(duck::Connection connection, const duck::Database::Options& options)
      : connection_(std::move(connection)), memory_(options.memory), threads_(options.threads) {}

  Status set_up();
  Status change(const std::string& sql);
  Status define(std::span<const View> views);
  void pick_rows(std::span<const Lookup> lookups);
  Status choose_threads(const Job& job);
  Status run(const Job& job, Channel& channel);

  duck::Connection connection_;
  uint64_t memory_;
  size_t threads_;
  bool is_parallel_ = true;
  std::string time_zone_ = "UTC";
  std::map<int64_t, Table> tables_;
  std::set<std::string> catalogs_ = {kFirstCatalog};
  // For the name of each view, it has a hash of all that the view's meaning depends on.
  std::map<std::string, uint64_t> views_;
};

}  // namespace varve::worker
