#include "history/load/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "history/load/layouts.h"

namespace varve::history {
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

Result<FormerNames> former_names_in(store::ObjectReader& object, const std::string& file,
                                    const Grammar& grammar) {
  const auto loaded = grammar.former_names.find(file);
  if (loaded == grammar.former_names.end()) return FormerNames();
  const auto& [stamp, checksum, names] = loaded->second;
  const bool is_same = object.info().stamp == stamp || TRY(store::checksum_of(object)) == checksum;
  return is_same ? names : FormerNames();
}

// Salted with all that gives a record's bytes their meaning.
Hash128 salt_of(const Grammar& grammar, const Part& part, const OpenFile& file,
                formats::Conventions conventions) {
  // Raised whenever the same bytes come to be read otherwise, so that no cached index hides it.
  constexpr int kRulesVersion = 2;
  return hash128(fmt::format("{} {} {} {} {} {} {} {}", VARVE_VERSION, kRulesVersion,
                             conventions.decimal_comma, conventions.day_first, part.name.table,
                             grammar.table.load_options(), file.records->signature(),
                             json_text(file.former_names)));
}

}  // namespace

Result<OpenFile> DeliveryReader::open(const Part& part) {
  const auto type = formats::file_type(part.name.suffix);
  if (!type) {
    return fail(data_error("unknown-format",
                           "Varve reads no rows from a ." + part.name.suffix + " file",
                           "deliver CSV, TSV, JSON, JSON Lines or Parquet as the next version"));
  }
  auto [object, stream] = TRY(files_.open(part));
  FormerNames names = TRY(former_names_in(*object, part.file, grammar_));
  OpenFile file = TRY(open_file(std::move(object), *type, grammar_.options, std::move(stream)));
  file.former_names = std::move(names);
  return file;
}

FileOpener DeliveryReader::opener(const Part& part) {
  return [this, &part] { return open(part); };
}

Result<Reading> DeliveryReader::read(const Delivery& delivery, const Shape& shape, Parts parts,
                                     const KeyIndex* index, const Check& check) {
  TRY(Status(delivery.naming));
  Reading reading{.shape = shape};
  if (index != nullptr) reading.conventions = index->conventions;
  if (parts == Parts::Changed) reading.unseen = index->rows();

  // There is a step for each part, and a last one for the delivery as a whole.
  const auto take_step = [&](size_t step) -> Result<ReadOutcome> {
    if (step == delivery.parts.size()) return check ? check(reading) : ReadOutcome::Stands;
    const Part& part = delivery.parts[step];
    if (parts == Parts::New && part.loaded) return ReadOutcome::Stands;
    return read_part(part, delivery, index, reading).transform_error([&](Error error) {
      return as_refusal(std::move(error), part);
    });
  };
  for (size_t step = 0; step <= delivery.parts.size();) {
    switch (TRY(take_step(step))) {
      case ReadOutcome::Stands:
        ++step;
        break;
      case ReadOutcome::WrongConventions:
        break;
      case ReadOutcome::NeedsEveryRecord:
        reading = {.shape = shape, .conventions = reading.conventions};
        step = 0;
        break;
    }
  }
  return reading;
}

// Adds the part to the reading only if it stands.
Result<ReadOutcome> DeliveryReader::read_part(const Part& part, const Delivery& delivery,
                                              const KeyIndex* index, Reading& reading) {
  const OpenFile file = TRY(open(part));
  if (file.records->has_header()) {
    TRY(admit_columns(reading.shape, grammar_.table, part.name.table,
                      targets_of(file, grammar_.registry, {})));
  }
  FilePass pass{grammar_, reading.conventions, file_number(part.file)};
  if (index != nullptr) pass.salt = salt_of(grammar_, part, file, reading.conventions);
  pass.index = index;
  if (reading.unseen) pass.unseen = &*reading.unseen;
  pass.progress = progress_;
  FileRows rows = TRY(pass_over(file, pass));

  ReadOutcome outcome = TRY(judge_spelling(part, rows, reading));
  if (outcome != ReadOutcome::Stands) return outcome;
  // This comes first, since a key under its former name also makes records that lack one.
  TRY(Status(rows.names));
  TRY(judge_records(grammar_.table, opener(part), rows.bad_records));
  TRY(Status(rows.damage));
  outcome = TRY(judge_columns(part, file, rows, reading.shape));
  if (outcome != ReadOutcome::Stands) return outcome;

  reading.arena.adopt(std::move(rows.arena));
  if (reading.drafts.empty()) reading.drafts.swap(rows.drafts);
  reading.drafts.append(rows.drafts);
  reading.hits += rows.hits;
  reading.skipped += rows.skipped;
  reading.erased += rows.erased;
  if (rows.erased > 0) reading.files_with_erased.push_back(part.file);
  const std::string checksum = file.records->checksum();
  if (part.loaded && checksum == part.checksum) return ReadOutcome::Stands;

  reading.entries.push_back({LedgerEntry::Load, 0, delivery.time, part.file, file.info.size,
                             part.in_lake ? file.info.stamp : part.stamp, checksum, rows.records});
  const auto targets = targets_of(file, grammar_.registry, rows.first_records);
  // Without a header, a record that the index passed over may have any of the columns.
  const bool knows_columns = file.records->has_header() || rows.hits == 0;
  reading.entries.back().detail =
      load_detail(targets, knows_columns && columns_may_vary(grammar_.table, targets));
  TRY(note_faults(part, delivery.time, rows, reading));
  return ReadOutcome::Stands;
}

// Sets the reading's conventions to those that the file settles.
Result<ReadOutcome> DeliveryReader::judge_spelling(const Part& part, FileRows& rows,
                                                   Reading& reading) {
  const bool sees_whole_file = share_ == nullptr || share_->terms.evidence.contains(part.file);
  if (share_ != nullptr) {
    if (sees_whole_file) rows.evidence |= share_->terms.evidence.at(part.file);
    share_->findings.evidence[part.file] = rows.evidence;
  }
  if (!rows.damage || rows.stopped) return ReadOutcome::Stands;  // It is refused for another cause.

  const formats::Conventions settled = formats::conventions_of(rows.evidence, reading.conventions);
  if (std::exchange(reading.conventions, settled) != settled)
    return rows.hits > 0 ? ReadOutcome::NeedsEveryRecord : ReadOutcome::WrongConventions;
  const Status is_settled = formats::check_settled(rows.evidence);
  // The values that show why may be among those that the index passed over, or in other ranges.
  if (!is_settled && sees_whole_file) TRY(survey_file(grammar_, opener(part)));
  return is_settled.transform([] { return ReadOutcome::Stands; });
}

// Adds the columns of a file without a header, which only its records name, to the shape.
Result<ReadOutcome> DeliveryReader::judge_columns(const Part& part, const OpenFile& file,
                                                  const FileRows& rows, Shape& shape) {
  if (!file.records->has_header() && rows.records > rows.bad_records.size()) {
    const auto targets = targets_of(file, grammar_.registry, rows.first_records);
    Shape admitted = shape;
    const Status status = admit_columns(admitted, grammar_.table, part.name.table, targets);
    if (!status && rows.hits > 0) return ReadOutcome::NeedsEveryRecord;
    TRY(Status(status));
    shape = std::move(admitted);
  }
  TRY(grammar_.rules.check_columns(shape));
  return ReadOutcome::Stands;
}

// Lists the bad records and values that were let by.
Status DeliveryReader::note_faults(const Part& part, Instant time, FileRows& rows,
                                   Reading& reading) {
  reading.faults += rows.bad_records.size() + rows.nulled_count;
  if (const uint64_t unlisted = rows.nulled_count - rows.nulled_values.size(); unlisted > 0) {
    rows.nulled_values.push_back(
        {.error = data_error("bad-value", counted(unlisted, "more bad value") + " became NULL",
                             "check the column's type")});
  }
  for (auto* faults : {&rows.bad_records, &rows.nulled_values}) {
    if (!faults->empty()) TRY(find_lines(*TRY(open(part)).records, *faults));
    for (RecordFault& fault : *faults) {
      fault.error.file = part.file;
      reading.entries.push_back({.kind = LedgerEntry::Error,
                                 .valid_time = time,
                                 .file = part.file,
                                 .record = fault.record,
                                 .key = fault.key,
                                 .detail = json_text(error_to_json(fault.error))});
    }
  }
  return {};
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
    return std::tuple(file, part == delivery.parts.end() ? 0 : line_of(opener(*part), draft.record),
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
