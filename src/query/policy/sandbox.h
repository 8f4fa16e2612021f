// One user's two databases. The reader runs only Varve's own SQL, over the history's files. The
// other runs the user's: it can reach no file, and holds only copies of what the user may see.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "duck/catalog.h"
#include "query/resolve.h"
#include "query/watchdog.h"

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

  // A copy's table lasts as long as someone holds the Copy.
  struct Copy {
    Subject subject;
    std::unique_ptr<duck::Catalog> catalog;

    [[nodiscard]] duck::TableName name() const { return {catalog->name(), "main", "copy"}; }
  };

  // Returns the reader's SQL for a subject.
  using Source = std::function<Result<std::string>(const Subject&)>;

  static Result<std::shared_ptr<Sandbox>> open(uint64_t memory_limit);
  Sandbox(duck::Database reader, duck::Database database)
      : reader_(std::move(reader)), database_(std::move(database)) {}

  [[nodiscard]] const duck::Database& reader() const { return reader_; }
  [[nodiscard]] const duck::Database& database() const { return database_; }

  // Returns a copy that includes `needed`, reusing a kept one if it can. `wider` must include
  // `needed` too, and cost the reader about as much. It is copied and kept instead once it has been
  // asked for often enough.
  Result<std::shared_ptr<const Copy>> copy(const Subject& needed, const Subject& wider,
                                           const Source& source, Watchdog& watchdog);

 private:
  std::shared_ptr<const Copy> find(const Subject& subject);
  bool is_in_demand(const Subject& subject);
  void keep(const std::shared_ptr<const Copy>& copy);
  Result<std::shared_ptr<const Copy>> make(const Subject& subject, const Source& source,
                                           Watchdog& watchdog) const;

  duck::Database reader_;
  duck::Database database_;

  std::mutex mutex_;
  std::condition_variable_any copied_;
  std::list<std::shared_ptr<const Copy>> kept_;  // The latest is first.
  std::list<Subject> under_way_;
  std::list<Subject> asked_;  // The latest is first.
};

// The reader's messages can quote any value that it read, so only its kind of failure is passed on.
Error without_values(Error error);

}  // namespace varve::query
