// What Project::pull takes and gives.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "varve/error.h"

#pragma GCC visibility push(default)
namespace varve {

struct PullRequest {
  std::vector<std::string> tables;  // If none is named, all that have a `pull` section are pulled.
  bool plan = false;                // The sources are asked, and nothing is written.
};

struct PulledFile {
  std::string source;  // This is its path or URL, with no password or query string.
  std::string file;    // This is its name in the lake.
  uint64_t size = 0;
};

struct TablePull {
  std::string table;
  std::vector<PulledFile> added;
  uint64_t unchanged = 0;       // So many of the source's files had been pulled already.
  std::vector<Error> warnings;  // A file that is still being written is one, and waits for later.
  Status status;                // If the table failed, the files that were added still stand.
};

struct PullReport {
  bool plan = false;
  std::vector<TablePull> tables;
  std::vector<Error> unmatched;  // These files match no table's `name`.

  // Returns the gravest failure of any table.
  [[nodiscard]] Status status() const;

  // Returns what `varve pull --json` prints.
  [[nodiscard]] std::string json() const;
};

}  // namespace varve
#pragma GCC visibility pop
