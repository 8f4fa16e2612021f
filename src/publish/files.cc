#include "publish/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory_resource>
#include <set>

#include "base/text.h"
#include "publish/statistics.h"

namespace varve::publish {
namespace {

using query::ShownColumn;

enum { kValidFrom, kValidTo, kFile, kRecord, kSystemFrom, kSystemTo };

std::vector<Column> added_columns(query::View view) {
  constexpr Type kTime{Type::Timestamp};
  std::vector<Column> added = {{0, "_valid_from", kTime},  {0, "_valid_to", kTime},
                               {0, "_file", {Type::Text}}, {0, "_record", {Type::Bigint}},
                               {0, "_system_from", kTime}, {0, "_system_to", kTime}};
  added.resize(view == query::View::Rows      ? 0
               : view == query::View::History ? kSystemFrom
                                              : added.size());
  return added;
}

// Returns names that Delta allows, of which no two differ only in case. Each name is kept as it is
// if it can be.
std::vector<std::string> delta_names(std::span<const std::string> names) {
  const auto forbidden = [](char c) { return std::string_view(" ,;{}()=\t\n\r").contains(c); };
  std::vector<std::string> chosen(names.size());
  std::set<std::string> taken;
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::none_of(names[i], forbidden) && taken.insert(fold_name(names[i])).second)
      chosen[i] = names[i];
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!chosen[i].empty()) continue;
    std::string stem = names[i].empty() ? "_" : names[i];
    std::ranges::replace_if(stem, forbidden, '_');
    chosen[i] = stem;
    for (int n = 2; !taken.insert(fold_name(chosen[i])).second; ++n)
      chosen[i] = fmt::format("{}_{}", stem, n);
  }
  return chosen;
}

// Returns the field that was published for a column, under its name or a former one.
const delta::Field* field_before(std::span<const delta::Field> before, const std::string& name,
                                 const ShownColumn* column) {
  const delta::Field* renamed = nullptr;
  for (const delta::Field& field : before) {
    const std::string known = field.metadata.value(table::kPublishedName, field.name);
    if (known == name) return &field;
    if (column != nullptr && column->is_named(known)) renamed = &field;
  }
  return renamed;
}

// Where a stored column's values go.
struct Form {
  size_t position = 0;
  std::optional<Type> type;  // It is not set for a column that is not published.
};

// Writes one piece's rows under the users' names.
class PieceWriter {
 public:
  PieceWriter(std::unique_ptr<store::ObjectWriter> object,
              const std::vector<delta::ParquetColumn>& columns, std::span<const Form> forms,
              size_t own_columns, bool has_statistics)
      : columns_(columns),
        forms_(forms),
        own_columns_(own_columns),
        writer_(std::move(object), columns),
        batch_(delta::vectors_for(columns)) {
    if (has_statistics) statistics_.emplace(columns);
  }

  [[nodiscard]] uint64_t rows() const { return rows_; }

  Status add(const table::StoredRow& row) {
    constexpr size_t kBatch = 2048;  // A batch's columns stay in cache until they are encoded.
    if (waiting_ == 0) {
      for (delta::Vector& vector : batch_) vector.assign_nulls(kBatch);
    }
    for (Cells cell(row.values); cell.next();) {
      if (cell.id < forms_.size() && forms_[cell.id].type) set_value(forms_[cell.id], cell.bytes);
    }
    set_time(kValidFrom, row.valid_from);
    set_time(kValidTo, row.valid_to);
    if (!row.file.empty()) set(own_columns_ + kFile, row.file);
    if (row.record != 0) set(own_columns_ + kRecord, bytes_of(row.record));
    set_time(kSystemFrom, row.system_from);
    set_time(kSystemTo, row.system_to);
    ++rows_;
    return ++waiting_ == kBatch ? flush() : Status();
  }

  Status finish(delta::DataFile& file) {
    if (waiting_ > 0) TRY(flush());
    file.size = TRY(writer_.finish()).size;
    file.rows = rows_;
    if (statistics_) file.statistics = statistics_->json();
    return {};
  }

 private:
  void set(size_t position, std::string_view cell) {
    if (position >= batch_.size()) return;
    if (columns_[position].type.width() == 0) cell = kept(cell);
    batch_[position].set(waiting_, cell);
  }

  void set_time(size_t added, Instant time) {
    if (time != kForever) set(own_columns_ + added, bytes_of(time));
  }

  void set_value(const Form& form, std::string_view cell) {
    const Type from = *form.type, to = columns_[form.position].type;
    if (from == to || from.width() == 0) return set(form.position, cell);
    if (to.width() == 0) return set(form.position, cell_text(from, cell));
    if (const auto wide = convert_exactly(cell, from, to)) set(form.position, wide->bytes());
  }

  // A row's text does not outlive the call that brings it.
  std::string_view kept(std::string_view text) {
    auto* const copy = static_cast<char*>(texts_.allocate(text.size() + 1, 1));
    return {copy, text.copy(copy, text.size())};
  }

  Status flush() {
    for (delta::Vector& vector : batch_) vector.resize(waiting_);
    if (statistics_) statistics_->add(batch_);
    TRY(writer_.write(batch_));
    texts_.release();
    waiting_ = 0;
    return {};
  }

  const std::vector<delta::ParquetColumn>& columns_;
  std::span<const Form> forms_;  // It is indexed by stored column id.
  size_t own_columns_;
  delta::ParquetWriter writer_;
  std::vector<delta::Vector> batch_;
  std::pmr::monotonic_buffer_resource texts_;
  std::optional<Statistics> statistics_;
  size_t waiting_ = 0;
  uint64_t rows_ = 0;
};

}  // namespace

std::vector<delta::Field> published_fields(std::span<const ShownColumn> columns, query::View view,
                                           std::span<const delta::Field> before) {
  std::vector<Column> all;
  for (const ShownColumn& column : columns) all.push_back({0, column.name, column.type});
  all.append_range(added_columns(view));
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Column& column : all) names.push_back(column.name);
  std::vector<delta::Field> fields;
  for (std::string& name : delta_names(names)) {
    const size_t i = fields.size();
    const Type type = all[i].type.kind == Type::Json ? Type{Type::Text} : all[i].type;
    const delta::Field* known =
        field_before(before, all[i].name, i < columns.size() ? &columns[i] : nullptr);
    fields.push_back({std::move(name), type, known != nullptr ? known->metadata : Json::object()});
    fields.back().metadata[table::kPublishedName] = all[i].name;
  }
  return fields;
}

Result<std::vector<delta::DataFile>> write_pieces(const Source& source, const Cutting& cutting,
                                                  std::span<const ShownColumn> columns,
                                                  store::ObjectStore& target) {
  std::vector<delta::ParquetColumn> written;
  for (const delta::Field& field : published_fields(columns, source.view, {}))
    written.push_back({field.name, field.type});
  std::vector<Form> forms;
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const Column& stored : columns[i].stored) {
      if (stored.id >= forms.size()) forms.resize(stored.id + 1);
      forms[stored.id] = {i, stored.type};
    }
  }

  // An empty table has a file too: a reader of plain Parquet takes the schema from it.
  const std::vector<Piece> pieces = cutting.rows() == 0 ? std::vector<Piece>(1) : cutting.pieces;
  std::vector<delta::DataFile> files(pieces.size());
  // Rows come in nearly the pieces' order, so few are open at once.
  std::vector<std::unique_ptr<PieceWriter>> writers(pieces.size());
  const auto add = [&](size_t i, const table::StoredRow* row) -> Status {
    if (!writers[i]) {
      files[i] = {.path = fmt::format("{}{}.parquet", table::kPublishedPrefix, random_uuid()),
                  .modified = system_now()};
      pieces[i].tag(files[i]);
      writers[i] =
          std::make_unique<PieceWriter>(TRY(target.write(files[i].path, store::WriteMode::Replace)),
                                        written, forms, columns.size(), !source.is_whole);
    }
    if (row != nullptr) TRY(writers[i]->add(*row));
    if (writers[i]->rows() < pieces[i].rows) return {};
    return std::exchange(writers[i], nullptr)->finish(files[i]);
  };
  const auto take = [&](const table::StoredRow& row) {
    const std::optional<size_t> piece = cutting.piece_at(source.position_of(row));
    return piece ? add(*piece, &row) : Status();
  };
  TRY(cutting.rows() == 0 ? add(0, nullptr) : source.scan(take, &cutting.ids));
  return files;
}

}  // namespace varve::publish
