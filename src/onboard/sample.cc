#include "onboard/sample.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <set>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/format.h"

namespace varve::onboard {
namespace {

constexpr size_t kCellsOfADay = size_t{16} << 20;
constexpr uint64_t kBytesOfOtherDays = uint64_t{64} << 20;
constexpr size_t kMostDays = 2000;
constexpr size_t kMostParts = 200;  // At most this many parts of one day are read.

struct FileSample {
  const lake::File* file;
  size_t day_number;
  bool all_parts;        // All the parts of its day are read.
  size_t cells_allowed;  // With 0, only the header is read.

  HashedRows hashed;
  std::vector<SampledColumn> columns;
  bool short_rows = false;
  bool semicolons = false;
  bool readable = false;
  bool only_deletes = false;
  std::optional<Error> problem;
};

// Gathers one file's rows.
class RowReader {
 public:
  RowReader(formats::RecordFile& file, const Layout& layout, FileSample& sampled)
      : file_(file), layout_(layout), sampled_(sampled), splitter_(file.splitter()) {}

  Status read() {
    size_t& rows = sampled_.hashed.rows;
    size_t records = 0;
    formats::Chunk chunk;
    bool& complete = sampled_.hashed.complete = sampled_.cells_allowed != 0;
    while (complete && TRY(file_.next(chunk)) == Next::Ready) {
      for (size_t i = 0; complete && i < chunk.spans.size(); ++i) {
        add_record(chunk, i);
        complete = ++records * hashes_.size() < sampled_.cells_allowed;
      }
    }
    grow(file_.column_count());
    for (uint32_t column = 0; column < hashes_.size(); ++column) {
      const std::string name = file_.column_name(column);
      if (std::ranges::contains(layout_.repeated_names, fold_name(name), fold_name)) continue;
      if (layout_.operation.describes_change(fold_name(name))) continue;
      sampled_.columns.push_back(
          {name, fold_name(name), profiles_[column], {}, in_deletes_.contains(column)});
      hashes_[column].resize(rows);
      sampled_.hashed.columns[fold_name(name)] = std::move(hashes_[column]);
    }
    sampled_.only_deletes = !layout_.operation.folded.empty() && !has_rows_ && !file_.has_header();
    return {};
  }

 private:
  void grow(size_t columns) {
    if (columns <= hashes_.size()) return;
    hashes_.resize(columns);
    profiles_.resize(columns);
  }

  std::string_view value_of(const std::string& folded) {
    const auto field = std::ranges::find_if(fields_.fields, [&](const formats::Field& one) {
      while (folded_.size() <= one.column)
        folded_.push_back(fold_name(file_.column_name(folded_.size())));
      return folded_[one.column] == folded;
    });
    return field == fields_.fields.end() ? "" : field->text;
  }

  // Debezium fills the other columns of a delete with the empty values of their types.
  void note_delete() {
    for (const formats::Field& field : fields_.fields) {
      if (field.text.find_first_not_of("0.") != std::string_view::npos && field.text != "false" &&
          !field.text.starts_with("1970-01-01"))
        in_deletes_.insert(field.column);
    }
  }

  bool is_skipped() {
    const auto has = [&](const auto& cell) { return value_of(cell.first) == cell.second; };
    return std::ranges::any_of(layout_.skipped, [&](const RowPattern& pattern) {
      return std::ranges::all_of(pattern, has);
    });
  }

  void add_record(const formats::Chunk& chunk, size_t i) {
    // A short record that is the last of its file may well have been cut off.
    sampled_.short_rows = sampled_.short_rows || fields_.missing != 0;
    if (!splitter_->split(chunk.record(i), fields_) || is_skipped()) {
      fields_.missing = 0;
      return;
    }
    const Operation& operation = layout_.operation;
    const auto kind = operation.folded.empty() ? Operation::Insert
                                               : Operation::kind_of(value_of(operation.folded));
    if (kind == Operation::Delete) note_delete();
    if (kind == Operation::Delete || kind == Operation::Other) return;
    has_rows_ = true;
    const size_t row = sampled_.hashed.rows;
    if (kind == Operation::Insert) ++sampled_.hashed.rows;
    for (const formats::Field& field : fields_.fields) {
      if (field.kind == formats::Field::Null ||
          std::ranges::contains(layout_.options.unchanged_values, field.text))
        continue;
      grow(field.column + 1);
      // XML has no quotes to tell text by.
      const bool is_text = layout_.is_xml && field.kind == formats::Field::String;
      profiles_[field.column].add(
          {field.text, field.column, is_text ? formats::Field::Text : field.kind},
          sampled_.file->name.day);
      if (kind != Operation::Insert) continue;
      hashes_[field.column].resize(row);
      hashes_[field.column].push_back(hash64(field.text) | 1);
    }
  }

  formats::RecordFile& file_;
  const Layout& layout_;
  FileSample& sampled_;
  std::unique_ptr<formats::Splitter> splitter_;
  formats::Fields fields_;
  std::vector<std::string> folded_;
  std::vector<Hashes> hashes_;
  std::vector<Profile> profiles_;
  std::set<uint32_t> in_deletes_;
  bool has_rows_ = false;
};

Status read_file(store::ObjectStore& lake, const Layout& layout, FileSample& sampled) {
  const lake::File& file = *sampled.file;
  // The key and the columns that are proposed from a guess may well settle the header.
  formats::ReadOptions options = layout.options;
  options.guesses_header = true;
  const auto read = [&]() -> Status {
    const auto type = formats::file_type(file.name.suffix, options);
    if (!type) return fail(formats::unknown_format(file.name.suffix));
    const auto records =
        TRY(formats::open_records(TRY(lake.open(file.object.key)), *type, options));
    sampled.semicolons = (records->evidence() & formats::kSemicolons) != 0;
    return RowReader(*records, layout, sampled).read();
  };
  Status status = read();
  sampled.readable = status.has_value();
  if (status || status.error().kind != ErrorKind::Data) return status;
  sampled.problem = std::move(status).error().at(file.object.key);
  return {};
}

// Returns the order in which days are read: the ends, and then neighbouring pairs, ever closer
// together.
std::vector<size_t> by_priority(size_t days) {
  std::vector<size_t> order;
  std::vector<bool> taken(days);
  const auto take = [&](size_t day) {
    if (day >= days || taken[day] || order.size() == kMostDays) return;
    taken[day] = true;
    order.push_back(day);
  };
  for (const size_t day : {days - 1, days - 2, size_t{0}}) take(day);
  for (size_t step = std::bit_ceil(days); step > 0; step /= 2) {
    for (size_t day = 0; day < days; day += step) {
      take(day);
      take(day + 1);
    }
  }
  return order;
}

std::vector<FileSample> plan_samples(std::span<const std::vector<const lake::File*>> days) {
  constexpr size_t kDaysAlwaysRead = 3;
  constexpr uint64_t kUsualExpansion = 8;
  std::vector<FileSample> sampled_files;
  uint64_t bytes = 0;
  size_t rank = 0;
  for (const size_t day : by_priority(days.size())) {
    const bool always = rank++ < kDaysAlwaysRead;
    for (const lake::File* file : days[day]) {
      const auto type = formats::file_type(file->name.suffix);
      if (!always) bytes += file->object.size * (type && type->is_packed() ? kUsualExpansion : 1);
    }
    const bool with_rows = bytes <= kBytesOfOtherDays;
    const size_t parts = with_rows ? std::min(days[day].size(), kMostParts) : 1;
    for (size_t part = 0; part < parts; ++part) {
      sampled_files.push_back(
          {days[day][part], day, parts == days[day].size(), with_rows ? kCellsOfADay / parts : 0});
    }
  }
  std::ranges::stable_sort(sampled_files, {}, &FileSample::day_number);
  return sampled_files;
}

std::vector<std::string> header_of(const FileSample& sampled) {
  std::vector<std::string> header;
  header.reserve(sampled.columns.size());
  for (const SampledColumn& column : sampled.columns) header.push_back(column.folded);
  std::ranges::sort(header);
  return header;
}

// Looks at a few first versions that were later replaced.
Result<bool> had_other_headers(store::ObjectStore& lake, std::span<const lake::File> files,
                               const Sample& sample) {
  constexpr size_t kMostFiles = 20;
  const auto replaced = [&](const lake::File& file) {
    return file.name.version == 0 && &file != &files.back() &&
           (&file)[1].name.same_part(file.name) && formats::file_type(file.name.suffix);
  };
  for (const lake::File& file :
       files | std::views::filter(replaced) | std::views::take(kMostFiles)) {
    FileSample sampled{.file = &file};
    TRY(read_file(lake, sample.layout, sampled));
    if (!sampled.columns.empty() && !std::ranges::contains(sample.headers, header_of(sampled)))
      return true;
  }
  return false;
}

void add_columns(const FileSample& sampled, std::map<std::string, size_t>& places, Sample& sample) {
  for (const SampledColumn& column : sampled.columns) {
    const auto [place, is_new] = places.emplace(column.folded, sample.columns.size());
    if (is_new) sample.columns.push_back({.folded = column.folded});
    sample.columns[place->second].name = column.name;
    sample.columns[place->second].profile.merge(column.profile);
    sample.columns[place->second].is_in_deletes |= column.is_in_deletes;
  }
  if (sampled.only_deletes) return;
  std::vector<std::string> header = header_of(sampled);
  if (!header.empty() && !std::ranges::contains(sample.headers, header))
    sample.headers.push_back(std::move(header));
}

void gather(std::span<FileSample> sampled_files, Sample& sample) {
  std::map<std::string, size_t> places;
  std::optional<size_t> last_day;
  for (FileSample& sampled : sampled_files) {
    if (sampled.problem) sample.problem = sampled.problem;
    const auto is_cut_short = [](const FileSample& part) {
      return !part.all_parts || !part.hashed.complete;
    };
    const auto parts =
        std::ranges::equal_range(sampled_files, sampled.day_number, {}, &FileSample::day_number);
    if (std::ranges::none_of(parts, is_cut_short)) sample.whole_days.push_back(*sampled.file);
    sample.empty_parts |= sampled.problem && sampled.problem->code == "empty-file" &&
                          std::ranges::any_of(parts, &FileSample::readable);
    if (!sampled.readable) continue;
    add_columns(sampled, places, sample);
    sample.short_rows |= sampled.short_rows;
    sample.semicolons |= sampled.semicolons;
    if (sampled.hashed.rows == 0) continue;
    sampled.hashed.day = sampled.file->name.day;
    sampled.hashed.complete &= sampled.all_parts;
    sampled.hashed.follows = last_day && sampled.day_number <= *last_day + 1;
    last_day = sampled.day_number;
    sample.files.push_back(std::move(sampled.hashed));
  }
}

}  // namespace

Result<Sample> sample_table(store::ObjectStore& lake, std::span<const lake::File> files) {
  Sample sample;
  std::vector<const lake::File*> latest;
  for (const auto& part : lake::highest_versions(files)) {
    if (!is_document(part.front()->name.suffix)) latest.push_back(part.front());
  }
  sample.layout = TRY(find_layout(lake, latest));
  const auto is_table = [&](const lake::File* file) {
    return formats::file_type(file->name.suffix, sample.layout.options).has_value();
  };
  if (std::ranges::none_of(latest, is_table)) return sample;
  std::vector<std::vector<const lake::File*>> days;
  for (const lake::File* file : latest) {
    if (days.empty() || days.back().front()->name.day != file->name.day) days.emplace_back();
    days.back().push_back(file);
  }
  sample.table_files = latest.size();

  std::vector<FileSample> sampled_files = plan_samples(days);
  TRY(parallel_for(sampled_files.size(),
                   [&](size_t i) { return read_file(lake, sample.layout, sampled_files[i]); }));
  gather(sampled_files, sample);
  sample.superseded_headers_differ = TRY(had_other_headers(lake, files, sample));
  return sample;
}

}  // namespace varve::onboard
