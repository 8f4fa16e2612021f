#include "publish/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "maintain/rewrite.h"
#include "table/amendments.h"

namespace varve::publish {
namespace {

enum { kValidFrom, kValidTo, kFile, kRecord, kOwnColumns };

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

// Writes versions under the users' names, and starts a new file when one is full.
class VersionWriter {
 public:
  VersionWriter(store::ObjectStore& target, const table::SchemaVersion& schema,
                std::span<const delta::Field> fields)
      : target_(target) {
    for (const delta::Field& field : fields) columns_.push_back({field.name, field.type});
    batch_ = delta::vectors_for(columns_);
    for (size_t i = 0; i < schema.columns.size(); ++i) {
      const table::TableColumn& column = schema.columns[i];
      if (column.id >= forms_.size()) forms_.resize(column.id + 1);
      for (const Column& form : column.forms()) forms_[form.id] = {&column, form.type, &batch_[i]};
    }
  }

  Status write(std::span<const table::StoredRow> rows) {
    versions_.clear();
    for (const table::StoredRow& row : rows) {
      if (row.system_to == kForever) versions_.push_back(row);
    }
    constexpr size_t kPiece = 2048;  // A piece's columns stay in cache until they are encoded.
    for (size_t done = 0; done < versions_.size(); done += kPiece) {
      if (writer_ && files_.back().rows >= maintain::kMostFileRows) TRY(close());
      if (!writer_) TRY(open());
      transpose(std::span(versions_).subspan(done, std::min(kPiece, versions_.size() - done)));
      TRY(writer_->write(batch_));
      files_.back().rows += batch_.front().size();
    }
    return {};
  }

  // An empty table has a file too: a reader of plain Parquet takes the schema from it.
  Result<std::vector<delta::DataFile>> finish() {
    if (files_.empty()) TRY(open());
    TRY(close());
    return std::move(files_);
  }

 private:
  struct Form {
    const table::TableColumn* column = nullptr;
    Type type;
    delta::Vector* vector = nullptr;
  };

  Status open() {
    files_.push_back({.path = fmt::format("{}{}.parquet", table::kPublishedPrefix, random_uuid()),
                      .modified = system_now()});
    writer_.emplace(TRY(target_.write(files_.back().path, store::WriteMode::Replace)), columns_);
    return {};
  }

  Status close() {
    files_.back().size = TRY(writer_->finish()).size;
    writer_.reset();
    return {};
  }

  void transpose(std::span<const table::StoredRow> rows) {
    for (delta::Vector& vector : batch_) {
      vector.clear();
      vector.assign_nulls(rows.size());
    }
    const std::span own = std::span(batch_).last(kOwnColumns);
    for (size_t i = 0; i < rows.size(); ++i) {
      const table::StoredRow& row = rows[i];
      for (Cells cell(row.values); cell.next();) {
        if (cell.id >= forms_.size() || forms_[cell.id].column == nullptr) continue;
        const auto& [column, type, vector] = forms_[cell.id];
        FixedCell room;
        vector->set(i, column->from_stored({cell.id, type, cell.bytes}, room));
      }
      own[kValidFrom].set(i, bytes_of(row.valid_from));
      if (row.valid_to != kForever) own[kValidTo].set(i, bytes_of(row.valid_to));
      if (!row.file.empty()) own[kFile].set(i, row.file);
      if (row.record != 0) own[kRecord].set(i, bytes_of(row.record));
    }
  }

  store::ObjectStore& target_;
  std::vector<delta::ParquetColumn> columns_;
  std::vector<delta::Vector> batch_;
  std::vector<Form> forms_;  // It is indexed by stored column id.
  Buffer<table::StoredRow> versions_;
  std::optional<delta::ParquetWriter> writer_;
  std::vector<delta::DataFile> files_;
};

}  // namespace

std::vector<delta::Field> published_fields(const table::SchemaVersion& schema) {
  std::vector<Column> columns(schema.columns.begin(), schema.columns.end());
  columns.append_range(std::vector<Column>{{0, "_valid_from", {Type::Timestamp}},
                                           {0, "_valid_to", {Type::Timestamp}},
                                           {0, "_file", {Type::Text}},
                                           {0, "_record", {Type::Bigint}}});
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  std::vector<delta::Field> fields;
  for (size_t i = 0; std::string& name : delta_names(names)) {
    const Column& column = columns[i++];
    const Type type = column.type.kind == Type::Json ? Type{Type::Text} : column.type;
    fields.push_back({std::move(name), type, {{table::kPublishedName, column.name}}});
  }
  return fields;
}

Result<std::vector<delta::DataFile>> write_versions(const table::Table& table,
                                                    const table::SchemaVersion& schema,
                                                    store::ObjectStore& target) {
  VersionWriter writer(target, schema, published_fields(schema));
  TRY(table::scan_folded(table,
                         {.files = table.files({table::Content::Open, table::Content::Ended}),
                          .whole_rows = true,
                          .take = [&](auto rows) { return writer.write(rows); }}));
  return writer.finish();
}

}  // namespace varve::publish
