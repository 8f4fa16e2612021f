// Runs claimed tasks on one thread: records go through the handler, gain their origin, and are
// handed to the landing with each checkpoint.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "ingest/handler.h"
#include "ingest/landing.h"
#include "ingest/row_check.h"

namespace varve::ingest {

class Runner final : public TaskRun {
 public:
  Runner(const Dataset& dataset, Connector& connector, Landing& landing,
         const std::stop_token& stop);

  // Runs a task to its end, through passing faults, and gives the state that it was left in. A
  // task's own failure goes to the ledger; this fails only if the landing does.
  Result<tasks::State> run(std::shared_ptr<Claim> claim);

  [[nodiscard]] const tasks::Task& task() const override { return began_; }
  void respell_with(std::shared_ptr<Speller> speller) override;
  Status add(std::string_view record, const Origin& origin) override;
  Status add_object(std::string_view object, const Origin& origin) override;
  Status reject(std::string_view record, const Origin& origin, const Error& why) override;
  void skip(uint64_t records) override { batch_.step.skipped += records; }
  void count_bytes(uint64_t bytes) override { batch_.step.bytes += bytes; }
  void set_lag(Duration lag) override { batch_.step.lag = lag; }
  Status checkpoint(std::string position, std::function<void()> landed) override;
  Status flush() override;
  [[nodiscard]] const std::stop_token& stop() const override { return stop_; }

 private:
  // A record that waits for the handler's answer.
  struct Asked {
    std::string record, uri, offset, id;
    std::optional<Instant> time;
    std::string end, members;

    [[nodiscard]] Origin origin() const { return {uri, offset, id, time, end, members}; }
  };

  Result<Ending> attempt();
  void drop_since_checkpoint();
  Status hand_over(tasks::State state);
  [[nodiscard]] Status check_held() const;
  Status ask_later(std::string_view record, const Origin& origin);
  Status ask_now();
  Status take(std::string_view document, std::string_view record, const Origin& origin);
  Status put_row(std::string_view object, const Origin& origin);
  void mark(const Origin& origin);

  const Dataset& dataset_;
  Connector& connector_;
  Landing& landing_;
  std::stop_token stop_;
  bool marks_ids_;
  bool has_envelopes_;
  std::string signature_;  // Every row ends with these members.
  Handler handler_;
  RowCheck check_;
  std::shared_ptr<Speller> speller_;  // It is null for records that land as they came.

  std::shared_ptr<Claim> claim_;
  tasks::Task began_;
  CheckpointBatch batch_;
  std::string uri_;  // These two cache the last origin's URI, and its member as JSON.
  std::string uri_member_;
  std::vector<Asked> asked_;
  std::string questions_;
};

}  // namespace varve::ingest
