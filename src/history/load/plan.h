// Which deliveries a table is behind on: the lake's files held against its ledger.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "config/table.h"
#include "history/ledger.h"
#include "lake/listing.h"

namespace varve::history {

struct Part {
  std::string file;  // Its key in the lake.
  lake::FileName name;
  uint64_t size = 0;
  std::string stamp;
  std::string checksum;  // Empty until it is known.
  bool loaded = false;   // The history holds exactly this file.
  bool in_lake = true;
  std::string archive;  // The `detail` of its archive entry, if it has one.
};

struct Delivery {
  Instant time = 0;
  std::vector<Part> parts;   // Authoritative.
  std::vector<Part> before;  // What the history holds for this time now.
  bool accepted = false;     // The guards do not apply.
  bool withdrawn = false;    // To be taken as never delivered.
  Status naming;             // Fails if its files break a rule whatever they hold.

  // Files of `before` that would no longer count.
  [[nodiscard]] std::vector<std::string> replaced() const;
};

// What the user has decided for this run, by the day of the files' folder.
struct Decisions {
  std::vector<Day> accept;
  std::vector<Day> withdraw;
  bool rebuild = false;  // Every delivery is read again.
};

struct Plan {
  std::vector<Delivery> pending;  // Oldest first.
  std::vector<Instant> loaded;    // The times that have a delivery in the history, ascending.
  std::vector<Instant>
      loaded_by;  // The loads that read the deliveries which are not pending, ascending.

  // Only for a withdrawal or a rebuild: what the history holds for each time, the times that stand
  // withdrawn, and the time of each file that was ever loaded.
  std::map<Instant, Delivery> standing;
  std::set<Instant> withdrawn;
  std::map<std::string, Instant> delivery_of;

  std::vector<Error> warnings;
  std::vector<std::string> notices;
};

// Gives a lake file's checksum. Asked only when its size and stamp cannot tell whether it changed.
using ChecksumOf = std::function<Result<std::string>(const store::ObjectInfo&)>;

// `files` are the table's, under all of its names.
Result<Plan> plan_load(const config::Table& table, std::span<const lake::File> files,
                       std::span<const LedgerEntry> ledger, const Decisions& decisions,
                       const ChecksumOf& checksum_of);

// The valid time of the delivery that a file belongs to.
Instant delivery_time(const config::Meaning& meaning, const lake::FileName& name);

}  // namespace varve::history
