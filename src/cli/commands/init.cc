#include <fmt/format.h>
#include <algorithm>

#include "cli/options.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

void tell_strays(const std::vector<Error>& strays) {
  if (strays.empty()) return;
  warn(strays.front());
  if (strays.size() > 1)
    notice(counted(strays.size(), "file") + " are misnamed; `varve check` lists them");
}

void tell_left_out(const std::vector<Error>& files) {
  for (const Error& file : files) say("left out " + file.text());
}

void tell_written(const InitRequest& request, const InitReport& made) {
  const std::string& file = request.settings_file;
  say(made.tables == 0
          ? fmt::format("Wrote {}. {} has no table yet: add a file with `varve put`.", file,
                        in_quotes(made.lake))
          : fmt::format("Wrote {}. Read it, then `varve run{}`. `varve console` shows the result.",
                        file, request.from.empty() ? "" : " --pull"));
  if (!made.is_inside_lake) return;
  warn(usage_error("misnamed-file",
                   file + " is inside the lake, where `varve check` will report it (rule 1)",
                   "remove it, and run `varve init LAKE` from a folder outside"));
}

Result<Outcome> init(const Arguments& arguments) {
  const InitRequest request{arguments.value("LAKE"), arguments.settings_file,
                            arguments.has("--print"), arguments.value("--from")};
  if (arguments.optional("--from") == "")
    return fail(usage_error("bad-argument", "--from is empty", "name the folder of exports"));
  const InitReport made = TRY(Project::init(arguments.folder, request, with_progress_bar()));
  tell_strays(made.strays);
  tell_left_out(made.left_out);
  std::ranges::for_each(made.findings, say);
  if (!request.plan) tell_written(request, made);
  if (arguments.has("--json")) {
    print(made.json);
  } else if (request.plan) {
    print(made.settings.substr(0, made.settings.find_last_not_of('\n') + 1));
  }
  return Outcome::Done;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write varve.toml from what the lake, or a folder of exports, holds",
          .options = {{.name = "LAKE", .help = "A folder or s3://bucket/prefix (default: lake)"},
                      {.name = "--from",
                       .value = "FOLDER",
                       .help = "Find the tables in this folder or s3:// prefix of dated exports"},
                      {.name = "--print",
                       .takes = Option::Nothing,
                       .help = "Print it, and write nothing"},
                      json_option()},
          .examples = {"varve init --from exports  # and then: varve run --pull",
                       "varve init /data/lake", "varve init s3://acme-data/lake",
                       "varve init --print  # to copy a new table's section from"},
          .run = init};
}

}  // namespace varve::cli
