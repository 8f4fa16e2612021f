// Reading and extending a Delta table's log.
#pragma once

#include <string>

#include "base/error.h"
#include "delta/actions.h"
#include "delta/checkpoint.h"
#include "delta/commit.h"
#include "store/object_store.h"

namespace varve::delta {

inline constexpr std::string_view kLogFolder = "_delta_log/";
inline constexpr std::string_view kPendingFolder = "_pending/";
inline constexpr int64_t kCheckpointEvery = 10;  // A checkpoint is written after this many commits.

class Log {
 public:
  // `folder` is the table's folder in the store. It must be empty or end in `/`.
  Log(store::ObjectStore& store, std::string folder) : store_(&store), folder_(std::move(folder)) {}

  // Returns the table as of its latest commit, or version -1 if it has none. A gap or a broken
  // commit is an error.
  [[nodiscard]] Result<Snapshot> latest() const;

  // Moves `snapshot` on to the latest commit. It is cheap when there is nothing new.
  [[nodiscard]] Status catch_up(Snapshot& snapshot) const;

  // Writes the commit after `snapshot`, and moves `snapshot` on to it. It fails with Conflict if
  // another writer took that version. When a write's outcome is unknown it is read back; only if
  // that fails too is the error Unknown.
  [[nodiscard]] Status commit(Snapshot& snapshot, const Change& change) const;

  // Returns the highest version that has a file, looking no further back than `known`.
  [[nodiscard]] Result<int64_t> last_version(int64_t known = -1) const;

  // Reads one commit, and fails if it is not there.
  [[nodiscard]] Result<Commit> read(int64_t version) const;
  [[nodiscard]] Result<std::string> text(int64_t version) const;

  // Returns the store's key for a data file.
  [[nodiscard]] std::string key_of(std::string_view path) const {
    return folder_ + std::string(path);
  }

  // Returns the store's key for a commit's file.
  [[nodiscard]] std::string key(int64_t version) const;

  // Returns the key at which readers look for a commit that is missing from the log. A copy that
  // must skip from one version to a much later one puts the commits here first, where no listing of
  // the log sees them.
  [[nodiscard]] std::string pending_key(int64_t version) const;

  // Writes a commit's text as it is. It fails in the same ways as commit().
  [[nodiscard]] Status write(int64_t version, std::string_view text) const;

  // Lets readers start from `snapshot`, which must be committed. commit() does this when it is due.
  [[nodiscard]] Status write_checkpoint(const Snapshot& snapshot) const;

  // Returns the last checkpoint's snapshot, or version -1 if there is none. catch_up() ignores a
  // damaged checkpoint, since the commits say the same.
  [[nodiscard]] Result<Snapshot> read_checkpoint() const;

  // Deletes the log from its start on. Wherever this stops, what is left reads as damaged and never
  // as an earlier version, and its last commit still tells which table it was.
  [[nodiscard]] Status remove() const;

 private:
  [[nodiscard]] std::string checkpoint_key(int64_t version) const;
  [[nodiscard]] std::string pointer_key() const;
  [[nodiscard]] Result<Tombstones> tombstones_of(const Snapshot& snapshot) const;
  [[nodiscard]] Status skip_to_checkpoint(Snapshot& snapshot) const;

  store::ObjectStore* store_;
  std::string folder_;
};

}  // namespace varve::delta
