// `varve run --engine spark`: each table, or each range of a large table's keys, is a Spark task,
// in which an executor runs this program.
#pragma once

#include "cli/command.h"
#include "history/run.h"

namespace varve::cli {

// --engine, --master, --split, and those for executors.
std::vector<Option> spark_run_options();

// The same report as history::run gives, put together from the executors'.
Result<history::RunReport> run_on_spark(const history::Workspace& workspace,
                                        const Arguments& arguments,
                                        const history::RunRequest& request);

// An executor's side, with --part-of: loads, and prints its report or findings for the driver.
Result<Outcome> run_part(const history::Workspace& workspace, const Arguments& arguments,
                         history::RunRequest request);

}  // namespace varve::cli
