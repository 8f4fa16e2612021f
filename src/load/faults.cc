#include "load/faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "formats/records.h"

namespace varve::load {
namespace {

// Orders the errors of one file. Where there are no lines, each message starts with its record's
// number.
auto place_in_file(const Error& error) {
  return std::tuple(error.line, error.line == 0 ? error.message.find(':') : 0,
                    std::string_view(error.message));
}

}  // namespace

void FileFaults::add(FileFaults others) {
  const auto merge = [](std::vector<RecordFault>& own, std::vector<RecordFault>& more) {
    std::ranges::move(more, std::back_inserter(own));
    std::ranges::stable_sort(own, {}, &RecordFault::record);
  };
  merge(bad_records, others.bad_records);
  merge(nulled_values, others.nulled_values);
  if (nulled_values.size() > kMaxNulledValues) nulled_values.resize(kMaxNulledValues);
  nulled_count += others.nulled_count;
}

std::vector<table::LedgerEntry> FileFaults::entries(const std::string& file, Instant time) const {
  std::vector<table::LedgerEntry> listed;
  const auto list = [&](RecordFault fault) {
    fault.error.file = file;
    listed.push_back({.kind = table::LedgerEntry::Error,
                      .valid_time = time,
                      .file = file,
                      .record = fault.record,
                      .key = fault.key,
                      .detail = json_text(error_to_json(fault.error))});
  };
  std::ranges::for_each(bad_records, list);
  std::ranges::for_each(nulled_values, list);
  if (const uint64_t unlisted = nulled_count - nulled_values.size(); unlisted > 0) {
    list({.error = data_error("bad-value", counted(unlisted, "more bad value") + " became NULL",
                              "check the column's type")});
  }
  return listed;
}

// A snapshot's record that is let by keeps its key from being deleted, so that must be known.
bool is_fatal(const config::Table& table, const RecordFault& fault) {
  return fault.error.code == formats::kUnclearHeader ||
         (table.semantics.mode == config::Mode::Snapshot && fault.key == Hash128{});
}

Error placed(const RecordFault& fault, const std::string& file) {
  Error error = fault.error;
  error.file = file;
  if (error.line == 0) error.message.insert(0, fmt::format("record {}: ", fault.record));
  return error;
}

std::vector<Error> further_faults(const Error& first, std::vector<Error> all) {
  std::ranges::sort(all, {}, [](const Error& error) {
    const bool is_clash = error.code == "repeated-key" || error.code == "tied-changes";
    return std::tuple(is_clash, std::string_view(error.file), place_in_file(error));
  });
  // The fault that refuses a file may have a remark after its message.
  const auto is_same = [](const Error& a, const Error& b) {
    return a.file == b.file && a.line == b.line && b.message.starts_with(a.message);
  };
  all.erase(std::ranges::unique(all, is_same).begin(), all.end());
  std::erase_if(all, [&](const Error& error) { return is_same(error, first); });
  all.resize(std::min(all.size(), kMostFaults - 1));
  return all;
}

std::vector<Error> first_of_each(std::vector<Error> warnings) {
  const auto kind_of = [](const Error& error) { return std::tie(error.file, error.code); };
  std::ranges::sort(warnings, {}, [&](const Error& error) {
    return std::tuple(kind_of(error), place_in_file(error));
  });
  warnings.erase(std::ranges::unique(warnings, {}, kind_of).begin(), warnings.end());
  return warnings;
}

// The limit is for each file as it was delivered, and `ingest` lands the records of many in one.
Status judge_records(const config::Table& table, std::span<const RecordFault> bad_records,
                     const std::function<uint64_t(const RecordFault&)>& line_of) {
  const uint64_t limit = table.max_bad_records;
  std::map<uint64_t, uint64_t> counts;
  for (const RecordFault& fault : bad_records) ++counts[fault.source];
  const auto first = std::ranges::find_if(bad_records, [&](const RecordFault& one) {
    return counts[one.source] > limit || is_fatal(table, one);
  });
  if (first == bad_records.end()) return {};
  RecordFault fault = *first;
  fault.error.line = line_of(fault);
  Error error = placed(fault, "");
  if (limit > 0 && error.code != formats::kUnclearHeader) {
    error.message +=
        counts[fault.source] > limit
            ? fmt::format("; the file has more than the {} that max_bad_records allows",
                          counted(limit, "bad record"))
            : "; it cannot be let by, since its key is in doubt or it may hide other records, so "
              "no one can tell which rows are absent";
  }
  return fail(error);
}

}  // namespace varve::load
