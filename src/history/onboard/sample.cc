#include "history/onboard/sample.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::history {
namespace {

constexpr size_t kCellsOfADay = size_t{16} << 20;
constexpr uint64_t kBytesOfOtherDays = uint64_t{64} << 20;
constexpr size_t kMostDays = 2000;
constexpr size_t kMostParts = 200;  // Of one day.

struct Reading {
  const lake::File* file;
  size_t day_number;
  bool all_parts;        // Of its day are read.
  size_t cells_allowed;  // 0 for the header alone.

  Grid grid;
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
  RowReader(formats::RecordFile& file, Reading& reading)
      : file_(file), reading_(reading), splitter_(file.splitter()) {}

  Status read() {
    size_t& rows = reading_.grid.rows;
    formats::Chunk chunk;
    bool& complete = reading_.grid.complete = reading_.cells_allowed != 0;
    while (complete && TRY(file_.next(chunk))) {
      for (size_t i = 0; complete && i < chunk.spans.size(); ++i) {
        add_record(chunk, i);
        complete = rows * hashes_.size() < reading_.cells_allowed;
      }
    }
    grow(file_.column_count());
    for (uint32_t column = 0; column < hashes_.size(); ++column) {
      const std::string name = file_.column_name(column);
      reading_.columns.push_back({name, fold_name(name), profiles_[column]});
      hashes_[column].resize(rows);
      reading_.grid.columns[fold_name(name)] = std::move(hashes_[column]);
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
    reading_.short_rows = reading_.short_rows || fields_.missing != 0;
    if (auto split = splitter_->split(chunk.record(i), fields_); !split) {
      if (!reading_.problem)
        reading_.problem = std::move(split).error().at(reading_.file->object.key, chunk.line_of(i));
      fields_.missing = 0;
      return;
    }
    const size_t row = reading_.grid.rows++;
    for (const formats::Field& field : fields_.fields) {
      if (field.kind == formats::Field::Null) continue;
      grow(field.column + 1);
      profiles_[field.column].add(field);
      hashes_[field.column].resize(row);
      hashes_[field.column].push_back(hash64(field.text) | 1);
    }
  }

  formats::RecordFile& file_;
  Reading& reading_;
  std::unique_ptr<formats::Splitter> splitter_;
  formats::Fields fields_;
  std::vector<Hashes> hashes_;
  std::vector<Profile> profiles_;
};

Status read_file(store::ObjectStore& lake, const formats::ReadOptions& options, Reading& reading) {
  const lake::File& file = *reading.file;
  const auto read = [&]() -> Status {
    const auto records =
        TRY(formats::open_records(TRY(lake.open(file.object.key)), type_of(file), options));
    reading.semicolons = (records->evidence() & formats::kSemicolons) != 0;
    return RowReader(*records, reading).read();
  };
  Status status = read();
  reading.readable = status.has_value();
  if (status || status.error().kind != ErrorKind::Data) return status;
  reading.problem = std::move(status).error().at(file.object.key);
  if (reading.problem->code != formats::kUnclearHeader || options.guesses_header) return {};
  // The key and the columns that are proposed from it may well settle the header.
  formats::ReadOptions guessing = options;
  guessing.guesses_header = true;
  return read_file(lake, guessing, reading);
}

// The order in which days earn a reading: the ends, then neighbouring pairs, ever closer together.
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

std::vector<Reading> plan_readings(std::span<const std::vector<const lake::File*>> days) {
  constexpr size_t kDaysAlwaysRead = 3;
  constexpr uint64_t kUsualExpansion = 8;
  std::vector<Reading> readings;
  uint64_t bytes = 0;
  size_t rank = 0;
  for (const size_t day : by_priority(days.size())) {
    const bool always = rank++ < kDaysAlwaysRead;
    for (const lake::File* file : days[day]) {
      const auto [format, compression] = type_of(*file);
      const bool packed =
          format == formats::Format::Parquet || compression != formats::Compression::None;
      if (!always) bytes += file->object.size * (packed ? kUsualExpansion : 1);
    }
    const bool with_rows = bytes <= kBytesOfOtherDays;
    const size_t parts = with_rows ? std::min(days[day].size(), kMostParts) : 1;
    for (size_t part = 0; part < parts; ++part) {
      readings.push_back(
          {days[day][part], day, parts == days[day].size(), with_rows ? kCellsOfADay / parts : 0});
    }
  }
  std::ranges::stable_sort(readings, {}, &Reading::day_number);
  return readings;
}

// Empty if the newest JSON files that can be read need no `records`.
Result<std::string> find_records(store::ObjectStore& lake, std::span<const Reading> readings) {
  constexpr std::string_view kUsualNames[] = {"data", "rows", "items", "results", "value"};
  const auto lacks_rows = [](const Reading& r) {
    return r.problem && r.problem->code == "no-records";
  };
  for (const Reading& reading : readings | std::views::reverse | std::views::filter(lacks_rows)) {
    const lake::File& file = *reading.file;
    const auto paths =
        TRY(formats::find_json_rows(TRY(lake.open(file.object.key)), type_of(file).compression));
    const auto usual = std::ranges::find_first_of(paths, kUsualNames);
    if (!paths.empty()) return usual != paths.end() ? *usual : paths.front();
  }
  return "";
}

std::vector<std::string> header_of(const Reading& reading) {
  std::vector<std::string> header;
  header.reserve(reading.columns.size());
  for (const SampledColumn& column : reading.columns) header.push_back(column.folded);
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
    Reading reading{.file = &file};
    TRY(read_file(lake, {}, reading));
    if (!reading.columns.empty() && !std::ranges::contains(sample.headers, header_of(reading)))
      return true;
  }
  return false;
}

void add_columns(const Reading& reading, std::map<std::string, size_t>& places, Sample& sample) {
  for (const SampledColumn& column : reading.columns) {
    const auto [place, is_new] = places.emplace(column.folded, sample.columns.size());
    if (is_new) sample.columns.push_back({.folded = column.folded});
    sample.columns[place->second].name = column.name;
    sample.columns[place->second].profile.merge(column.profile);
  }
  std::vector<std::string> header = header_of(reading);
  if (!header.empty() && !std::ranges::contains(sample.headers, header))
    sample.headers.push_back(std::move(header));
}

void gather(std::span<Reading> readings, Sample& sample) {
  std::map<std::string, size_t> places;
  std::optional<size_t> last_day;
  for (Reading& reading : readings) {
    if (reading.problem) sample.problems.push_back(*reading.problem);
    if (!reading.readable) continue;
    add_columns(reading, places, sample);
    sample.short_rows |= reading.short_rows;
    sample.semicolons |= reading.semicolons;
    if (reading.grid.rows == 0) continue;
    reading.grid.day = reading.file->name.day;
    reading.grid.complete &= reading.all_parts;
    reading.grid.follows = last_day && reading.day_number <= *last_day + 1;
    last_day = reading.day_number;
    sample.files.push_back(std::move(reading.grid));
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

  std::vector<Reading> readings;
  const auto read_all = [&](const formats::ReadOptions& options) {
    readings = plan_readings(days);
    return parallel_for(readings.size(),
                        [&](size_t i) { return read_file(lake, options, readings[i]); });
  };
  TRY(read_all({}));
  sample.records = TRY(find_records(lake, readings));
  if (!sample.records.empty()) TRY(read_all({.records = sample.records}));
  gather(readings, sample);
  sample.superseded_headers_differ = TRY(had_other_headers(lake, files, sample));
  return sample;
}

}  // namespace varve::history
