#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Result<PutRequest> read_request(const Arguments& arguments) {
  PutRequest request{.file = arguments.value("FILE"),
                     .table = arguments.value("TABLE"),
                     .time = arguments.value("--time"),
                     .suffix = arguments.value("--suffix")};
  for (const std::string option : {"--time", "--suffix"}) {
    if (arguments.optional(option) == "")
      return fail(
          usage_error("bad-argument", option + " is empty", "give it a value, or leave it out"));
  }
  if (!arguments.has("--date")) return request;
  request.day = parse_day(arguments.value("--date"));
  if (request.day) return request;
  return fail(usage_error("bad-argument",
                          "--date cannot be " + in_quotes(arguments.value("--date")),
                          "give a day as YYYY-MM-DD"));
}

Result<Outcome> put(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const PutReport added = TRY(project.put(TRY(read_request(arguments)), with_progress_bar()));
  if (arguments.has("--json")) {
    print_json({{"file", added.file},
                {"version", added.version},
                {"added", added.added},
                {"size", added.size},
                {"checksum", added.checksum}});
  } else {
    print(added.file);
  }
  if (!added.added) notice("the highest version has these bytes already; nothing was added");
  return Outcome::Done;
}

}  // namespace

Command put_command() {
  return {.name = "put",
          .summary = "Add a file to the lake as the next version, and print its name",
          .options = {{.name = "FILE", .help = "A path or s3:// URL", .required = true},
                      {.name = "TABLE", .help = "As source/table", .required = true},
                      {.name = "--date",
                       .value = "YYYY-MM-DD",
                       .help = "The day that it is for (default: today, UTC)"},
                      {.name = "--time",
                       .value = "YYYYMMDDHHmmss",
                       .help = "The time specifier of one part of the day"},
                      {.name = "--suffix",
                       .value = "SUFFIX",
                       .help = "Such as csv.gz (default: the file's own)"},
                      json_option()},
          .examples = {"varve put export.csv acme-bonds/bond-a",
                       "varve put mended.csv acme-bonds/bond-a --date 2024-03-01  # a correction"},
          .run = put};
}

}  // namespace varve::cli
