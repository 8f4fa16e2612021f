#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> ls(const Arguments& arguments) {
  LakeRequest request{.names = arguments.values("TABLE"),
                      .superseded = arguments.has("--all"),
                      .checksums = !arguments.has("--no-checksums"),
                      .manifest = arguments.has("--manifest")};
  request.from = TRY(arguments.instant("--from")).transform(day_of);
  request.to = TRY(arguments.instant("--to")).transform(day_of);
  return explain_lake(TRY(arguments.open()), request, arguments.printout()).transform(done);
}

}  // namespace

Command ls_command() {
  return {
      .name = "ls",
      .summary = "List the lake's authoritative files, with their sizes and checksums",
      .options = {{.name = "TABLE",
                   .takes = Option::Many,
                   .help = "Only these: source, or source/table"},
                  {.name = "--all", .takes = Option::Nothing, .help = "Superseded versions too"},
                  {.name = "--from", .value = "DAY", .help = "From this day on"},
                  {.name = "--to", .value = "DAY", .help = "Up to and including this day"},
                  {.name = "--manifest",
                   .takes = Option::Nothing,
                   .help = "Print a manifest: one key a line"},
                  {.name = "--no-checksums",
                   .takes = Option::Nothing,
                   .help = "Leave out checksums, and so read no file"},
                  json_option()},
      .examples = {"varve ls acme-bonds/bond-a --all",
                   "varve ls acme-bonds --from 2024-03-01 --manifest > manifest.txt"},
      .run = ls};
}

}  // namespace varve::cli
