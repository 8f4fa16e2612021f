#include "alert/post.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

namespace varve::alert {
namespace {

size_t discard(char* /*bytes*/, size_t size, size_t count, void* /*unused*/) {
  return size * count;
}

}  // namespace

Status post_json(const std::string& url, const std::string& json, Duration timeout,
                 const std::string& token) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"),
      curl_slist_free_all);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(request.get(), option, value);
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDS, json.c_str());
  set(CURLOPT_TIMEOUT_MS, std::max<Duration>(1, timeout / kMillisecond));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_WRITEFUNCTION, discard);
  if (!token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  const CURLcode outcome = curl_easy_perform(request.get());
  if (outcome != CURLE_OK) return fail({.message = curl_easy_strerror(outcome)});
  int64_t status = 0;
  curl_easy_getinfo(request.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  return fail({.message = "the endpoint answered " + std::to_string(status)});
}

}  // namespace varve::alert
