// A worker process, as the process that started it sees it. It has none of our environment, no open
// file, and is given only rows that its user may see.
#pragma once

#include <map>
#include <memory>

#include "base/process.h"
#include "duck/spill_folder.h"
#include "worker/channel.h"
#include "worker/job.h"

namespace varve::worker {

// A call fails with the deadline's error, with out-of-memory, or with query-crashed.
class Worker {
 public:
  // `memory` is in bytes, and 0 means most of the machine's.
  static Result<std::unique_ptr<Worker>> start(uint64_t memory);

  Worker(const Worker&) = delete;

  // Kills the process, whatever it is doing, and removes what it spilled.
  ~Worker();

  Status ask_to_analyse(std::string_view sql, const Deadline& deadline);
  Status ask_to_run(const Job& job, const Deadline& deadline);

  Result<Frame> receive(const Deadline& deadline);
  [[nodiscard]] bool has_frame() const { return channel_.has_frame(); }

  // Tells whether it is still there, with nothing left to say.
  [[nodiscard]] bool is_ready() const { return channel_.is_quiet(); }

 private:
  Worker(Process process, Channel channel, duck::SpillFolder spill_folder)
      : process_(std::move(process)),
        channel_(std::move(channel)),
        spill_folder_(std::move(spill_folder)) {}

  [[nodiscard]] Error explained(Error error) const;

  std::optional<Process> process_;
  Channel channel_;
  duck::SpillFolder spill_folder_;
  std::map<int64_t, std::weak_ptr<const SharedRows>> tables_;  // It has mapped these.
};

// Makes the error query-crashed.
Error crashed(std::string_view how);

}  // namespace varve::worker
