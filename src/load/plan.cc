#include "load/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"

namespace varve::load {
namespace {

// What the ledger last said of one part.
struct Known {
  lake::FileName name;
  const table::LedgerEntry* entry;
  // These were withdrawn with it, and are its version under other suffixes.
  std::vector<Known> twins;
};

// All that is known of one delivery time.
struct DeliveryState {
  std::vector<Known> loaded;
  std::vector<Known> withdrawn;
  // These were withdrawn before the day loaded again, perhaps without them.
  std::vector<Known> once_withdrawn;
  // It has the files of each part's highest version.
  std::vector<std::vector<const lake::File*>> in_lake;
};

auto part_order(const lake::FileName& name) { return std::tie(name.day, name.table, name.time); }

// `known` is kept in order of part, since a day of streamed files can have thousands.
auto place_of(auto& known, const lake::FileName& name) {
  return std::ranges::partition_point(
      known, [&](const Known& other) { return part_order(other.name) < part_order(name); });
}

const Known* find_part(const std::vector<Known>& known, const lake::FileName& name) {
  const auto place = place_of(known, name);
  return place != known.end() && place->name.same_part(name) ? &*place : nullptr;
}

const Known* last_known(const DeliveryState& state, const lake::FileName& name) {
  return find_part(state.withdrawn.empty() ? state.loaded : state.withdrawn, name);
}

// Returns the higher version that keeps a file from counting, if the ledger knows of one.
const Known* outranking(const DeliveryState& state, const lake::FileName& name) {
  const Known* known = last_known(state, name);
  if (known == nullptr) known = find_part(state.once_withdrawn, name);
  return known != nullptr && name.version < known->name.version ? known : nullptr;
}

// Returns the part or the twin that is this file, or null.
const Known* find_file(const Known& part, const std::string& file) {
  if (part.entry->file == file) return &part;
  const auto twin =
      std::ranges::find_if(part.twins, [&](const Known& one) { return one.entry->file == file; });
  return twin != part.twins.end() ? &*twin : nullptr;
}

Error two_suffixes(const std::string& file, const std::string& twin) {
  return data_error("two-suffixes", "the same version is also there as " + twin + " (rule 6)",
                    "put the right one again as the next version, with `varve put`")
      .at(file);
}

void set_part(std::vector<Known>& known, Known part) {
  const auto place = place_of(known, part.name);
  if (place != known.end() && place->name.same_part(part.name)) {
    *place = std::move(part);
  } else {
    known.insert(place, std::move(part));
  }
}

constexpr auto kInPartOrder = [](const Part& a, const Part& b) {
  return part_order(a.name) < part_order(b.name);
};

// Puts the parts in order, of which the first `sorted` already are.
void sort_parts(std::vector<Part>& parts, size_t sorted) {
  const auto rest = parts.begin() + static_cast<std::ptrdiff_t>(sorted);
  std::sort(rest, parts.end(), kInPartOrder);
  std::inplace_merge(parts.begin(), rest, parts.end(), kInPartOrder);
}

Part part_in_lake(const lake::File& file) {
  return {file.object.key, file.name, file.object.size, file.object.stamp};
}

class Planner {
 public:
  Planner(const config::Table& table, const Decisions& decisions, const ChecksumOf& checksum_of)
      : table_(table), decisions_(decisions), checksum_of_(checksum_of) {}

  Result<Plan> plan(std::span<const lake::File> files,
                    std::span<const table::LedgerEntry> ledger) && {
    for (const table::LedgerEntry& entry : ledger) TRY(remember(entry));
    files_ = files;
    for (auto& part : lake::highest_versions(files)) {
      state_of(part.front()->name).in_lake.push_back(std::move(part));
    }
    for (const auto& [time, state] : states_) {
      if (!state.loaded.empty()) plan_.loaded.push_back(time);
      TRY(consider(time, state));
      note_standing(time, state);
      note_outranked(state);
    }
    std::ranges::sort(plan_.loaded_by);
    for (const auto* days : {&decisions_.accept, &decisions_.withdraw}) {
      for (const Day day : *days) TRY(check_exists(day));
    }
    return std::move(plan_);
  }

  Result<std::vector<std::string>> outranked(std::span<const lake::File> files,
                                             std::span<const table::LedgerEntry> ledger) && {
    for (const table::LedgerEntry& entry : ledger) TRY(remember(entry));
    std::vector<std::string> keys;
    for (const lake::File& file : files) {
      if (outranking(state_of(file.name), file.name) != nullptr) keys.push_back(file.object.key);
    }
    return keys;
  }

 private:
  [[nodiscard]] bool may_unsay() const {
    return decisions_.rebuild || !decisions_.withdraw.empty();
  }

  void note_standing(Instant time, const DeliveryState& state) {
    if (plan_.pending.empty() || plan_.pending.back().time != time) {
      for (const Known& known : state.loaded) plan_.loaded_by.push_back(known.entry->system_time);
    }
    if (!may_unsay() && table_.guards.empty()) return;
    if (!state.withdrawn.empty()) plan_.withdrawn.insert(time);
    if (!state.loaded.empty()) plan_.standing[time] = {time, loaded_parts(state)};
  }

  // Such a file is the highest of its part in the lake, so nothing there shows why it does not
  // load.
  void note_outranked(const DeliveryState& state) {
    for (const auto& versions : state.in_lake) {
      const lake::File& file = *versions.front();
      const Known* higher = outranking(state, file.name);
      if (higher == nullptr) continue;
      plan_.notices.push_back(fmt::format(
          "{} does not count, since the higher {} was {} and has left the lake (rule 6); remove it "
          "or, if it is the right one, add it with `varve put FILE {} --date {}{}`",
          file.object.key, higher->entry->file,
          higher->entry->kind == table::LedgerEntry::Load ? "loaded" : "withdrawn",
          file.name.table_name(), format_day(file.name.day),
          file.name.time ? " --time " + lake::format_time_specifier(*file.name.time) : ""));
    }
  }

  DeliveryState& state_of(const lake::FileName& name) {
    return states_.try_emplace(states_.end(), delivery_time(table_.semantics, name))->second;
  }

  Status remember(const table::LedgerEntry& entry) {
    if (entry.kind == table::LedgerEntry::Archive) archives_[entry.file] = entry.detail;
    if (entry.kind == table::LedgerEntry::Reset) {
      for (auto& [time, state] : states_) state.loaded.clear();
    }
    if (entry.kind != table::LedgerEntry::Load && entry.kind != table::LedgerEntry::Withdraw)
      return {};
    Known part{TRY(lake::FileName::parse(entry.file)), &entry};
    DeliveryState& state = state_of(part.name);
    const bool is_load = entry.kind == table::LedgerEntry::Load;
    if (is_load && may_unsay())
      plan_.delivery_of[entry.file] = delivery_time(table_.semantics, part.name);
    if (is_load) {
      for (Known& known : state.withdrawn) set_part(state.once_withdrawn, std::move(known));
    } else if (const Known* other = find_part(state.withdrawn, part.name);
               other != nullptr && other->entry->system_time == entry.system_time) {
      part.twins = other->twins;
      part.twins.push_back({other->name, other->entry});
    }
    (is_load ? state.withdrawn : state.loaded).clear();
    set_part(is_load ? state.loaded : state.withdrawn, std::move(part));
    return {};
  }

  // Tells whether the lake's file changes nothing of what is known of its part.
  Result<bool> adds_nothing(const lake::File& file, const Known& known) {
    const table::LedgerEntry& entry = *known.entry;
    if (file.object.key != entry.file || file.object.size != entry.size) return false;
    return file.object.stamp == entry.stamp || TRY(checksum_of_(file.object)) == entry.checksum;
  }

  Result<bool> has_news(const DeliveryState& state, bool is_to_withdraw) {
    for (const auto& versions : state.in_lake) {
      if (outranking(state, versions.front()->name) != nullptr) continue;
      const Known* part = last_known(state, versions.front()->name);
      if (part == nullptr) return true;
      size_t recorded = 0;
      for (const lake::File* file : versions) {
        const Known* known = find_file(*part, file->object.key);
        if (known == nullptr) continue;
        if (!TRY(adds_nothing(*file, *known))) return true;
        ++recorded;
      }
      // A ledger may have only one of two suffixes that were withdrawn together.
      const bool one_will_do = !state.withdrawn.empty() && !is_to_withdraw;
      if (recorded < (one_will_do ? 1 : versions.size())) return true;
    }
    return false;
  }

  static bool is_on(const DeliveryState& state, Day day) {
    const auto known_on = [day](const Known& known) { return known.name.day == day; };
    return std::ranges::any_of(state.loaded, known_on) ||
           std::ranges::any_of(state.withdrawn, known_on) ||
           std::ranges::any_of(state.in_lake, [day](auto& v) { return v[0]->name.day == day; });
  }

  Status check_exists(Day day) const {
    for (const auto& [time, state] : states_) {
      if (is_on(state, day)) return {};
    }
    return fail(
        usage_error("no-such-delivery",
                    fmt::format("{} has no files on {}", table_.name.text(), format_day(day)),
                    "`varve ls` shows the days that have files"));
  }

  Part part_in_history(const Known& known) {
    if (lake_keys_.empty()) {
      for (const lake::File& file : files_) lake_keys_.insert(file.object.key);
    }
    const table::LedgerEntry& entry = *known.entry;
    const auto archive = archives_.find(entry.file);
    return {entry.file,
            known.name,
            entry.size,
            entry.stamp,
            entry.checksum,
            true,
            lake_keys_.contains(entry.file),
            archive != archives_.end() ? std::string(archive->second) : ""};
  }

  std::vector<Part> loaded_parts(const DeliveryState& state) {
    std::vector<Part> parts;
    parts.reserve(state.loaded.size());
    for (const Known& known : state.loaded) parts.push_back(part_in_history(known));
    return parts;
  }

  // A withdrawn day comes back with all of its parts, also those that have been archived. The
  // delivery's parts are in order, and stay so.
  void add_archived_parts(const DeliveryState& state, Delivery& delivery) {
    std::vector<Part>& parts = delivery.parts;
    const size_t in_lake = parts.size();
    for (const Known& known : state.withdrawn) {
      std::vector<const Known*> archived = {&known};
      for (const Known& twin : known.twins) archived.push_back(&twin);
      std::erase_if(archived,
                    [&](const Known* one) { return !archives_.contains(one->entry->file); });
      if (archived.empty()) continue;
      Part part = part_in_history(*archived.front());
      part.loaded = false;
      if (std::ranges::binary_search(std::span(parts).first(in_lake), part, kInPartOrder)) continue;
      if (archived.size() > 1)
        delivery.naming = fail(two_suffixes(part.file, archived[1]->entry->file));
      for (const Known* twin : archived | std::views::drop(1))
        delivery.twins.push_back(part_in_history(*twin));
      parts.push_back(std::move(part));
    }
    sort_parts(parts, in_lake);
  }

  Result<Delivery> assemble(Instant time, const DeliveryState& state) {
    Delivery delivery{.time = time, .before = loaded_parts(state)};
    delivery.parts.reserve(delivery.before.size() + state.in_lake.size());
    delivery.parts.append_range(delivery.before);
    for (const auto& versions : state.in_lake) {
      const lake::File& file = *versions.front();
      if (outranking(state, file.name) != nullptr) continue;
      const Known* loaded = find_part(state.loaded, file.name);
      if (versions.size() > 1)
        delivery.naming = fail(two_suffixes(file.object.key, versions[1]->object.key));
      for (const lake::File* twin : versions | std::views::drop(1))
        delivery.twins.push_back(part_in_lake(*twin));
      if (loaded == nullptr) {
        delivery.parts.push_back(part_in_lake(file));
      } else if (!TRY(adds_nothing(file, *loaded))) {
        delivery.parts[loaded - state.loaded.data()] = part_in_lake(file);
        if (file.object.key == loaded->entry->file) warn_overwritten(file.object.key);
      }
    }
    sort_parts(delivery.parts, delivery.before.size());
    add_archived_parts(state, delivery);
    return delivery;
  }

  void warn_overwritten(const std::string& file) {
    plan_.warnings.push_back(
        data_error("file-overwritten",
                   "its bytes changed after it was loaded (rule 5); taken as a correction",
                   "add a correction as the next version, so that the old file is kept")
            .at(file));
  }

  Status consider(Instant time, const DeliveryState& state) {
    const auto decided = [&](const std::vector<Day>& days) {
      return std::ranges::any_of(days, [&](Day day) { return is_on(state, day); });
    };
    const bool accepted = decided(decisions_.accept), withdrawn = decided(decisions_.withdraw);
    const bool must_revisit = !state.loaded.empty() && (withdrawn || decisions_.rebuild);
    if (!accepted && !must_revisit && !TRY(has_news(state, withdrawn))) return {};

    Delivery delivery = TRY(assemble(time, state));
    delivery.accepted = accepted;
    delivery.withdrawn = withdrawn;
    if (delivery.parts.empty()) return {};
    delivery.needed_accepting = delivery.parts.size() < table_.parts || !state.withdrawn.empty();
    if (delivery.parts.size() < table_.parts && !accepted && !withdrawn && !must_revisit) {
      plan_.notices.push_back(fmt::format("{}@{} has {} of its {} parts, and waits (rule 7)",
                                          table_.name.text(), format_moment(time),
                                          delivery.parts.size(), table_.parts));
      return {};
    }
    plan_.pending.push_back(std::move(delivery));
    return {};
  }

  const config::Table& table_;
  const Decisions& decisions_;
  const ChecksumOf& checksum_of_;
  std::span<const lake::File> files_;
  std::unordered_set<std::string_view> lake_keys_;
  std::unordered_map<std::string_view, std::string_view> archives_;
  std::map<Instant, DeliveryState> states_;
  Plan plan_;
};

}  // namespace

std::vector<std::string> Delivery::replaced() const {
  auto kept =
      parts | std::views::filter([&](const Part& part) { return part.loaded && !withdrawn; });
  std::vector<std::string> files;
  for (auto next = kept.begin(); const Part& part : before) {
    if (next != kept.end() && next->file == part.file) {
      ++next;
    } else {
      files.push_back(part.file);
    }
  }
  return files;
}

Instant delivery_time(const config::TableSemantics& semantics, const lake::FileName& name) {
  return semantics.timed_deliveries && name.time ? *name.time : start_of(name.day);
}

Result<Plan> plan_load(const config::Table& table, std::span<const lake::File> files,
                       std::span<const table::LedgerEntry> ledger, const Decisions& decisions,
                       const ChecksumOf& checksum_of) {
  return Planner(table, decisions, checksum_of).plan(files, ledger);
}

Result<std::vector<std::string>> outranked_files(const config::Table& table,
                                                 std::span<const lake::File> files,
                                                 std::span<const table::LedgerEntry> ledger) {
  return Planner(table, {}, {}).outranked(files, ledger);
}

}  // namespace varve::load
