#include "pull/pull.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/call.h"
#include "base/text.h"
#include "onboard/exports.h"
#include "pull/landing.h"
#include "replica/residency.h"

namespace varve::pull {
namespace {

class TablePuller {
 public:
  TablePuller(const table::Workspace& workspace, const config::Table& table, Source& source,
              TablePull& report)
      : workspace_(workspace), table_(table), source_(source), report_(report) {}

  // It adds the URLs of the files that do not match to `unmatched`.
  Status run(bool plan, std::set<std::string>& unmatched) {
    TRY(replica::check_residency(workspace_, table_));
    std::vector<lake::File> files = TRY(matching_files(unmatched));
    Memory memory = TRY(Memory::read(workspace_, table_));
    std::vector<std::vector<Wanted>> parts;
    for (std::vector<lake::File>& part : onboard::by_part(std::move(files))) {
      std::vector<Wanted> wanted = changed_among(part, memory);
      if (wanted.empty()) continue;
      if (part.size() > 1) warn_of_shared_part(part, wanted.back().file);
      parts.push_back(std::move(wanted));
    }
    const Status landed =
        land(workspace_, table_, source_, std::move(parts), plan, memory, report_);
    const Status saved = plan ? Status() : memory.save(*workspace_.history);
    return landed ? saved : landed;
  }

 private:
  Result<std::vector<lake::File>> matching_files(std::set<std::string>& unmatched) {
    const Day today = day_of(workspace_.clock());
    std::vector<lake::File> files;
    for (store::ObjectInfo& file : TRY(source_.list())) {
      const bool is_temporary =
          !table_.pull->names.empty() && onboard::has_temporary_name(file.key);
      const auto time = is_temporary ? std::nullopt : table_.pull->match(file.key);
      if (!time) {
        unmatched.insert(source_.url(file.key));
        continue;
      }
      TRY(source_.look(file));
      if (!time->day) undated_.insert(file.key);
      files.push_back(onboard::name_export(std::move(file), *time, table_.name, today));
    }
    report_.warnings.append_range(source_.warnings());
    if (files.empty()) {
      report_.warnings.push_back(
          data_error("nothing-to-pull", "no file here matches the `name` of " + report_.table,
                     "check `url` and `name`, unless the first file is yet to come")
              .at(source_.url("")));
    }
    return files;
  }

  std::vector<Wanted> changed_among(std::span<const lake::File> files, const Memory& memory) {
    std::vector<Wanted> wanted;
    for (const lake::File& file : files) {
      const store::ObjectInfo& object = file.object;
      std::string id =
          Memory::id_of(object.key, undated_.contains(object.key) ? "" : part_of(file.name));
      if (!object.stamp.empty() && object.stamp == memory.find(id).stamp) {
        ++report_.unchanged;
      } else {
        wanted.push_back({file, std::move(id)});
      }
    }
    return wanted;
  }

  // Files with no date share today's part only with those that changed along with them.
  void warn_of_shared_part(std::span<const lake::File> files, const lake::File& last) {
    std::vector<std::string> names;
    for (const lake::File& file : files) names.push_back(file.object.key);
    report_.warnings.push_back(
        data_error(
            "same-part",
            fmt::format("{} are all for {}, so each is a version that replaces the one before",
                        quoted_list(names), part_of(last.name)),
            "if they are pieces of the day, put %N or %H%M%S in `name`")
            .at(source_.url(last.object.key)));
  }

  const table::Workspace& workspace_;
  const config::Table& table_;
  Source& source_;
  TablePull& report_;
  std::set<std::string> undated_;
};

// Tables may share a folder, and one's folder may be inside another's.
void drop_files_of_others(const config::Config& config, std::set<std::string>& unmatched) {
  for (const config::Table& table : config.tables) {
    if (!table.pull || unmatched.empty()) continue;
    const OpenedSource source = open_source(*table.pull, config);
    if (!source) continue;
    const std::string folder = (*source)->url("x").substr(0, (*source)->url("x").size() - 1);
    const std::string only = (*source)->url(table.pull->url.substr(table.pull->url.rfind('/') + 1));
    std::erase_if(unmatched, [&](const std::string& url) {
      if (table.pull->names.empty()) return url == only;
      return url.starts_with(folder) && !onboard::has_temporary_name(url) &&
             table.pull->match(url.substr(folder.size()));
    });
  }
}

Error unmatched_file(const std::string& url) {
  if (onboard::has_temporary_name(url)) {
    return data_error("unfinished-file", "its name says that it is still being written",
                      "a later pull takes it once it has been renamed")
        .at(url);
  }
  return data_error("unmatched-file", "it matches no table's `name`; not pulled",
                    "if it holds a table's rows, add a pattern for it to that table's `name`")
      .at(url);
}

}  // namespace

PullReport pull_tables(const table::Workspace& workspace,
                       std::span<const config::Table* const> tables, bool plan) {
  PullReport report{.plan = plan};
  std::set<std::string> unmatched;
  for (const config::Table* table : tables) {
    if (!table->pull) continue;
    TablePull& pulled = report.tables.emplace_back(table->name.text());
    Call call = Call::current();
    call.subject = pulled.table;
    const CallScope scope(call);
    pulled.status = without_exceptions([&]() -> Status {
      TRY(check_not_stopped());
      const auto source = TRY(open_source(*table->pull, workspace.config));
      return TablePuller(workspace, *table, *source, pulled).run(plan, unmatched);
    });
  }
  drop_files_of_others(workspace.config, unmatched);
  for (const std::string& url : unmatched) report.unmatched.push_back(unmatched_file(url));
  return report;
}

}  // namespace varve::pull
