#include "table/entity.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "formats/values/parser.h"

namespace varve::table {
namespace {

Error bad_key(std::string message, std::string hint) {
  return usage_error("bad-key", std::move(message), std::move(hint));
}

// Returns the columns that identify an entity: the key's, or for a table with no key those that
// were given.
Result<std::vector<Column>> identifying(const SchemaVersion& schema,
                                        const std::map<std::string, std::string>& given) {
  const std::vector<std::string>& key = schema.semantics.key;
  std::vector<std::string> names = key;
  if (key.empty()) {
    for (const Column& column : schema.columns) names.push_back(column.name);
  }
  for (const auto& [name, value] : given) {
    if (std::ranges::contains(names, name, fold_name)) continue;
    return fail(
        bad_key(in_quotes(name) + (key.empty() ? " is not a column" : " is not a key column"),
                suggest(name, names, "use " + join(names))));
  }
  std::vector<Column> columns;
  for (const std::string& name : names) {
    if (given.contains(fold_name(name))) {
      const TableColumn& column = *schema.find(name);
      columns.push_back({static_cast<ColumnId>(columns.size()), column.name, column.type});
    } else if (!key.empty()) {
      return fail(bad_key("the key column " + in_quotes(name) + " is not given",
                          "give --key once for each of " + join(key)));
    }
  }
  return columns;
}

bool has_word(std::string_view text, std::string_view word) {
  const auto is_word = [&](size_t at) {
    return at < text.size() &&
           (is_digit(text[at]) || ((text[at] | 0x20) >= 'a' && (text[at] | 0x20) <= 'z'));
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_word(at - 1) && !is_word(at + word.size())) return true;
  }
  return false;
}

// Undoes the escapes of JSON and CSV, in text that need not be valid as either.
std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    size_t size = 0;  // It spans a whole run of escapes, since a surrogate pair is two.
    while (size + 1 < text.size() && text[size] == '\\') size += text[size + 1] == 'u' ? 6 : 2;
    if (size > 0) {
      const std::string run(text.substr(0, size));
      plain += parse_json('"' + run + '"').value_or(run).get<std::string>();
      text.remove_prefix(run.size());
    } else {
      plain += text.front();
      text.remove_prefix(text.starts_with(R"("")") ? 2 : 1);
    }
  }
  return plain;
}

}  // namespace

std::optional<std::string> parse_cell(Type type, std::string_view text) {
  const formats::ReadOptions plain;
  formats::ValueParser parser(plain, {});
  formats::Evidence evidence = 0;
  const formats::Value value = parser.parse(type, {text, 0, formats::Field::Text}, evidence);
  if (value.state != formats::Value::Good) return {};
  return std::string(value.cell);
}

std::optional<std::string> convert_cell(std::string_view cell, Type from, Type to) {
  if (from == to) return std::string(cell);
  if (!widens(from, to) && !widens(to, from)) return parse_cell(to, cell_text(from, cell));
  return convert_exactly(cell, from, to).transform([](FixedCell exact) {
    return std::string(exact.bytes());
  });
}

StoredPositions stored_positions(std::span<const SchemaVersion> schemas, const ColumnLives& lives,
                                 std::span<const Column> columns) {
  std::map<const ColumnLife*, size_t> wanted;
  for (size_t i = 0; i < columns.size(); ++i) wanted[lives.find(columns[i].name)] = i;
  StoredPositions positions;
  for (const SchemaVersion& schema : schemas) {
    for (const TableColumn& column : schema.columns) {
      // A column that is gone may have been joined to another of its name, by an alias and a
      // rebuild.
      const ColumnLife* life = &lives.of(column);
      if (!life->is_current && !wanted.contains(life)) life = lives.find(column.name);
      if (!wanted.contains(life)) continue;
      positions.resize(std::max<size_t>(positions.size(), column.id + 1));
      for (const Column& form : column.forms()) positions[form.id].emplace(wanted[life], form.type);
    }
  }
  return positions;
}

Result<Entity> Entity::named(const Table& table, const config::Table& settings,
                             const config::Named<std::string>& given) {
  const ColumnLives lives(table.schemas(), settings);
  // The keys are the names as the last schema version has them.
  std::map<std::string, std::string> by_name;
  for (const auto& [name, value] : given) {
    const ColumnLife* life = lives.find(name);
    if (by_name.emplace(fold_name(life != nullptr ? life->last.name : name), value).second)
      continue;
    return fail(bad_key(in_quotes(name) + " is given twice", "name one entity at a time"));
  }
  Entity entity;
  entity.columns_ = TRY(identifying(
      table.schemas().empty() ? declared_schema(settings) : table.schemas().back(), by_name));

  Buffer<char> row;
  for (const Column& column : entity.columns_) {
    entity.lives_.push_back(*lives.find(column.name));
    const std::string& text = entity.texts_.emplace_back(by_name[fold_name(column.name)]);
    if (text.empty()) continue;
    const std::optional<std::string> cell = parse_cell(column.type, text);
    if (!cell) {
      return fail(bad_key(fmt::format("{} is not a {}, as {} is", in_quotes(text),
                                      column.type.name(), in_quotes(column.name)),
                          "spell it as `varve sql` shows it"));
    }
    append_cell(row, column.id, *cell);
    ++entity.value_count_;
  }
  if (row.empty()) return fail(bad_key("the key is wholly NULL", "give --key COLUMN=VALUE"));
  entity.row_ = row.bytes();

  entity.stored_ = stored_positions(table.schemas(), lives, entity.columns_);
  return entity;
}

std::optional<size_t> Entity::position(std::string_view name) const {
  for (size_t i = 0; i < lives_.size(); ++i) {
    if (lives_[i].is_named(name)) return i;
  }
  return {};
}

std::vector<size_t> Entity::positions_ever(std::string_view name) const {
  std::vector<size_t> positions;
  for (size_t i = 0; i < lives_.size(); ++i) {
    const auto has_it = [folded = fold_case(name)](const auto& names) {
      return std::ranges::contains(names, folded, fold_case);
    };
    if (has_it(lives_[i].names) || has_it(lives_[i].last.former_names)) positions.push_back(i);
  }
  return positions;
}

bool Entity::has_value(size_t position, Type type, std::string_view cell) const {
  const std::optional<std::string_view> wanted = find_cell(row_, position);
  const Type today = columns_[position].type;
  if (!wanted || type == today) return wanted == cell;
  return convert_cell(cell, type, today) == wanted || parse_cell(type, texts_[position]) == cell;
}

bool Entity::owns(std::string_view values) const {
  size_t equal = 0;
  for (Cells cell(values); cell.next();) {
    if (cell.id >= stored_.size() || !stored_[cell.id]) continue;
    if (!has_value(stored_[cell.id]->first, stored_[cell.id]->second, cell.bytes)) return false;
    ++equal;
  }
  return equal == value_count_;
}

std::vector<Hash128> Entity::key_hashes(std::span<const SchemaVersion> schemas) const {
  std::vector<Hash128> hashes;
  for (const SchemaVersion& schema : schemas) {
    std::map<ColumnId, std::string> cells;
    for (const std::string& name : schema.semantics.key) {
      const TableColumn* column = schema.find(name);
      if (column == nullptr || column->id >= stored_.size() || !stored_[column->id]) continue;
      const auto cell = parse_cell(column->type, texts_[stored_[column->id]->first]);
      if (!cell) continue;
      FixedCell room;
      const TableColumn::Stored stored = column->to_stored(*cell, room);
      cells[stored.id] = stored.cell;
    }
    if (cells.size() != value_count_ || schema.semantics.key.size() != columns_.size()) continue;
    Buffer<char> row;
    for (const auto& [id, cell] : cells) append_cell(row, id, cell);
    hashes.push_back(hash128(row.bytes()));
  }
  return hashes;
}

bool Entity::is_mentioned_in(std::string_view text) const {
  const std::string plain = unescaped(text);
  const auto has = [&](std::string_view word) {
    return has_word(text, word) || has_word(plain, word);
  };
  return std::ranges::all_of(columns_, [&](const Column& column) {
    const auto cell = find_cell(row_, column.id);
    return !cell || has(texts_[column.id]) || has(cell_text(column.type, *cell));
  });
}

}  // namespace varve::table
