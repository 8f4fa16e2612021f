// The Spark engine. Apache Spark schedules and retries; what its executors run is this program.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/process.h"
#include "config/config.h"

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

  // Gives the driver a file that it waits for.
  [[nodiscard]] Status send(std::string_view name, std::string_view text) const;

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
// or that exits with status 3, is run again as often as Spark allows. All the steps share one job,
// which starts with the first.
class SparkCommands {
 public:
  using Commands = std::vector<std::vector<std::string>>;
  using Results = Result<std::vector<CommandResult>>;

  SparkCommands(SparkOptions options, std::stop_token stop)
      : options_(std::move(options)), stop_(std::move(stop)) {}
  SparkCommands(const SparkCommands&) = delete;
  ~SparkCommands();

  Results run(const Commands& commands);

  // Each command writes frames, which go into Spark's shuffle in place of any earlier ones. A frame
  // follows two numbers of 32 bits: which of `ranges` it is for, and its size. After the two
  // numbers `ranges` and 0 comes the command's own output.
  Results route(const Commands& commands, uint32_t ranges);

  // There is a command for each range. Its standard input is a file of `head` and then its frames.
  Results run_routed(const Commands& commands, const std::string& head);

 private:
  Results take_step(const Json& step);

  SparkOptions options_;
  std::stop_token stop_;
  std::unique_ptr<SparkJob> job_;
  size_t steps_ = 0;
};

}  // namespace varve::tasks
