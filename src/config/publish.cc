#include "config/publish.h"

#include <algorithm>

#include "base/text.h"
#include "config/replicas.h"
#include "config/section.h"

namespace varve::config {
namespace {

Result<Publish> read_publish(Section section, const Config& config) {
  Publish publish{.place = read_place(section, config),
                  .view = section.choice("view", {"history", "current", "audit"})};
  publish.place.region = section.text("region");
  const auto table = config.table(section.required_text("table", "source/table"));
  if (table) publish.table = (*table)->name;
  if (!table) section.reject("table", table.error().message, table.error().hint);

  const auto is_in_the_way = [&](const Publish& other) {
    return overlap(other.place, publish.place);
  };
  if (std::ranges::any_of(config.publications, is_in_the_way)) {
    section.reject("url", in_quotes(publish.place.url) + " overlaps another place to publish to",
                   "give each a place of its own");
  }
  TRY(section.finish());
  return publish;
}

}  // namespace

Status read_publications(Section& top, Config& config) {
  for (Section& section : top.sections("publish"))
    config.publications.push_back(TRY(read_publish(std::move(section), config)));
  return {};
}

}  // namespace varve::config
