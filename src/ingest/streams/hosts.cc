#include "ingest/streams/hosts.h"

#include <aws/core/endpoint/AWSPartitions.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "ingest/streams/wire.h"

namespace varve::ingest::streams {
namespace {

// What goes into a host's name must not be able to end it.
std::string_view label_in_arn(std::string_view arn, size_t position) {
  const auto parts = split(arn, ':');
  if (parts.size() < 6 || parts[0] != "arn") return {};
  return RE2::FullMatch(parts[position], "[a-z0-9-]+") ? parts[position] : "";
}

// A region that no partition claims is taken to be in the first, as the SDK has it.
Value partition_of(const Document& table, const std::string& region) {
  const std::vector<Value> partitions = table["partitions"].items();
  const auto found = std::ranges::find_if(partitions, [&](Value partition) {
    return RE2::FullMatch(region, RE2(partition["regionRegex"].text()));
  });
  return (found != partitions.end() ? *found : partitions.front())["outputs"];
}

}  // namespace

std::string_view arn_region(std::string_view arn) { return label_in_arn(arn, 3); }

std::string region_of(std::string_view subject) {
  static const RE2 kQueue(R"(https?://(?:[^/]*\.)?sqs(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\..*)");
  static const RE2 kOlderQueue(R"(https?://(?:([a-z0-9-]+)\.)?queue\.amazonaws\.com.*)");
  std::string region(arn_region(subject));
  if (RE2::FullMatch(subject, kOlderQueue, &region) && region.empty()) return "us-east-1";
  RE2::FullMatch(subject, kQueue, &region);
  return region;
}

Hosts::Hosts(const Service& service, std::string_view subject, const std::string& region,
             Variant variant) {
  const Document table(Aws::Endpoint::AWSPartitions::GetPartitionsBlob());
  const Value partition = partition_of(table, region);
  const std::string_view name = partition["name"].text();
  if (service.id == std::string_view(kKinesis.id) && name != "aws-iso" && name != "aws-iso-b")
    account_ = label_in_arn(subject, 4);

  std::string prefix = service.host;
  if (variant.dual_stack && !name.starts_with("aws-iso")) std::ranges::replace(prefix, '.', '-');
  // GovCloud's ordinary hosts meet FIPS already.
  const bool has_own_fips_host = name != "aws-us-gov" || variant.dual_stack || !account_.empty();
  host_ =
      fmt::format("{}{}.{}.{}", prefix, variant.fips && has_own_fips_host ? "-fips" : "", region,
                  partition[variant.dual_stack ? "dualStackDnsSuffix" : "dnsSuffix"].text());
}

std::string Hosts::for_action(std::string_view action) const {
  if (account_.empty()) return host_;
  const bool moves_data = action == "GetRecords" || action == "GetShardIterator";
  return fmt::format("{}.{}-{}", account_, moves_data ? "data" : "control", host_);
}

}  // namespace varve::ingest::streams
