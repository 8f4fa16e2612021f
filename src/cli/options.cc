#include "cli/options.h"

#include "varve/text.h"

namespace varve::cli {

Option json_option() { return {"--json", Option::Nothing, "", "Print a summary for programs"}; }

Option plan_option() {
  return {"--plan", Option::Nothing, "", "Say what would be done, and change nothing"};
}

Option tables_option() {
  return {"TABLE", Option::Many, "SOURCE/TABLE", "The tables; all by default"};
}

Option region_option() {
  return {"--region", Option::One, "REGION", "The region that the place is in"};
}

Option endpoint_option() {
  return {"--endpoint", Option::One, "URL", "The S3 server that the place is on"};
}

Place place_of(const Arguments& arguments, std::string_view name) {
  return {arguments.value(name), arguments.value("--region"), arguments.value("--endpoint")};
}

std::vector<Option> viewpoint_options() {
  return {{.name = "--valid-time", .value = "TIME", .help = "The rows that were true then"},
          {.name = "--system-time", .value = "TIME", .help = "As Varve believed them then"},
          {.name = "--at", .value = "MARK", .help = "As this mark has the tables and views"},
          {.name = "--as", .value = "USER", .help = "Only what this user's grants show"}};
}

Result<Viewpoint> viewpoint_of(const Arguments& arguments) {
  const std::optional<Instant> valid = TRY(arguments.instant("--valid-time"));
  const std::optional<Instant> system = TRY(arguments.instant("--system-time"));
  return Viewpoint{valid, system, arguments.optional("--as"), TRY(mark_of(arguments, "--at"))};
}

// An empty name is most likely a shell variable that is not set, and must not mean today.
Result<std::string> mark_of(const Arguments& arguments, const std::string& option) {
  if (arguments.optional(option) != "") return arguments.value(option);
  return fail(usage_error("bad-argument", option + " is empty", "give a mark's name"));
}

std::vector<Option> engine_options() {
  return {{.name = "--engine",
           .value = "ENGINE",
           .help = "Where the work runs; local by default",
           .choices = {"local", "spark"}},
          {"--master", Option::One, "URL", "Spark's master, such as spark://host:7077 or yarn"}};
}

bool wants_spark(const Arguments& arguments) { return arguments.value("--engine") == "spark"; }

Result<Key> key_of(const Arguments& arguments) {
  Key key;
  for (const std::string& pair : arguments.values("--key")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail(
          usage_error("bad-key", in_quotes(pair) + " has no `=`", "give --key COLUMN=VALUE"));
    }
    key.emplace_back(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return key;
}

}  // namespace varve::cli
