#include "config/replicas.h"

#include <algorithm>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

Result<store::Location> read_replica(Section section, const Config& config) {
  const auto found =
      store::locate(section.required_text("url", "s3://bucket/prefix"), config.folder);
  if (!found) section.reject("url", found.error().message, found.error().hint);
  store::Location replica = found.value_or(store::Location());
  replica.region = section.required_text("region", "eu-west-1");
  replica.endpoint = section.text("endpoint");

  if (!replica.endpoint.empty() && !replica.is_s3()) {
    section.reject("endpoint", "a folder has no endpoint", "leave it out, or give an s3:// url");
  }
  if (overlaps_own_places(config, replica)) {
    section.reject("url", in_quotes(replica.url) + " overlaps the lake, the history or a replica",
                   "give each replica a place of its own");
  }
  TRY(section.finish());
  return replica;
}

}  // namespace

bool overlaps_own_places(const Config& config, const store::Location& place) {
  const auto overlaps = [&](const store::Location& own) {
    if (own.url.empty()) return false;  // Its own fault is the one to report.
    const std::string a = own.url + '/', b = place.url + '/';
    return own.endpoint == place.endpoint && (a.starts_with(b) || b.starts_with(a));
  };
  return overlaps(config.lake) || overlaps(config.history) ||
         std::ranges::any_of(config.replicas, overlaps);
}

Status read_replicas(Section& top, Config& config) {
  config.lake.region = config.history.region = top.text("region");
  for (Section& section : top.sections("replicas")) {
    config.replicas.push_back(TRY(read_replica(std::move(section), config)));
  }
  return {};
}

}  // namespace varve::config
