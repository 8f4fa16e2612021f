// One table's stored history, as of one commit.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/table.h"
#include "delta/log.h"
#include "history/layout.h"
#include "history/shape.h"
#include "store/object_store.h"

namespace varve::history {

inline constexpr const char* kRenameOperation = "rename";

class Table {
 public:
  // Reads the log and no data file. A table that was never loaded is there too, and empty.
  static Result<Table> open(std::shared_ptr<store::ObjectStore> history, config::TableName name);

  // The history of a table in varve.toml: under its own name, or else under the name that it
  // continues which was loaded last. A writer uses open_for_writing (upkeep/takeover.h) instead.
  static Result<Table> find(const std::shared_ptr<store::ObjectStore>& history,
                            const config::Table& settings);

  [[nodiscard]] const config::TableName& name() const { return name_; }

  // The name that it is stored under. That is an earlier one until the new name has taken it over.
  [[nodiscard]] const config::TableName& folder() const { return folder_; }

  // Whether a new name has begun to take it over. This folder then takes no further commit.
  [[nodiscard]] bool is_moving() const;

  [[nodiscard]] store::ObjectStore& store() const { return *store_; }
  [[nodiscard]] const delta::Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] delta::Log log() const { return {*store_, key("")}; }

  // The key in the store of a path under the table's folder.
  [[nodiscard]] std::string key(std::string_view path) const;

  // The system time of the last load; kBeginning if there was none.
  [[nodiscard]] Instant last_load() const { return snapshot_.counter(kLastLoad, kBeginning); }

  // For the next load: `now`, unless the clock has stepped back.
  [[nodiscard]] Instant next_system_time(Instant now) const;

  // Oldest first. Empty until a delivery has been loaded.
  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }

  // The shape in force at a system time: the first, before there was any. Null if there is none.
  [[nodiscard]] const Shape* shape_at(Instant system_time) const;

  [[nodiscard]] std::vector<delta::DataFile> files(std::initializer_list<Content> contents) const;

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

  Status read_shapes();
  [[nodiscard]] Status check_commit_stands() const;

  std::shared_ptr<store::ObjectStore> store_;
  config::TableName name_;
  config::TableName folder_;
  delta::Snapshot snapshot_;
  std::vector<Shape> shapes_;
};

// Why a table that was dropped or renamed takes no commit from a process with the old settings.
Error moved_away(const Table& table);

}  // namespace varve::history
