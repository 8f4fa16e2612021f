// A dataset file: what to read, and which table of the lake it feeds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "ingest/dataset_fields.h"

namespace varve::ingest {

struct HandlerSpec {
  std::vector<std::string> command;  // It is empty if there is no handler.
  std::string program;               // It is the path of the command's first word.
  Duration timeout = kMinute;        // It applies to each answer.
};

struct Dataset {
  std::string file;    // It is an absolute path.
  std::string folder;  // The paths in the file are relative to this.
  std::string name;
  std::string region;  // If it is empty, it is found as the AWS CLI finds it.
  std::string source;  // It is LOCAL, S3, SQS, KINESIS, DYNAMODBSTREAMS or DYNAMODB.

  // The first two are readConnector and manifestFile, whose other fields are for the connector to
  // read. Reading one records what was asked for, and a fault waits for Section::status().
  mutable Section read;
  mutable Section manifest;
  mutable Section root;

  // It is empty only if there is no writeConnector. Such a dataset can land no records.
  std::optional<config::TableName> table;
  // These are the table's settings, in the Config that the dataset was read with.
  const config::Table* settings = nullptr;
  std::optional<Day> date;  // If it is empty, files go under the day on which they land.
  // If it is empty, error records go under the history root.
  std::optional<store::Location> errors;
  uint64_t flush_bytes = uint64_t{32} << 20;
  Duration flush_interval = 5 * kSecond;

  size_t concurrency = 0;  // It is 0 if it is not given.
  // A task that meets passing faults and gets no further is tried this many times.
  int max_attempts = 4;
  HandlerSpec handler;

  [[nodiscard]] bool reads_files() const { return source == "S3" || source == "LOCAL"; }
  [[nodiscard]] bool feeds_snapshot() const {
    return settings != nullptr && settings->semantics.mode == config::Mode::Snapshot;
  }
};

Error missing_write_connector(const Dataset& dataset);

// Checks the fields that all connectors share, and that this process may read the table's records.
Result<Dataset> read_dataset(const std::string& path, const config::Config& config);

}  // namespace varve::ingest
