#include "cli/keeping.h"

#include <algorithm>

#include "cli/terminal.h"

namespace varve::cli {

Option tables_option() {
  return {"TABLE", Option::Many, "SOURCE/TABLE", "The tables; all by default"};
}

Result<std::vector<const config::Table*>> chosen_tables(const config::Config& config,
                                                        const Arguments& arguments) {
  return history::chosen_tables(config, arguments.values("TABLE"));
}

Option plan_option() {
  return {"--plan", Option::Nothing, "", "Say what would be done, and change nothing"};
}

Option region_option() {
  return {"--region", Option::One, "REGION", "The region that the place is in"};
}

Option endpoint_option() {
  return {"--endpoint", Option::One, "URL", "The S3 server that the place is on"};
}

Result<store::Location> place_argument(const Arguments& arguments, std::string_view name) {
  store::Location place = TRY(store::locate(arguments.value(name), arguments.folder));
  place.region = arguments.value("--region");
  place.endpoint = arguments.value("--endpoint");
  if (place.is_s3() || place.endpoint.empty()) return place;
  return fail(usage_error("bad-location", "a folder has no endpoint",
                          "leave --endpoint out, or give an s3:// URL"));
}

void Failures::add(Error error) { errors_.push_back(std::move(error)); }

Result<Outcome> Failures::outcome(Outcome otherwise) {
  if (errors_.empty()) return otherwise;
  std::ranges::stable_sort(errors_, {}, &Error::exit_status);
  for (const Error& error : std::span(errors_).first(errors_.size() - 1)) report(error);
  return fail(errors_.back());
}

}  // namespace varve::cli
