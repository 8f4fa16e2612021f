#include "store/aws_http.h"

#include <aws/core/http/HttpResponse.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>

#include <algorithm>

#include "base/call.h"

namespace varve::store {
namespace {

namespace http = Aws::Http;

constexpr Duration kLongestSilence = 30 * kSecond;

// A stopped call still finishes a request that is being answered, so that it can clean up, and
// knows whether a commit was made.
constexpr Duration kLongestSilenceOnceStopped = 1'500 * kMillisecond;

// A request is made wholly on its caller's thread.
struct Transfer {
  curl_off_t bytes = 0;
  Duration last_heard = steady_now();
  bool is_given_up = false;
};
thread_local Transfer transfer;

// curl calls this at least once a second, and gives up if it returns 1.
int watch(void*, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) {
  if (std::exchange(transfer.bytes, received + sent) != received + sent)
    transfer.last_heard = steady_now();
  const Call& call = Call::current();
  const Duration longest = call.is_stopped() ? kLongestSilenceOnceStopped : kLongestSilence;
  transfer.is_given_up = steady_now() - transfer.last_heard >= std::min(longest, call.patience);
  return transfer.is_given_up ? 1 : 0;
}

class Client final : public http::CurlHttpClient {
 public:
  using CurlHttpClient::CurlHttpClient;

  std::shared_ptr<http::HttpResponse> MakeRequest(
      const std::shared_ptr<http::HttpRequest>& request,
      Aws::Utils::RateLimits::RateLimiterInterface* reads,
      Aws::Utils::RateLimits::RateLimiterInterface* writes) const override {
    transfer = {};
    auto response = CurlHttpClient::MakeRequest(request, reads, writes);
    if (transfer.is_given_up) response->SetClientErrorMessage("the server does not answer");
    return response;
  }

 protected:
  void OverrideOptionsOnConnectionHandle(CURL* handle) const override {
    transfer = {};
    // Curl's own 16 kB takes sixteen times the calls to the system.
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, watch);
  }
};

class Factory final : public http::HttpClientFactory {
 public:
  [[nodiscard]] std::shared_ptr<http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& config) const override {
    return std::make_shared<Client>(config);
  }

  [[nodiscard]] std::shared_ptr<http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, http::HttpMethod method,
      const Aws::IOStreamFactory& reply) const override {
    return CreateHttpRequest(http::URI(uri), method, reply);
  }

  [[nodiscard]] std::shared_ptr<http::HttpRequest> CreateHttpRequest(
      const http::URI& uri, http::HttpMethod method,
      const Aws::IOStreamFactory& reply) const override {
    auto request = std::make_shared<http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(reply);
    return request;
  }

  void InitStaticState() override { Client::InitGlobalState(); }
};

}  // namespace

std::shared_ptr<http::HttpClientFactory> heedful_http_clients() {
  return std::make_shared<Factory>();
}

}  // namespace varve::store
