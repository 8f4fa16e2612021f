// A dataset file: what to read, and which table of the lake it feeds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "ingest/section.h"

namespace varve::ingest {

struct HandlerSpec {
  std::vector<std::string> command;  // Empty: there is no handler.
  std::string program;               // The path of its first word.
  Duration timeout = kMinute;        // For each answer.
};

struct Dataset {
  std::string file;    // Absolute.
  std::string folder;  // What the paths in it are relative to.
  std::string name;
  std::string region;  // Empty: as the AWS CLI finds it.
  std::string source;  // LOCAL, S3, SQS, KINESIS, DYNAMODBSTREAMS or DYNAMODB.

  // readConnector and manifestFile, whose other fields are for the connector to read.
  Section read;
  Section manifest;
  Section root;

  // Nothing only if there is no writeConnector: such a dataset can land no records.
  std::optional<config::TableName> table;
  const config::Table* settings = nullptr;  // That table's, in the Config that this was read with.
  std::optional<Day> date;                  // Nothing: the day of landing.
  std::optional<store::Location> errors;    // Nothing: under the history root.
  uint64_t flush_bytes = uint64_t{32} << 20;
  Duration flush_interval = 5 * kSecond;

  size_t concurrency = 0;  // 0 if it is not given.
  int max_attempts = 4;    // At a task that meets passing faults and gets no further.
  HandlerSpec handler;

  [[nodiscard]] bool reads_files() const { return source == "S3" || source == "LOCAL"; }
  [[nodiscard]] bool feeds_snapshot() const {
    return settings != nullptr && settings->meaning.mode == config::Mode::Snapshot;
  }
};

Error missing_write_connector(const Dataset& dataset);

// Checks the fields that all connectors share, and that this process may read the table's records.
Result<Dataset> read_dataset(const std::string& path, const config::Config& config);

}  // namespace varve::ingest
