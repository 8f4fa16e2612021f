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
#include <mutex>
#include <optional>
#include <sstream>

#include "base/call.h"
#include "base/text.h"
#include "store/aws.h"
#include "store/retry.h"

namespace varve::ingest::streams {
namespace {

// The name may be in the body or a header, between a namespace and a URL.
store::AwsFailure failure_in(const Aws::Http::HttpResponse& response, const Document& reply) {
  store::AwsFailure failure{
      .status = static_cast<int>(response.GetResponseCode()),
      .name = std::string(reply["__type"].text()),
      .message = std::string(reply[reply["message"].exists() ? "message" : "Message"].text()),
      .headers = response.GetHeaders()};
  std::string& name = failure.name;
  if (name.empty()) name = failure.headers["x-amzn-errortype"];
  name = name.substr(0, name.find(':'));
  name.erase(0, name.find('#') + 1);
  if (failure.message.empty()) failure.message = "the service refused";
  return failure;
}

Error explain(const store::AwsFailure& failure, std::string_view action) {
  const auto is = [&](auto... words) { return (failure.name.contains(words) || ...); };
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
    const std::string own_region = region_of(subject_);
    store::configure_aws(config, service.id, own_region.empty() ? region : own_region, "");
    config.maxConnections = 1'024;  // They are made as needed. Each task has a call under way.
    region_ = config.region;
    endpoint_ = config.endpointOverride;
    if (endpoint_.empty())
      hosts_.emplace(service, subject_, region_,
                     Hosts::Variant{config.useFIPS, config.useDualStack});
    http_ = Aws::Http::CreateHttpClient(config);
  }

  Result<Document> call(std::string_view action, const std::string& body) {
    const auto what = [&] { return fmt::format("call {} on {}", action, in_quotes(subject_)); };
    const auto request = make_request(action, body);
    if (!signer()->SignRequest(*request))
      return fail(store::AwsFailure{403, "", "the request cannot be signed"}.error(what()));

    const Instant sent = system_now();
    const auto response = http_->MakeRequest(request);
    if (response->HasClientError())
      return fail(store::AwsFailure{0, "", response->GetClientErrorMessage()}.error(what()));
    if (response->HasHeader("date")) note_clock(response->GetHeader("date"), sent);

    const std::string_view text =
        static_cast<std::stringstream&>(response->GetResponseBody()).view();
    Document reply(text);
    if (response->GetResponseCode() != Aws::Http::HttpResponseCode::OK) {
      const store::AwsFailure failure = failure_in(*response, reply);
      const std::scoped_lock lock(mutex_);
      if (failure.needs_new_credentials()) signer_ = nullptr;
      return fail(explain(failure, what()));
    }
    if (reply.root().exists()) return reply;
    return fail(store::AwsFailure{0, "", "the reply is not JSON"}.error(what()));
  }

  [[nodiscard]] Instant now() const { return system_now() + skew_; }

 private:
  std::shared_ptr<Aws::Client::AWSAuthV4Signer> signer() {
    const std::scoped_lock lock(mutex_);
    if (!signer_) {
      signer_ = std::make_shared<Aws::Client::AWSAuthV4Signer>(store::aws_credentials(),
                                                               service_.signs_as, region_);
    }
    // A signature is good for only a few minutes by the service's clock.
    signer_->SetClockSkew(std::chrono::milliseconds(skew_ / kMillisecond));
    return signer_;
  }

  [[nodiscard]] std::shared_ptr<Aws::Http::HttpRequest> make_request(
      std::string_view action, const std::string& body) const {
    std::string url = hosts_ ? hosts_->for_action(action) : endpoint_;
    if (!url.contains("://")) url.insert(0, "https://");
    auto request = Aws::Http::CreateHttpRequest(
        url, Aws::Http::HttpMethod::HTTP_POST, [] { return Aws::New<std::stringstream>("varve"); });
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
  std::string region_;
  std::string endpoint_;  // It is empty for AWS itself, which has `hosts_`.
  std::optional<Hosts> hosts_;
  std::shared_ptr<Aws::Http::HttpClient> http_;
  std::mutex mutex_;
  std::shared_ptr<Aws::Client::AWSAuthV4Signer> signer_;
  std::atomic<Duration> skew_ = 0;
};

Client::Client(const Service& service, std::string subject, const std::string& region,
               std::stop_token stop)
    : connection_(std::make_unique<Connection>(service, std::move(subject), region)),
      stop_(std::move(stop)) {}

Client::~Client() = default;

Result<Document> Client::call(std::string_view action, const Object& request) const {
  const std::string body = request.str();
  Call call = Call::current();
  call.stop = stop_;
  const CallScope scope(std::move(call));
  return store::with_retries([&] { return connection_->call(action, body); });
}

Instant Client::now() const { return connection_->now(); }

}  // namespace varve::ingest::streams
