#include "query/names.h"

#include <fmt/format.h>

#include "base/text.h"
#include "query/derived/derived.h"

namespace varve::query {
namespace {

Names::Entries::key_type key_of(const Entry& entry) {
  return {ascii_lower(entry.schema), ascii_lower(entry.name)};
}

Entry entry_of(const config::TableName& name, const config::Table* table, View view) {
  return {name.sql_schema(), name.sql_table().append(view_suffix(view)), table, view};
}

Entry entry_of(const Relation& relation) {
  return {.schema = relation.schema, .name = relation.name, .relation = &relation};
}

// A table or view of the user's own may be called t__changes. It then keeps that name.
bool gives_way(const Entry& entry) { return entry.view == View::Changes; }

}  // namespace

bool is_catalogue(std::string_view schema) {
  const std::string name = ascii_lower(schema.substr(schema.find(':') + 1));
  return name == "information_schema" || name == "pg_catalog";
}

Result<std::unique_ptr<Names>> Names::of(const config::Config& config,
                                         std::span<const Provider> providers) {
  std::unique_ptr<Names> names(new Names(config));
  const auto add = [&](const Entry& entry) -> Status {
    const auto [held, is_new] = names->entries_.emplace(key_of(entry), entry);
    if (is_new || gives_way(entry)) return {};
    if (gives_way(held->second)) return held->second = entry, Status();
    return fail(usage_error("bad-config",
                            fmt::format("two things take the name {} in SQL", entry.text()),
                            "rename one of them; in SQL `-` is `_` and case does not count")
                    .at(config.files.front().name));
  };
  for (const config::Table& table : config.tables) {
    for (const View view : kViews) TRY(add(entry_of(table.name, &table, view)));
  }
  for (const Provider& provider : providers) names->relations_.append_range(provider(config));
  for (const Relation& relation : names->relations_) TRY(add(entry_of(relation)));
  return names;
}

std::unique_ptr<Names> Names::at(table::Mark mark) const {
  std::unique_ptr<Names> then(new Names(config_));
  then->mark_ = std::move(mark);
  std::vector<std::pair<const table::Mark::Pin*, const config::Table*>> pins;
  for (const table::Mark::Pin& pin : then->mark_->pins) {
    const config::Table* table = config_.table_fed_by(pin.table.text());
    if (table == nullptr) continue;
    pins.emplace_back(&pin, table);
    then->pinned_.push_back(pin.applied_to(*table));
  }

  Entries& entries = then->entries_;
  const auto add = [&](const Entry& entry) { entries.emplace(key_of(entry), entry); };
  then->relations_.append_range(relations_of(then->mark_->views));
  then->relations_.append_range(vault_of(then->pinned_));
  for (const Relation& relation : then->relations_) add(entry_of(relation));
  for (const bool by_present_name : {false, true}) {
    for (const View view : kViews) {
      for (size_t i = 0; const auto& [pin, table] : pins) {
        Entry entry = entry_of(by_present_name ? table->name : pin->table, table, view);
        entry.pin = pin;
        entry.pinned = &then->pinned_[i++];
        add(entry);
      }
    }
  }

  Entries today = entries_;
  for (const config::View& view : config_.views)
    today.erase(key_of(entry_of(view.name, nullptr, View::Rows)));
  std::erase_if(today, [](const auto& one) {
    return one.second.table == nullptr && one.second.schema == "vault";
  });
  entries.merge(today);
  return then;
}

const Entry* Names::find(std::string_view schema, std::string_view name) const {
  const auto found = entries_.find({ascii_lower(schema), ascii_lower(name)});
  return found == entries_.end() ? nullptr : &found->second;
}

Result<Instant> Names::known_until(const Entry& entry, const table::Table& table) const {
  if (!mark_) return kForever;
  const table::Mark::Pin* pin = entry.pin != nullptr ? entry.pin : mark_->pin_on(table);
  if (pin == nullptr || pin->id.empty()) return kBeginning;
  if (table::has_pin(table, *pin)) return pin->last_load;
  return fail(storage_error(
      "mark-lost",
      fmt::format("the history of {} lacks the load of {}, which the mark {} pins",
                  pin->table.text(), format_instant(pin->last_load), in_quotes(mark_->name)),
      "it was dropped, or comes from a replica that was behind; restore a copy that has the load"));
}

}  // namespace varve::query
