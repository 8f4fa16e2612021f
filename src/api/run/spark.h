// A run on Spark. Each table, or each range of a large table's keys, is a Spark task, in which an
// executor runs the program.
#pragma once

#include "api/run/run.h"

namespace varve::api {

// Gives the same report as maintain::update_tables, put together from the executors' reports.
// `request` is the loader's form of `asked`.
Result<maintain::UpdateReport> run_on_spark(const State& project, const RunRequest& asked,
                                            const maintain::UpdateRequest& request,
                                            const std::stop_token& stop);

}  // namespace varve::api
