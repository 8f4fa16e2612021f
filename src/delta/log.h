// Reading and extending a Delta table's log.
#pragma once

#include <string>

#include "base/error.h"
#include "delta/actions.h"
#include "store/object_store.h"

namespace varve::delta {

class Log {
 public:
  // `folder` is the table's, in the store: empty, or ending in `/`.
  Log(store::ObjectStore& store, std::string folder) : store_(&store), folder_(std::move(folder)) {}

  // The latest commit; version -1 if there is none. A gap or a broken commit is an error.
  [[nodiscard]] Result<Snapshot> latest() const;

  // Moves `snapshot` on to the latest commit. Cheap when there is nothing new.
  [[nodiscard]] Status catch_up(Snapshot& snapshot) const;

  // Writes the commit after `snapshot`, and moves `snapshot` on to it. Conflict if another writer
  // took that version. When a write's outcome is unknown it is read back; only if that fails too
  // is the error Unknown.
  [[nodiscard]] Status commit(Snapshot& snapshot, const Change& change) const;

 private:
  store::ObjectStore* store_;
  std::string folder_;
};

}  // namespace varve::delta
