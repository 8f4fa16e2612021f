// Signed calls to the AWS services that speak its JSON protocol.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "ingest/streams/wire.h"

namespace varve::ingest::streams {

struct Service {
  const char* id;    // It is the service's name in the AWS CLI's settings.
  const char* host;  // It is the part of the host name before the region.
  const char* signs_as;
  const char* target;
  const char* json_version;
};

inline constexpr Service kSqs{"sqs", "sqs", "sqs", "AmazonSQS", "1.0"};
inline constexpr Service kKinesis{"kinesis", "kinesis", "kinesis", "Kinesis_20131202", "1.1"};
inline constexpr Service kDynamoDb{"dynamodb", "dynamodb", "dynamodb", "DynamoDB_20120810", "1.0"};
inline constexpr Service kDynamoDbStreams{"dynamodb_streams", "streams.dynamodb", "dynamodb",
                                          "DynamoDBStreams_20120810", "1.0"};

// These are the codes of the two failures that a shard's reader recovers from.
inline constexpr std::string_view kExpired = "iterator-expired";
inline constexpr std::string_view kTrimmed = "trimmed";

// It is safe to use from several threads.
class Client {
 public:
  // `subject` is the queue, stream or table, for messages. If it is an ARN, its region is used.
  Client(const Service& service, std::string subject, const std::string& region);
  ~Client();

  // Tries again after throttling and other passing faults. The error's kind is NotFound if the
  // subject is not there, and Usage if the service finds the request wrong.
  [[nodiscard]] Result<Document> call(std::string_view action, const Object& request) const;

  // Returns this host's time, corrected by any skew that the service's replies have shown.
  [[nodiscard]] Instant now() const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

// Returns the region of "arn:partition:service:region:account:resource", or an empty string for any
// other text.
std::string_view arn_region(std::string_view arn);

}  // namespace varve::ingest::streams
