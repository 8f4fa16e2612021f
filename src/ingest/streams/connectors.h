// Each reads and checks its own fields of the dataset, and makes no call until it plans.
#pragma once

#include <memory>

#include "ingest/connector.h"

namespace varve::ingest::streams {

Result<std::unique_ptr<Connector>> open_queue(const ConnectorContext& context);
Result<std::unique_ptr<Connector>> open_shards(const ConnectorContext& context);
Result<std::unique_ptr<Connector>> open_scan(const ConnectorContext& context);

// The settings of the table that the dataset feeds.
Result<const config::Table*> fed_table(const ConnectorContext& context);

// The same, for a source whose records are never a whole table.
Result<const config::Table*> streamed_table(const ConnectorContext& context);

// The manifest's region, or else the dataset's.
Result<std::string> source_region(const Dataset& dataset);

// For a dataset whose tasks were made for something other than what it now names.
Error changed_source(const Dataset& dataset, std::string_view field);

}  // namespace varve::ingest::streams
