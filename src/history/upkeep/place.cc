#include "history/upkeep/place.h"

#include "base/json.h"
#include "base/text.h"
#include "config/replicas.h"
#include "history/upkeep/residency.h"

namespace varve::history {

std::string place_to_json(const store::Location& place) {
  return json_text({{"url", place.url}, {"region", place.region}, {"endpoint", place.endpoint}});
}

Result<store::Location> place_from_json(std::string_view text) {
  return read_json(text, [](const Json& json) {
    return store::Location{json.at("url"), json.at("region"), json.at("endpoint")};
  });
}

Status check_destination(const Workspace& workspace, const config::Table& table,
                         const Place& place) {
  if (config::overlaps_own_places(workspace.config, place.location)) {
    return fail(
        usage_error("bad-location",
                    in_quotes(place.location.url) + " overlaps the lake, the history or a replica",
                    "give a place of its own"));
  }
  TRY(check_caller(workspace.config, table));
  return check_place(workspace.config, table, place.location, *place.store);
}

}  // namespace varve::history
