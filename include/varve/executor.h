// What the program does when Spark starts it on an executor. Other programs have no use for this.
#pragma once

#include <cstdio>
#include <string>

#include "varve/project.h"

#pragma GCC visibility push(default)
namespace varve {

// Does one task of a run on Spark, and writes the result for the driver. The
// `terms` and the result are private to one version of Varve.
Result<RunReport> run_spark_task(const Project& project, const RunRequest& request,
                                 const std::string& run, const std::string& terms, std::FILE* file);

}  // namespace varve
#pragma GCC visibility pop
