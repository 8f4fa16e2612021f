#include "ingest/streams/queue.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "store/retry.h"

namespace varve::ingest::streams {
namespace {

constexpr size_t kCallsAtOnce = 4;

// A queue may be set to hide messages for less time than it takes to extend that.
constexpr Duration kShortestVisibility = 2 * kSecond;

}  // namespace

Status Queue::find() {
  if (!url_.contains("://")) {
    const Document reply = TRY(client_.call("GetQueueUrl", Object().text("QueueName", url_)));
    url_ = reply["QueueUrl"].text();
  }
  const Document reply = TRY(attributes(R"(["VisibilityTimeout"])"));
  visibility_ = std::max(kShortestVisibility,
                         reply["Attributes"]["VisibilityTimeout"].integer().value_or(30) * kSecond);
  return {};
}

Result<Document> Queue::attributes(std::string_view names) const {
  return client_.call("GetQueueAttributes",
                      Object().text("QueueUrl", url_).json("AttributeNames", names));
}

Result<Queue::Depth> Queue::depth() const {
  const Document reply =
      TRY(attributes(R"(["ApproximateNumberOfMessages","ApproximateNumberOfMessagesNotVisible"])"));
  const Value counts = reply["Attributes"];
  return Depth{counts["ApproximateNumberOfMessages"].integer().value_or(0),
               counts["ApproximateNumberOfMessagesNotVisible"].integer().value_or(0)};
}

Result<Document> Queue::receive(Duration wait) const {
  // AttributeNames is the older name of MessageSystemAttributeNames, and the only one that some
  // servers know.
  return client_.call("ReceiveMessage", Object()
                                            .text("QueueUrl", url_)
                                            .json("AttributeNames", R"(["All"])")
                                            .json("MessageSystemAttributeNames", R"(["All"])")
                                            .integer("MaxNumberOfMessages", kBatch)
                                            .integer("VisibilityTimeout", visibility_ / kSecond)
                                            .integer("WaitTimeSeconds", wait / kSecond));
}

Status Queue::remove(std::span<const std::string> receipts) const {
  return for_batches("DeleteMessageBatch", receipts, {});
}

Status Queue::extend(std::span<const std::string> receipts) const {
  return for_batches("ChangeMessageVisibilityBatch", receipts,
                     Object().integer("VisibilityTimeout", visibility_ / kSecond));
}

Status Queue::for_batches(std::string_view action, std::span<const std::string> receipts,
                          const Object& entry) const {
  const auto send = [&](size_t batch) -> Status {
    std::map<std::string, std::string, std::less<>> left;  // It holds the entries by their ids.
    for (size_t i = batch * kBatch; i < std::min(receipts.size(), (batch + 1) * kBatch); ++i) {
      const std::string id = std::to_string(i % kBatch);
      left[id] = Object(entry).text("Id", id).text("ReceiptHandle", receipts[i]).str();
    }
    // A batch can fail in part, under a status that says it worked.
    store::Retries retries;
    do {
      std::vector<std::string> entries;
      for (const auto& [id, json] : left) entries.push_back(json);
      const Document reply = TRY(client_.call(
          action, Object().text("QueueUrl", url_).json("Entries", "[" + join(entries, ",") + "]")));
      const std::vector<Value> failed = reply["Failed"].items();
      std::erase_if(left, [&](const auto& sent) {
        return std::ranges::none_of(failed, [&](Value failure) {
          return failure["Id"].text() == sent.first && !failure["SenderFault"].is_true();
        });
      });
    } while (!left.empty() && retries.wait());
    return {};
  };
  return parallel_io((receipts.size() + kBatch - 1) / kBatch, send, kCallsAtOnce);
}

HeldMessages::HeldMessages(const Queue& queue)
    : queue_(queue),
      keeper_(start_thread([this](const std::stop_token& stop) { keep_hidden(stop); })) {}

std::function<void()> HeldMessages::hold(std::vector<std::string> receipts) {
  size_ += receipts.size();
  const uint64_t batch = next_batch_++;
  const std::lock_guard lock(mutex_);
  batches_[batch] = {std::move(receipts), steady_now() + queue_.visibility() / 3};
  return [released = released_, batch] {
    const std::lock_guard guard(released->mutex);
    released->batches.push_back(batch);
  };
}

Status HeldMessages::delete_released() {
  std::vector<std::string> receipts;
  std::vector<uint64_t> released;
  {
    const std::scoped_lock lock(mutex_, released_->mutex);
    released = released_->batches;
    for (const uint64_t batch : released) receipts.append_range(batches_.at(batch).receipts);
  }
  if (released.empty()) return {};
  TRY(queue_.remove(receipts));
  size_ -= receipts.size();
  const std::scoped_lock lock(mutex_, released_->mutex);
  for (const uint64_t batch : released) batches_.erase(batch);
  released_->batches.erase(released_->batches.begin(),
                           released_->batches.begin() + std::ssize(released));
  return {};
}

void HeldMessages::keep_hidden(const std::stop_token& stop) {
  while (sleep_unless_stopped(stop, queue_.visibility() / 8)) {
    std::vector<std::string> receipts;
    {
      const std::lock_guard lock(mutex_);
      const Duration now = steady_now();
      for (auto& [number, batch] : batches_) {
        if (batch.extend_at > now) continue;
        batch.extend_at = now + queue_.visibility() / 3;
        receipts.append_range(batch.receipts);
      }
    }
    // If this fails, the messages come again and are dropped by their ids.
    std::ignore = queue_.extend(receipts);
  }
}

}  // namespace varve::ingest::streams
