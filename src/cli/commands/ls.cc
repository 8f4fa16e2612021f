#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "history/onboard/catalogue.h"

namespace varve::cli {
namespace {

using history::CatalogueEntry;
using Entries = std::vector<CatalogueEntry>;

// A manifest's keys are relative to the bucket, or to the directory that a dataset names.
void print_manifest(const Entries& entries, const store::Location& lake) {
  const size_t bucket_end =
      lake.is_s3() ? lake.url.find('/', std::string_view("s3://").size()) : lake.url.npos;
  const std::string prefix =
      bucket_end == lake.url.npos ? "" : lake.url.substr(bucket_end + 1) + "/";
  for (const CatalogueEntry& entry : entries) {
    const std::string& key = entry.file.object.key;
    if (printable(key) == key) {
      print(prefix + key);
    } else {
      warn(data_error("misnamed-file", "a manifest's line cannot hold this name", "rename the file")
               .at(key));
    }
  }
}

void print_json(const Entries& entries) {
  Json files = Json::array();
  for (const auto& [file, authoritative, checksum] : entries) {
    files.push_back({{"file", file.object.key},
                     {"table", file.name.table_name()},
                     {"day", format_day(file.name.day)},
                     {"time", file.name.time ? Json(format_instant(*file.name.time)) : Json()},
                     {"version", file.name.version},
                     {"authoritative", authoritative},
                     {"size", file.object.size},
                     {"checksum", checksum.empty() ? Json() : Json(checksum)}});
  }
  print(json_text({{"files", files}}));
}

void print_lines(const Entries& entries) {
  size_t width = 0;
  for (const CatalogueEntry& entry : entries) width = std::max(width, entry.file.object.key.size());
  for (const auto& [file, authoritative, checksum] : entries) {
    print(trim(fmt::format("{:<{}}  {:>9}  {}{}", printable(file.object.key), width,
                           format_bytes(file.object.size), checksum,
                           authoritative ? "" : "  superseded")));
  }
}

Result<Outcome> ls(const Arguments& arguments) {
  if (arguments.has("--manifest") && arguments.has("--json")) {
    return fail(usage_error("bad-argument", "--manifest and --json each say what to print",
                            "give one of them"));
  }
  history::Selection selection{.names = arguments.values("TABLE"),
                               .superseded = arguments.has("--all")};
  if (const auto from = TRY(arguments.instant("--from"))) selection.from = day_of(*from);
  if (const auto to = TRY(arguments.instant("--to"))) selection.to = day_of(*to);
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  auto [entries, strays] = TRY(history::read_catalogue(workspace, selection));

  if (arguments.has("--manifest")) {
    print_manifest(entries, workspace.config.lake);
  } else {
    if (!arguments.has("--no-checksums")) TRY(history::add_checksums(workspace, entries));
    arguments.has("--json") ? print_json(entries) : print_lines(entries);
  }
  if (!strays.empty())
    notice("left out " + counted(strays.size(), "misnamed file") + "; see `varve check`");
  return Outcome::Done;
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
