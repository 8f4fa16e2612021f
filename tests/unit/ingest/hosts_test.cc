// The hosts are those that botocore's endpoint-rule-set-1.json of each service gives.
#include "ingest/streams/hosts.h"

#include <gtest/gtest.h>

namespace varve::ingest::streams {
namespace {

std::string host(const Service& service, const std::string& region, Hosts::Variant variant = {}) {
  return Hosts(service, "name", region, variant).for_action("Any");
}

TEST(Hosts, EachPartitionHasItsDomain) {
  EXPECT_EQ(host(kSqs, "eu-west-1"), "sqs.eu-west-1.amazonaws.com");
  EXPECT_EQ(host(kDynamoDb, "cn-north-1"), "dynamodb.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(host(kDynamoDbStreams, "us-iso-east-1"), "streams.dynamodb.us-iso-east-1.c2s.ic.gov");
  EXPECT_EQ(host(kSqs, "us-isob-east-1"), "sqs.us-isob-east-1.sc2s.sgov.gov");
  EXPECT_EQ(host(kSqs, "eusc-de-east-1"), "sqs.eusc-de-east-1.amazonaws.eu");
  EXPECT_EQ(host(kSqs, "nowhere"), "sqs.nowhere.amazonaws.com");
}

TEST(Hosts, FipsAndDualStackHaveTheirOwn) {
  EXPECT_EQ(host(kSqs, "us-east-1", {.fips = true}), "sqs-fips.us-east-1.amazonaws.com");
  EXPECT_EQ(host(kSqs, "us-gov-west-1", {.fips = true}), "sqs.us-gov-west-1.amazonaws.com");
  EXPECT_EQ(host(kDynamoDbStreams, "eu-west-1", {true, true}),
            "streams-dynamodb-fips.eu-west-1.api.aws");
}

TEST(Hosts, AKinesisStreamIsServedUnderItsAccount) {
  const Hosts hosts(kKinesis, "arn:aws:kinesis:eu-west-1:123456789012:stream/x", "eu-west-1", {});
  EXPECT_EQ(hosts.for_action("GetRecords"), "123456789012.data-kinesis.eu-west-1.amazonaws.com");
  EXPECT_EQ(hosts.for_action("ListShards"), "123456789012.control-kinesis.eu-west-1.amazonaws.com");
  EXPECT_EQ(Hosts(kKinesis, "arn:aws:kinesis:eu-west-1:a.b/:stream/x", "eu-west-1", {})
                .for_action("GetRecords"),
            "kinesis.eu-west-1.amazonaws.com");
}

}  // namespace
}  // namespace varve::ingest::streams
