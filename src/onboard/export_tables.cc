#include "onboard/export_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "config/pull.h"
#include "formats/format.h"
#include "onboard/dated_names.h"
#include "onboard/exports.h"

namespace varve::onboard {
namespace {

// Each of these lists has a space on both sides of every word.
constexpr std::string_view kSuffixesOfNoTable =
    " asc crc ctl doc docx done gif htm html jpeg jpg md md5 ok pdf png ppt pptx ready sha sha1 "
    "sha256 sha512 sig ";
constexpr std::string_view kReservedInSql =
    " all analyse analyze and anti any array as asc asof asymmetric at authorization binary both "
    "by case cast check collate collation column concurrently constraint create cross default "
    "deferrable desc describe distinct do else end except false fetch for foreign freeze from full "
    "glob grant group having ilike in initially inner intersect into is isnull join lambda lateral "
    "leading left like limit memory natural not notnull null offset on only or order outer "
    "overlaps pivot placing positional primary qualify references returning right select semi "
    "show similar some summarize symmetric system table temp then to trailing true union unique "
    "unpack unpivot user using variadic verbose when where window with ";

bool is_listed(std::string_view list, std::string_view word) {
  return list.contains(fmt::format(" {} ", word));
}

// Joins words into a name, each of them once.
std::string name_of(std::span<const std::string> words, std::string_view otherwise) {
  std::vector<std::string> kept;
  for (const std::string& word : words) {
    if (printable(word) == word && !std::ranges::contains(kept, word)) kept.push_back(word);
  }
  std::string name = kept.empty() ? std::string(otherwise) : join(kept, "_");
  if (is_digit(name[0])) name.insert(0, "t_");
  const bool is_taken = is_listed(kReservedInSql, name) || config::is_reserved_schema(name);
  return is_taken ? name + "_files" : name;
}

std::optional<Error> reason_to_leave_out(const std::string& path) {
  if (!is_utf8(path)) return data_error("left-out", "its name is not UTF-8", "rename it");
  if (has_temporary_name(path)) {
    return data_error("left-out", "its name says that it is still being written",
                      "a pull takes it once it has been renamed");
  }
  const std::string suffix = formats::suffix_of(path);
  if (!is_listed(kSuffixesOfNoTable, suffix)) return {};
  return data_error("left-out", "a ." + suffix + " file holds no table",
                    "if a program can read rows from it, add a table with `convert`");
}

class Sorter {
 public:
  Sorter(std::string source, Day today) : source_(std::move(source)), today_(today) {}

  ExportTables sort(std::vector<store::ObjectInfo> files) {
    std::vector<std::string> paths;
    for (const store::ObjectInfo& file : files) {
      if (const auto reason = reason_to_leave_out(file.key)) {
        reasons_[file.key] = *reason;
      } else {
        paths.push_back(file.key);
      }
    }
    // Where a day comes in several formats, the one that Varve knows and has most of is taken.
    std::vector<Series> found = find_series(paths, today_);
    std::ranges::stable_sort(found, std::greater(), [](const Series& series) {
      return std::tuple(!series.is_revision,
                        formats::file_type(formats::suffix_of(series.paths[0])).has_value(),
                        series.days.size());
    });
    for (Series& series : found) place(std::move(series));

    ExportTables sorted;
    std::map<std::string, std::string> table_of;
    for (const auto& [name, members] : tables_) {
      ExportTable table = table_for(name, members, files, table_of);
      if (!table.files.empty()) sorted.tables.push_back(std::move(table));
    }
    for (const store::ObjectInfo& file : files) {
      if (table_of.contains(file.key)) continue;
      const Error no_date =
          data_error("left-out", "its path has no date, or one that does not exist",
                     "if it holds a table's rows, add it with `varve put --date`");
      sorted.left_out.push_back(
          Error(reasons_.try_emplace(file.key, no_date).first->second).at(file.key));
    }
    return sorted;
  }

 private:
  // Series with the same words are one table, unless they run side by side.
  void place(Series series) {
    std::vector<std::string> words = series.head_words;
    words.append_range(series.tail_words);
    const std::string name = name_of(words, source_);
    const auto runs_beside = [&](const Series& other) {
      const auto is_shared = [&](Day day) { return other.days.contains(day); };
      const size_t shared = std::ranges::count_if(series.days, is_shared);
      const bool is_part = series.tail != other.tail && series.pattern().contains("%N");
      return !series.is_revision && !is_part && shared * 2 > series.days.size();
    };
    for (int number = 1;; ++number) {
      auto& members = tables_[number == 1 ? name : fmt::format("{}_{}", name, number)];
      const auto other = std::ranges::find_if(members, runs_beside);
      if (other == members.end()) return members.push_back(std::move(series));
      if (other->head + other->tail != series.head + series.tail) continue;
      for (const std::string& path : series.paths) {
        reasons_[path] = data_error(
            "left-out", "the same days also come as " + in_quotes(other->pattern()),
            "if it holds other rows, add a table with name = " + in_quotes(series.pattern()));
      }
      return;
    }
  }

  // The files are chosen by the patterns, as a pull will choose them.
  ExportTable table_for(const std::string& name, std::span<const Series> members,
                        std::span<const store::ObjectInfo> files,
                        std::map<std::string, std::string>& table_of) const {
    ExportTable table{.name = source_ + "/" + name};
    config::Pull pull;
    for (const Series& series : members) {
      const auto pattern = config::NamePattern::parse(series.pattern());
      if (!pattern || std::ranges::contains(table.patterns, series.pattern())) continue;
      table.patterns.push_back(series.pattern());
      pull.names.push_back(*pattern);
      table.notes.append_range(series.notes);
    }
    std::vector<lake::File> exports;
    std::optional<Setting> overlap, replaced;
    for (const store::ObjectInfo& file : files) {
      const auto time = pull.names.empty() ? std::nullopt : pull.match(file.key);
      if (!time || has_temporary_name(file.key)) continue;
      exports.push_back(name_export(file, *time, {source_, name}, today_));
      const auto [holder, is_new] = table_of.emplace(file.key, table.name);
      if (is_new || overlap) continue;
      overlap = {fmt::format("{} also matches the `name` of {}; narrow one of the two.",
                             in_quotes(file.key), holder->second),
                 "", Setting::Warning};
    }
    for (std::vector<lake::File>& part : by_part(std::move(exports))) {
      for (size_t i = 0; i < part.size(); ++i) part[i].name.version = i;
      if (part.size() > 1 && !replaced) {
        replaced = {fmt::format("{} is taken to replace {}, which is for the same day. If both "
                                "count, put %N or %H%M%S in `name`.",
                                in_quotes(part.back().object.key), in_quotes(part[0].object.key)),
                    "", Setting::Warning};
      }
      table.files.append_range(std::move(part));
    }
    for (const auto& note : {overlap, replaced}) {
      if (note) table.notes.push_back(*note);
    }
    std::ranges::sort(table.files, {}, [](const lake::File& file) { return file.name.key(); });
    return table;
  }

  const std::string source_;
  const Day today_;
  std::map<std::string, std::vector<Series>> tables_;
  std::map<std::string, Error> reasons_;
};

}  // namespace

ExportTables sort_exports(std::vector<store::ObjectInfo> files, std::string_view folder,
                          Day today) {
  return Sorter(name_of(words_of(mend_utf8(folder)), "exports"), today).sort(std::move(files));
}

}  // namespace varve::onboard
