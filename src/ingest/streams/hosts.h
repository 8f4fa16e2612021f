// Where AWS serves a queue, a stream or a table. This code does no I/O.
#pragma once

#include <string>
#include <string_view>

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

// Returns the region of "arn:partition:service:region:account:resource", or an empty string for any
// other text.
std::string_view arn_region(std::string_view arn);

// Returns the region that an ARN or a queue's URL names, or else an empty string.
std::string region_of(std::string_view subject);

// The hosts of one service in one region. The SDK has no client for most of these services, so this
// takes the domains from its table of partitions, and follows the services' endpoint rules.
class Hosts {
 public:
  struct Variant {
    bool fips = false;
    bool dual_stack = false;
  };

  Hosts(const Service& service, std::string_view subject, const std::string& region,
        Variant variant);

  [[nodiscard]] std::string for_action(std::string_view action) const;

 private:
  std::string host_;
  std::string account_;  // It is set if the account is part of the host's name.
};

}  // namespace varve::ingest::streams
