#include "onboard/sample.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/json/reader.h"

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
  std::optional<Error> problem;
};

formats::FileType type_of(const lake::File& file) { return *formats::file_type(file.name.suffix); }

// Gathers one file's rows.
class RowReader {
 public:
  RowReader(formats::RecordFile& file, FileSample& sampled)
      : file_(file), sampled_(sampled), splitter_(file.splitter()) {}

  Status read() {
    size_t& rows = sampled_.hashed.rows;
    formats::Chunk chunk;
    bool& complete = sampled_.hashed.complete = sampled_.cells_allowed != 0;
    while (complete && TRY(file_.next(chunk)) == Next::Ready) {
      for (size_t i = 0; complete && i < chunk.spans.size(); ++i) {
        add_record(chunk, i);
        complete = rows * hashes_.size() < sampled_.cells_allowed;
      }
    }
    grow(file_.column_count());
    for (uint32_t column = 0; column < hashes_.size(); ++column) {
      const std::string name = file_.column_name(column);
      sampled_.columns.push_back({name, fold_name(name), profiles_[column]});
      hashes_[column].resize(rows);
      sampled_.hashed.columns[fold_name(name)] = std::move(hashes_[column]);
    }
    return {};
  }

 private:
  void grow(size_t columns) {
    if (columns <= hashes_.size()) return;
    hashes_.resize(columns);
    profiles_.resize(columns);
  }

  void add_record(const formats::Chunk& chunk, size_t i) {
    // A short record that is the last of its file may well have been cut off.
    sampled_.short_rows = sampled_.short_rows || fields_.missing != 0;
    if (auto split = splitter_->split(chunk.record(i), fields_); !split) {
      if (!sampled_.problem)
        sampled_.problem = std::move(split).error().at(sampled_.file->object.key, chunk.line_of(i));
      fields_.missing = 0;
      return;
    }
    const size_t row = sampled_.hashed.rows++;
    for (const formats::Field& field : fields_.fields) {
      if (field.kind == formats::Field::Null) continue;
      grow(field.column + 1);
      profiles_[field.column].add(field);
      hashes_[field.column].resize(row);
      hashes_[field.column].push_back(hash64(field.text) | 1);
    }
  }

  formats::RecordFile& file_;
  FileSample& sampled_;
  std::unique_ptr<formats::Splitter> splitter_;
  formats::Fields fields_;
  std::vector<Hashes> hashes_;
  std::vector<Profile> profiles_;
};

Status read_file(store::ObjectStore& lake, const formats::ReadOptions& options,
                 FileSample& sampled) {
  const lake::File& file = *sampled.file;
  const auto read = [&]() -> Status {
    const auto records =
        TRY(formats::open_records(TRY(lake.open(file.object.key)), type_of(file), options));
    sampled.semicolons = (records->evidence() & formats::kSemicolons) != 0;
    return RowReader(*records, sampled).read();
  };
  Status status = read();
  sampled.readable = status.has_value();
  if (status || status.error().kind != ErrorKind::Data) return status;
  sampled.problem = std::move(status).error().at(file.object.key);
  if (sampled.problem->code != formats::kUnclearHeader || options.guesses_header) return {};
  // The key and the columns that are proposed from it may well settle the header.
  formats::ReadOptions guessing = options;
  guessing.guesses_header = true;
  return read_file(lake, guessing, sampled);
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
      if (!always) bytes += file->object.size * (type_of(*file).is_packed() ? kUsualExpansion : 1);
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

// Returns a value for `records`, which is empty if the newest JSON files that can be read need
// none.
Result<std::string> find_records(store::ObjectStore& lake,
                                 std::span<const FileSample> sampled_files) {
  constexpr std::string_view kUsualNames[] = {"data", "rows", "items", "results", "value"};
  const auto lacks_rows = [](const FileSample& r) {
    return r.problem && r.problem->code == "no-records";
  };
  for (const FileSample& sampled :
       sampled_files | std::views::reverse | std::views::filter(lacks_rows)) {
    const lake::File& file = *sampled.file;
    const auto paths =
        TRY(formats::find_json_rows(TRY(lake.open(file.object.key)), type_of(file).compression));
    const auto usual = std::ranges::find_first_of(paths, kUsualNames);
    if (!paths.empty()) return usual != paths.end() ? *usual : paths.front();
  }
  return "";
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
    TRY(read_file(lake, {}, sampled));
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
  }
  std::vector<std::string> header = header_of(sampled);
  if (!header.empty() && !std::ranges::contains(sample.headers, header))
    sample.headers.push_back(std::move(header));
}

void gather(std::span<FileSample> sampled_files, Sample& sample) {
  std::map<std::string, size_t> places;
  std::optional<size_t> last_day;
  for (FileSample& sampled : sampled_files) {
    if (sampled.problem) sample.problems.push_back(*sampled.problem);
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
  std::vector<std::vector<const lake::File*>> days;
  for (const auto& part : lake::highest_versions(files)) {
    const lake::File* file = part.front();
    if (!formats::file_type(file->name.suffix)) continue;
    if (days.empty() || days.back().front()->name.day != file->name.day) days.emplace_back();
    days.back().push_back(file);
    ++sample.table_files;
  }

  std::vector<FileSample> sampled_files;
  const auto read_all = [&](const formats::ReadOptions& options) {
    sampled_files = plan_samples(days);
    return parallel_for(sampled_files.size(),
                        [&](size_t i) { return read_file(lake, options, sampled_files[i]); });
  };
  TRY(read_all({}));
  sample.records = TRY(find_records(lake, sampled_files));
  if (!sample.records.empty()) TRY(read_all({.records = sample.records}));
  gather(sampled_files, sample);
  sample.superseded_headers_differ = TRY(had_other_headers(lake, files, sample));
  return sample;
}

}  // namespace varve::onboard
