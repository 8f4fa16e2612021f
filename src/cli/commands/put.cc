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

Result<std::unique_ptr<store::ObjectReader>> open_file(const Arguments& arguments) {
  const std::string file = arguments.value("FILE");
  const std::string url = TRY(store::locate(arguments.path(file), ".")).url;
  std::error_code ignored;
  // A pipe whose writer fails ends just as a whole one does.
  if (file == "-" || std::filesystem::is_fifo(arguments.path(file), ignored))
    return fail(bad_argument("`varve put` reads no pipe, which could be cut off unseen",
                             "save it to a file, and put that"));
  if (!url.contains("://") && !std::filesystem::is_regular_file(url, ignored))
    return fail(bad_argument(in_quotes(file) + " is not a file",
                             "name a file, by its path or s3:// URL, and then the table"));
  const size_t slash = url.rfind('/');
  return TRY(store::open_store({url.substr(0, slash)}))->open(url.substr(slash + 1));
}

// Says so if the next run will not load it.
void tell_outlook(const config::Config& config, const lake::FileName& name) {
  const bool has_rows = formats::file_type(name.suffix).has_value();
  const bool listed = history::table_fed_by(config, name.table_name()) != nullptr;
  if (has_rows && !listed) {
    notice("varve.toml does not list " + name.table_name() +
           "; `varve init --print` proposes a section for it");
  } else if (listed && !has_rows) {
    warn(data_error("unknown-format",
                    "Varve reads no rows from a ." + name.suffix + " file, and will refuse its day",
                    "if it holds a table, put it again with --suffix csv, or what it is")
             .at(name.key()));
  }
}

Result<Outcome> put(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const auto content = TRY(open_file(arguments));
  const lake::FileName name = TRY(name_from(arguments, day_of(workspace.clock())));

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
  tell_outlook(workspace.config, result.name);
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
