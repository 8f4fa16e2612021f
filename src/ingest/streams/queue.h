// An SQS queue, and the messages that one reader has taken from it and not yet deleted.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "base/parallel.h"
#include "ingest/streams/client.h"

namespace varve::ingest::streams {

// It is safe to use from several threads once find() has succeeded.
class Queue {
 public:
  static constexpr size_t kBatch = 10;  // One call takes at most this many messages.

  struct Depth {
    int64_t waiting = 0;
    int64_t in_flight = 0;
  };

  // `name` may be the queue's name or its URL.
  Queue(const std::string& name, const std::string& region, std::stop_token stop)
      : url_(name), client_(kSqs, name, region, std::move(stop)) {}

  // Looks up the queue's URL and its visibility timeout.
  Status find();

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] bool is_fifo() const { return url_.ends_with(".fifo"); }
  [[nodiscard]] Duration visibility() const { return visibility_; }
  [[nodiscard]] Instant now() const { return client_.now(); }

  // The reply has `Messages`, unless none came within `wait`.
  [[nodiscard]] Result<Document> receive(Duration wait) const;
  [[nodiscard]] Result<Depth> depth() const;

  // A receipt that has lapsed is no failure: its message comes again, and is known by its id.
  [[nodiscard]] Status remove(std::span<const std::string> receipts) const;
  [[nodiscard]] Status extend(std::span<const std::string> receipts) const;

 private:
  [[nodiscard]] Result<Document> attributes(std::string_view names) const;
  [[nodiscard]] Status for_batches(std::string_view action, std::span<const std::string> receipts,
                                   const Object& entry) const;

  std::string url_;
  Client client_;
  Duration visibility_ = 0;
};

// Keeps messages hidden from other readers, from a thread of its own, until they are deleted.
class HeldMessages {
 public:
  explicit HeldMessages(const Queue& queue);

  // Returns a function to call once the messages may be deleted. It may be called from any thread,
  // even after this object is gone.
  std::function<void()> hold(std::vector<std::string> receipts);

  // Deletes the messages that have been released.
  Status delete_released();

  [[nodiscard]] size_t size() const { return size_; }

 private:
  struct Batch {
    std::vector<std::string> receipts;
    Duration extend_at;
  };

  struct Released {
    std::mutex mutex;
    std::vector<uint64_t> batches;
  };

  void keep_hidden(const std::stop_token& stop);

  const Queue& queue_;
  std::shared_ptr<Released> released_ = std::make_shared<Released>();
  size_t size_ = 0;
  uint64_t next_batch_ = 0;
  std::mutex mutex_;
  std::map<uint64_t, Batch> batches_;
  std::jthread keeper_;
};

}  // namespace varve::ingest::streams
