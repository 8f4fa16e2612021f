#include "history/onboard/put.h"

#include <filesystem>

#include "base/json.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "formats/records.h"
#include "history/onboard/catalogue.h"

namespace varve::cli {
namespace {

Error bad_argument(std::string message, std::string hint) {
  return usage_error("bad-argument", std::move(message), std::move(hint));
}

Result<lake::FileName> name_from(const Arguments& arguments, Day today) {
  const auto table = config::TableName::parse(arguments.value("TABLE"));
  if (!table)
    return fail(bad_argument(in_quotes(arguments.value("TABLE")) + " is not a table's name",
                             "write it as source/table, with no dots"));
  const auto day = parse_day(arguments.value("--date", format_day(today)));
  if (!day)
    return fail(bad_argument("--date cannot be " + in_quotes(arguments.value("--date")),
                             "give a day as YYYY-MM-DD"));
  lake::FileName name{.source = table->source, .day = *day, .table = table->table};
  if (arguments.has("--time")) {
    name.time = lake::parse_time_specifier(arguments.value("--time"));
    if (!name.time)
      return fail(bad_argument("--time cannot be " + in_quotes(arguments.value("--time")),
                               "give a time as YYYYMMDDHHmmss"));
  }
  name.suffix = history::suffix_of(arguments.has("--suffix") ? "file." + arguments.value("--suffix")
                                                             : arguments.value("FILE"));
  if (!name.suffix.empty()) return name;
  return fail(bad_argument("no suffix says what " + in_quotes(arguments.value("FILE")) + " holds",
                           "give one, such as --suffix csv"));
}

Result<Outcome> put(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const lake::FileName name = TRY(name_from(arguments, day_of(workspace.clock())));

  const std::string url = TRY(store::locate(arguments.path(arguments.value("FILE")), ".")).url;
  const size_t slash = url.rfind('/');
  const auto folder = TRY(store::open_store({url.substr(0, slash)}));
  std::error_code ignored;
  const bool is_file = url.contains("://") || std::filesystem::is_regular_file(url, ignored);
  if (!is_file)
    return fail(bad_argument(in_quotes(arguments.value("FILE")) + " is not a file",
                             "name a file, by its path or s3:// URL"));
  const auto content = TRY(folder->open(url.substr(slash + 1)));

  const history::PutResult result = TRY(history::put_file(workspace, *content, name));
  if (arguments.has("--json")) {
    print(json_text({{"file", result.name.key()},
                     {"version", result.name.version},
                     {"added", result.added},
                     {"size", content->info().size},
                     {"checksum", result.checksum}}));
  } else {
    print(result.name.key());
  }
  if (!result.added) notice("the highest version has these bytes already; nothing was added");
  if (formats::file_type(name.suffix) &&
      history::table_fed_by(workspace.config, name.table_name()) == nullptr) {
    notice("varve.toml does not list " + name.table_name() +
           "; `varve init --print` proposes a section for it");
  }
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
