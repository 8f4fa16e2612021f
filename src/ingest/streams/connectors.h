// The connectors that read SQS, Kinesis, DynamoDB Streams and DynamoDB tables. Each reads and
// checks its own fields of the dataset, and makes no call until it plans.
#pragma once

#include <memory>

#include "ingest/connector.h"

namespace varve::ingest::streams {

Result<std::unique_ptr<Connector>> open_queue(const ConnectorContext& context);
Result<std::unique_ptr<Connector>> open_shards(const ConnectorContext& context);
Result<std::unique_ptr<Connector>> open_scan(const ConnectorContext& context);

// Fails unless the dataset feeds a table that takes its records piecemeal, which a snapshot table
// does not.
Status check_takes_stream(const Dataset& dataset);

// Returns the manifest's region, or else the dataset's.
std::string source_region(const Dataset& dataset);

// Returns the error for a dataset whose tasks were made for something other than what it now names.
Error changed_source(const Dataset& dataset, std::string_view field);

}  // namespace varve::ingest::streams
