// The list of the lake's files.
#include <fmt/format.h>

#include <algorithm>

#include "api/print.h"
#include "api/state.h"
#include "base/json.h"
#include "base/text.h"
#include "onboard/catalogue.h"
#include "varve/explain.h"

namespace varve {
namespace {

using onboard::CatalogueEntry;
using Entries = std::vector<CatalogueEntry>;

// A manifest's keys are relative to the bucket, or to the directory that a dataset names.
void print_manifest(const api::Printer& print, const Entries& entries, const api::State& project) {
  const store::Location& lake = project.workspace.config.lake;
  const size_t bucket_end =
      lake.is_s3() ? lake.url.find('/', std::string_view("s3://").size()) : lake.url.npos;
  const std::string prefix =
      bucket_end == lake.url.npos ? "" : lake.url.substr(bucket_end + 1) + "/";
  for (const CatalogueEntry& entry : entries) {
    const std::string& key = entry.file.object.key;
    if (printable(key) == key) {
      print(prefix + key);
    } else {
      project.warn(
          data_error("misnamed-file", "a manifest's line cannot hold this name", "rename the file")
              .at(key));
    }
  }
}

void print_json(const api::Printer& print, const Entries& entries) {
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

void print_lines(const api::Printer& print, const Entries& entries) {
  size_t width = 0;
  for (const CatalogueEntry& entry : entries) width = std::max(width, entry.file.object.key.size());
  for (const auto& [file, authoritative, checksum] : entries) {
    print(trim(fmt::format("{:<{}}  {:>9}  {}{}", printable(file.object.key), width,
                           format_bytes(file.object.size), checksum,
                           authoritative ? "" : "  superseded")));
  }
}

Status print_lake(const api::State& project, const LakeRequest& request, Printout out) {
  if (request.manifest && out.json) {
    return fail(usage_error("bad-argument", "--manifest and --json each say what to print",
                            "give one of them"));
  }
  onboard::CatalogueFilter filter{.names = request.names, .superseded = request.superseded};
  filter.from = request.from.value_or(filter.from);
  filter.to = request.to.value_or(filter.to);
  auto [entries, strays] = TRY(onboard::read_catalogue(project.workspace, filter));

  const api::Printer print(out.file);
  if (request.manifest) {
    print_manifest(print, entries, project);
  } else {
    if (request.checksums) TRY(onboard::add_checksums(project.workspace, entries));
    out.json ? print_json(print, entries) : print_lines(print, entries);
  }
  if (!strays.empty())
    project.notify("left out " + counted(strays.size(), "misnamed file") + "; see `varve check`");
  return print.finish();
}

}  // namespace

Status explain_lake(const Project& project, const LakeRequest& request, Printout out,
                    const Control& control) {
  const api::State& state = project.state();
  return state.call(control, "lake", [&] { return print_lake(state, request, out); });
}

}  // namespace varve
