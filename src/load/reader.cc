#include "load/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "formats/limits.h"
#include "load/layouts.h"
#include "load/split/spool.h"

namespace varve::load {
namespace {

// A file that goes or changes under the reader is its delivery's trouble, not the run's.
Error as_refusal(Error error, const Part& part) {
  if (error.kind == ErrorKind::NotFound) {
    error = data_error("missing-file", "this file is gone, and its delivery must be read again",
                       "put it back in the lake, or give its part a new version");
  }
  if (error.kind == ErrorKind::Conflict) error = data_error(error.code, error.message, error.hint);
  if (error.kind == ErrorKind::Data) error.file = part.file;
  return error;
}

// Returns the salt for fingerprints, which covers all that gives a record's bytes their meaning.
Hash128 salt_of(const ParseContext& parsing, const Part& part, const OpenFile& file,
                formats::Conventions conventions) {
  // Raise this whenever the same bytes come to be read differently, so that no cached index hides
  // the change.
  constexpr int kRulesVersion = 3;
  return hash128(fmt::format("{} {} {} {} {} {} {} {}", VARVE_VERSION, kRulesVersion,
                             conventions.decimal_comma, conventions.day_first, part.name.table,
                             parsing.table.load_options(), file.records->signature(),
                             json_text(file.former_names)));
}

// Tells whether nothing in the table's settings can put two records of one key in order.
bool has_one_record_a_key(const config::TableSemantics& semantics) {
  return semantics.mode == config::Mode::Snapshot ||
         (semantics.mode == config::Mode::Changes && !semantics.in_file_order &&
          !semantics.is_debezium && semantics.ordering_columns().empty());
}

void adopt(const Part& part, FileRows& rows, ParsedDelivery& reading) {
  reading.arena.adopt(std::move(rows.arena));
  if (reading.parsed_rows.empty()) reading.parsed_rows.swap(rows.parsed_rows);
  reading.parsed_rows.append(rows.parsed_rows);
  reading.hits += rows.hits;
  reading.skipped += rows.skipped;
  reading.erased += rows.erased;
  if (rows.erased > 0) reading.files_with_erased.push_back(part.file);
  for (const RecordFault& fault : rows.faults.bad_records) reading.bad_keys.push_back(fault.key);
}

}  // namespace

Result<OpenFile> DeliveryReader::open(const Part& part, Records records) {
  const auto type = formats::file_type(part.name.suffix, parsing_.options);
  if (!type) return fail(formats::unknown_format(part.name.suffix));
  const Spool* const spool =
      range_task_ != nullptr && records == Records::Own && range_task_->spool.has(part)
          ? &range_task_->spool
          : nullptr;
  auto [object, stream] = spool != nullptr ? Unpacker::Opened{spool->object_of(part, files_.lake())}
                                           : TRY(files_.open(part));
  FormerNames names = TRY(former_names_in(*object, part, parsing_.former_names));
  OpenFile file =
      TRY(open_file(std::move(object), *type, parsing_.options_for(names), std::move(stream)));
  file.former_names = std::move(names);
  if (spool != nullptr) spool->take_routed(part, file);
  return file;
}

FileOpener DeliveryReader::opener(const Part& part, Records records) {
  return [this, &part, records] { return open(part, records); };
}

Result<ParsedDelivery> DeliveryReader::read(const Delivery& delivery,
                                            const table::SchemaVersion& schema, Parts parts,
                                            const KeyIndex* index, const Check& check) {
  TRY(Status(delivery.naming));
  ParsedDelivery reading{.schema = schema};
  if (index != nullptr) reading.conventions = index->conventions;
  if (parts == Parts::Changed) reading.unseen = index->rows();

  // There is a step for each part, and a last one for the delivery as a whole. A fault ends only
  // its own step, so that the others are found too.
  bool goes_on = true;
  const auto take_step = [&](size_t step) -> Result<ReadOutcome> {
    if (step == delivery.parts.size()) {
      if (check && !reading.lacks_a_part && TRY(check(reading)) != ReadOutcome::Stands)
        return ReadOutcome::NeedsEveryRecord;
      if (!reading.stopped_at_repeat || !reading.refusals.empty()) return ReadOutcome::Stands;
      reading.reads_to_end = true;
      return ReadOutcome::NeedsEveryRecord;
    }
    const Part& part = delivery.parts[step];
    if (parts == Parts::New && part.loaded) return ReadOutcome::Stands;
    Result<ReadOutcome> outcome = read_part(part, delivery, index, reading);
    if (outcome) return outcome;
    Error error = as_refusal(std::move(outcome).error(), part);
    if (error.kind != ErrorKind::Data) return fail(std::move(error));
    // A command that hangs or fails would do so for each part.
    if (error.code.starts_with("convert-")) goes_on = false;
    reading.refusals.push_back(std::move(error));
    reading.lacks_a_part = true;
    return ReadOutcome::Stands;
  };
  for (size_t step = 0;
       step <= delivery.parts.size() && goes_on && reading.refusals.size() <= kMostFaults;) {
    switch (TRY(take_step(step))) {
      case ReadOutcome::Stands:
        ++step;
        break;
      case ReadOutcome::WrongConventions:
        break;
      case ReadOutcome::NeedsEveryRecord:
        reading = {.schema = schema,
                   .conventions = reading.conventions,
                   .reads_to_end = reading.reads_to_end};
        step = 0;
        break;
    }
  }
  if (reading.refusals.empty()) return reading;
  faults_ = std::move(reading.refusals);
  return fail(faults_.front());
}

// Adds the part to the reading only if it stands.
Result<ReadOutcome> DeliveryReader::read_part(const Part& part, const Delivery& delivery,
                                              const KeyIndex* index, ParsedDelivery& reading) {
  const OpenFile file = TRY(open(part));
  if (formats::is_empty_part(*file.records) &&
      part.size == std::ranges::max_element(delivery.parts, {}, &Part::size)->size)
    return fail(formats::empty_file());
  FilePass pass{parsing_, reading.conventions, file_number(part.file)};
  if (file.records->has_header()) {
    table::SchemaVersion trial = reading.schema;
    const Status fits = admit(part, file, {}, trial);
    if (!parsing_.may_delete()) TRY(Status(fits));
    pass.stops_at_row = !fits;
  }
  if (index != nullptr) pass.salt = salt_of(parsing_, part, file, reading.conventions);
  pass.index = index;
  if (reading.unseen) pass.unseen = &*reading.unseen;
  pass.progress = progress_;
  pass.reads_to_end = reading.reads_to_end;
  // What `ingest` lands has its own order.
  pass.stops_at_repeat = !reading.reads_to_end && range_task_ == nullptr &&
                         has_one_record_a_key(parsing_.table.semantics) &&
                         (file.records->has_header() || !part.name.time);
  FileRows rows = TRY(pass_over(file, pass));
  if (rows.stopped_at_repeat) {
    // Only the whole file can give the verdict if anything else is in doubt.
    if (rows.stopped || !rows.status || !rows.names || !rows.faults.bad_records.empty() ||
        formats::conventions_of(rows.evidence, reading.conventions) != reading.conventions ||
        !admit(part, file, rows, reading.schema)) {
      reading.reads_to_end = true;
      return ReadOutcome::NeedsEveryRecord;
    }
    reading.stopped_at_repeat = true;
    adopt(part, rows, reading);
    return ReadOutcome::Stands;
  }
  if (range_task_ != nullptr) range_task_->result.kinds[part.file] = rows.kinds;
  if (file.records->has_header()) TRY(admit(part, file, rows, reading.schema));
  // A refusal names the first bad record, and only the whole file can say which that is.
  if (rows.may_hide_a_fault && !std::exchange(reading.reads_to_end, true))
    return ReadOutcome::NeedsEveryRecord;

  const Result<ReadOutcome> spelling = judge_spelling(part, rows, reading);
  if (!spelling) {
    std::erase_if(rows.faults.bad_records, std::mem_fn(&RecordFault::unsure));
    TRY(tell_driver(part, rows));
  }
  if (spelling != ReadOutcome::Stands) return spelling;
  // This comes first, since a key under its former name also makes records that lack one.
  TRY(Status(rows.names));
  TRY(tell_driver(part, rows));
  if (Status judged = judge_records(parsing_.table, opener(part), rows.faults.bad_records);
      !judged) {
    reading.refusals.push_back(as_refusal(std::move(judged).error(), part));
    TRY(list_bad_records(part, rows.faults, reading));
    // The good records are still looked at for a repeated key, whose message needs its columns.
    if (rows.status) std::ignore = judge_columns(part, file, rows, reading.schema);
    adopt(part, rows, reading);
    return rows.status.transform([] { return ReadOutcome::Stands; });
  }
  TRY(Status(rows.status));
  const ReadOutcome outcome = TRY(judge_columns(part, file, rows, reading.schema));
  if (outcome != ReadOutcome::Stands) return outcome;
  adopt(part, rows, reading);
  TRY(add_entries(part, delivery, file, rows, reading));
  return ReadOutcome::Stands;
}

Status DeliveryReader::list_bad_records(const Part& part, FileFaults& faults,
                                        ParsedDelivery& reading) {
  const auto listed =
      std::span(faults.bad_records).first(std::min(faults.bad_records.size(), kMostFaults));
  if (faults.bad_records.size() == 1) return {};
  // A fault without its line is better than none.
  if (const auto file = open(part)) std::ignore = find_lines(*file->records, listed);
  for (const RecordFault& fault : listed) reading.refusals.push_back(placed(fault, part.file));
  return check_not_stopped();
}

Status DeliveryReader::add_entries(const Part& part, const Delivery& delivery, const OpenFile& file,
                                   FileRows& rows, ParsedDelivery& reading) {
  const std::string checksum = file.records->checksum();
  if (part.loaded && checksum == part.checksum) return {};

  reading.entries.push_back({table::LedgerEntry::Load, 0, delivery.time, part.file, file.info.size,
                             part.in_lake ? file.info.stamp : part.stamp, checksum,
                             file.all_records.value_or(rows.records)});
  const auto targets = targets_of(file, parsing_.registry, rows.first_records);
  // Without a header, a record that the index passed over may have any of the columns.
  const bool knows_columns = file.records->has_header() || rows.hits == 0;
  reading.entries.back().detail =
      load_detail(targets, knows_columns && columns_may_vary(parsing_.table, targets),
                  leeway(part, file, rows).only_deletes);
  if (range_task_ != nullptr) return {};
  TRY(find_fault_lines(part, rows.faults));
  reading.faults += rows.faults.count();
  reading.entries.append_range(rows.faults.entries(part.file, delivery.time));
  return {};
}

// Only the driver of a split load can tell that a file has nothing but deletes.
Leeway DeliveryReader::leeway(const Part& part, const OpenFile& file, const FileRows& rows) const {
  if (range_task_ == nullptr) return leeway_of(parsing_, *file.records, rows.kinds);
  return leeway_of(parsing_, *file.records,
                   {.has_deletes = range_task_->round.only_deletes.contains(part.file)});
}

// A file that is refused adds no column.
Status DeliveryReader::admit(const Part& part, const OpenFile& file, const FileRows& rows,
                             table::SchemaVersion& schema) {
  return admit_columns(schema, parsing_.table, part.name.table,
                       targets_of(file, parsing_.registry, rows.first_records),
                       leeway(part, file, rows));
}

// Sets the reading's conventions to those that the file settles.
Result<ReadOutcome> DeliveryReader::judge_spelling(const Part& part, FileRows& rows,
                                                   ParsedDelivery& reading) {
  const bool sees_whole_file =
      range_task_ == nullptr || range_task_->round.evidence.contains(part.file);
  if (range_task_ != nullptr) {
    if (sees_whole_file) rows.evidence |= range_task_->round.evidence.at(part.file);
    range_task_->result.evidence[part.file] = rows.evidence;
  }
  // The file is refused for another cause.
  if (!rows.status || rows.stopped) return ReadOutcome::Stands;

  const formats::Conventions settled = formats::conventions_of(rows.evidence, reading.conventions);
  if (std::exchange(reading.conventions, settled) != settled)
    return rows.hits > 0 ? ReadOutcome::NeedsEveryRecord : ReadOutcome::WrongConventions;
  const Status is_settled = formats::check_settled(rows.evidence);
  // The values that show why may be among those that the index passed over, or in other ranges.
  // It is enough that the first range finds them.
  if (!is_settled && sees_whole_file && parsing_.range.number == 0)
    TRY(survey_file(parsing_, opener(part, Records::All)));
  return is_settled.transform([] { return ReadOutcome::Stands; });
}

// Adds the columns of a file without a header, which only its records name, to the schema version.
Result<ReadOutcome> DeliveryReader::judge_columns(const Part& part, const OpenFile& file,
                                                  const FileRows& rows,
                                                  table::SchemaVersion& schema) {
  const bool has_good_record =
      file.all_records.value_or(rows.records) > rows.faults.bad_records.size() &&
      (range_task_ == nullptr || !range_task_->round.all_bad.contains(part.file));
  if (!file.records->has_header() && has_good_record) {
    const Status status = admit(part, file, rows, schema);
    if (!status && rows.hits > 0) return ReadOutcome::NeedsEveryRecord;
    TRY(Status(status));
  }
  TRY(parsing_.rules.check_columns(schema));
  return ReadOutcome::Stands;
}

Status DeliveryReader::find_fault_lines(const Part& part, FileFaults& faults) {
  for (auto* list : {&faults.bad_records, &faults.nulled_values}) {
    if (!list->empty()) TRY(find_lines(*TRY(open(part)).records, *list));
  }
  return {};
}

// Only the driver of a split load sees all the faults of a file.
Status DeliveryReader::tell_driver(const Part& part, FileRows& rows) {
  if (range_task_ == nullptr) return {};
  TRY(find_fault_lines(part, rows.faults));
  range_task_->result.faults[part.file] = rows.faults;
  range_task_->result.own_records[part.file] = rows.records - rows.of_other_ranges;
  return {};
}

uint32_t DeliveryReader::file_number(std::string_view file) {
  if (const auto known = file_numbers_.find(file); known != file_numbers_.end())
    return known->second;
  const auto number = static_cast<uint32_t>(file_names_.size());
  return file_numbers_[file_names_.emplace_back(file)] = number;
}

void DeliveryReader::refuse(const Delivery& delivery, ParsedDelivery& reading,
                            std::span<const Clash> clashes, const Error& kind) {
  clashes = clashes.first(std::min(clashes.size(), kMostFaults));
  std::map<std::string, std::vector<RecordFault>> by_file;
  for (const auto& [a, b] : clashes) {
    for (const ParsedRow* row : {a, b}) by_file[file_names_[row->file]].push_back({row->record});
  }
  for (auto& [name, records] : by_file) {
    std::ranges::sort(records, {}, &RecordFault::record);
    const auto part = std::ranges::find(delivery.parts, name, &Part::file);
    if (part == delivery.parts.end()) continue;
    if (const auto file = open(*part)) std::ignore = find_lines(*file->records, records);
  }
  const auto locate = [&](const ParsedRow* row) {
    const std::string& name = file_names_[row->file];
    const auto found = std::ranges::find(by_file[name], row->record, &RecordFault::record);
    return std::tuple(name, row->record, found->error.line);
  };
  for (const auto& [a, b] : clashes) {
    const auto [first, second] = std::minmax({locate(a), locate(b)});
    const auto& [file, record, line] = first;
    RecordFault fault{.record = std::get<1>(second), .error = kind};
    fault.error.line = std::get<2>(second);
    fault.error.message = fmt::format(
        "the key {} is also at {}{}{}", describe_key(reading.schema, a->row()), file,
        line != 0 ? fmt::format(":{}", line) : fmt::format(", record {}", record), kind.message);
    if (range_task_ != nullptr && reading.refusals.empty())
      range_task_->result.clashes[delivery.time] = fault.record;
    reading.refusals.push_back(placed(fault, std::get<0>(second)));
  }
}

}  // namespace varve::load
