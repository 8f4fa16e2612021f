// The text of the console's responses.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "config/config.h"
#include "query/diff.h"
#include "server/metrics.h"

namespace varve::server::console {

// Returns up to `limit` rows, and fewer if they are very large. Every value is a string or null,
// since a browser would round a number.
Result<std::string> rows_json(duck::Rows& rows, uint64_t limit);

// Runs a diff, and returns its counts and the changes after the first `skipped`, up to its limit.
Result<std::string> diff_json(const query::Session& session, query::Diff diff, uint64_t skipped,
                              const query::Options& options);

// In CSV, whatever a spreadsheet would take for a formula gets an apostrophe before it.
std::string csv_header(const duck::Rows& rows);

// Returns the next lines, or an empty string at the end.
Result<std::string> csv_lines(duck::Rows& rows);

// Describes the relations in `catalog`, which `user` can query, with the keys that the user can
// see, and the words that must be quoted to be names.
Result<std::string> catalog_json(const config::Config& config, const std::string& user,
                                 std::span<const query::Listed> catalog);

// Returns the metrics in Prometheus's text format. The text names no table or user, as it is served
// to anyone.
std::string metrics_text(const Metrics& metrics);

}  // namespace varve::server::console
