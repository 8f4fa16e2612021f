#include "table/ledger.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::table {
namespace {

// These are in the order of LedgerEntry::Kind.
constexpr std::array<std::string_view, 12> kKinds = {"commit",  "load",  "accept", "withdraw",
                                                     "error",   "reset", "erase",  "archive",
                                                     "horizon", "lift",  "guard",  "silent"};

enum { kEntry, kSystem, kValid, kFile, kSize, kStamp, kChecksum, kRecord, kHigh, kLow, kDetail };

std::vector<delta::ParquetColumn> ledger_columns() {
  return {{"entry", {Type::Text}},           {"system_from", {Type::Timestamp}},
          {"valid_from", {Type::Timestamp}}, {"file", {Type::Text}},
          {"size", {Type::Bigint}},          {"stamp", {Type::Text}},
          {"checksum", {Type::Text}},        {"record", {Type::Bigint}},
          {"key_high", {Type::Bigint}},      {"key_low", {Type::Bigint}},
          {"detail", {Type::Text}}};
}

void push_entry(std::vector<delta::Vector>& batch, const LedgerEntry& entry) {
  const auto push = [&](size_t column, bool present, std::string_view cell) {
    present ? batch[column].push(cell) : batch[column].push_null();
  };
  const bool of_file = !entry.checksum.empty(), has_key = entry.key != Hash128{};
  push(kEntry, true, kKinds[entry.kind]);
  push(kSystem, true, bytes_of(entry.system_time));
  push(kValid, entry.valid_time != kForever, bytes_of(entry.valid_time));
  push(kFile, !entry.file.empty(), entry.file);
  push(kSize, of_file, bytes_of(entry.size));
  push(kStamp, of_file, entry.stamp);
  push(kChecksum, of_file, entry.checksum);
  push(kRecord, entry.kind == LedgerEntry::Load || entry.record != 0, bytes_of(entry.record));
  push(kHigh, has_key, bytes_of(entry.key.high));
  push(kLow, has_key, bytes_of(entry.key.low));
  push(kDetail, !entry.detail.empty(), entry.detail);
}

Result<LedgerEntry> entry_at(const std::vector<delta::Vector>& batch, size_t row) {
  const auto text = [&](size_t column) { return std::string(batch[column].cell(row)); };
  const auto number = [&](size_t column) { return cell_as<uint64_t>(batch[column].cell(row)); };
  const auto* kind = std::ranges::find(kKinds, batch[kEntry].cell(row));
  if (kind == kKinds.end()) {
    return fail(storage_error("damaged-file", "unknown ledger entry " + in_quotes(text(kEntry)),
                              "run `varve verify`"));
  }
  return LedgerEntry{.kind = static_cast<LedgerEntry::Kind>(kind - kKinds.begin()),
                     .system_time = batch[kSystem].int64_or(row, 0),
                     .valid_time = batch[kValid].int64_or(row, kForever),
                     .file = text(kFile),
                     .size = number(kSize),
                     .stamp = text(kStamp),
                     .checksum = text(kChecksum),
                     .record = number(kRecord),
                     .key = {number(kHigh), number(kLow)},
                     .detail = text(kDetail)};
}

}  // namespace

std::string CommitDetail::to_json() const {
  Json json = {{"operation", operation}, {"run", run},           {"user", user},
               {"reason", reason},       {"replayed", replayed}, {"inserted", inserted},
               {"updated", updated},     {"deleted", deleted}};
  if (!restated.empty()) json["restated"] = restated;
  json["options"] = parse_json(options).value_or(Json::object());
  return json_text(json);
}

Result<CommitDetail> CommitDetail::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) {
    return CommitDetail{json.at("operation"),
                        json.at("run"),
                        json.at("user"),
                        json.at("reason"),
                        json.at("replayed"),
                        json.at("inserted"),
                        json.at("updated"),
                        json.at("deleted"),
                        json_text(json.at("options")),
                        json.value("restated", std::vector<Instant>())};
  });
}

std::string GuardResult::to_json() const {
  return json_text({{"name", name}, {"passed", passed}, {"warned", warned}});
}

Result<GuardResult> GuardResult::from_json(std::string_view text) {
  return read_json(text, [](const Json& json) {
    return GuardResult{json.at("name"), json.at("passed"), json.at("warned")};
  });
}

std::string current_user() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &entry, text.data(), text.size(), &found);
  return found != nullptr ? found->pw_name : "uid " + std::to_string(geteuid());
}

Result<std::vector<LedgerEntry>> read_ledger_file(const Table& table, const delta::DataFile& file) {
  const auto reader =
      TRY(delta::ParquetReader::open(TRY(table.store().open(table.key(file.path)))));
  const auto columns = ledger_columns();
  std::vector<delta::Vector> batch = delta::vectors_for(columns);
  std::vector<LedgerEntry> entries;
  entries.reserve(file.rows);
  for (size_t group = 0; group < reader.group_count(); ++group) {
    for (size_t i = 0; i < columns.size(); ++i) TRY(reader.read(group, columns[i], batch[i]));
    for (size_t row = 0; row < reader.group_rows(group); ++row) {
      entries.push_back(TRY(entry_at(batch, row)));
    }
  }
  return entries;
}

Result<std::vector<LedgerEntry>> read_ledger(const Table& table) {
  const std::vector<delta::DataFile> files = table.files({Content::Ledger});
  std::vector<std::vector<LedgerEntry>> parts(files.size());
  TRY(parallel_for(files.size(), [&](size_t i) -> Status {
    parts[i] = TRY(read_ledger_file(table, files[i]));
    return {};
  }));
  std::erase_if(parts, [](const auto& part) { return part.empty(); });
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.front().system_time; });

  std::vector<LedgerEntry> entries;
  for (auto& part : parts) {
    if (entries.empty()) entries.swap(part);
    std::ranges::move(part, std::back_inserter(entries));
  }
  if (!std::ranges::is_sorted(entries, {}, &LedgerEntry::system_time)) {
    std::ranges::stable_sort(entries, {}, &LedgerEntry::system_time);
  }
  return entries;
}

Result<delta::DataFile> write_ledger(const Table& table, std::span<const LedgerEntry> entries) {
  delta::DataFile file = new_data_file(Content::Ledger);
  const auto columns = ledger_columns();
  std::vector<delta::Vector> batch = delta::vectors_for(columns);
  for (const LedgerEntry& entry : entries) push_entry(batch, entry);
  delta::ParquetWriter writer(TRY(table.create(file)), columns);
  TRY(writer.write(batch));
  return completed(std::move(file), TRY(writer.finish()));
}

Result<delta::DataFile> write_ledger_of_load(const Table& table, const CommitDetail& detail,
                                             std::vector<LedgerEntry> entries,
                                             Instant system_time) {
  entries.insert(entries.begin(), {.kind = LedgerEntry::Commit, .detail = detail.to_json()});
  for (LedgerEntry& entry : entries) entry.system_time = system_time;
  return write_ledger(table, entries);
}

}  // namespace varve::table
