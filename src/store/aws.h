// What all clients of the AWS SDK share. Declares the SDK's types without its costly headers.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

// NOLINTBEGIN(readability-identifier-naming): the SDK's own names.
namespace Aws::Auth {
class AWSCredentialsProvider;
}
namespace Aws::Client {
struct ClientConfiguration;
}
// NOLINTEND(readability-identifier-naming)

namespace varve::store {

// Sets the SDK up on the first call, so that local work never pays for it. Call it before making
// any of the SDK's objects.
void start_aws();

// Fills in the region, the endpoint, timeouts and certificates. An empty `region` or `endpoint` is
// found as the AWS CLI finds it for `service`, such as "s3" or "dynamodb_streams". The SDK's own
// retries are off: use with_retries (retry.h).
void configure_aws(Aws::Client::ClientConfiguration& config, const std::string& service,
                   const std::string& region, const std::string& endpoint);

// Returns the SDK's standard chain, which looks for credentials in the environment, the profile,
// web identity, SSO, the container and the instance.
std::shared_ptr<Aws::Auth::AWSCredentialsProvider> aws_credentials();

// A failed call, as the SDK reports it.
struct AwsFailure {
  int status = 0;    // It is the HTTP status, or below 100 if no reply came.
  std::string name;  // It is the service's name for the error, such as "SlowDown".
  std::string message;
  std::map<std::string, std::string> headers;  // These are the reply's, with names in lower case.

  template <class SdkError>
  static AwsFailure of(const SdkError& error) {
    return {static_cast<int>(error.GetResponseCode()), error.GetExceptionName(), error.GetMessage(),
            error.GetResponseHeaders()};
  }

  // If this is so, the next attempt needs a new chain: one that is kept holds on to what it read
  // from a file or a program.
  [[nodiscard]] bool needs_new_credentials() const;

  // Returns "cannot <action>: ...". Its kind is Transient if a retry may help, and otherwise
  // Storage.
  [[nodiscard]] Error error(std::string_view action) const;
};

}  // namespace varve::store
