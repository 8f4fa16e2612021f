#include "history/load/reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::history {
namespace {

// A file that goes or changes under the reader is its delivery's trouble, not the run's.
Error as_refusal(Error error, const Part& part) {
  if (error.kind == ErrorKind::NotFound) {
    error = data_error("missing-file", "this file is gone, and its delivery must be read again",
                       "put it back in the lake, or give its part a new version");
  }
  if (error.kind == ErrorKind::Conflict) error.kind = ErrorKind::Data;
  if (error.kind == ErrorKind::Data) error.file = part.file;
  return error;
}

// The columns of a file. Without a header: those that its parsed records name, in order of coming.
std::vector<Target> targets_of(const formats::RecordFile& file, ColumnRegistry& registry,
                               std::span<const uint64_t> first_records) {
  std::vector<uint32_t> columns(file.has_header() ? file.column_count() : first_records.size());
  std::ranges::iota(columns, 0);
  if (!file.has_header()) {
    std::erase_if(columns, [&](uint32_t column) { return first_records[column] == 0; });
    std::ranges::stable_sort(columns, {}, [&](uint32_t column) { return first_records[column]; });
  }
  std::vector<Target> targets;
  for (const uint32_t column : columns) {
    Target target = registry.target(file.column_name(column));
    // Different records may well name a column by different aliases.
    if (!file.has_header() && std::ranges::contains(targets, target.folded, &Target::folded))
      continue;
    targets.push_back(std::move(target));
  }
  return targets;
}

// Salted with all that gives a record's bytes their meaning.
Hash128 salt_of(const Grammar& grammar, const Part& part, const formats::RecordFile& file,
                formats::Conventions conventions) {
  return hash128(fmt::format("{} {} {} {} {} {}", VARVE_VERSION, conventions.decimal_comma,
                             conventions.day_first, part.name.table, grammar.table.load_options(),
                             file.signature()));
}

}  // namespace

struct DeliveryReader::OpenFile {
  store::ObjectInfo info;
  size_t threads;
  std::unique_ptr<formats::RecordFile> records;
};

Result<DeliveryReader::OpenFile> DeliveryReader::open(const Part& part) {
  const auto type = formats::file_type(part.name.suffix);
  if (!type) {
    return fail(data_error("unknown-format",
                           "Varve reads no rows from a ." + part.name.suffix + " file",
                           "deliver CSV, TSV, JSON, JSON Lines or Parquet as the next version"));
  }
  auto [object, stream] = TRY(files_.open(part));
  OpenFile file{object->info()};
  const bool is_dense =
      type->compression != formats::Compression::None || type->format == formats::Format::Parquet;
  file.threads = std::min(core_count(), 1 + file.info.size * (is_dense ? 8 : 1) / Checksum::kBlock);
  file.records =
      TRY(formats::open_records(std::move(object), *type, grammar_.options, std::move(stream)));
  return file;
}

Result<Reading> DeliveryReader::read(const Delivery& delivery, const Shape& shape, Parts parts,
                                     const KeyIndex* index) {
  TRY(Status(delivery.naming));
  Reading reading{.shape = shape};
  if (index != nullptr) reading.conventions = index->conventions;
  if (parts == Parts::Changed) reading.unseen = index->rows();
  for (const Part& part : delivery.parts) {
    if (parts == Parts::New && part.loaded) continue;
    Result<bool> is_final = read_part(part, delivery, index, reading);
    if (!is_final) return fail(as_refusal(std::move(is_final).error(), part));
    if (!*is_final) return read(delivery, shape, Parts::All, index);
  }
  return reading;
}

// False if the verdict needs the records that the index passed over.
Result<bool> DeliveryReader::read_part(const Part& part, const Delivery& delivery,
                                       const KeyIndex* index, Reading& reading) {
  const config::Table& table = grammar_.table;
  OpenFile file = TRY(open(part));
  if (file.records->has_header()) {
    TRY(admit_columns(reading.shape, table, part.name.table,
                      targets_of(*file.records, grammar_.registry, {})));
  }
  FilePass pass{grammar_, reading.conventions, file_number(part.file), file.threads};
  if (index != nullptr) pass.salt = salt_of(grammar_, part, *file.records, reading.conventions);
  pass.index = index;
  if (reading.unseen) pass.unseen = &*reading.unseen;
  pass.progress = progress_;
  FileRows rows = TRY(pass_over(*file.records, pass));
  if (share_ != nullptr) {
    rows.evidence |= share_->terms.evidence[part.file];
    share_->findings.evidence[part.file] = rows.evidence;
  }

  if (rows.damage && !rows.stopped) {
    const auto witness = [&](formats::Evidence bit) {
      formats::Witness found = rows.witnesses[bit];
      if (rows.hits == 0) found.line = line_of(part, found.line);
      return found;
    };
    const auto settled = formats::settle(rows.evidence, reading.conventions, witness);
    if (settled != reading.conventions) {
      if (rows.hits > 0) return false;
      reading.conventions = TRY(Result<formats::Conventions>(settled));
      rows = {};
      return read_part(part, delivery, index, reading);
    }
  }
  if (!TRY(judge(part, *file.records, rows, reading.shape))) return false;

  reading.arena.adopt(std::move(rows.arena));
  if (reading.drafts.empty()) reading.drafts.swap(rows.drafts);
  reading.drafts.append(rows.drafts);
  reading.hits += rows.hits;
  reading.skipped += rows.skipped;
  reading.erased += rows.erased;
  const std::string checksum = file.records->checksum();
  if (part.loaded && checksum == part.checksum) return true;

  reading.entries.push_back({LedgerEntry::Load, 0, delivery.time, part.file, file.info.size,
                             part.in_lake ? file.info.stamp : part.stamp, checksum, rows.records});
  reading.faults += rows.bad_records.size() + rows.nulled_count;
  if (const uint64_t unlisted = rows.nulled_count - rows.nulled_values.size(); unlisted > 0) {
    rows.nulled_values.push_back(
        {.error = data_error("bad-value", counted(unlisted, "more bad value") + " became NULL",
                             "check the column's type")});
  }
  for (auto* faults : {&rows.bad_records, &rows.nulled_values}) {
    TRY(place(part, *faults));
    for (const RecordFault& fault : *faults) {
      reading.entries.push_back({.kind = LedgerEntry::Error,
                                 .valid_time = delivery.time,
                                 .file = part.file,
                                 .record = fault.record,
                                 .key = fault.key,
                                 .detail = json_text(error_to_json(fault.error))});
    }
  }
  return true;
}

Result<bool> DeliveryReader::judge(const Part& part, formats::RecordFile& file, FileRows& rows,
                                   Shape& shape) {
  const config::Table& table = grammar_.table;
  if (rows.bad_records.size() > table.max_bad_records) {
    RecordFault& first = rows.bad_records.front();
    first.error.line = line_of(part, first.record);
    if (first.error.line == 0)
      first.error.message.insert(0, fmt::format("record {}: ", first.record));
    if (table.max_bad_records > 0) {
      first.error.message +=
          fmt::format("; the file has more than the {} that max_bad_records allows",
                      counted(table.max_bad_records, "bad record"));
    }
    return fail(first.error);
  }
  TRY(Status(rows.damage));
  if (!file.has_header() && rows.records > rows.bad_records.size()) {
    const auto targets = targets_of(file, grammar_.registry, rows.first_records);
    Shape admitted = shape;
    const Status status = admit_columns(admitted, table, part.name.table, targets);
    if (!status && rows.hits > 0) return false;
    TRY(Status(status));
    shape = std::move(admitted);
  }
  TRY(grammar_.rules.check_columns(shape));
  return true;
}

// Gives each fault, in order of record, its file and line.
Status DeliveryReader::place(const Part& part, std::span<RecordFault> faults) {
  if (faults.empty()) return {};
  for (RecordFault& fault : faults) fault.error.file = part.file;
  const OpenFile file = TRY(open(part));
  formats::Chunk chunk;
  while (!faults.empty() && TRY(file.records->next(chunk))) {
    for (; !faults.empty() && faults[0].record < chunk.first_record + chunk.spans.size();
         faults = faults.subspan(1)) {
      const uint64_t record = faults[0].record;
      if (record >= chunk.first_record)
        faults[0].error.line = chunk.line_of(record - chunk.first_record);
    }
  }
  return {};
}

// 0 if it cannot be found: a message without its line is better than none.
uint64_t DeliveryReader::line_of(const Part& part, uint64_t record) {
  RecordFault fault{record};
  return place(part, {&fault, 1}) ? fault.error.line : 0;
}

uint32_t DeliveryReader::file_number(std::string_view file) {
  if (const auto known = file_numbers_.find(file); known != file_numbers_.end())
    return known->second;
  const auto number = static_cast<uint32_t>(file_names_.size());
  return file_numbers_[file_names_.emplace_back(file)] = number;
}

Error DeliveryReader::clash(const Delivery& delivery, const Shape& shape, const Draft& a,
                            const Draft& b, Error error) {
  const auto locate = [&](const Draft& draft) {
    const std::string& file = file_names_[draft.file];
    const auto part = std::ranges::find(delivery.parts, file, &Part::file);
    return std::tuple(file, part == delivery.parts.end() ? 0 : line_of(*part, draft.record),
                      draft.record);
  };
  const auto [first, second] = std::minmax({locate(a), locate(b)});
  const auto& [file, line, record] = first;
  error.message = fmt::format(
      "the key {} is also at {}{}{}", describe_key(shape, a.row()), file,
      line != 0 ? fmt::format(":{}", line) : fmt::format(", record {}", record), error.message);
  if (std::get<1>(second) == 0)
    error.message.insert(0, fmt::format("record {}: ", std::get<2>(second)));
  return std::move(error).at(std::get<0>(second), std::get<1>(second));
}

}  // namespace varve::history
