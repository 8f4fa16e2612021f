#include "ingest/streams/client.h"

#include <aws/core/auth/signer/AWSAuthV4Signer.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/http/HttpClient.h>
#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/HttpRequest.h>
#include <aws/core/http/HttpResponse.h>
#include <aws/core/utils/DateTime.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <sstream>

#include "base/text.h"
#include "store/aws.h"
#include "store/retry.h"

namespace varve::ingest::streams {
namespace {

std::string endpoint_of(const Service& service, const Aws::Client::ClientConfiguration& config) {
  const std::string& given = config.endpointOverride;
  if (!given.empty()) return given.contains("://") ? given : "https://" + given;
  return fmt::format("https://{}.{}.amazonaws.com{}", service.host, config.region,
                     config.region.starts_with("cn-") ? ".cn" : "");
}

Error explain(int status, const Document& reply, std::string_view action) {
  const std::string_view type = reply["__type"].text();
  store::AwsFailure failure{
      .status = status,
      .name = std::string(type.substr(type.find('#') + 1)),
      .message = std::string(reply[reply["message"].exists() ? "message" : "Message"].text())};
  const auto is = [&](auto... words) { return (failure.name.contains(words) || ...); };
  failure.retryable = is("Throttl", "LimitExceeded", "ThroughputExceeded", "OverLimit");
  if (is("AccessDenied", "UnrecognizedClient", "Signature", "ExpiredToken")) failure.status = 403;
  if (failure.message.empty()) failure.message = "the service refused";

  Error error = failure.error(action);
  if (is("ResourceNotFound", "QueueDoesNotExist", "NonExistentQueue")) {
    error.kind = ErrorKind::NotFound;
    error.code = "no-such-source";
  } else if (is("ExpiredIterator")) {
    error.code = kExpired;
  } else if (is("TrimmedDataAccess")) {
    error.code = kTrimmed;
  } else if (is("Validation", "InvalidArgument", "Serialization")) {
    error = usage_error("bad-request", error.message, "mend the dataset's fields");
  }
  return error;
}

}  // namespace

class Client::Connection {
 public:
  Connection(const Service& service, std::string subject, const std::string& region)
      : service_(service), subject_(std::move(subject)) {
    store::start_aws();
    Aws::Client::ClientConfiguration config;
    const std::string own_region(arn_region(subject_));
    store::configure_aws(config, service.id, own_region.empty() ? region : own_region, "");
    config.maxConnections = 1'024;  // They are made as needed. Each task has a call under way.
    endpoint_ = endpoint_of(service, config);
    http_ = Aws::Http::CreateHttpClient(config);
    signer_ = std::make_unique<Aws::Client::AWSAuthV4Signer>(store::aws_credentials(),
                                                             service.signs_as, config.region);
  }

  Result<Document> call(std::string_view action, const std::string& body) {
    const auto what = [&] { return fmt::format("call {} on {}", action, in_quotes(subject_)); };
    const auto request = make_request(action, body);
    if (!signer_->SignRequest(*request))
      return fail(store::AwsFailure{403, "", "the request cannot be signed"}.error(what()));

    const Instant sent = system_now();
    const auto response = http_->MakeRequest(request);
    if (response->HasClientError())
      return fail(store::AwsFailure{0, "", response->GetClientErrorMessage()}.error(what()));
    if (response->HasHeader("date")) note_clock(response->GetHeader("date"), sent);

    const int status = static_cast<int>(response->GetResponseCode());
    const std::string_view text =
        static_cast<std::stringstream&>(response->GetResponseBody()).view();
    Document reply(text);
    if (status != 200) return fail(explain(status, reply, what()));
    if (reply.root().exists()) return reply;
    return fail(store::AwsFailure{0, "", "the reply is not JSON"}.error(what()));
  }

  [[nodiscard]] Instant now() const { return system_now() + skew_; }

 private:
  [[nodiscard]] std::shared_ptr<Aws::Http::HttpRequest> make_request(
      std::string_view action, const std::string& body) const {
    auto request = Aws::Http::CreateHttpRequest(endpoint_, Aws::Http::HttpMethod::HTTP_POST, [] {
      return Aws::New<std::stringstream>("varve");
    });
    request->SetHeaderValue("x-amz-target", fmt::format("{}.{}", service_.target, action));
    request->SetContentType(fmt::format("application/x-amz-json-{}", service_.json_version));
    request->SetContentLength(std::to_string(body.size()));
    request->SetUserAgent("varve/" VARVE_VERSION);
    request->AddContentBody(std::make_shared<std::stringstream>(body));
    return request;
  }

  // The header is in whole seconds, so it only bounds the difference between the clocks.
  void note_clock(const std::string& header, Instant sent) {
    const Aws::Utils::DateTime date(header, Aws::Utils::DateFormat::RFC822);
    if (!date.WasParseSuccessful()) return;
    const Instant theirs = date.Millis() * kMillisecond;
    skew_ = std::min(std::max<Duration>(0, theirs - system_now()), theirs + kSecond - sent);
  }

  Service service_;
  std::string subject_;
  std::string endpoint_;
  std::shared_ptr<Aws::Http::HttpClient> http_;
  std::unique_ptr<Aws::Client::AWSAuthV4Signer> signer_;
  std::atomic<Duration> skew_ = 0;
};

Client::Client(const Service& service, std::string subject, const std::string& region)
    : connection_(std::make_unique<Connection>(service, std::move(subject), region)) {}

Client::~Client() = default;

Result<Document> Client::call(std::string_view action, const Object& request) const {
  const std::string body = request.str();
  return store::with_retries([&] { return connection_->call(action, body); });
}

Instant Client::now() const { return connection_->now(); }

std::string_view arn_region(std::string_view arn) {
  const auto parts = split(arn, ':');
  if (parts.size() < 6 || parts[0] != "arn") return {};
  // The region is checked because it becomes part of a host's name.
  const auto is_plain = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-'; };
  return std::ranges::all_of(parts[3], is_plain) ? parts[3] : "";
}

}  // namespace varve::ingest::streams
