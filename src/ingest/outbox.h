// How rows get from a task to the lake exactly once.
//
// They are *staged* in a file under the history root. One ledger entry then moves the tasks'
// checkpoints and *posts* that file under a reserved name: from there on the rows count. Any
// process *delivers* what is posted, by copying it to that name unless the same bytes are there.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "history/workspace.h"
#include "ingest/connector.h"
#include "lake/name.h"
#include "tasks/ledger.h"

namespace varve::ingest {

// For one thread at a time, which also has the ledger to itself.
class Outbox {
 public:
  // Told of each file that this puts in the lake.
  using Delivered = std::function<void(const std::string& file)>;

  // With Traits::whole, rows are held back until every task has completed, and go as one file.
  Outbox(const history::Workspace& workspace, const Dataset& dataset, tasks::Ledger& ledger,
         const Traits& traits, Delivered delivered);

  // Stages rows or error records, and gives the file's name; an empty one if there is no text.
  Result<std::string> stage(std::span<const std::string_view> texts);

  // For a staged file that no entry names.
  Status discard(const std::string& staged);

  // Adds to the entry that moves the checkpoints. Either name may be empty.
  Status post(const std::string& rows, const std::string& errors, tasks::Change& change);

  // Delivers all that is posted, by whichever process, and what is held back once it is due.
  Status deliver();

  // Adds a new round to an entry. False while the last one has yet to be posted.
  bool start_round(tasks::Change& change) const;

  // Removes staged files that processes left when they died before posting them.
  Status sweep();

 private:
  [[nodiscard]] std::string note_name(std::string_view kind) const;
  [[nodiscard]] std::optional<tasks::Notes::value_type> first_note(std::string_view kind) const;
  Result<std::vector<lake::FileName>> files_on(Day day);
  Result<lake::FileName> new_part(tasks::Change& change);
  Result<lake::FileName> next_version(lake::FileName name);
  Result<lake::FileName> whole_name(tasks::Change& change);
  Result<tasks::Change> post_held();
  Result<bool> repeats_last_version(const std::string& key,
                                    std::span<const std::string_view> staged);
  Status note_error_folder();
  Status deliver_note(const std::string& note, const std::string& value);
  Result<bool> copy_rows(const std::string& key, std::span<const std::string_view> staged);
  Result<tasks::Change> rename(const std::string& note, const std::string& value);

  const history::Workspace& workspace_;
  const Dataset& dataset_;
  tasks::Ledger& ledger_;
  bool whole_;
  bool sole_;
  Delivered delivered_;
  std::string folder_;
  std::optional<Day> listed_day_;
  std::set<Instant> taken_;  // The time specifiers that the table had on that day.
};

// Where a dataset's error records are: JSON Lines files, in order of key.
struct ErrorPlace {
  std::shared_ptr<store::ObjectStore> store;
  std::string folder;

  static Result<ErrorPlace> of(const history::Workspace& workspace, const Dataset& dataset);
};

}  // namespace varve::ingest
