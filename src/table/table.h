// One table's stored history, as of one commit.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "delta/log.h"
#include "store/object_store.h"
#include "table/layout.h"
#include "table/schema_version.h"

namespace varve::table {

inline constexpr const char* kRenameOperation = "rename";

class Table {
 public:
  // Reads the log and no data file. A table that was never loaded opens too, and is empty.
  static Result<Table> open(std::shared_ptr<store::ObjectStore> history, config::TableName name);

  // Opens the history of a table in varve.toml, under its own name, or else under the name that it
  // continues which was loaded last. A writer uses open_for_writing (maintain/takeover.h) instead.
  static Result<Table> find(const std::shared_ptr<store::ObjectStore>& history,
                            const config::Table& settings);

  [[nodiscard]] const config::TableName& name() const { return name_; }

  // Returns the name that the table is stored under. After a rename it is the earlier name, until
  // the new one has taken the history over.
  [[nodiscard]] const config::TableName& folder() const { return folder_; }

  // Tells whether a new name has begun to take the history over. This folder then takes no further
  // commit.
  [[nodiscard]] bool is_moving() const;

  [[nodiscard]] store::ObjectStore& store() const { return *store_; }
  [[nodiscard]] const std::shared_ptr<store::ObjectStore>& shared_store() const { return store_; }
  [[nodiscard]] const delta::Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] delta::Log log() const { return {*store_, key("")}; }

  // Returns the store's key for a path under the table's folder.
  [[nodiscard]] std::string key(std::string_view path) const;

  // Returns the system time of the last load, or kBeginning if there was none.
  [[nodiscard]] Instant last_load() const { return snapshot_.counter(kLastLoad, kBeginning); }

  // Returns the system time for the next load. It is `now`, unless the clock has stepped back.
  [[nodiscard]] Instant next_system_time(Instant now) const;

  // Returns the schema versions, oldest first. There are none until a delivery has been loaded.
  [[nodiscard]] const std::vector<SchemaVersion>& schemas() const { return schemas_; }

  // Returns the schema version in force at a system time, or the first one for a time before any.
  // It returns null if the table has none.
  [[nodiscard]] const SchemaVersion* schema_at(Instant system_time) const;

  [[nodiscard]] std::vector<delta::DataFile> files(std::initializer_list<Content> contents) const;

  // Tells whether new files are compressed with Snappy, and not LZ4. Only find() sets it.
  [[nodiscard]] bool uses_snappy() const { return uses_snappy_; }

  // Starts writing a file from new_data_file().
  [[nodiscard]] Result<std::unique_ptr<store::ObjectWriter>> create(
      const delta::DataFile& file) const {
    return store_->write(key(file.path), store::WriteMode::Replace);
  }

  // Moves on to the latest commit.
  Status refresh();

  // Commits `change`, which was worked out from this snapshot, and moves on to it. The data files
  // that it adds were written no earlier than `started`, by the real clock.
  //
  // A writer that was beaten to the log tries again by itself if its change still holds: a load
  // after a compaction, or a compaction after a load. Otherwise the error is Conflict, nothing
  // was committed, and the caller starts over from the refreshed table.
  //
  // The first commit to a history of an earlier format raises it to this one.
  Status commit(delta::Change change, Instant started);

 private:
  Table(std::shared_ptr<store::ObjectStore> store, config::TableName name)
      : store_(std::move(store)), name_(name), folder_(std::move(name)) {}

  Status read_schemas();
  [[nodiscard]] Status check_commit_stands() const;

  std::shared_ptr<store::ObjectStore> store_;
  config::TableName name_;
  config::TableName folder_;
  delta::Snapshot snapshot_;
  std::vector<SchemaVersion> schemas_;
  bool uses_snappy_ = false;
};

// Returns the error for a process with old settings that commits to a dropped or renamed table.
Error moved_away(const store::ObjectStore& history, const config::TableName& folder);

// Tells what Table::is_moving() does, from the last commit alone, which a move deletes last.
bool is_sealed(store::ObjectStore& history, const config::TableName& folder);

uint64_t total_rows(std::span<const delta::DataFile> files);
uint64_t total_bytes(std::span<const delta::DataFile> files);

// Calls `attempt` again, on the refreshed table, for as long as it fails because another writer
// committed first or cleaned up what it was reading.
Status retry_on_conflict(Table& table, const std::function<Status()>& attempt);

}  // namespace varve::table
