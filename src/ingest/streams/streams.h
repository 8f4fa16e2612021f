// The connectors that read AWS's services: SQS, Kinesis, DynamoDB Streams and DynamoDB scans.
#pragma once

#include <memory>

#include "ingest/connector.h"

namespace varve::ingest {

Result<std::unique_ptr<Connector>> open_stream_connector(const ConnectorContext& context);

}  // namespace varve::ingest
