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
  Runner(const Dataset& dataset, Connector& connector, Landing& landing, const tasks::Stop& stop);

  // Runs a task to its end, through passing faults, and gives the state that it was left in. A
  // task's own failure goes to the ledger; this fails only if the landing does.
  Result<tasks::State> run(std::shared_ptr<Claim> claim);

  [[nodiscard]] const tasks::Task& task() const override { return began_; }
  void respell_with(std::shared_ptr<Speller> speller) override;
  Status add(std::string_view record, const Origin& origin) override;
  Status add_object(std::string_view object, const Origin& origin) override;
  Status reject(std::string_view record, const Origin& origin, const Error& why) override;
  void skip(uint64_t records) override { parcel_.step.skipped += records; }
  void count_bytes(uint64_t bytes) override { parcel_.step.bytes += bytes; }
  void set_lag(Duration lag) override { parcel_.step.lag = lag; }
  Status checkpoint(std::string position, std::function<void()> landed) override;
  Status flush() override;
  [[nodiscard]] const tasks::Stop& stop() const override { return stop_; }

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
  const tasks::Stop& stop_;
  bool marks_ids_;
  std::string signature_;  // The members that every row ends with.
  Handler handler_;
  RowCheck check_;
  std::shared_ptr<Speller> speller_;  // Null for records that land as they came.

  std::shared_ptr<Claim> claim_;
  tasks::Task began_;
  Parcel parcel_;
  std::string uri_;  // The last origin's, and its member as JSON.
  std::string uri_member_;
  std::vector<Asked> asked_;
  std::string questions_;
};

}  // namespace varve::ingest
