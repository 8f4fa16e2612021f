#include "api/run/openlineage/transport.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "alert/post.h"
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
  const Status posted =
      alert::post_json(settings_.url, event, settings_.timeout, variable("OPENLINEAGE_API_KEY"));
  return posted ? posted : not_sent(posted.error().message);
}

}  // namespace varve::api
