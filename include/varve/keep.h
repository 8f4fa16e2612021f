// What the calls that erase from a history, and those that keep it in order, take and give.
//
// Where a request has `plan`, the call then changes nothing, and says what it would do. Where it
// has `tables`, naming none means all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "varve/error.h"
#include "varve/time.h"

#pragma GCC visibility push(default)
namespace varve {

// One outcome for each table. A table that fails does not keep the others from their turn.
template <class T>
using Each = std::vector<Result<T>>;

// Names one entity by each key column and its value, as a file would spell it. An empty value is
// NULL.
using Key = std::vector<std::pair<std::string, std::string>>;

struct Place {
  std::string url;  // This is a folder or s3://bucket/prefix.
  std::string region;
  std::string endpoint;  // This is the URL of an S3 server other than Amazon's.
};

struct ReplicateRequest {
  std::vector<std::string> tables;

  // If this is the URL of a replica, what the primary lacks is copied from it. Nothing is
  // overwritten.
  std::string restore_from;
};

struct ReplicaCopy {
  std::string table;
  std::string replica;
  uint64_t commits = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  Status status;
};

struct Erasure {
  std::string table;
  Key key;
  std::string reason;  // It is required, and is kept in the history, so name no one in it.
  bool plan = false;
};

// A receipt is for keeping, so it names the entity by a digest and never by its values.
struct ErasureReceipt {
  std::string table;
  std::string digest;
  std::optional<Instant> system_time;  // A plan has none.
  std::string user;
  uint64_t versions = 0;  // This counts those that were no longer believed too.
  uint64_t events = 0;
  uint64_t error_records = 0;
  std::vector<std::string> replicas;   // The entity is gone from these.
  std::vector<Error> unfinished;       // It may be left in these places. Erase it again to finish.
  std::vector<std::string> raw_files;  // These still hold it, though it will not load from them.
  std::vector<std::string> published_files;  // These hold it until they are published again.
  std::vector<Error> unread;                 // These could not be read, and may hold it.
  // These mention it: records that have yet to land, task ledgers and logs of queries.
  std::vector<std::string> working_files;
};

struct LiftReceipt {
  std::string table;
  std::string digest;
  Instant erased_at = 0;
  std::optional<Instant> system_time;  // A plan has none.
  std::string user;
  std::vector<ReplicaCopy> copies;
};

struct CompactRequest {
  std::vector<std::string> tables;
  Duration grace = kDay;  // Replaced files are left this long, for the queries that are running.
  bool plan = false;
};

struct Compaction {
  std::string table;
  uint64_t files_compacted = 0;
  std::optional<Instant> horizon;  // `retain` drops the versions that ended by then.
  uint64_t versions_dropped = 0;
  std::vector<std::string> deleted;  // These are URLs.
  uint64_t bytes_deleted = 0;
};

struct VerifyRequest {
  std::vector<std::string> tables;
  bool replicas = false;  // Each replica is checked too, and has an outcome of its own.
  bool repair = false;    // What is damaged is mended from another copy.
};

struct Verification {
  struct Damage {
    Error error;
    bool mended = false;
  };

  std::string table;
  std::string history;  // This is the URL of the copy that was checked.
  bool is_primary = true;
  bool is_whole = true;  // It is also true if all its damage was mended.
  uint64_t commits = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  std::vector<Damage> damage;
};

struct ArchiveRequest {
  std::vector<std::string> tables;
  Day before = 0;  // The days before this one are moved.
  Place to;
  bool plan = false;
};

struct Archival {
  std::string table;
  std::string url;
  std::vector<std::string> files;
  uint64_t bytes = 0;
  std::vector<Day> days_kept;  // These stay in the lake, as they are not loaded as they now are.
};

struct PublishRequest {
  std::string table;
  Place to;  // It must be empty, or hold an earlier publication of the table.
  bool plan = false;
};

struct Publication {
  std::string table;
  std::string url;
  uint64_t rows = 0;
  bool changed = false;
  std::vector<std::string> deleted;  // These are the URLs of the files that it replaced.
};

// What a run did for one [[publish]] of the settings.
struct Refreshed {
  std::string table;
  std::string url;
  std::string view;
  bool changed = false;
  uint64_t rows = 0;   // The place has so many.
  uint64_t files = 0;  // These two count what was written.
  uint64_t bytes = 0;
  Status status;
};

struct MarkRequest {
  std::string name;  // It is any text of up to 200 bytes on one line, and can be used only once.
  std::optional<Instant> valid_time;  // Questions at the mark are about this time by default.
  std::string reason;
};

struct MarkReceipt {
  struct Table {
    std::string table;
    std::optional<Instant> last_load;  // A table that was never loaded has none.
  };

  Instant system_time = 0;
  std::vector<Table> tables;
  std::vector<std::string> views;
  std::vector<ReplicaCopy> copies;
};

struct DropRequest {
  std::string table;
  std::string reason;  // It is required, and is kept.
  bool plan = false;
};

struct DropReceipt {
  struct Copy {
    std::string url;
    uint64_t files = 0;
    uint64_t bytes = 0;
  };

  std::vector<Copy> copies;       // These were deleted. The primary's is first.
  std::vector<Error> unfinished;  // These replicas may still have it. Drop it again to finish.
};

}  // namespace varve
#pragma GCC visibility pop
