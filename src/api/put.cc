// Adding a file to the lake.
#include "onboard/put.h"

#include <filesystem>

#include "api/state.h"
#include "base/text.h"
#include "formats/format.h"

namespace varve {
namespace {

Error bad_argument(std::string message, std::string hint) {
  return usage_error("bad-argument", std::move(message), std::move(hint));
}

Result<lake::FileName> name_for(const PutRequest& request, Day today) {
  const auto table = config::TableName::parse(request.table);
  if (!table) {
    return fail(bad_argument(in_quotes(request.table) + " is not a table's name",
                             "write it as source/table, with no dots"));
  }
  lake::FileName name{
      .source = table->source, .day = request.day.value_or(today), .table = table->table};
  if (parse_day(format_day(name.day)) != name.day)
    return fail(bad_argument("the day is out of range", "give one whose year has four digits"));
  if (!request.time.empty()) {
    name.time = lake::parse_time_specifier(request.time);
    if (!name.time) {
      return fail(bad_argument("--time cannot be " + in_quotes(request.time),
                               "give a time as YYYYMMDDHHmmss"));
    }
  }
  name.suffix =
      formats::suffix_of(request.suffix.empty() ? request.file : "file." + request.suffix);
  if (!name.suffix.empty()) return name;
  return fail(bad_argument("no suffix says what " + in_quotes(request.file) + " holds",
                           "give one, such as --suffix csv"));
}

Result<std::unique_ptr<store::ObjectReader>> open_file(const api::State& project,
                                                       const std::string& file) {
  const std::string url = TRY(store::locate(project.path(file), ".")).url;
  std::error_code ignored;
  // A pipe whose writer fails ends just as a whole one does.
  if (file == "-" || std::filesystem::is_fifo(project.path(file), ignored)) {
    return fail(bad_argument("`varve put` reads no pipe, which could be cut off unseen",
                             "save it to a file, and put that"));
  }
  if (!url.contains("://") && !std::filesystem::is_regular_file(url, ignored)) {
    return fail(bad_argument(in_quotes(file) + " is not a file",
                             "name a file, by its path or s3:// URL, and then the table"));
  }
  const size_t slash = url.rfind('/');
  return TRY(store::open_store({url.substr(0, slash)}))->open(url.substr(slash + 1));
}

void tell_if_it_will_not_load(const api::State& project, const lake::FileName& name) {
  const config::Table* table = project.workspace.config.table_fed_by(name.table_name());
  const bool listed = table != nullptr;
  const bool has_rows =
      formats::file_type(name.suffix, listed ? table->reading : formats::ReadOptions()).has_value();
  if (has_rows && !listed) {
    project.notify("varve.toml does not list " + name.table_name() +
                   "; `varve init --print` proposes a section for it");
  } else if (listed && !has_rows) {
    project.warn(
        data_error(
            "unknown-format",
            "Varve reads no rows from a ." + name.suffix + " file, and will refuse its day",
            "if it holds a table, set `format`, or put it again with --suffix csv or what it is")
            .at(name.key()));
  }
}

}  // namespace

Result<PutReport> Project::put(const PutRequest& request, const Control& control) const {
  return state_->call(control, request.table, [&]() -> Result<PutReport> {
    const table::Workspace& workspace = state_->workspace;
    const auto content = TRY(open_file(*state_, request.file));
    const lake::FileName name = TRY(name_for(request, day_of(workspace.clock())));
    TRY(check_not_stopped());
    const onboard::PutResult put = TRY(onboard::put_file(workspace, *content, name));
    tell_if_it_will_not_load(*state_, put.name);
    return PutReport{put.name.key(), put.name.version, put.added, content->info().size,
                     put.checksum};
  });
}

}  // namespace varve
