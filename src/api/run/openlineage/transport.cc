#include "api/run/openlineage/transport.h"

#include <curl/curl.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "base/descriptor.h"
#include "base/text.h"

namespace varve::api {
namespace {

constexpr std::string_view kUsualEndpoint = "api/v1/lineage";

std::string variable(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

// A URL with a path is the endpoint itself.
std::string endpoint_of(std::string url) {
  if (url.ends_with('/')) url.pop_back();
  const bool has_path = std::ranges::count(url, '/') > 2;
  return url.empty() || has_path ? url : (url + "/").append(kUsualEndpoint);
}

std::unexpected<Error> not_sent(const std::string& cause) {
  return fail(storage_error("openlineage", "an OpenLineage event was lost: " + cause,
                            "check [openlineage] in varve.toml; the load is not affected"));
}

size_t discard(char* /*bytes*/, size_t size, size_t count, void* /*unused*/) {
  return size * count;
}

}  // namespace

Transport::Transport(config::OpenLineage settings) : settings_(std::move(settings)) {
  settings_.url = endpoint_of(settings_.url);
  if (std::string base = variable("OPENLINEAGE_URL"); settings_.url.empty() && !base.empty()) {
    if (!base.ends_with('/')) base += '/';
    settings_.url = base + variable("OPENLINEAGE_ENDPOINT", kUsualEndpoint);
  }
  if (settings_.job_namespace.empty())
    settings_.job_namespace = variable("OPENLINEAGE_NAMESPACE", "varve");
  if (ascii_lower(variable("OPENLINEAGE_DISABLED")) == "true") settings_ = {};
}

std::vector<Error> Transport::send(const std::string& event) const {
  std::vector<Error> failures;
  for (const Status& sent : {append(event), post(event)}) {
    if (!sent) failures.push_back(sent.error());
  }
  return failures;
}

// The event goes in one write, so that the lines of runs that overlap do not mix.
Status Transport::append(const std::string& event) const {
  if (settings_.file.empty()) return {};
  std::error_code left_to_open;
  std::filesystem::create_directories(std::filesystem::path(settings_.file).parent_path(),
                                      left_to_open);
  const Descriptor file(
      ::open(settings_.file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666));
  if (file && file.write_all(event + "\n")) return {};
  return not_sent(settings_.file + ": " + std::generic_category().message(errno));
}

Status Transport::post(const std::string& event) const {
  if (settings_.url.empty()) return {};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request(curl_easy_init(),
                                                                    curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"), "Expect:"),
      curl_slist_free_all);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(request.get(), option, value);
  };
  set(CURLOPT_URL, settings_.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_POSTFIELDS, event.c_str());
  set(CURLOPT_TIMEOUT_MS, std::max<Duration>(1, settings_.timeout / kMillisecond));
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);
  set(CURLOPT_WRITEFUNCTION, discard);
  if (const std::string key = variable("OPENLINEAGE_API_KEY"); !key.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, key.c_str());
  }
  // The URL may hold a password, so messages leave it out.
  const CURLcode outcome = curl_easy_perform(request.get());
  if (outcome != CURLE_OK) return not_sent(curl_easy_strerror(outcome));
  int64_t status = 0;
  curl_easy_getinfo(request.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return {};
  return not_sent("the endpoint answered " + std::to_string(status));
}

}  // namespace varve::api
