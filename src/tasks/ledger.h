// A dataset's tasks and their progress, kept under the history root. docs/ingest.md gives the
// stored form.
//
// It is a log of numbered entries, each written only if its number is free, so any number of
// processes can share one with no lock. Snapshots replace the older entries, so that neither
// reading nor writing slows down as it ages.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "store/object_store.h"
#include "tasks/task.h"

namespace varve::tasks {

// These folders are under the history root. The comment beside each shows its subfolders.
inline constexpr std::string_view kLedgersFolder = "_ingest/ledgers/";  // <dataset>/
inline constexpr std::string_view kErrorsFolder = "_ingest/errors/";    // <source>/<table>/
inline constexpr std::string_view kStagedFolder = "_ingest/staged/";    // <source>/<table>/

// Every dataset has these notes: the table that it feeds, as "source/table", and its file, relative
// to varve.toml.
inline constexpr std::string_view kTableNote = "table";
inline constexpr std::string_view kFileNote = "file";

// Tasks are in the order added, and a task's position is its number.
using Tasks = std::deque<Task>;
using Notes = std::map<std::string, std::string, std::less<>>;

// What one entry does, wholly or not at all.
struct Change {
  std::vector<Task> added;
  std::vector<std::pair<size_t, Progress>> updated;  // Each task is given by its number.
  Notes notes;                                       // An empty value removes the note.

  [[nodiscard]] bool empty() const { return added.empty() && updated.empty() && notes.empty(); }
};

// A whole ledger, as of one entry.
struct LedgerCopy {
  std::string dataset;
  uint64_t position = 0;
  std::string text;

  // Moves the dataset's ledger in this history on to the copy, unless it is as far on already.
  // Returns the position that it had before.
  [[nodiscard]] Result<uint64_t> put_in(store::ObjectStore& history) const;
};

// Only one thread at a time may use a Ledger.
class Ledger {
 public:
  // A dataset that has no ledger yet has an empty one. `history` must outlive it.
  static Result<Ledger> open(store::ObjectStore& history, std::string_view dataset);

  // Opens a ledger of notes that belongs to no dataset. `folder` ends in `/`.
  static Result<Ledger> open_folder(store::ObjectStore& history, std::string folder);

  // Returns the datasets that have a ledger, in order of name.
  static Result<std::vector<std::string>> datasets(store::ObjectStore& history);

  Ledger(Ledger&&) noexcept = default;

  [[nodiscard]] const Tasks& tasks() const { return tasks_; }
  [[nodiscard]] std::optional<size_t> find(std::string_view id) const;
  [[nodiscard]] const Notes& notes() const { return notes_; }
  [[nodiscard]] std::string note(std::string_view name) const;

  // Returns the number of the last entry read or written, or 0 if there is none.
  [[nodiscard]] uint64_t position() const { return position_; }

  // Returns the text of a snapshot at position().
  [[nodiscard]] std::string text() const;

  // Reads what others have written.
  Status refresh();

  // Writes the change that `make` gives for the ledger as it stands. If another process writes
  // first, it reads that and asks `make` again. An empty change writes nothing. After a failure the
  // change may or may not have been written.
  Status commit(const std::function<Result<Change>()>& make);

 private:
  Ledger(store::ObjectStore& history, std::string folder);

  enum class Append { Written, NumberTaken };

  [[nodiscard]] std::string key(std::string_view folder, uint64_t number) const;
  Result<uint64_t> newest_snapshot();
  Status read_entries();
  Status load_snapshot(uint64_t number, uint64_t& trusted);
  Status read_entry(const std::string& key, std::string_view text);
  Result<Append> append(Change change);
  void apply(Change change);
  Status compact();

  store::ObjectStore* history_;
  std::string folder_;
  std::string writer_;  // It names this object in the entries that it writes.
  Tasks tasks_;
  std::unordered_map<std::string_view, size_t> numbers_;
  Notes notes_;
  // It holds the number of each recent writer's last entry.
  std::map<std::string, uint64_t> writers_;
  uint64_t position_ = 0;
  uint64_t snapshot_ = 0;  // It is the position of the newest snapshot known.
  uint64_t snapshot_bytes_ = 0;
  uint64_t logged_bytes_ = 0;  // It counts the bytes of the entries since that snapshot.
};

}  // namespace varve::tasks
