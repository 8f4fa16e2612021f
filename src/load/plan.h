// Finding the deliveries that a table is behind on, by comparing the lake's files with its ledger.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "lake/listing.h"
#include "table/ledger.h"

namespace varve::load {

struct Part {
  std::string file;  // It is the file's key in the lake.
  lake::FileName name;
  uint64_t size = 0;
  std::string stamp;
  std::string checksum;  // It is empty until it is known.
  bool loaded = false;   // The history holds exactly this file.
  bool in_lake = true;
  std::string archive;  // It is the `detail` of its archive entry, if it has one.
};

struct Delivery {
  Instant time = 0;
  // Both lists are in order of part, and the loaded ones of `parts` are all in `before`.
  std::vector<Part> parts;   // These are the authoritative files.
  std::vector<Part> before;  // These are the files that the history now holds for this time.
  bool accepted = false;     // The guards do not apply.
  bool withdrawn = false;    // The delivery is to be treated as never delivered.
  Status naming;             // It holds an error if the files break a rule, whatever their content.
  std::vector<Part> twins;   // These are versions of `parts` under a second suffix.
  // Whatever would have held the delivery back, had it not been accepted, sets this.
  mutable bool needed_accepting = false;

  // Returns the files of `before` that would no longer count.
  [[nodiscard]] std::vector<std::string> replaced() const;
};

// What the user has decided for this run, by the day of the files' folder.
struct Decisions {
  std::vector<Day> accept;
  std::vector<Day> withdraw;
  bool rebuild = false;  // Every delivery is read again.
};

struct Plan {
  std::vector<Delivery> pending;  // The oldest is first.
  // These are the times that have a delivery in the history, ascending.
  std::vector<Instant> loaded;
  // These are the system times of the loads that read the deliveries which are not pending,
  // ascending.
  std::vector<Instant> loaded_by;

  // These three are set only for a withdrawal or a rebuild, and the first for guards too. They give
  // what the history holds for each time, the times that stand withdrawn, and the time of each file
  // that was ever loaded.
  std::map<Instant, Delivery> standing;
  std::set<Instant> withdrawn;
  std::map<std::string, Instant> delivery_of;

  std::vector<Error> warnings;
  std::vector<std::string> notices;
};

// Gives a lake file's checksum. It is called only when the file's size and stamp cannot tell
// whether it changed.
using ChecksumOf = std::function<Result<std::string>(const store::ObjectInfo&)>;

// `files` must be the table's files under all of its names.
Result<Plan> plan_load(const config::Table& table, std::span<const lake::File> files,
                       std::span<const table::LedgerEntry> ledger, const Decisions& decisions,
                       const ChecksumOf& checksum_of);

// Returns the keys of those `files` that a load passes over, since the ledger has a higher version.
Result<std::vector<std::string>> outranked_files(const config::Table& table,
                                                 std::span<const lake::File> files,
                                                 std::span<const table::LedgerEntry> ledger);

// Returns the valid time of the delivery that a file belongs to.
Instant delivery_time(const config::TableSemantics& semantics, const lake::FileName& name);

}  // namespace varve::load
