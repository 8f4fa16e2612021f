// The parts of the Delta Lake protocol that Varve uses, as plain values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/time.h"
#include "base/type.h"

namespace varve::delta {

using Properties = std::map<std::string, std::string>;

struct Field {
  std::string name;
  Type type;  // JSON is stored as a string, and reads back as text.
  Json metadata = Json::object();

  bool operator==(const Field&) const = default;
};

struct Metadata {
  std::string id;
  std::vector<Field> fields;
  std::vector<std::string> partition_columns;
  Properties configuration;
  Instant created = 0;
  std::string name;  // Only other programs set these two.
  std::string description;

  // Returns the length that a property such as "interval 7 days" gives, if it is set.
  [[nodiscard]] std::optional<Duration> interval(const std::string& property) const;
};

// This property says how long a replaced file is kept for the readers of earlier versions.
inline constexpr const char* kReplacedFileRetention = "delta.deletedFileRetentionDuration";

struct DataFile {
  std::string path;  // It is a key under the table's folder, not URI-encoded.
  Properties partition;
  uint64_t size = 0;
  uint64_t rows = 0;
  Instant modified = 0;
  Properties tags;
  std::string statistics;  // It is JSON. If it is empty, only the number of rows is recorded.
};

// What one commit does.
struct Change {
  std::string operation;  // It is only for people who read the log.
  Instant time = 0;
  std::optional<Metadata> metadata;  // The first commit must have it.
  std::vector<DataFile> added;
  std::vector<std::string> removed;  // It holds the paths of the removed files.
  // These become `txn` actions, which map an application id to a version.
  std::map<std::string, int64_t> counters;
  bool changes_data = true;  // It is false when rows are only rearranged.

  // From this commit on the table has a writer feature that only Varve knows, so that other engines
  // read it and refuse to write to it. A table without it is reader 1, writer 2.
  bool locks_out_writers = false;
};

// A table as of one commit.
struct Snapshot {
  int64_t version = -1;  // It is -1 before the first commit.
  std::string token;     // It is the token of the commit at `version`.
  Metadata metadata;
  std::vector<DataFile> files;
  std::map<std::string, int64_t> counters;
  bool locks_out_writers = false;
  bool has_foreign_changes = false;  // Another program has added or removed data files.

  [[nodiscard]] int64_t counter(const std::string& name, int64_t otherwise) const {
    const auto found = counters.find(name);
    return found == counters.end() ? otherwise : found->second;
  }
};

}  // namespace varve::delta
