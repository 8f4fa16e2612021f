// Removing old entries frees their numbers, so a process that has fallen behind could write or read
// an entry that never counted. Entries are removed only after a snapshot that covers them is
// there. So each read and write is followed by a look at the snapshots, which have the last word.
#include "tasks/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "tasks/entry.h"

namespace varve::tasks {
namespace {

constexpr std::string_view kLog = "log/";
constexpr std::string_view kSnapshots = "snapshots/";
constexpr size_t kDigits = 20;

// A snapshot is due once the entries since the last outweigh it, within these bounds.
constexpr uint64_t kFewestEntries = 32;
constexpr uint64_t kMostEntries = 1024;

constexpr size_t kWritersKept = 1024;

// Returns 0 for a file that is no entry or snapshot.
uint64_t number_of(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (name.size() < kDigits || name.substr(kDigits) != ".json") return 0;
  return parse_integer(name.substr(0, kDigits)).value_or(0);
}

std::string key_in(std::string_view ledger, std::string_view folder, uint64_t number) {
  return fmt::format("{}{}{:0{}}.json", ledger, folder, number, kDigits);
}

}  // namespace

Result<uint64_t> LedgerCopy::put_in(store::ObjectStore& history) const {
  const std::string folder = fmt::format("{}{}/", kLedgersFolder, dataset);
  const std::vector<store::ObjectInfo> held = TRY(history.list(folder, ""));
  uint64_t last = 0;
  for (const store::ObjectInfo& object : held) last = std::max(last, number_of(object.key));
  if (last >= position) return last;
  TRY(history.put(key_in(folder, kSnapshots, position), text, store::WriteMode::Replace));
  for (const store::ObjectInfo& object : held) TRY(history.remove(object.key));
  return last;
}

Ledger::Ledger(store::ObjectStore& history, std::string folder)
    : history_(&history), folder_(std::move(folder)), writer_(random_uuid()) {}

Result<Ledger> Ledger::open(store::ObjectStore& history, std::string_view dataset) {
  return open_folder(history, fmt::format("{}{}/", kLedgersFolder, dataset));
}

Result<Ledger> Ledger::open_folder(store::ObjectStore& history, std::string folder) {
  Ledger ledger(history, std::move(folder));
  // Stopping short at a gap would land again all that came after it.
  uint64_t last = 0;
  for (const auto& object : TRY(history.list(ledger.folder_, "")))
    last = std::max(last, number_of(object.key));
  TRY(ledger.refresh());
  if (ledger.position_ >= last) return ledger;
  return fail(damaged_ledger("an entry is missing")
                  .at(history.url(ledger.key(kLog, ledger.position_ + 1))));
}

Result<std::vector<std::string>> Ledger::datasets(store::ObjectStore& history) {
  std::vector<std::string> names;
  for (const store::ObjectInfo& object : TRY(history.list(kLedgersFolder, ""))) {
    const std::string_view name = split(object.key, '/')[2];
    if (number_of(object.key) != 0 && (names.empty() || names.back() != name))
      names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::optional<size_t> Ledger::find(std::string_view id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::string Ledger::note(std::string_view name) const {
  const auto found = notes_.find(name);
  return found == notes_.end() ? "" : found->second;
}

std::string Ledger::key(std::string_view folder, uint64_t number) const {
  return key_in(folder_, folder, number);
}

std::string Ledger::text() const { return encode_snapshot(tasks_, notes_, writers_); }

Result<uint64_t> Ledger::newest_snapshot() {
  uint64_t newest = 0;
  for (const auto& object : TRY(history_->list(folder_ + std::string(kSnapshots), "")))
    newest = std::max(newest, number_of(object.key));
  return newest;
}

Status Ledger::refresh() {
  for (uint64_t trusted = position_;;) {
    const Status read = read_entries();
    const uint64_t newest = TRY(newest_snapshot());
    if (newest <= trusted) return read;
    TRY(load_snapshot(newest, trusted));
  }
}

Status Ledger::read_entries() {
  while (const auto text = TRY(history_->get_if_present(key(kLog, position_ + 1)))) {
    TRY(read_entry(key(kLog, position_ + 1), *text));
    logged_bytes_ += text->size();
    ++position_;
  }
  return {};
}

// Moves `trusted` on to the snapshot, unless a newer one has just replaced it.
Status Ledger::load_snapshot(uint64_t number, uint64_t& trusted) {
  const auto text = TRY(history_->get_if_present(key(kSnapshots, number)));
  if (!text) return {};
  numbers_.clear();
  tasks_.clear();
  notes_.clear();
  writers_.clear();
  position_ = 0;
  TRY(read_entry(key(kSnapshots, number), *text));
  trusted = position_ = snapshot_ = number;
  snapshot_bytes_ = text->size();
  logged_bytes_ = 0;
  return {};
}

Status Ledger::read_entry(const std::string& key, std::string_view text) {
  Result<Entry> entry = decode_entry(text);
  if (!entry) return fail(std::move(entry).error().at(history_->url(key)));
  for (const auto& [number, progress] : entry->change.updated) {
    if (number >= tasks_.size())
      return fail(damaged_ledger("it names a task that was never added").at(history_->url(key)));
  }
  for (const auto& [writer, last] : entry->writers) writers_[writer] = last;
  apply(std::move(entry->change));
  return {};
}

void Ledger::apply(Change change) {
  for (Task& task : change.added) {
    tasks_.push_back(std::move(task));
    numbers_.emplace(tasks_.back().id, tasks_.size() - 1);
  }
  for (auto& [number, progress] : change.updated)
    static_cast<Progress&>(tasks_[number]) = std::move(progress);
  for (auto& [name, value] : change.notes) {
    if (value.empty()) {
      notes_.erase(name);
    } else {
      notes_[name] = std::move(value);
    }
  }
}

Status Ledger::commit(const std::function<Result<Change>()>& make) {
  for (bool written = false; !written;) {
    Change change = TRY(make());
    if (change.empty()) return {};
    written = TRY(append(std::move(change))) == Append::Written;
  }
  const uint64_t entries = position_ - snapshot_;
  const bool due =
      entries >= kMostEntries || (entries >= kFewestEntries && logged_bytes_ >= snapshot_bytes_);
  return due ? compact() : Status();
}

Result<Ledger::Append> Ledger::append(Change change) {
  const uint64_t number = position_ + 1;
  const std::string text = encode_entry(change, {{writer_, number}});
  const Status put = history_->put(key(kLog, number), text, store::WriteMode::Create);
  if (put && TRY(newest_snapshot()) < number) {
    apply(std::move(change));
    writers_[writer_] = position_ = number;
    logged_bytes_ += text.size();
    return Append::Written;
  }
  const bool may_be_taken =
      put || put.error().kind == ErrorKind::Conflict || put.error().kind == ErrorKind::Unknown;
  if (may_be_taken) TRY(refresh());
  if (position_ < number) TRY(Status(put));
  const auto mine = writers_.find(writer_);
  return mine != writers_.end() && mine->second == number ? Append::Written : Append::NumberTaken;
}

Status Ledger::compact() {
  while (writers_.size() > kWritersKept)
    writers_.erase(std::ranges::min_element(writers_, {}, &Writers::value_type::second));
  const std::string snapshot = text();
  TRY(history_->put(key(kSnapshots, position_), snapshot, store::WriteMode::Replace));
  snapshot_ = position_;
  snapshot_bytes_ = snapshot.size();
  logged_bytes_ = 0;
  for (const store::ObjectInfo& object : TRY(history_->list(folder_, ""))) {
    const uint64_t number = number_of(object.key);
    if (number != 0 && number <= snapshot_ && object.key != key(kSnapshots, snapshot_))
      TRY(history_->remove(object.key));
  }
  return {};
}

}  // namespace varve::tasks
