#include "table/place.h"

#include "base/json.h"

namespace varve::table {

std::string place_to_json(const store::Location& place) {
  return json_text({{"url", place.url}, {"region", place.region}, {"endpoint", place.endpoint}});
}

Result<store::Location> place_from_json(std::string_view text) {
  return read_json(text, [](const Json& json) {
    return store::Location{json.at("url"), json.at("region"), json.at("endpoint")};
  });
}

Status record_place(Table& table, std::string_view use, const store::Location& place) {
  const std::string counter = std::string(use) + place_to_json(place);
  if (table.snapshot().version < 0 || table.snapshot().counters.contains(counter)) return {};
  return table.commit({.operation = use == kPublishedTo ? "publish" : "archive",
                       .time = system_now(),
                       .counters = {{counter, 1}},
                       .changes_data = false},
                      kForever);
}

std::vector<std::string> recorded_places(const Table& table, std::string_view use) {
  std::vector<std::string> places;
  for (const auto& [name, version] : table.snapshot().counters) {
    if (name.starts_with(use)) places.push_back(name.substr(use.size()));
  }
  return places;
}

}  // namespace varve::table
