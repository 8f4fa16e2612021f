// Each setting is tried with the loader's own readers, and kept only if the files then read better.
#include "onboard/layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/debezium.h"
#include "base/parallel.h"
#include "formats/json/reader.h"
#include "formats/xlsx/reader.h"
#include "formats/zip/reader.h"
#include "onboard/contents.h"
#include "onboard/edges.h"

namespace varve::onboard {
namespace {

using formats::ReadOptions;
using Texts = std::vector<std::string>;

// What some options make of the files.
struct Reading {
  std::vector<TextTable> tables;
  std::vector<Error> failures;  // There is one for each file that gave no table.
  std::vector<const lake::File*> failed;

  // Returns a file that failed with one of these codes, or null.
  [[nodiscard]] const lake::File* failed_with(std::initializer_list<std::string_view> codes) const {
    const auto found = std::ranges::find_first_of(failures, codes, {}, &Error::code);
    return found == failures.end() ? nullptr : failed[found - failures.begin()];
  }

  // Counts the records above the footers that would be refused.
  [[nodiscard]] size_t faults() const {
    size_t count = 0;
    for (const TextTable& table : tables) {
      const auto body = std::span(table.rows).first(table.rows.size() - table.count_footer());
      count += std::ranges::count_if(body,
                                     [](const TextRow& row) { return row.is_bad || row.is_short; });
    }
    return count;
  }

  [[nodiscard]] size_t cells() const {
    size_t count = 0;
    for (const TextTable& table : tables) {
      for (const TextRow& row : table.rows)
        count += row.cells.size() - std::ranges::count(row.cells, "");
    }
    return count;
  }

  [[nodiscard]] bool has_one_column() const {
    return std::ranges::all_of(tables,
                               [](const TextTable& table) { return table.names.size() < 2; });
  }
};

class Finder {
 public:
  Finder(store::ObjectStore& store, std::span<const lake::File* const> files)
      : store_(store), all_(files) {
    constexpr size_t kMostFiles = 8;
    const size_t count = std::min(kMostFiles, files.size());
    for (size_t i = 0; i < count; ++i)
      files_.push_back(
          files[files.size() - 1 - i * (files.size() - 1) / std::max<size_t>(count - 1, 1)]);
  }

  Result<Layout> run() && {
    TRY(find_format());
    TRY(find_member());
    TRY(find_sheet());
    TRY(find_envelope());
    if (options().is_debezium) return std::move(layout_);
    TRY(find_records());
    TRY(find_dialect());
    TRY(find_header());
    layout_.operation = dms_operation(now_.tables);
    // A delete at a file's end is as sparse as small print.
    if (layout_.operation.folded.empty()) find_edges(now_.tables, layout_);
    return std::move(layout_);
  }

 private:
  ReadOptions& options() { return layout_.options; }

  void set(std::string reason, std::string_view name, const std::string& value) {
    layout_.settings.push_back({std::move(reason), fmt::format("{} = {}", name, value)});
  }

  // Bad bytes only show that a guess was wrong.
  template <class T>
  static Result<T> or_nothing(Result<T> result) {
    return result || result.error().kind != ErrorKind::Data ? std::move(result) : T();
  }

  Result<Reading> read(const ReadOptions& options) {
    std::vector<Result<TextTable>> tables(files_.size());
    TRY(parallel_for(files_.size(), [&](size_t i) -> Status {
      const auto type = formats::file_type(files_[i]->name.suffix, options);
      auto object = TRY(store_.open(files_[i]->object.key));
      const auto file = type ? formats::open_records(std::move(object), *type, options)
                             : fail(formats::unknown_format(""));
      tables[i] = file ? TextTable::read(**file) : fail(file.error());
      return tables[i] || tables[i].error().kind == ErrorKind::Data ? Status()
                                                                    : fail(tables[i].error());
    }));
    Reading reading;
    for (auto&& [file, table] : std::views::zip(files_, tables)) {
      if (table) {
        reading.tables.push_back(*std::move(table));
      } else {
        reading.failures.push_back(table.error());
        reading.failed.push_back(file);
      }
    }
    return reading;
  }

  Status use(ReadOptions changed) {
    now_ = TRY(read(options() = std::move(changed)));
    return {};
  }

  template <class T>
  ReadOptions with(T ReadOptions::* member, std::type_identity_t<T> value) {
    ReadOptions changed = options();
    changed.*member = std::move(value);
    return changed;
  }

  // Opens a file, or the chosen member of a zip.
  Result<formats::StoredFile> content_of(const lake::File& file) {
    const auto type = formats::file_type(file.name.suffix, options());
    formats::StoredFile stored{
        TRY(store_.open(file.object.key)),
        type ? type->compression : formats::compression_of("." + file.name.suffix)};
    if (!type || type->format->open != formats::open_zip) return stored;
    return formats::open_first_member(std::move(stored), options().member);
  }

  template <class Look>
  auto look_in(const lake::File& file, const Look& look) {
    return or_nothing(content_of(file).and_then(
        [&](formats::StoredFile&& stored) { return look(std::move(stored)); }));
  }

  // Takes the first glob for a name under which the fewest files fail.
  Status use_glob(std::string ReadOptions::* member, const std::string& name) {
    for (const std::string& glob : globs_for(name)) {
      if (TRY(read(with(member, glob))).failures.size() < now_.failures.size() ||
          (options().*member).empty())
        TRY(use(with(member, glob)));
    }
    return {};
  }

  Status find_format();
  Status find_member();
  Status find_sheet();
  Status find_envelope();
  Status find_records();
  Status find_dialect();
  Status find_delimiter(const Texts& lines);
  Status find_header();

  store::ObjectStore& store_;
  std::span<const lake::File* const> all_;
  std::vector<const lake::File*> files_;  // These are looked at. The newest is first.
  Layout layout_;
  Reading now_;
};

Status Finder::find_format() {
  const auto is_unknown = [&](const lake::File* file) {
    return !formats::file_type(file->name.suffix, options());
  };
  const auto odd = std::ranges::find_last_if(all_, is_unknown);
  if (!odd.empty() && std::ranges::none_of(files_, is_unknown)) files_.push_back(odd.front());
  TRY(use(options()));
  const lake::File* file = now_.failed_with({"unknown-format", "wrong-format", "bad-workbook"});
  const std::string format = file != nullptr ? TRY(look_in(*file, format_by_bytes)) : "";
  if (format.empty() ||
      TRY(read(with(&ReadOptions::format, format))).failed_with({"wrong-format"}) != nullptr)
    return {};
  set(fmt::format("The bytes of {} say what its name does not.", in_quotes(file->object.key)),
      "format", config::toml_string(format));
  return use(with(&ReadOptions::format, format));
}

Status Finder::find_member() {
  const lake::File* file = now_.failed_with({"no-member"});
  if (file == nullptr) return {};
  auto members = TRY(formats::list_members({TRY(store_.open(file->object.key))}));
  const auto rank = [](const auto& member) {
    const std::string suffix = formats::suffix_of(member.name);
    return std::tuple(!is_document(suffix), formats::file_type(suffix).has_value(), member.size);
  };
  std::ranges::stable_sort(members, std::greater(), rank);
  const std::string& largest = members.front().name;
  const std::string name = largest.substr(largest.find_last_of("/\\") + 1);
  TRY(use_glob(&ReadOptions::member, name));
  // Parts of one table differ only in their numbers.
  const std::string numbered = globs_for(name)[1];
  if (TRY(read(with(&ReadOptions::member, numbered))).cells() > now_.cells())
    TRY(use(with(&ReadOptions::member, numbered)));
  set(fmt::format("The zip has {}, and only those that are named like the largest are loaded: {}.",
                  counted(members.size(), "file"),
                  quoted_list({std::from_range, members | std::views::transform([](auto& one) {
                                                  return one.name;
                                                })})),
      "member", config::toml_string(options().member));
  return options().format.empty() ? find_format() : Status();
}

Status Finder::find_sheet() {
  const lake::File* file = now_.failed_with({"no-sheet"});
  if (file == nullptr) return {};
  const Texts sheets = TRY(look_in(*file, formats::list_sheets));
  std::string fullest;
  size_t most = 0;
  const auto files = std::exchange(files_, {file});
  for (const std::string& sheet : sheets) {
    ReadOptions trial = with(&ReadOptions::sheet, sheet);
    trial.guesses_header = true;
    if (const size_t cells = TRY(read(trial)).cells(); cells > most)
      std::tie(fullest, most) = std::pair(sheet, cells);
  }
  files_ = files;
  if (fullest.empty()) return {};
  const bool guessed = std::exchange(options().guesses_header, true);
  TRY(use_glob(&ReadOptions::sheet, fullest));
  set(fmt::format("Of the sheets {}, only the fullest is loaded: {}.", quoted_list(sheets),
                  in_quotes(fullest)),
      "sheet", config::toml_string(options().sheet));
  return use(with(&ReadOptions::guesses_header, guessed));
}

Status Finder::find_envelope() {
  if (!TRY(look_in(*files_.front(), format_by_bytes)).starts_with("json")) return {};
  layout_.operation = debezium_operation(TRY(read(with(&ReadOptions::is_debezium, true))).tables);
  if (layout_.operation.folded.empty()) return {};
  set("The records are Debezium's change events, which give each row's time, order and deletion.",
      "envelope", R"("debezium")");
  options().unchanged_values = std::ranges::to<Texts>(debezium::kPlaceholders);
  return use(with(&ReadOptions::is_debezium, true));
}

Status Finder::find_records() {
  const bool is_xml = layout_.is_xml =
      TRY(look_in(*files_.front(), format_by_bytes)).starts_with("xml");
  const auto is_one_row = [](const TextTable& table) {
    return !table.has_header && table.rows.size() == 1;
  };
  const lake::File* file = now_.failed_with({"no-records"});
  if (file == nullptr && !now_.tables.empty() && std::ranges::all_of(now_.tables, is_one_row))
    file = files_.front();
  if (file == nullptr) return {};
  Texts paths = TRY(look_in(*file, is_xml ? records_in_xml : records_in_json));
  // A document that is too large to be parsed whole still shows its arrays.
  if (paths.empty() && !is_xml && now_.tables.empty()) {
    paths = TRY(look_in(*file, formats::find_json_rows));
    paths.emplace_back("*");
  }
  for (const std::string& path : paths) {
    const Reading reading = TRY(read(with(&ReadOptions::records, path)));
    if (reading.tables.size() < std::max<size_t>(now_.tables.size(), 1) || reading.faults() > 0)
      continue;
    std::erase(paths, "*");
    set("The rows are here, and nothing that stands outside them is loaded" +
            (paths.size() > 1 ? ". These look like rows: " + quoted_list(paths) : "") + ".",
        "records", config::toml_string(path));
    return use(with(&ReadOptions::records, path));
  }
  return {};
}

Status Finder::find_delimiter(const Texts& lines) {
  const std::string delimiter = delimiter_of(lines);
  const bool is_usual = delimiter == "|" || delimiter == ";";
  const bool is_misread = now_.has_one_column() || delimiter.contains('|') ||
                          delimiter.contains(';') || now_.faults() > 0;
  if (!delimiter.empty() && !is_usual && is_misread) {
    ReadOptions trial = with(&ReadOptions::delimiter, delimiter);
    trial.guesses_header = true;
    const Reading reading = TRY(read(trial));
    if (!reading.has_one_column() && reading.faults() <= now_.faults()) {
      set("It sets the fields apart in " + in_quotes(lines.front()) + ".", "delimiter",
          config::toml_string(delimiter));
      return use(with(&ReadOptions::delimiter, delimiter));
    }
  }
  const std::vector<size_t> widths =
      now_.has_one_column() || now_.faults() > 0 ? widths_of(lines) : std::vector<size_t>();
  if (widths.empty() ||
      (!now_.has_one_column() && lines.front().find_first_of(",;\t|") != std::string::npos))
    return {};
  set("The lines are padded, as " + in_quotes(lines.front()) +
          " is. Each width runs to the next column of spaces, so fields that touch are taken for "
          "one.",
      "widths", fmt::format("{}", widths));
  return use(with(&ReadOptions::widths, widths));
}

Status Finder::find_dialect() {
  const std::string format = TRY(look_in(*files_.front(), format_by_bytes));
  if (!format.starts_with("csv")) return {};
  Texts lines = TRY(look_in(*files_.front(), first_lines));
  if (lines.size() > 2 && is_header_record(lines.front())) {
    set(in_quotes(lines.front()) + " is about the file, and not a row.", "title_rows", "1");
    options().guesses_header = true;
    TRY(use(with(&ReadOptions::title_rows, 1)));
    lines.erase(lines.begin());
    if (is_trailer_record(lines.back())) lines.pop_back();
  }
  TRY(find_delimiter(lines));

  const auto trouble = [](const Reading& reading) {
    return std::pair(reading.failures.size(), reading.faults());
  };
  const auto has = [&](std::string_view text) {
    return std::ranges::any_of(lines, [&](const std::string& line) { return line.contains(text); });
  };
  const bool has_nulls = has("\\N\t") || has("\t\\N") || has(",\\N") || has("|\\N");
  if (trouble(now_) == trouble({}) && !has_nulls) return {};
  const auto faulty = std::ranges::find_if(
      now_.tables, [](const TextTable& table) { return table.first_fault.has_value(); });
  const std::string cause = !now_.failures.empty()        ? now_.failures.front().message
                            : faulty != now_.tables.end() ? faulty->first_fault->message
                            : has_nulls                   ? "'\\N' is text"
                                                          : "records are short";
  for (const auto& [quote, escape] : {std::pair("\"", "\\"), {"", ""}, {"", "\\"}, {"'", ""}}) {
    ReadOptions trial = with(&ReadOptions::quote, quote);
    trial.escape = escape;
    // If the header is in quotes, so are other fields.
    if (trial.quote != "\"" && lines.front().contains('"')) continue;
    const auto left = trouble(TRY(read(trial)));
    const bool is_better =
        left.second == 0 &&
        (left < trouble(now_) || (has_nulls && !trial.escape.empty() && left == trouble(now_)));
    if (!is_better || left.first == files_.size()) continue;
    if (trial.quote != "\"")
      set("The files read only so. Otherwise " + cause + ".", "quote", config::toml_string(quote));
    if (!trial.escape.empty())
      set("The files read only so. Otherwise " + cause + ".", "escape",
          config::toml_string(escape));
    return use(trial);
  }
  return {};
}

Status Finder::find_header() {
  const bool lacks_names =
      now_.failed_with({formats::kUnclearHeader, "repeated-column"}) != nullptr;
  const auto unclear = std::ranges::find(now_.failures, formats::kUnclearHeader, &Error::code);
  const std::string doubt =
      unclear == now_.failures.end() ? "" : ". The file leaves a doubt: " + unclear->message;
  if (lacks_names) TRY(use(with(&ReadOptions::guesses_header, true)));
  if (now_.tables.empty()) return {};
  if (!is_headerless(now_.tables, layout_)) {
    if (const TextTable& table = now_.tables.front(); table.has_header && table.first_line > 2) {
      layout_.settings.push_back({fmt::format(
          "The rows start on line {}, under {}. Nothing above that header is loaded{}.",
          table.first_line, in_quotes(join(table.names)), doubt)});
    }
    for (const TextTable& table : now_.tables) {
      for (const std::string& name : table.names) {
        if (std::ranges::count(table.names, fold_name(name), fold_name) > 1 &&
            !std::ranges::contains(layout_.repeated_names, fold_name(name), fold_name))
          layout_.repeated_names.push_back(name);
      }
    }
    return {};
  }
  const Texts first_row = now_.tables.front().names;
  Texts names;
  while (names.size() < first_row.size())
    names.push_back(fmt::format("column{}", names.size() + 1));
  layout_.settings.push_back(
      {"The files have no header: their first row, " + in_quotes(join(first_row)) +
           ", is like the others. Put better names here, in `key` and in `columns`.",
       "header = " + toml_list(names), Setting::Warning});
  return use(with(&ReadOptions::header, names));
}

}  // namespace

bool is_document(std::string_view suffix) {
  constexpr std::string_view kSuffixes[] = {"pdf", "doc", "docx",   "pptx", "htm", "html", "md",
                                            "rtf", "png", "jpg",    "jpeg", "gif", "svg",  "eml",
                                            "xsd", "md5", "sha256", "sig",  "asc"};
  return std::ranges::contains(kSuffixes, ascii_lower(suffix));
}

Result<Layout> find_layout(store::ObjectStore& store, std::span<const lake::File* const> files) {
  return files.empty() ? Layout() : Finder(store, files).run();
}

}  // namespace varve::onboard
