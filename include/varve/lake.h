// What Project::init and Project::put take and give.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "varve/error.h"
#include "varve/time.h"

#pragma GCC visibility push(default)
namespace varve {

struct InitRequest {
  // This is a folder or s3://bucket/prefix. If it is empty, the lake is that of the settings which
  // are there already, or else the folder "lake".
  std::string lake;
  std::string settings_file = "varve.toml";
  bool plan = false;  // The settings are proposed, and not written.

  // This is a folder or s3://bucket/prefix of dated exports. The tables are then found there and
  // not in the lake, and each gets a `pull` section.
  std::string from;
};

struct InitReport {
  std::string lake;
  std::string settings;               // This is the text of the settings file.
  uint64_t tables = 0;                // It counts those that were found, usable or not.
  std::vector<std::string> findings;  // These lines tell a person what was decided, and why.
  std::vector<Error> strays;          // These files are misnamed, and were not looked at.
  bool is_inside_lake = false;        // The settings file would itself be a misnamed file.
  std::string json;                   // `varve init --json` prints this.
  std::vector<Error> left_out;        // These files of `from` are in no table, each for its reason.
};

struct PutRequest {
  std::string file;  // This is a path or an s3:// URL. A pipe is refused.
  std::string table;
  std::optional<Day> day;  // The default is today, in UTC.
  std::string time;        // YYYYMMDDHHmmss makes the file one of several parts of its day.
  std::string suffix;      // This is such as "csv.gz". The default is the file's own.
};

struct PutReport {
  std::string file;  // This is its name in the lake.
  uint64_t version = 0;
  bool added = false;  // It is false if the highest version had these bytes already.
  uint64_t size = 0;
  std::string checksum;
};

}  // namespace varve
#pragma GCC visibility pop
