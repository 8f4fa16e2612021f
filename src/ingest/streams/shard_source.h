// What differs between Kinesis and DynamoDB Streams. All else is in shard_connector.cc.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/connector.h"
#include "ingest/streams/shards.h"
#include "ingest/streams/wire.h"

namespace varve::ingest::streams {

struct Page {
  struct Record {
    std::string_view sequence;
    Instant time;
    Value json;
  };

  Document reply;  // The records point into this.
  std::vector<Record> records;
  std::string next;  // This iterator reads the next page. It is empty at the end of a closed shard.
  std::optional<Duration> behind;  // It is set if the service says how far behind the page is.
};

// It is safe to use from several threads, and fails as Client::call does.
class ShardSource {
 public:
  virtual ~ShardSource() = default;

  virtual Result<Shards> list() = 0;

  // Sets `position` to the tip of an open shard, in a form that outlasts this process.
  virtual Status seek_latest(const std::string& shard, Position& position) = 0;

  // Returns an iterator, which starts at the oldest record if the position is trimmed.
  virtual Result<std::string> open(const std::string& shard, const Position& position) = 0;
  virtual Result<Page> read(const std::string& iterator) = 0;

  // Adds the record's rows. `origin` has all but the id and the members.
  virtual Status deliver(Value record, const Shard& shard, Origin origin, TaskRun& run) = 0;

  // Returns true if the service does not fail for a trimmed position. Its iterators then start at
  // the last record read, so that the reader can see whether that is still there.
  [[nodiscard]] virtual bool trims_silently() const = 0;

  // Returns how many empty pages in a row mean "caught up", where a page does not tell.
  [[nodiscard]] virtual int64_t patience() const = 0;

  // Returns when the stream was made, or 0 if a stream that is made again gets another ARN.
  virtual Result<Instant> created() = 0;

  virtual Result<Duration> retention() = 0;
  [[nodiscard]] virtual Instant now() const = 0;
};

inline constexpr Duration kShortestRetention = kDay;
inline constexpr int64_t kDefaultPatience = 50;

// Adds the `Shards` of either service's listing.
void add_shards(Value list, Shards& shards);

std::unique_ptr<ShardSource> kinesis_source(const std::string& arn,
                                            const ConnectorContext& context);
Result<std::unique_ptr<ShardSource>> dynamodb_stream_source(const std::string& arn,
                                                            const ConnectorContext& context);

}  // namespace varve::ingest::streams
