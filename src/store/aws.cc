#include "store/aws.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/config/EndpointResolver.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/text.h"
#include "base/time.h"
#include "store/aws_http.h"

namespace varve::store {
namespace {

enum class Cause { Throttling, Fault, Expiry, Clock, Refusal, Archived, Full, Other };

// These are parts of the names in the services' models. The first match counts.
constexpr std::pair<std::string_view, Cause> kNames[] = {
    {"Throttl", Cause::Throttling},         {"SlowDown", Cause::Throttling},
    {"LimitExceeded", Cause::Throttling},   {"ThroughputExceeded", Cause::Throttling},
    {"OverLimit", Cause::Throttling},       {"TooManyRequests", Cause::Throttling},
    {"RequestTimeout", Cause::Fault},       {"PriorRequestNotComplete", Cause::Fault},
    {"InternalError", Cause::Fault},        {"IncompleteBody", Cause::Fault},
    {"ExpiredToken", Cause::Expiry},        {"TokenRefreshRequired", Cause::Expiry},
    {"RequestTimeTooSkewed", Cause::Clock}, {"RequestExpired", Cause::Clock},
    {"AccessDenied", Cause::Refusal},       {"UnrecognizedClient", Cause::Refusal},
    {"Signature", Cause::Refusal},          {"InvalidToken", Cause::Refusal},
    {"InvalidObjectState", Cause::Archived}};

// The name comes first, since the services put one status to many uses.
Cause cause_of(const AwsFailure& failure) {
  for (const auto& [part, cause] : kNames) {
    if (failure.name.contains(part)) return cause;
  }
  const int status = failure.status;
  if (status == 429 || (status == 503 && failure.headers.contains("retry-after")))
    return Cause::Throttling;
  if (status == 401 || status == 403) return Cause::Refusal;
  if (status == 507) return Cause::Full;
  return status < 300 || (status >= 500 && status != 501) ? Cause::Fault : Cause::Other;
}

Duration pause_asked_in(const std::map<std::string, std::string>& headers) {
  for (const auto& [name, unit] :
       {std::pair("x-amz-retry-after", kMillisecond), {"retry-after", kSecond}}) {
    const auto header = headers.find(name);
    if (const auto count = parse_integer(header != headers.end() ? trim(header->second) : ""))
      return std::clamp<int64_t>(*count, 0, kDay / unit) * unit;
  }
  return 0;
}

bool is_on(const Aws::Client::ClientConfiguration& config, const char* variable, const char* key) {
  return Aws::Client::ClientConfiguration::LoadConfigFromEnvOrProfile(
             variable, config.profileName, key, {"true", "false"}, "false") == "true";
}

}  // namespace

void start_aws() {
  // The SDK is never shut down, since a client may be in use on any thread until the process ends.
  static std::once_flag started;
  std::call_once(started, [] {
    Aws::SDKOptions options;
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
    options.httpOptions.httpClientFactory_create_fn = heedful_http_clients;
    Aws::InitAPI(options);
  });
}

void configure_aws(Aws::Client::ClientConfiguration& config, const std::string& service,
                   const std::string& region, const std::string& endpoint) {
  // The SDK prefers AWS_DEFAULT_REGION to AWS_REGION; the CLI does the reverse.
  const char* preferred = std::getenv("AWS_REGION");
  if (preferred != nullptr && *preferred != '\0') config.region = preferred;
  if (!region.empty()) config.region = region;
  config.endpointOverride =
      endpoint.empty() ? Aws::Config::EndpointResolver::EndpointSource(service, config.profileName)
                       : endpoint;
  const bool is_aws = config.endpointOverride.empty();
  config.useFIPS = is_aws && is_on(config, "AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint");
  config.useDualStack =
      is_aws && is_on(config, "AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint");
  const char* bundle = std::getenv("AWS_CA_BUNDLE");
  config.caFile = bundle != nullptr && *bundle != '\0'
                      ? bundle
                      : Aws::Config::GetCachedConfigValue(config.profileName, "ca_bundle");
  config.allowSystemProxy = true;
  config.appId = "varve-" VARVE_VERSION;
  config.maxConnections = 64;
  config.connectTimeoutMs = 3'000;
  config.requestTimeoutMs = 0;  // The client of aws_http.h limits silence.
  config.disableExpectHeader = true;
  config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);

  // Many compatible servers know neither trailing checksums nor the chunks that carry them.
  config.checksumConfig = {Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED,
                           Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED};
}

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> aws_credentials() {
  start_aws();
  return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

bool AwsFailure::needs_new_credentials() const { return cause_of(*this) == Cause::Expiry; }

Error AwsFailure::error(std::string_view action) const {
  std::string cause = message;
  if (!name.empty() || status >= 300) {
    cause += fmt::format(" ({})", name.empty() ? fmt::format("HTTP {}", status) : name);
  }
  const auto as = [&](ErrorKind kind, const char* code, const char* hint) {
    return Error{kind, code, fmt::format("cannot {}: {}", action, cause), hint};
  };
  using enum ErrorKind;
  switch (cause_of(*this)) {
    case Cause::Throttling: {
      Error error =
          as(Transient, "unavailable", "raise the service's capacity, or run again later");
      error.retry_after = pause_asked_in(headers);
      return error;
    }
    case Cause::Fault:
      return as(Transient, "unavailable", "check the network and the endpoint, then run again");
    case Cause::Expiry:
      return as(Transient, "access-denied", "renew the credentials that the AWS CLI would use");
    case Cause::Clock:
      return as(Transient, "access-denied", "set this machine's clock");
    case Cause::Refusal:
      return as(Storage, "access-denied",
                "check the credentials that the AWS CLI would use, and what they may do");
    case Cause::Archived:
      return as(Storage, "needs-restore",
                "it is in Glacier or another archive tier: run `aws s3api restore-object --bucket "
                "BUCKET --key KEY --restore-request Days=7`, and run again once it is restored");
    case Cause::Full:
      return as(Storage, "storage", "free some space, then run again");
    case Cause::Other:
      return as(Storage, "storage", "check the name, the region and the endpoint, then run again");
  }
  std::unreachable();
}

}  // namespace varve::store
