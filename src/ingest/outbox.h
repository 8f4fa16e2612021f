// How rows get from a task to the lake exactly once.
//
// They are *staged* in a file under the history root. One ledger entry then moves the tasks'
// checkpoints and *posts* that file under a reserved name: from there on the rows count. Any
// process *delivers* what is posted, by copying it to that name unless the same bytes are there.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "ingest/connector.h"
#include "lake/free_name.h"
#include "table/workspace.h"
#include "tasks/ledger.h"

namespace varve::ingest {

// Only one thread at a time may use an Outbox, and it must have the ledger to itself.
class Outbox {
 public:
  // It is told of each file that the outbox puts in the lake.
  using Delivered = std::function<void(const std::string& file)>;

  // With Traits::whole, rows are held back until every task has completed, and go as one file.
  Outbox(const table::Workspace& workspace, const Dataset& dataset, tasks::Ledger& ledger,
         const Traits& traits, Delivered delivered);

  // Stages rows or error records, and returns the file's name, which is empty if there is no text.
  Result<std::string> stage(std::span<const std::string_view> texts);

  // Removes a staged file, which no ledger entry may name.
  Status discard(const std::string& staged);

  // Adds the staged files to `change`, the entry that moves the checkpoints. Either name may be
  // empty.
  Status post(const std::string& rows, const std::string& errors, tasks::Change& change);

  // Delivers all that is posted, by whichever process, and what is held back once it is due.
  Status deliver();

  // Adds a new round to an entry. It returns false while the last one has yet to be posted.
  bool start_round(tasks::Change& change) const;

  // Removes staged files that processes left when they died before posting them.
  Status sweep();

 private:
  [[nodiscard]] std::optional<tasks::Notes::value_type> first_note(std::string_view kind) const;

  Result<lake::FileName> new_part(tasks::Change& change);
  Result<lake::FileName> next_version(lake::FileName name);
  Result<lake::FileName> whole_name(tasks::Change& change);
  Result<tasks::Change> post_held();
  Result<bool> repeats_last_version(const std::string& key,
                                    std::span<const std::string_view> staged);
  Status note_error_folder();
  Status deliver_note(const std::string& note, const std::string& value);
  Result<lake::Creation> copy_rows(const std::string& key,
                                   std::span<const std::string_view> staged);
  Result<tasks::Change> rename(const std::string& note, const std::string& value);

  const table::Workspace& workspace_;
  const Dataset& dataset_;
  tasks::Ledger& ledger_;
  bool whole_;
  bool sole_;
  Delivered delivered_;
  std::string folder_;
  std::optional<Day> listed_day_;
  lake::DayFiles listed_;
};

// Where a dataset's error records are: JSON Lines files, in order of key.
struct ErrorPlace {
  std::shared_ptr<store::ObjectStore> store;
  std::string folder;

  static Result<ErrorPlace> of(const table::Workspace& workspace, const Dataset& dataset);
};

}  // namespace varve::ingest
