// Working out which tables have new files from S3's notifications. This code does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"

namespace varve::ingest::streams {

// Returns the tables of `config`, as "source/table", for which a message announces new lake files.
// The message may come straight from S3, or through SNS or EventBridge. It returns nothing if the
// message is not from S3 at all.
std::optional<std::vector<std::string>> announced_tables(std::string_view message,
                                                         const config::Config& config);

}  // namespace varve::ingest::streams
