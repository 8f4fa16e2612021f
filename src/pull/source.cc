#include "pull/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/parallel.h"

namespace varve::pull {
namespace {

struct Kind {
  std::string_view scheme;
  OpenedSource (*open)(const config::Pull&, const config::Config&);
};
constexpr Kind kKinds[] = {{"", open_folder},  {"s3", open_bucket}, {"sftp", open_sftp},
                           {"http", open_web}, {"https", open_web}, {"postgresql", open_postgres}};

}  // namespace

OpenedSource open_source(const config::Pull& pull, const config::Config& config) {
  return std::ranges::find(kKinds, pull.scheme, &Kind::scheme)->open(pull, config);
}

Root Root::of(const config::Pull& pull, std::string url) {
  if (!pull.names.empty()) {
    while (url.ends_with('/')) url.pop_back();
    return {std::move(url)};
  }
  const size_t slash = url.rfind('/');
  if (url.substr(0, slash).ends_with(":/")) return {std::move(url)};
  return {url.substr(0, slash), url.substr(slash + 1)};
}

Error needs_name(std::string url) {
  return usage_error("bad-config", "this is a folder, and the table's `pull` has no `name`",
                     R"(add a pattern such as name = "bonds_%Y%m%d.csv")")
      .at(std::move(url));
}

std::string settings_path(const std::string& path, const config::Config& config) {
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return path.empty() ? path : (std::filesystem::path(config.folder) / path).string();
}

Status wait_until(Instant time) {
  if (const Duration left = time - system_now(); left > 0)
    sleep_unless_stopped(Call::current().stop, left);
  return check_not_stopped();
}

}  // namespace varve::pull
