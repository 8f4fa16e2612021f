// The SPARKREADER connector, which runs a Spark SQL mapper for each manifest line, and an optional
// reducer over all of them.
#pragma once

#include <functional>
#include <string_view>

#include "ingest/files/source.h"

namespace varve::ingest {

Result<std::unique_ptr<Connector>> spark_connector(FileSource source,
                                                   const ConnectorContext& context);

// Prints each record of a line as a JSON object, and each bad one as {"_origin_error": ...}.
// Executors run this to feed the mapper.
Status print_line(const FileSource& source, std::string_view line,
                  const std::function<void(std::string_view)>& print);

}  // namespace varve::ingest
