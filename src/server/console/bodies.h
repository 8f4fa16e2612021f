// The text of the console's responses.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "config/config.h"
#include "query/relation.h"
#include "server/metrics.h"

namespace varve::server::console {

// Up to `limit` rows, and fewer if they are very large. Every value is a string or null, since a
// browser would round a number.
Result<std::string> rows_json(duck::Rows& rows, uint64_t limit);

// In CSV, whatever a spreadsheet would take for a formula gets an apostrophe before it.
std::string csv_header(const duck::Rows& rows);

// The next lines. Empty at the end.
Result<std::string> csv_lines(duck::Rows& rows);

// What `user` can query, which `catalog` holds, and the keys that they can see.
std::string catalog_json(const config::Config& config, const std::string& user,
                         std::span<const query::Listed> catalog);

// Prometheus's text format. It names no table or user, as it is served to anyone.
std::string metrics_text(const Metrics& metrics);

}  // namespace varve::server::console
