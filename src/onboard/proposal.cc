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

// Tells whether a tool that copies tables adds this column for itself. Its mark of a deleted row is
// data.
bool is_exporters(const std::string& folded) {
  constexpr std::string_view kStarts[] = {
      "_airbyte_", "_fivetran_", "_sdc_",          "_dlt_",      "__hevo_", "_hoodie_",
      "_etl_",     "_meltano_",  "__index_level_", "unnamed: 0", "@odata.", "_rescued_data"};
  return !folded.contains("deleted") && std::ranges::any_of(kStarts, [&](std::string_view start) {
    return folded.starts_with(start);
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
              : "None of its files has rows that can be read yet." +
                    (sample_.problem
                         ? fmt::format(" {}: {}.", sample_.problem->text(), sample_.problem->hint)
                         : ""),
          "", sample_.table_files == 0 ? Setting::Notice : Setting::Warning);
    } else {
      proposal_.settings = sample_.layout.settings;
      const bool is_feed = !sample_.layout.operation.folded.empty();
      if (!is_feed) merge_renamed_columns(sample_);
      leave_out_columns();
      proposal_.columns = choose_types(sample_, proposal_.settings);
      is_feed ? describe_feed() : choose_key();
      settle_placeholders(sample_, proposal_.columns, proposal_.settings);
      note_skipped_rows();
      note_excluded();
      note_schema();
      add("A day that is further ahead than this is refused until it comes.",
          R"(max_future = "3d")", Setting::Plain);
    }
    proposal_.has_every_day = sample_.whole_days.size() == sample_.table_files;
    proposal_.sampled = std::move(sample_.whole_days);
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

  void leave_out_columns();
  void choose_key();
  void take_key(const Names& folded_names);
  void describe_feed();
  void choose_key_of_feed();
  [[nodiscard]] std::vector<KeyColumn> key_candidates() const;
  std::optional<Key> search_key(std::vector<HashedRows>& all_hashed);
  void note_skipped_rows();
  void note_excluded();
  void note_restless_columns(const Key& key, std::span<const HashedRows> all_hashed);
  void note_schema();

  Sample sample_;
  Proposal proposal_;
  Names excluded_;
  std::string time_;  // It names a feed's time column, if there is one.
};

void Proposer::leave_out_columns() {
  excluded_ = sample_.layout.repeated_names;
  if (!excluded_.empty()) {
    add("Left out, as the header has each of these names twice: " + quoted_list(excluded_) +
            ". To keep them, name all the columns in `header`, and set `title_rows` to pass over "
            "the file's own.",
        "", Setting::Warning);
  }
  Names added;
  for (const SampledColumn& column : sample_.columns) {
    if (is_exporters(column.folded)) added.push_back(column.name);
  }
  // Some tools put the whole record into a column of their own.
  if (added.empty() || added.size() == sample_.columns.size() ||
      std::ranges::contains(added, "_airbyte_data"))
    return;
  add("Left out, as the tool that made the files added them for itself: " + quoted_list(added) +
          ".",
      "");
  excluded_.append_range(added);
  std::erase_if(sample_.columns,
                [](const SampledColumn& column) { return is_exporters(column.folded); });
  for (HashedRows& file : sample_.files)
    std::erase_if(file.columns, [](const auto& column) { return is_exporters(column.first); });
}

std::vector<KeyColumn> Proposer::key_candidates() const {
  std::vector<KeyColumn> candidates;
  for (size_t i = 0; i < sample_.columns.size(); ++i) {
    const SampledColumn& column = sample_.columns[i];
    const Type::Kind kind = proposal_.columns[i].type.kind;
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

void Proposer::take_key(const Names& folded_names) {
  for (const std::string& folded : folded_names) {
    const size_t place = place_of(folded);
    proposal_.key.push_back(sample_.columns[place].name);
    const Profile& profile = sample_.columns[place].profile;
    if (!profile.one_spelling() || !profile.signs().placeholders.empty())
      proposal_.columns[place] = {proposal_.key.back()};
  }
}

void Proposer::describe_feed() {
  proposal_.mode = "changes";
  add("The files hold changes, and not the whole table.", R"(mode = "changes")", Setting::Plain);
  const Operation& operation = sample_.layout.operation;
  if (!sample_.layout.options.is_debezium) {
    add(in_quotes(operation.name) + " marks each record I, U or D, as AWS DMS does.",
        "deleted = " + config::toml_string(duck::identifier(operation.name) + " = 'D'"));
    add("Of a key's records, the later in the files wins.", R"(sequence = "_record")",
        Setting::Plain);
    excluded_.push_back(operation.name);
    // DMS puts the time of the commit before the row's own columns.
    if (const ProposedColumn& first = proposal_.columns.front();
        first.type.kind == Type::Timestamp && is_commit_time(sample_.columns.front().folded)) {
      add(in_quotes(first.name) + " is taken for the time of each change.",
          "time = " + config::toml_string(time_ = first.name));
      excluded_.push_back(time_);
    }
  }
  choose_key_of_feed();
}

// A key comes again and again in a feed, but is inserted once, and a delete must have it.
void Proposer::choose_key_of_feed() {
  std::vector<KeyColumn> candidates = key_candidates();
  std::erase_if(candidates, [&](const KeyColumn& one) { return one.folded == fold_name(time_); });
  const auto is_in_deletes = [&](const KeyColumn& one) {
    return sample_.columns[place_of(one.folded)].is_in_deletes;
  };
  if (std::ranges::any_of(candidates, is_in_deletes))
    std::erase_if(candidates, std::not_fn(is_in_deletes));
  for (HashedRows& file : sample_.files) file.follows = false;
  const auto key = find_key(sample_.files, candidates);
  const auto likeliest = std::ranges::max_element(candidates, {}, &KeyColumn::appeal);
  take_key(key ? key->columns
               : Names{likeliest != candidates.end() ? likeliest->folded
                                                     : sample_.columns.back().folded});
  add(key ? "Unique among the inserts. It must be the primary key of the source's table."
          : "This is a guess from its name. Put the primary key of the source's table here.",
      "key = " + toml_list(proposal_.key), key ? Setting::Notice : Setting::Warning);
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
  take_key(key->columns);
  add(fmt::format("Unique in {}{} of {}.", complete ? "" : "the first rows of ",
                  format_count(files), counted(sample_.table_files, "file")),
      "key = " + toml_list(proposal_.key), Setting::Plain);
  if (2 * key->continuity.emptied_pairs > key->continuity.pairs) {
    proposal_.mode = "changes";
    add("Most keys of one day are not in the next, so a missing key is not taken as deleted. "
        "Remove this line if each day holds the whole table.",
        R"(mode = "changes")");
  }
  if (key->has_footer) {
    RowPattern& pattern = sample_.layout.skipped.emplace_back();
    for (const std::string& folded : key->columns) pattern[folded] = "";
    sample_.layout.skipped_reasons.emplace_back("a last row with no key, such as a total");
  }
  note_restless_columns(*key, all_hashed);
}

// A rule sees NULL where a column of numbers has a word.
void Proposer::note_skipped_rows() {
  Names conditions;
  for (const RowPattern& pattern : sample_.layout.skipped) {
    Names tests;
    for (const auto& [folded, value] : pattern) {
      if (place_of(folded) == sample_.columns.size()) continue;
      const ProposedColumn& column = proposal_.columns[place_of(folded)];
      const bool is_null = value.empty() || column.type.kind != Type::Text;
      tests.push_back(duck::identifier(column.name) +
                      (is_null ? " IS NULL" : " = " + duck::literal(value)));
    }
    if (!tests.empty()) conditions.push_back(join(tests, " AND "));
  }
  if (conditions.empty()) return;
  add("These rows are no data: " + join(sample_.layout.skipped_reasons, "; ") + ".",
      "skip_rows = " + config::toml_string(join(conditions, " OR ")));
}

void Proposer::note_excluded() {
  if (excluded_.empty()) return;
  add("These columns are not loaded.", "exclude = " + toml_list(excluded_));
  std::erase_if(proposal_.columns, [&](const ProposedColumn& column) {
    return std::ranges::contains(excluded_, column.name) && column.name != time_;
  });
}

// A column that changes in every row on every day makes a new version of each. If it is the time of
// the export it is left out, since valid time says as much; any other may be what the table is for.
void Proposer::note_restless_columns(const Key& key, std::span<const HashedRows> all_hashed) {
  Names stamps, others;
  for (const auto& [folded, changed] : key.continuity.changed) {
    if (changed < 2 || 100 * changed < 98 * key.continuity.kept_rows) continue;
    const std::string& name = proposal_.columns[place_of(folded)].name;
    const Type type = proposal_.columns[place_of(folded)].type;
    const bool one_value = std::ranges::all_of(all_hashed, [&folded](const HashedRows& hashed) {
      const auto cells = hashed.columns.find(folded);
      return cells == hashed.columns.end() ||
             std::ranges::count(cells->second, cells->second.front()) + 1 >=
                 std::ssize(cells->second);
    });
    const bool named_so =
        folded.contains("export") || folded.contains("extract") || folded.contains("snapshot");
    (type.is_moment() && (named_so || (one_value && all_hashed.back().rows > 2)) ? stamps : others)
        .push_back(name);
  }
  if (!stamps.empty()) {
    add("Left out, as a time that changes in every row with each delivery and would make a new "
        "version of each: " +
            quoted_list(stamps) + ".",
        "");
    excluded_.append_range(stamps);
  }
  if (others.empty()) return;
  add("Changes in every row with each delivery: " + quoted_list(others) +
          ". If that is not data, exclude it before the first run.",
      excluded_.empty() ? "# exclude = " + toml_list(others) : "");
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
    add("The header changes, and these took over the values of other columns: " +
            quoted_list(renamed) + ".",
        "aliases = { " + join(aliases) + " }");
  }
  const std::string evolve = R"(on_schema_change = "evolve")";
  if (!passing.empty()) {
    add("The header changes. Not in every file: " + quoted_list(passing) + ".", evolve);
  } else if (sample_.superseded_headers_differ) {
    add("Superseded versions have other headers. To load them with `varve run --replay`, or to "
        "take the next change:",
        "# " + evolve);
  }
  if (sample_.short_rows)
    add("Some records have fewer fields than the header; the rest will be NULL.",
        R"(short_rows = "pad")");
  if (sample_.empty_parts)
    add("Some days have a part of no bytes beside their others.", R"(empty_parts = "ignore")");
  if (sample_.columns.front().folded == "column1" && sample_.layout.options.header.empty() &&
      !std::ranges::contains(proposal_.key, "column1"))
    add("The first column has no name, and is loaded as 'column1'. If " +
            in_quotes(sample_.columns.front().profile.signs().first) +
            " only numbers a row, exclude it before the first run.",
        "");
}

}  // namespace

Proposal propose(std::string table, Sample sample) {
  return Proposer(std::move(table), std::move(sample)).run();
}

}  // namespace varve::onboard
