// The Spark engine. Apache Spark schedules and retries; what its executors run is this program.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "tasks/process.h"

namespace varve::tasks {

struct SparkOptions {
  std::string name;              // It names the Spark application.
  std::string master;            // If it is empty, Spark's own settings decide.
  const config::Config& config;  // Executors get its files and its variables.

  // These files are shipped with the program, for executors that do not have these paths.
  std::vector<std::string> files;
};

// One run of spark-submit on the driver in spark_driver.py, with a folder of its own for results.
class SparkJob {
 public:
  // `work` is the JSON that tells the driver what to do.
  static Result<std::unique_ptr<SparkJob>> start(const SparkOptions& options,
                                                 std::string_view work);

  SparkJob(const SparkJob&) = delete;
  ~SparkJob();

  // Waits until the driver has written the named file, and returns its path. It fails if the driver
  // ends without it, or a stop is requested.
  [[nodiscard]] Result<std::string> wait_for(std::string_view name,
                                             const std::stop_token& stop) const;

  // Lets the driver close its session. Call it after the last result.
  void finish() const;

 private:
  explicit SparkJob(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Error failure(const std::string& ending) const;

  std::string folder_;
  std::optional<Process> driver_;
};

struct CommandResult {
  int status = 0;
  std::string output;
  std::string errors;
};

// Runs `varve` once with each list of arguments, as one Spark task each. A command that is killed,
// or that exits with status 3, is run again as often as Spark allows.
Result<std::vector<CommandResult>> run_on_spark(
    const SparkOptions& options, const std::vector<std::vector<std::string>>& commands,
    const std::stop_token& stop);

}  // namespace varve::tasks
