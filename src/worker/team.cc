#include "worker/team.h"

#include "worker/reply.h"

namespace varve::worker {
namespace {

constexpr size_t kMostAnalyses = 256;
constexpr size_t kLongestKeptSql = size_t{16} << 10;
constexpr uint64_t kMostSetAside = uint64_t{1} << 30;

std::unexpected<Error> garbled() { return fail(crashed("sent an answer that cannot be read")); }

class RemoteRows final : public duck::Rows {
 public:
  RemoteRows(std::shared_ptr<Reply> reply, std::vector<duck::Field> fields)
      : reply_(std::move(reply)), fields_(std::move(fields)) {}

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return fields_; }

  Result<std::optional<duck::Batch>> next() override {
    if (!reply_) return std::nullopt;
    std::shared_ptr<Reply> reply = std::move(reply_);
    Frame frame = TRY(reply->next());
    if (frame.kind == Frame::End) return std::nullopt;
    const auto bytes = std::make_shared<const std::string>(std::move(frame.bytes));
    duck::Unpacker in(*bytes);
    duck::Batch batch = in.batch(fields_, bytes);
    if (!in.is_sound()) return garbled();
    reply_ = std::move(reply);
    return batch;
  }

 private:
  std::shared_ptr<Reply> reply_;
  std::vector<duck::Field> fields_;
};

}  // namespace

Result<std::shared_ptr<const Analysis>> Team::analyse(const std::string& sql,
                                                      const Deadline& deadline) {
  std::unique_lock lock(mutex_);
  if (const auto known = analyses_.find(sql); known != analyses_.end()) return known->second;
  lock.unlock();

  Pool::Lease worker = TRY(pool_->take(id_, deadline));
  TRY(worker->ask_to_analyse(sql, deadline));
  const Frame frame = TRY(Reply(std::move(worker), deadline, 0, {}).next());
  duck::Unpacker in(frame.bytes);
  auto analysis = std::make_shared<const Analysis>(Analysis::unpack(in));
  if (!in.is_sound()) return garbled();

  lock.lock();
  if (analyses_.size() == kMostAnalyses) analyses_.clear();
  if (analysis->allowed && sql.size() <= kLongestKeptSql) analyses_.emplace(sql, analysis);
  return analysis;
}

Result<std::unique_ptr<duck::Rows>> Team::run(Job job, const Deadline& deadline) {
  Pool::Lease worker = TRY(pool_->take(id_, deadline));
  TRY(worker->ask_to_run(job, deadline));
  const uint64_t memory = pool_->limits().memory;
  const auto reply = std::make_shared<Reply>(
      std::move(worker), deadline, memory != 0 ? memory : kMostSetAside, std::move(job.tables));
  const Frame frame = TRY(reply->next());
  duck::Unpacker in(frame.bytes);
  std::vector<duck::Field> fields = in.fields();
  if (!in.is_sound()) return garbled();
  if (reply->holds_worker()) pool_->note_paused(id_, reply);
  return std::make_unique<RemoteRows>(reply, std::move(fields));
}

}  // namespace varve::worker
