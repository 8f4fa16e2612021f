// The text of the console's responses.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "config/config.h"
#include "query/relation.h"
#include "server/metrics.h"

namespace varve::server::console {

// Returns up to `limit` rows, and fewer if they are very large. Every value is a string or null,
// since a browser would round a number.
Result<std::string> rows_json(duck::Rows& rows, uint64_t limit);

// In CSV, whatever a spreadsheet would take for a formula gets an apostrophe before it.
std::string csv_header(const duck::Rows& rows);

// Returns the next lines, or an empty string at the end.
Result<std::string> csv_lines(duck::Rows& rows);

// Describes the relations in `catalog`, which `user` can query, with the keys that the user can
// see.
std::string catalog_json(const config::Config& config, const std::string& user,
                         std::span<const query::Listed> catalog);

// Returns the metrics in Prometheus's text format. The text names no table or user, as it is served
// to anyone.
std::string metrics_text(const Metrics& metrics);

}  // namespace varve::server::console
