#include "ingest/row_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/origin.h"
#include "base/text.h"
#include "formats/limits.h"
#include "load/columns.h"

namespace varve::ingest {
namespace {

using formats::Field;

// This much of the limit on a record's size is left for the origin.
constexpr size_t kOriginRoom = size_t{64} << 10;

bool is_origin(std::string_view name) { return origin::is_column(fold_name(name)); }

}  // namespace

RowCheck::RowCheck(const config::Table* table) : table_(table) {
  if (table == nullptr) return;
  // The row is inside its envelope, where only a load looks.
  if (table->semantics.is_debezium) return;
  // An origin is added to each record later.
  for (const std::string& name : table->semantics.key) {
    if (!is_origin(name)) watch(name).is_key = true;
  }
  for (const std::string& name : table->vital_columns()) {
    if (!is_origin(name)) watch(name).orders = true;
  }
  for (const auto& [name, aliases] : table->aliases) watch(name);
}

RowCheck::Watched& RowCheck::watch(const std::string& name) {
  for (Watched& column : watched_) {
    if (fold_name(column.name) == fold_name(name)) return column;
  }
  watched_.emplace_back(name).is_derived = table_->is_derived(name);
  return watched_.back();
}

const RowCheck::Role& RowCheck::role(uint32_t column, const Speller* speller) {
  while (roles_.size() <= column) {
    const std::string& name = splitter_.name(roles_.size());
    Role& role = roles_.emplace_back(is_origin(name));
    if (table_ == nullptr || role.is_origin) continue;
    if (speller != nullptr) role.respelled_as = speller->rules().target_of(name);
    if (role.respelled_as && role.respelled_as->column.type == Type{} &&
        table_->reading.null_values.empty())
      role.respelled_as.reset();
    const std::string folded = fold_name(table_->resolve_alias(name));
    if (std::ranges::contains(table_->semantics.exclude, folded, fold_name)) continue;
    role.is_reserved = load::is_reserved(folded, *table_);
    for (size_t i = 0; i < watched_.size(); ++i) {
      if (fold_name(watched_[i].name) == folded) role.watched = i;
    }
  }
  return roles_[column];
}

Status RowCheck::check_filled() const {
  // The record may be one for skip_rows to leave out.
  if (table_ == nullptr || !table_->skip_rows.empty()) return {};
  const std::vector<std::string>& key = table_->semantics.key;
  size_t empty_keys = 0;
  for (const Watched& column : watched_) {
    if (column.filled) continue;
    // A truncate needs no key.
    if (column.is_key && ++empty_keys == key.size() && !table_->semantics.may_truncate()) {
      return fail(data_error("null-key", fmt::format("the key ({}) is empty", join(key)),
                             "give the record a key"));
    }
    if (column.orders) {
      return fail(data_error("null-time", in_quotes(column.name) + " is empty",
                             "every record needs it, to take its place in time"));
    }
  }
  return {};
}

// Leaves the fields in `fields_`, and says whether any has changed.
bool RowCheck::respell(std::span<const Field> fields, Speller* speller) {
  fields_.assign_range(fields);
  if (speller == nullptr) return false;
  texts_.resize(std::max(texts_.size(), fields.size()));
  bool changed = false;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<load::Target>& target = role(fields[i].column, speller).respelled_as;
    const std::optional<Field> own = target ? speller->respell(*target, fields[i]) : std::nullopt;
    if (!own) continue;
    fields_[i] = {texts_[i] = own->text, own->column, own->kind};
    changed = true;
  }
  return changed;
}

Result<std::string_view> RowCheck::admit(std::string_view record, Speller* speller) {
  if (record.size() > formats::kMaxRecordBytes - kOriginRoom)
    return fail(formats::record_too_large());
  record = trim(record);
  const bool is_respelled = respell(TRY(splitter_.split(record)), speller);

  for (Watched& column : watched_) column.present = column.filled = false;
  bool as_it_is =
      !is_respelled && record.starts_with('{') && !record.contains('\n') && !record.contains('\r');
  for (const Field& field : fields_) {
    const Role& semantics = role(field.column, speller);
    as_it_is &= !semantics.is_origin;
    if (semantics.is_reserved) {
      return fail(
          data_error("reserved-column",
                     "Varve has its own column named " + in_quotes(splitter_.name(field.column)),
                     "rename it with the table's 'aliases', or leave it out with 'exclude'"));
    }
    if (!semantics.watched) continue;
    Watched& column = watched_[*semantics.watched];
    if (std::exchange(column.present, true)) return fail(formats::repeated_column(column.name));
    column.filled = field.kind != Field::Null;
  }
  // A stream's record gets its derived values only when it is loaded.
  for (Watched& column : watched_) column.filled |= column.is_derived && speller == nullptr;
  TRY(check_filled());

  const auto is_missing = [](const Watched& column) {
    return (column.is_key || column.orders) && !column.present;
  };
  if (as_it_is && std::ranges::none_of(watched_, is_missing)) return record;
  rebuilt_.clear();
  for (const Field& field : fields_) {
    if (!roles_[field.column].is_origin) rebuilt_.add_field(splitter_.name(field.column), field);
  }
  for (const Watched& column : watched_) {
    if (is_missing(column)) rebuilt_.add(column.name, "null");
  }
  return rebuilt_.object();
}

}  // namespace varve::ingest
