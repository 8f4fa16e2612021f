// A lake, a history and a replica in memory, whose calls share one plan of faults.
#pragma once

#include <gtest/gtest.h>

#include <set>

#include "maintain/update.h"
#include "support/faulty_store.h"

namespace varve::testing {

class World {
 public:
  // `settings` is the section of the table s/t.
  explicit World(std::string settings = "key = ['id']\nmax_deleted = 1.0");

  // With the same objects, in stores of its own.
  [[nodiscard]] World fork() const;

  // Day 0 is 1970-01-01.
  void deliver(Day day, const std::string& csv, int version = 0);

  // From now on the table is s/u, which continues s/t.
  void rename_table();

  Status load();
  Status replicate();

  [[nodiscard]] const config::Table& settings() const { return workspace.config.tables.front(); }
  [[nodiscard]] table::Table table() const;

  // The power comes back, and the stores work again.
  void recover(Fault after);

  std::shared_ptr<Faults> faults = std::make_shared<Faults>();
  std::shared_ptr<FaultyStore> lake, history, replica_lake, replica_history;
  table::Workspace workspace;

 private:
  std::string settings_;
};

// The versions believed at a system time, each as text. This follows docs/format.md by itself, so
// that it can judge the code that folds amendments.
std::multiset<std::string> versions(const std::shared_ptr<FaultyStore>& history,
                                    Instant at = kForever - 1);

// versions() at the time of each load.
std::vector<std::multiset<std::string>> all_answers(const std::shared_ptr<FaultyStore>& history);

::testing::AssertionResult is_whole(const std::shared_ptr<FaultyStore>& history);

// Whether the bytes of any object have this text.
bool holds_bytes(FaultyStore& store, std::string_view text);

template <class T>
::testing::AssertionResult succeeds(const Result<T>& result) {
  if (result) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << result.error().code << ": " << result.error().text();
}

}  // namespace varve::testing
