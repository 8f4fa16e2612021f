#include "onboard/proposal.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "config/toml.h"
#include "duck/sql.h"
#include "onboard/keys.h"
#include "onboard/renames.h"

namespace varve::onboard {
namespace {

using Names = std::vector<std::string>;
using formats::Evidence;

std::string toml_list(Names items) {
  for (std::string& item : items) item = config::toml_string(item);
  return "[" + join(items) + "]";
}

std::string listed(Names names) {
  constexpr size_t kShown = 6;
  const size_t more = names.size() - std::min(names.size(), kShown);
  names.resize(names.size() - more);
  for (std::string& name : names) name = in_quotes(name);
  return join(names) + (more != 0 ? fmt::format(" and {} more", more) : "");
}

// Tells whether the name's last word is one of these, as in order_id, OrderID and "Order No".
bool ends_in_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(words, [&](std::string_view word) {
    if (!lower.ends_with(word)) return false;
    const size_t at = name.size() - word.size();
    return at == 0 || lower[at - 1] < 'a' || (name[at] < 'a' && name[at - 1] >= 'a');
  });
}

class Proposer {
 public:
  Proposer(std::string table, Sample sample)
      : sample_(std::move(sample)), proposal_{std::move(table)} {}

  Proposal run() && {
    if (sample_.columns.empty()) {
      proposal_.usable = false;
      add(sample_.table_files == 0
              ? "Its files are not tables: they are catalogued, and not loaded."
              : "None of its files has rows that can be read yet.",
          "", sample_.table_files == 0 ? Setting::Notice : Setting::Warning);
    } else {
      merge_renamed_columns(sample_);
      choose_types();
      choose_key();
      note_schema();
      add("A day that is further ahead than this is refused until it comes.",
          R"(max_future = "3d")", Setting::Plain);
    }
    note_problems();
    std::ranges::stable_partition(proposal_.settings, [](const Setting& setting) {
      return setting.line.starts_with("key") || setting.line.starts_with("mode");
    });
    return std::move(proposal_);
  }

 private:
  void add(std::string reason, std::string line, Setting::Tone tone = Setting::Notice) {
    proposal_.settings.push_back({std::move(reason), std::move(line), tone});
  }

  [[nodiscard]] size_t place_of(const std::string& folded) const {
    return std::ranges::find(sample_.columns, folded, &SampledColumn::folded) -
           sample_.columns.begin();
  }

  [[nodiscard]] bool in_every_file(const SampledColumn& column) const {
    return std::ranges::all_of(sample_.headers, [&](auto& header) {
      return std::ranges::binary_search(header, column.folded);
    });
  }

  void choose_types();
  void keep_as_text(Evidence unsure, std::string_view example, std::string advice);
  void choose_key();
  [[nodiscard]] std::vector<KeyColumn> key_candidates() const;
  std::optional<Key> search_key(std::vector<HashedRows>& all_hashed);
  void note_footer();
  void note_restless_columns(const Key& key, std::span<const HashedRows> all_hashed);
  void note_schema();
  void note_problems();

  Sample sample_;
  Proposal proposal_;
};

void Proposer::choose_types() {
  using namespace formats;
  Evidence evidence = 0;
  for (const SampledColumn& column : sample_.columns) evidence |= column.profile.evidence();
  const auto seen = [evidence](Evidence bits) { return (evidence & bits) != 0; };
  const Conventions conventions{seen(kDecimalComma) && !seen(kDecimalPoint), seen(kDayFirst)};
  for (const SampledColumn& column : sample_.columns) {
    // As numbers, versions 1.1 and 1.10 would be one.
    const Type type = column.profile.type(conventions);
    const bool is_version = type.kind == Type::Decimal && column.folded.contains("version");
    proposal_.columns.emplace_back(column.name, is_version ? Type() : type);
  }

  // The mark is set even where each sampled file settles it, since the next may not.
  const bool commas = sample_.semicolons || seen(kUnsureComma | kDecimalComma);
  if (commas && seen(kDecimalPoint | kDecimalComma)) {
    add("As the files write their numbers.",
        conventions.decimal_comma ? R"(decimal_mark = ",")" : R"(decimal_mark = ".")",
        Setting::Plain);
  } else if (commas) {
    keep_as_text(kUnsureComma | kUnsurePoint, "1,234", R"(# decimal_mark = "."  # or ",")");
  }
  if (seen(kDayFirst | kMonthFirst)) {
    add("As the files order their dates.",
        conventions.day_first ? R"(date_format = "%d/%m/%Y")" : R"(date_format = "%m/%d/%Y")",
        Setting::Plain);
  } else {
    keep_as_text(kUnsureDate, "03/04/2021", R"(# date_format = "%d/%m/%Y"  # or "%m/%d/%Y")");
  }
}

void Proposer::keep_as_text(Evidence unsure, std::string_view example, std::string advice) {
  Names names;
  for (size_t i = 0; i < sample_.columns.size(); ++i) {
    if ((sample_.columns[i].profile.evidence() & unsure) == 0) continue;
    names.push_back(sample_.columns[i].name);
    proposal_.columns[i].second = {};
  }
  if (names.empty()) return;
  add(fmt::format("Left as text, since values such as {} can be read two ways: {}. To give them a "
                  "type, say which.",
                  example, listed(names)),
      std::move(advice));
}

std::vector<KeyColumn> Proposer::key_candidates() const {
  std::vector<KeyColumn> candidates;
  for (size_t i = 0; i < sample_.columns.size(); ++i) {
    const SampledColumn& column = sample_.columns[i];
    const Type::Kind kind = proposal_.columns[i].second.kind;
    const bool named =
        ends_in_word(column.name, {"id", "key", "code", "symbol", "ticker", "isin", "cusip", "sku",
                                   "uuid", "guid", "number", "no", "nr"});
    const bool measure = kind == Type::Double || kind == Type::Decimal || kind == Type::Json;
    if (!in_every_file(column) || (measure && !named && i != 0)) continue;
    double appeal = named ? 0.1 : 0;
    if (column.folded == "id") appeal += 0.05;
    // A count may be unique by chance, and a nameless first column numbers the rows.
    if (!named && ((kind == Type::Bigint && i != 0) || measure || column.folded == "column1"))
      appeal = -0.2;
    candidates.push_back({column.folded, appeal});
  }
  return candidates;
}

// Leaves in `all_hashed` the deliveries that the key is for.
std::optional<Key> Proposer::search_key(std::vector<HashedRows>& all_hashed) {
  const auto candidates = key_candidates();
  all_hashed = std::move(sample_.files);
  if (std::ranges::adjacent_find(all_hashed, {}, &HashedRows::day) == all_hashed.end())
    return find_key(all_hashed, candidates);

  auto of_files = find_key(all_hashed, candidates);
  std::vector<HashedRows> days = join_parts(all_hashed);
  auto of_days = find_key(days, candidates);
  const bool files_repeat =
      of_files && (!of_days || of_days->columns != of_files->columns) &&
      2 * of_files->continuity.emptied_pairs < of_files->continuity.pairs &&
      (!of_days || (of_files->continuity.likeness > of_days->continuity.likeness &&
                    of_files->appeal >= of_days->appeal));
  if (!files_repeat) {
    all_hashed = std::move(days);
    return of_days;
  }
  add("A day's files hold the same keys, so each is taken as a snapshot of its own.",
      R"(valid_time = "timestamp")");
  return of_files;
}

void Proposer::choose_key() {
  const size_t files = sample_.files.size();
  const bool complete = std::ranges::all_of(sample_.files, &HashedRows::complete);
  std::vector<HashedRows> all_hashed;
  const auto key = search_key(all_hashed);
  if (!key) {
    proposal_.mode = "append";
    return add(
        "Found no key: no set of up to four columns is unique. Every row is kept, as in a log. If "
        "rows do have a key, put key = [...] in place of this line.",
        R"(mode = "append")", Setting::Warning);
  }
  for (const std::string& folded : key->columns) {
    const size_t place = place_of(folded);
    proposal_.key.push_back(sample_.columns[place].name);
    if (!sample_.columns[place].profile.one_spelling()) proposal_.columns[place].second = {};
  }
  add(fmt::format("Unique in {}{} of {}.", complete ? "" : "the first rows of ",
                  format_count(files), counted(sample_.table_files, "file")),
      "key = " + toml_list(proposal_.key), Setting::Plain);
  if (2 * key->continuity.emptied_pairs > key->continuity.pairs) {
    proposal_.mode = "changes";
    add("Most keys of one day are not in the next, so a missing key is not taken as deleted. "
        "Remove this line if each day holds the whole table.",
        R"(mode = "changes")");
  }
  if (key->has_footer) note_footer();
  note_restless_columns(*key, all_hashed);
}

void Proposer::note_footer() {
  Names tests;
  for (const std::string& name : proposal_.key)
    tests.push_back(duck::identifier(name) + " IS NULL");
  add("Files end in a row with no key, such as a total.",
      "skip_rows = " + config::toml_string(join(tests, " AND ")));
}

// A column that changes in every row on every day makes a new version of each. If it is the time of
// the export it is left out, since valid time says as much; any other may be what the table is for.
void Proposer::note_restless_columns(const Key& key, std::span<const HashedRows> all_hashed) {
  Names stamps, others;
  for (const auto& [folded, changed] : key.continuity.changed) {
    if (changed < 2 || 100 * changed < 98 * key.continuity.kept_rows) continue;
    const auto& [name, type] = proposal_.columns[place_of(folded)];
    const bool one_value = std::ranges::all_of(all_hashed, [&folded](const HashedRows& hashed) {
      const auto cells = hashed.columns.find(folded);
      return cells == hashed.columns.end() ||
             std::ranges::count(cells->second, cells->second.front()) + 1 >=
                 std::ssize(cells->second);
    });
    const bool is_time = type.kind == Type::Date || type.kind == Type::Timestamp;
    const bool named_so =
        folded.contains("export") || folded.contains("extract") || folded.contains("snapshot");
    (is_time && (named_so || (one_value && all_hashed.back().rows > 2)) ? stamps : others)
        .push_back(name);
  }
  if (!stamps.empty()) {
    add("Left out, as a time that changes in every row with each delivery and would make a new "
        "version of each: " +
            listed(stamps) + ".",
        "exclude = " + toml_list(stamps));
    std::erase_if(proposal_.columns,
                  [&](auto& column) { return std::ranges::contains(stamps, column.first); });
  }
  if (others.empty()) return;
  const std::string reason = "Changes in every row with each delivery: " + listed(others) +
                             ". If that is not data, exclude it before the first run.";
  others.insert_range(others.begin(), stamps);
  add(reason, "# exclude = " + toml_list(others));
}

void Proposer::note_schema() {
  Names aliases, renamed, passing;
  for (const SampledColumn& column : sample_.columns) {
    if (!in_every_file(column)) passing.push_back(column.name);
    if (column.aliases.empty()) continue;
    aliases.push_back(config::toml_string(column.name) + " = " + toml_list(column.aliases));
    renamed.push_back(column.name);
  }
  if (!aliases.empty()) {
    add("The header changes, and these took over the values of other columns: " + listed(renamed) +
            ".",
        "aliases = { " + join(aliases) + " }");
  }
  const std::string evolve = R"(on_schema_change = "evolve")";
  if (!passing.empty()) {
    add("The header changes. Not in every file: " + listed(passing) + ".", evolve);
  } else if (sample_.superseded_headers_differ) {
    add("Superseded versions have other headers. To load them with `varve run --replay`, or to "
        "take the next change:",
        "# " + evolve);
  }
  if (sample_.short_rows)
    add("Some records have fewer fields than the header; the rest will be NULL.",
        R"(short_rows = "pad")");
  if (!sample_.records.empty())
    add("The member that holds the rows.", "records = " + config::toml_string(sample_.records),
        Setting::Plain);
}

void Proposer::note_problems() {
  constexpr size_t kShown = 5;
  for (const Error& problem :
       std::span(sample_.problems).first(std::min(kShown, sample_.problems.size()))) {
    const auto name = lake::FileName::parse(problem.file);
    add(fmt::format(
            "{}. That day {} be refused: {}; or leave it out with `varve run --withdraw {}@{}`.",
            problem.text(), problem.code == formats::kUnclearHeader ? "may" : "will", problem.hint,
            proposal_.table, format_day(name->day)),
        "", Setting::Warning);
  }
  if (sample_.problems.size() <= kShown) return;
  add(fmt::format("`varve check` lists the faults of {} more.",
                  counted(sample_.problems.size() - kShown, "file")),
      "", Setting::Warning);
}

}  // namespace

Proposal propose(std::string table, Sample sample) {
  return Proposer(std::move(table), std::move(sample)).run();
}

}  // namespace varve::onboard
