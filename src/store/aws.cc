#include "store/aws.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/EndpointResolver.h>
#include <fmt/format.h>

#include <cstdlib>
#include <mutex>

namespace varve::store {

void start_aws() {
  // The SDK is never shut down, since a client may be in use on any thread until the process ends.
  static std::once_flag started;
  std::call_once(started, [] {
    Aws::SDKOptions options;
    options.httpOptions.compliantRfc3986Encoding = true;
    options.httpOptions.preservePathSeparators = true;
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
  if (const char* bundle = std::getenv("AWS_CA_BUNDLE")) config.caFile = bundle;
  config.allowSystemProxy = true;
  config.appId = "varve-" VARVE_VERSION;
  config.maxConnections = 64;
  config.connectTimeoutMs = 3'000;
  config.requestTimeoutMs = 30'000;  // It limits silence, however long the whole transfer takes.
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

Error AwsFailure::error(std::string_view action) const {
  std::string cause = message;
  if (!name.empty() || status >= 300) {
    cause += fmt::format(" ({})", name.empty() ? fmt::format("HTTP {}", status) : name);
  }
  Error error = storage_error("storage", fmt::format("cannot {}: {}", action, cause),
                              "check the name, the region and the endpoint, then run again");
  if (status == 401 || status == 403) {
    error.code = "access-denied";
    error.hint = "check the credentials that the AWS CLI would use, and what they may do";
  } else if (status == 507) {
    error.hint = "free some space, then run again";
  } else if (status != 501 && (retryable || status < 300 || status == 429 || status >= 500)) {
    error.kind = ErrorKind::Transient;
    error.code = "unavailable";
    error.hint = "check the network and the endpoint, then run again";
  }
  return error;
}

}  // namespace varve::store
