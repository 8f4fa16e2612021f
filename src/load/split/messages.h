// What passes between the driver of a split load (driver.h) and its tasks.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/records.h"
#include "load/commit.h"
#include "load/faults.h"
#include "load/file_pass.h"
#include "load/gate/row_counts.h"
#include "load/key_range.h"

namespace varve::load {

struct PieceRequest {
  Part part;
  formats::Piece piece;
  uint32_t number = 0;  // It numbers the pieces of all the load's files.
  uint32_t ranges = 1;
  Instant last_load = 0;  // The table's last load must have this system time.

  [[nodiscard]] std::string to_json() const;
  static Result<PieceRequest> from_json(std::string_view text);
};

struct PieceResult {
  uint64_t size = 0;
  std::string stamp;
  std::string reading;  // It is empty if the file's format did not take it.
  uint64_t records = 0;
  uint64_t lines = 0;
  std::vector<Hash128> blocks;   // These are the piece's part of the file's Checksum.
  std::vector<Error> damage;     // It has the fault at which reading ended, if there was one.
  std::vector<uint64_t> frames;  // It counts those sent to each range, unless the file is gone.
  uint64_t bytes_read = 0;

  [[nodiscard]] std::string to_json() const;
  static Result<PieceResult> from_json(std::string_view text);
};

struct RoutedPiece {
  uint32_t number = 0;
  uint64_t records_before = 0;
  uint64_t lines_before = 0;
};

// A file as all its pieces showed it.
struct RoutedFile {
  uint64_t size = 0;
  std::string stamp;
  std::string reading;
  std::string checksum;
  uint64_t records = 0;
  std::vector<Error> damage;
  std::vector<RoutedPiece> pieces;
};

using EvidenceByFile = std::map<std::string, formats::FileEvidence>;

// What every range is told in one round.
struct RoundRequest {
  Instant last_load = 0;
  Instant system_time = 0;
  std::vector<Instant> deliveries;  // These are the valid times of the deliveries to take.
  std::map<std::string, RoutedFile> files;
  std::map<std::string, std::string> checksums;  // The driver needed these for its plan.

  // These settle what the tasks of an earlier round could not know: each file's evidence, the files
  // that have no good record or only deletes, and the columns' ids.
  EvidenceByFile evidence;
  std::set<std::string> all_bad;
  std::set<std::string> only_deletes;
  std::vector<table::SchemaVersion> schemas;

  [[nodiscard]] std::string to_json() const;
  static Result<RoundRequest> from_json(std::string_view text);
};

struct RangeRequest {
  KeyRange range;
  uint64_t index = 0;        // The range's cached index is used only if it has this owner.
  uint64_t round_bytes = 0;  // The task's input starts with a RoundRequest of this size.
  uint64_t frames = 0;

  [[nodiscard]] std::string to_json() const;
  static Result<RangeRequest> from_json(std::string_view text);
};

// What a task found out, beside the load that it prepared.
struct RangeResult {
  // It has the counts of each snapshot that the task took. The task applies no guard.
  std::map<Instant, RowCounts> counts_by_delivery;
  // For each delivery that it refused for two records of one key, it has the second one's number.
  std::map<Instant, uint64_t> clashes;
  EvidenceByFile evidence;
  std::map<std::string, FileFaults> faults;     // The driver counts them, and lists them.
  std::map<std::string, uint64_t> own_records;  // It counts each file's records in this range.
  std::map<std::string, Kinds> kinds;
  uint64_t index = 0;  // It is the owner that the task gave its cached index.
  uint64_t bytes_read = 0;
  PreparedLoad load;

  [[nodiscard]] std::string to_json() const;
  static Result<RangeResult> from_json(std::string_view text);
};

class Spool;

struct RangeTask {
  RangeRequest request;
  const RoundRequest& round;
  const Spool& spool;
  RangeResult result;
};

Error changed_since_planned();

}  // namespace varve::load
