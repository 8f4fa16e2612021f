// One user's reader and workers. The reader is a database that runs only Varve's own SQL, over the
// history's files. The workers run the user's, and are given only copies of what the user may see.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "query/resolve.h"
#include "query/watchdog.h"
#include "worker/team.h"

namespace varve::query {

// It is safe to use from several threads.
class Sandbox {
 public:
  // Describes the rows and columns that a copy holds.
  struct Subject {
    const config::Table* table = nullptr;
    Selection selection;
    std::string commit;
    std::vector<std::string> columns;
    // The copied rows meet this SQL condition. If it is empty, all rows are copied.
    std::string conditions;

    [[nodiscard]] bool includes(const Subject& other) const;
  };

  using Copy = std::shared_ptr<const worker::SharedRows>;

  // Returns the reader's SQL for a subject.
  using Source = std::function<Result<std::string>(const Subject&)>;

  static Result<std::shared_ptr<Sandbox>> open(const std::shared_ptr<worker::Pool>& pool);
  Sandbox(duck::Database reader, const std::shared_ptr<worker::Pool>& pool)
      : reader_(std::move(reader)), workers_(pool), memory_(pool->limits().memory) {}

  [[nodiscard]] const duck::Database& reader() const { return reader_; }
  worker::Team& workers() { return workers_; }

  // Returns a copy that includes `needed`, reusing a kept one if it can. Once copies of a few rows
  // have cost a fair part of what all would, it copies all, if `stored_bytes` says that they fit.
  Result<Copy> copy(Subject needed, uint64_t stored_bytes, const Source& source,
                    Watchdog& watchdog);

  // Drops the copies that have long been unused, or are not of the commit that `latest` gives.
  void sweep(const std::function<std::string(const config::Table&)>& latest);

 private:
  struct Kept {
    Subject subject;
    Copy copy;
    Duration last_used;
  };

  // This is the time that copies of a few of a table's rows have taken lately.
  struct Spending {
    Duration since = 0;
    Duration total = 0;
  };

  Copy find(const Subject& subject);
  Duration& spent_on(const config::Table* table);
  void keep(Kept kept);
  Result<Copy> make(const Subject& subject, const Source& source, Watchdog& watchdog) const;

  duck::Database reader_;
  worker::Team workers_;
  uint64_t memory_;

  std::mutex mutex_;
  std::condition_variable copied_;
  std::list<Kept> kept_;  // The latest is first.
  std::list<Subject> under_way_;
  std::map<const config::Table*, Spending> spending_;
};

// The reader's messages can quote any value that it read, so only its kind of failure is passed on.
Error without_values(Error error);

}  // namespace varve::query
