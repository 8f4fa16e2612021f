#include <fmt/format.h>

#include "cli/options.h"
#include "varve/text.h"

namespace varve::cli {
namespace {

Result<DiffRequest> read_request(const Arguments& arguments) {
  const Viewpoint fixed = TRY(viewpoint_of(arguments));
  const bool by_system = arguments.value("--axis") == "system";
  const auto axis = by_system ? &Viewpoint::system_time : &Viewpoint::valid_time;
  if (!arguments.has("--from") && !arguments.has("--from-mark"))
    return fail(
        usage_error("usage", "--from is required", "give --from TIME, or --from-mark MARK"));
  if (fixed.*axis && (arguments.has("--from") || arguments.has("--to"))) {
    return fail(usage_error(
        "bad-argument",
        fmt::format("--from and --to set the {} time already", by_system ? "system" : "valid"),
        "choose the axis that they are on with --axis"));
  }
  DiffRequest diff{arguments.value("TABLE"), fixed, fixed};
  if (arguments.has("--from")) diff.from.*axis = TRY(arguments.instant("--from"));
  if (arguments.has("--to")) diff.to.*axis = TRY(arguments.instant("--to"));
  if (arguments.has("--from-mark")) diff.from.mark = TRY(mark_of(arguments, "--from-mark"));
  if (arguments.has("--to-mark")) diff.to.mark = TRY(mark_of(arguments, "--to-mark"));
  diff.key = arguments.values("--key");
  if (!arguments.has("--limit")) return diff;
  const int64_t limit = parse_integer(arguments.value("--limit")).value_or(-1);
  if (limit < 0) {
    return fail(usage_error("bad-argument",
                            "--limit cannot be " + in_quotes(arguments.value("--limit")),
                            "give a number of rows; 0 shows only the counts"));
  }
  diff.limit = limit;
  return diff;
}

Result<Outcome> compare(const Arguments& arguments) {
  const DiffRequest request = TRY(read_request(arguments));
  return explain_diff(TRY(arguments.open()), request, arguments.printout()).transform(done);
}

}  // namespace

Command diff_command() {
  std::vector<Option> options = {
      {.name = "TABLE", .help = "As source/table, or a view as schema/name", .required = true},
      {.name = "--from", .value = "TIME", .help = "A date or a timestamp"},
      {.name = "--to", .value = "TIME", .help = "Default: the latest"},
      {.name = "--from-mark", .value = "MARK", .help = "Start from what this mark has"},
      {.name = "--to-mark",
       .value = "MARK",
       .help = "Default: today, at the first mark's valid time"},
      {.name = "--key",
       .takes = Option::Many,
       .value = "COLUMN",
       .help = "Match rows by these, as a view needs"},
      {.name = "--axis",
       .value = "AXIS",
       .help = "The time that --from and --to are in. Default: valid",
       .choices = {"valid", "system"}},
      {.name = "--limit",
       .value = "N",
       .help = "Show at most this many rows; 0 for only the counts"},
      json_option()};
  options.append_range(viewpoint_options());
  return {.name = "diff",
          .summary = "Show how a table or view differs between two times or marks",
          .options = std::move(options),
          .examples =
              {"varve diff acme/bonds --from 2020-03-30 --to 2020-03-31",
               "varve diff acme/bonds --axis system --from 2020-04-01 --valid-time "
               "2020-03-31  # corrections to that day since",
               "varve diff reports/exposure --key issuer --from-mark march  # what was restated"},
          .run = compare};
}

}  // namespace varve::cli
