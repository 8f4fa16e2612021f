#include "onboard/init.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "config/config.h"
#include "config/toml.h"
#include "formats/format.h"
#include "onboard/export_tables.h"
#include "onboard/exports.h"
#include "onboard/trial.h"
#include "store/local_store.h"

namespace varve::onboard {
namespace {

constexpr std::string_view kIntroduction =
    "Written by `varve init` from a sample of the files. Read it before the first `varve run`: "
    "after that, a change to a key, a mode, a type or `exclude` takes `varve rebuild`.";

constexpr std::string_view kExample = R"(
# The lake has no table yet. Add a file with `varve put FILE SOURCE/TABLE`; then `varve init --print`
# proposes a section like this one.
#
# [tables."source/table"]
# key = ["id"]
)";

std::string comment(std::string_view text) {
  constexpr size_t kWidth = 100;
  const std::string safe = printable(text);
  std::string lines, line = "#";
  for (const std::string_view word : split(safe, ' ')) {
    if (line.size() > 1 && line.size() + word.size() >= kWidth)
      lines += std::exchange(line, "#") + "\n";
    line.append(" ").append(word);
  }
  return lines + line + "\n";
}

std::string toml_key(const std::string& name) {
  const auto bare = [](char c) {
    return is_digit(c) || c == '_' || c == '-' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  return std::ranges::all_of(name, bare) ? name : config::toml_string(name);
}

std::string section(const Proposal& proposal) {
  const std::string off = proposal.usable ? "" : "# ";
  const std::string name = "tables." + config::toml_string(proposal.table);
  std::string text = fmt::format("\n{}[{}]\n", off, name);
  for (const Setting& setting : proposal.settings) {
    text += comment(setting.reason);
    if (!setting.line.empty()) text += off + setting.line + "\n";
  }
  if (!proposal.columns.empty()) text += fmt::format("\n{}[{}.columns]\n", off, name);
  for (const ProposedColumn& column : proposal.columns)
    text += fmt::format("{}{} = {}\n", off, toml_key(column.name), column.toml());
  return text;
}

// In a place, `${` would start a variable.
std::string toml_place(std::string place) {
  for (size_t at = 0; (at = place.find("${", at)) != std::string::npos; at += 3)
    place.insert(at, "$");
  return config::toml_string(place);
}

std::string pull_section(const ProposedConfig& proposed, const Proposal& table) {
  const auto patterns = proposed.patterns.find(table.table);
  if (patterns == proposed.patterns.end()) return "";
  std::vector<std::string> names;
  for (const std::string& pattern : patterns->second) names.push_back(config::toml_string(pattern));
  return fmt::format("\n{0}[tables.{1}.pull]\n{0}url = {2}\n{0}name = {3}\n",
                     table.usable ? "" : "# ", config::toml_string(table.table),
                     toml_place(proposed.from),
                     names.size() == 1 ? names[0] : "[" + join(names) + "]");
}

// Puts the history beside varve.toml, unless that would be in the lake or around it.
Result<std::string> history_for(const std::string& folder, const store::Location& lake) {
  const std::string usual = TRY(store::locate("history", folder)).url + "/", root = lake.url + "/";
  if (root.starts_with(usual)) return "varve-history";
  if (!usual.starts_with(root)) return "history";
  return lake.url + "-history";
}

// A table that varve.toml cannot hold, such as one whose name collides, is commented out.
constexpr std::string_view kServe = R"(
[serve]
dialect = "postgresql"  # Clients of `varve serve` get PostgreSQL's answers.
)";

Status write_text(ProposedConfig& proposed, const std::string& head, const std::string& folder) {
  for (;;) {
    proposed.text = head + std::string(proposed.tables.empty() ? kExample : "");
    std::vector<uint64_t> first_lines;
    uint64_t lines = std::ranges::count(head, '\n');
    for (const Proposal& table : proposed.tables) {
      const std::string text = section(table) + pull_section(proposed, table);
      first_lines.push_back(std::exchange(lines, lines + std::ranges::count(text, '\n')) + 1);
      proposed.text += text;
    }
    auto config = config::parse_config({{config::kFileName, proposed.text}}, folder);
    if (config) return {};
    const size_t after =
        std::ranges::upper_bound(first_lines, config.error().line) - first_lines.begin();
    if (after == 0 || !proposed.tables[after - 1].usable) return fail(std::move(config).error());
    Proposal& table = proposed.tables[after - 1];
    table.usable = false;
    table.settings.push_back(
        {fmt::format("Left out, because {}: {}.", config.error().message, config.error().hint), "",
         Setting::Warning});
  }
}

// Checks a lake in which no table was found. If it has files of rows all the same, a varve.toml
// would only be in the way of the next `varve init`.
Status check_is_empty(const store::Location& lake, const std::vector<Error>& strays) {
  constexpr size_t kDepth = 5;  // A file's path in its lake has this many parts.
  const std::string problem = "no file in " + in_quotes(lake.url) + " is named by the lake's rule";
  for (const Error& stray : strays) {
    const std::string url = lake.url + "/" + stray.file;
    const auto parts = split(url, '/');
    if (parts.size() < kDepth + (lake.is_s3() ? 3 : 2)) continue;
    const size_t start = parts[parts.size() - kDepth].data() - url.data();
    if (!lake::FileName::parse(url.substr(start))) continue;
    return fail(
        usage_error("no-lake", problem,
                    "the lake is the folder that holds <source>/YYYY/MM/DD/: did you mean " +
                        in_quotes(url.substr(0, start - 1)) + "?"));
  }
  const auto rows = std::ranges::find_if(strays, [](const Error& stray) {
    return formats::file_type(formats::suffix_of(stray.file)).has_value();
  });
  if (rows == strays.end()) return {};
  return fail(usage_error("no-lake", problem + "; the first is " + rows->text(),
                          "if their names have dates, use `varve init --from FOLDER`; or name them "
                          "<source>/YYYY/MM/DD/<table>.<version>.<suffix>; or start an "
                          "empty lake with `varve init`, and add each with `varve put`"));
}

Error config_exists(const std::string& file) {
  return usage_error("config-exists",
                     "there is a " + file + " already, and `varve init` never overwrites",
                     "`varve init --print` shows what it would write");
}

Result<std::shared_ptr<store::ObjectStore>> open_folder(const std::string& folder) {
  return store::open_local_store(TRY(store::locate(folder, ".")).url);
}

using ProgressOfTables = std::function<void(std::string_view, size_t, size_t)>;

Status add_tables_of_lake(const store::Location& location, const ProgressOfTables& progress,
                          ProposedConfig& proposed) {
  const auto files = TRY(store::open_store(location));
  lake::Listing listing = TRY(lake::list_lake(*files));
  if (listing.tables.empty()) TRY(check_is_empty(location, listing.strays));
  proposed.strays = std::move(listing.strays);
  for (const auto& [table, table_files] : listing.tables) {
    progress(table, proposed.tables.size(), listing.tables.size());
    proposed.tables.push_back(propose(table, TRY(sample_table(*files, table_files))));
  }
  return {};
}

Status add_tables_of_exports(const config::Config& project, const ProgressOfTables& progress,
                             ProposedConfig& proposed) {
  const store::Location from = TRY(store::locate(proposed.from, project.folder));
  if ((from.url + "/").starts_with(project.lake.url + "/")) {
    return fail(usage_error("bad-argument",
                            in_quotes(proposed.from) + " is where the lake is to be",
                            "name another lake, as in `varve init LAKE --from FOLDER`"));
  }
  const auto files = TRY(store::open_store(from));
  ExportTables sorted =
      sort_exports(TRY(list_exports(*files, project)), from.url.substr(from.url.rfind('/') + 1),
                   day_of(system_now()));
  if (sorted.tables.empty()) {
    return fail(usage_error(
        "no-exports",
        "there is no dated export in " + in_quotes(proposed.from) +
            (sorted.left_out.empty() ? "" : "; the first file is " + sorted.left_out[0].text()),
        "give a folder with files such as bonds_20240304.csv; or start an empty lake with `varve "
        "init`, and add each file with `varve put --date`"));
  }
  proposed.left_out = std::move(sorted.left_out);
  for (const ExportTable& table : sorted.tables) {
    progress(table.name, proposed.tables.size(), sorted.tables.size());
    Proposal& proposal =
        proposed.tables.emplace_back(propose(table.name, TRY(sample_table(*files, table.files))));
    proposal.settings.insert_range(proposal.settings.begin(), table.notes);
    proposal.settings.insert(
        proposal.settings.begin(),
        {fmt::format("It has {} named {}, from {} to {}.", counted(table.files.size(), "file"),
                     quoted_list(table.patterns), format_day(table.files.front().name.day),
                     format_day(table.files.back().name.day))});
    proposed.patterns[table.name] = table.patterns;
  }
  return {};
}

}  // namespace

Result<ProposedConfig> propose_config(const std::string& folder, const std::string& lake,
                                      const std::string& from, const ProgressOfTables& progress) {
  const std::string root = TRY(store::locate(folder, ".")).url;
  const store::Location location = TRY(store::locate(lake, root));
  const std::string head =
      fmt::format("{}\nlake = {}\nhistory = {}\n{}", comment(kIntroduction), toml_place(lake),
                  toml_place(TRY(history_for(root, location))), kServe);
  ProposedConfig proposed{.in_lake = (root + "/").starts_with(location.url + "/"), .from = from};
  if (from.empty()) {
    TRY(add_tables_of_lake(location, progress, proposed));
  } else {
    const config::Config project = TRY(config::parse_config({{config::kFileName, head}}, root));
    TRY(add_tables_of_exports(project, progress, proposed));
  }
  TRY(write_text(proposed, head, root));
  const config::Config config =
      TRY(config::parse_config({{config::kFileName, proposed.text}}, root));
  const auto files =
      TRY(store::open_store(from.empty() ? location : TRY(store::locate(from, root))));
  for (Proposal& table : proposed.tables) {
    if (table.usable) TRY(warn_of_refusals(config, files, table));
  }
  TRY(write_text(proposed, head, root));
  return proposed;
}

Status check_no_config(const std::string& folder, const std::string& file) {
  return TRY(open_folder(folder))->open(file) ? fail(config_exists(file)) : Status();
}

Status write_config(const std::string& folder, const std::string& file,
                    const ProposedConfig& proposed) {
  Status status = TRY(open_folder(folder))->put(file, proposed.text, store::WriteMode::Create);
  return !status && status.error().kind == ErrorKind::Conflict ? fail(config_exists(file)) : status;
}

}  // namespace varve::onboard
