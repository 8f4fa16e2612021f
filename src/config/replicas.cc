#include "config/replicas.h"

#include <algorithm>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {

bool overlap(const store::Location& a, const store::Location& b) {
  if (a.url.empty() || b.url.empty()) return false;  // That fault is the one to report.
  const std::string first = a.url + '/', second = b.url + '/';
  return a.endpoint == b.endpoint && (first.starts_with(second) || second.starts_with(first));
}

bool overlaps_own_places(const Config& config, const store::Location& place) {
  const auto overlaps = std::bind_front(overlap, place);
  return overlaps(config.lake) || overlaps(config.history) ||
         std::ranges::any_of(config.replicas, overlaps);
}

store::Location read_place(Section& section, const Config& config) {
  const auto found =
      store::locate(section.required_text("url", "s3://bucket/prefix"), config.folder);
  if (!found) section.reject("url", found.error().message, found.error().hint);
  store::Location place = found.value_or(store::Location());
  place.endpoint = section.text("endpoint");

  if (!place.endpoint.empty() && !place.is_s3()) {
    section.reject("endpoint", "a folder has no endpoint", "leave it out, or give an s3:// url");
  }
  if (overlaps_own_places(config, place)) {
    section.reject("url", in_quotes(place.url) + " overlaps the lake, the history or a replica",
                   "give it a place of its own");
  }
  return place;
}

Status read_replicas(Section& top, Config& config) {
  config.lake.region = config.history.region = top.text("region");
  for (Section& section : top.sections("replicas")) {
    store::Location replica = read_place(section, config);
    replica.region = section.required_text("region", "eu-west-1");
    TRY(section.finish());
    config.replicas.push_back(std::move(replica));
  }
  return {};
}

}  // namespace varve::config
