// S3's notifications of new objects, as the tables that they make stale. Pure: no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"

namespace varve::ingest::streams {

// The tables of `config`, as "source/table", that a message announces new lake files of. It may
// come straight from S3, or through SNS or EventBridge. Nothing if it is not S3's at all.
std::optional<std::vector<std::string>> announced_tables(std::string_view message,
                                                         const config::Config& config);

}  // namespace varve::ingest::streams
