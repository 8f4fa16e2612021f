// This file uses Parquet's column interface: for a few dozen rows, Arrow's arrays cost more to
// start than the whole file costs to read.
#include "delta/checkpoint.h"

#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <array>
#include <deque>
#include <functional>

#include "base/buffer.h"
#include "base/uri.h"
#include "delta/action_json.h"

namespace varve::delta {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;
using parquet::schema::PrimitiveNode;

constexpr const char* kTombstonePath = "remove.path";

NodePtr text(const char* name, Repetition::type repetition = Repetition::OPTIONAL) {
  return PrimitiveNode::Make(name, repetition, LogicalType::String(), parquet::Type::BYTE_ARRAY);
}

NodePtr scalar(const char* name, parquet::Type::type type = parquet::Type::INT64) {
  return PrimitiveNode::Make(name, Repetition::OPTIONAL, type);
}

NodePtr group(const char* name, const NodeVector& members) {
  return GroupNode::Make(name, Repetition::OPTIONAL, members);
}

NodePtr map(const char* name) {
  const NodeVector entry = {text("key", Repetition::REQUIRED), text("value")};
  return GroupNode::Make(name, Repetition::OPTIONAL,
                         {GroupNode::Make("key_value", Repetition::REPEATED, entry)},
                         LogicalType::Map());
}

NodePtr list(const char* name) {
  return GroupNode::Make(name, Repetition::OPTIONAL,
                         {GroupNode::Make("list", Repetition::REPEATED, {text("element")})},
                         LogicalType::List());
}

std::shared_ptr<GroupNode> schema() {
  constexpr auto kBoolean = parquet::Type::BOOLEAN, kInt = parquet::Type::INT32;
  const NodeVector actions = {
      group("txn", {text("appId"), scalar("version")}),
      group("add",
            {text("path"), map("partitionValues"), scalar("size"), scalar("modificationTime"),
             scalar("dataChange", kBoolean), text("stats"), map("tags")}),
      group("remove", {text("path"), scalar("deletionTimestamp"), scalar("dataChange", kBoolean)}),
      group("metaData", {text("id"), text("name"), text("description"),
                         group("format", {text("provider"), map("options")}), text("schemaString"),
                         list("partitionColumns"), map("configuration"), scalar("createdTime")}),
      group("protocol", {scalar("minReaderVersion", kInt), scalar("minWriterVersion", kInt),
                         list("readerFeatures"), list("writerFeatures")})};
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("checkpoint", Repetition::REQUIRED, actions));
}

// Where a column's values are in an action.
struct Leaf {
  enum Role : uint8_t { Scalar, Key, Value, Element };

  explicit Leaf(const parquet::ColumnDescriptor& column)
      : members(column.path()->ToDotVector()), present(column.max_definition_level()) {
    if (column.max_repetition_level() == 0) return;
    role = members.back() == "key" ? Key : members.back() == "value" ? Value : Element;
    members.resize(members.size() - 2);
  }

  std::vector<std::string> members;  // It is the path down to the scalar, the map or the list.
  int16_t present;                   // It is the definition level of a value that is present.
  Role role = Scalar;
};

// Calls use(T{}), where T is Parquet's type for the column.
template <class Use>
void with_type(const parquet::ColumnDescriptor& column, const Use& use) {
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return use(parquet::BooleanType{});
    case parquet::Type::INT32:
      return use(parquet::Int32Type{});
    case parquet::Type::INT64:
      return use(parquet::Int64Type{});
    case parquet::Type::BYTE_ARRAY:
      return use(parquet::ByteArrayType{});
    default:
      throw parquet::ParquetException("a column has a type that no action has");
  }
}

void write_level(parquet::ColumnWriter& column, int16_t defined, bool repeated, const Json& value) {
  with_type(*column.descr(), [&]<class T>(T) {
    typename T::c_type cell{};
    if constexpr (std::is_same_v<T, parquet::ByteArrayType>) {
      if (!value.is_null()) cell = std::string_view(value.get_ref<const std::string&>());
    } else if (!value.is_null()) {
      value.get_to(cell);
    }
    const int16_t repetition = repeated ? 1 : 0;
    static_cast<parquet::TypedColumnWriter<T>&>(column).WriteBatch(1, &defined, &repetition, &cell);
  });
}

void write_row(parquet::ColumnWriter& column, const Leaf& leaf, const Json& action) {
  const Json* at = &action;
  int16_t defined = 0;
  for (const std::string& member : leaf.members) {
    if (!at->contains(member)) return write_level(column, defined, false, {});
    at = &(*at)[member];
    ++defined;
  }
  if (leaf.role == Leaf::Scalar) return write_level(column, defined, false, *at);
  if (at->empty()) return write_level(column, defined, false, {});
  for (auto item = at->begin(); item != at->end(); ++item) {
    write_level(column, leaf.present, item != at->begin(),
                leaf.role == Leaf::Key ? Json(item.key()) : *item);
  }
}

// A stream's week can leave a million tombstones, so they are not made into actions one by one.
void write_tombstones(const Tombstones& tombstones, parquet::ColumnWriter& column,
                      const Leaf& leaf) {
  const bool is_theirs = leaf.members.front() == "remove";
  const std::vector<int16_t> zeros(tombstones.size());
  const std::vector<int16_t> present(is_theirs ? tombstones.size() : 0, leaf.present);
  with_type(*column.descr(), [&]<class T>(T) {
    Buffer<typename T::c_type> cells;
    std::deque<std::string> paths;
    if (is_theirs) {
      for (const auto& [path, time] : tombstones) {
        if constexpr (std::is_same_v<T, parquet::ByteArrayType>) {
          cells.push_back(std::string_view(paths.emplace_back(uri_encode(path, "/="))));
        } else if constexpr (std::is_same_v<T, parquet::Int64Type>) {
          cells.push_back(time / kMillisecond);
        } else {
          cells.push_back({});  // `dataChange` is false.
        }
      }
    }
    static_cast<parquet::TypedColumnWriter<T>&>(column).WriteBatch(
        std::ssize(tombstones), (is_theirs ? present : zeros).data(), zeros.data(), cells.data());
  });
}

void write_group(parquet::ParquetFileWriter& file,
                 const std::function<void(parquet::ColumnWriter&, const Leaf&)>& write_column) {
  parquet::RowGroupWriter* rows = file.AppendRowGroup();
  for (int c = 0; c < file.num_columns(); ++c) {
    parquet::ColumnWriter* column = rows->NextColumn();
    write_column(*column, Leaf(*column->descr()));
  }
}

// Calls visit(row, entry, value) for each row that has the column's action, and again for each
// further entry of its map or list. The value is null where there is none.
template <class Visit>
void read_cells(parquet::ColumnReader& column, const Visit& visit) {
  with_type(*column.descr(), [&]<class T>(T) {
    constexpr int64_t kBatch = 512;
    std::array<int16_t, kBatch> defined{}, repetitions{};
    std::array<typename T::c_type, kBatch> cells{};
    const int16_t present = column.descr()->max_definition_level();
    for (size_t rows = 0, entry = 0; column.HasNext();) {
      int64_t values = 0;
      const int64_t levels = static_cast<parquet::TypedColumnReader<T>&>(column).ReadBatch(
          kBatch, defined.data(), repetitions.data(), cells.data(), &values);
      for (int64_t i = 0, cell = 0; i < levels; ++i) {
        rows += repetitions[i] == 0 ? 1 : 0;
        entry = repetitions[i] == 0 ? 0 : entry + 1;
        if (defined[i] == 0) continue;
        if (defined[i] != present || cell == values) {
          visit(rows - 1, entry, Json());
        } else if constexpr (std::is_same_v<T, parquet::ByteArrayType>) {
          visit(rows - 1, entry, Json(std::string_view(cells[cell++])));
        } else {
          visit(rows - 1, entry, Json(cells[cell++]));
        }
      }
    }
  });
}

// A map's keys must be read before its values.
void read_column(parquet::ColumnReader& column, std::vector<Json>& actions) {
  const Leaf leaf(*column.descr());
  read_cells(column, [&](size_t row, size_t entry, Json value) {
    Json* at = &actions.at(row);
    for (const std::string& member : leaf.members) at = &(*at)[member];
    if (leaf.role == Leaf::Element && at->is_null()) *at = Json::array();
    if (value.is_null()) return;
    if (leaf.role == Leaf::Scalar)
      *at = std::move(value);
    else if (leaf.role == Leaf::Element)
      at->push_back(std::move(value));
    else if (leaf.role == Leaf::Key)
      (*at)[value.get<std::string>()] = nullptr;
    else if (entry < at->size())
      *std::next(at->begin(), static_cast<int>(entry)) = std::move(value);
  });
}

std::unique_ptr<parquet::ParquetFileReader> open_checkpoint(std::string_view bytes) {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::Open(
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)),
      properties);
}

bool has_only_tombstones(const parquet::RowGroupMetaData& rows) {
  const int paths = rows.schema()->ColumnIndex(kTombstonePath);
  const auto statistics = paths >= 0 ? rows.ColumnChunk(paths)->statistics() : nullptr;
  return statistics && statistics->HasNullCount() && statistics->null_count() == 0;
}

// Reads all but the tombstones. There can be many of them, and few readers need any.
std::vector<Json> read_actions(std::string_view bytes) {
  const auto file = open_checkpoint(bytes);
  const auto footer = file->metadata();
  parquet::SchemaDescriptor known;
  known.Init(schema());

  std::vector<Json> all;
  for (int g = 0; g < footer->num_row_groups(); ++g) {
    const auto rows = file->RowGroup(g);
    if (has_only_tombstones(*rows->metadata())) continue;
    std::vector<Json> actions(rows->metadata()->num_rows());
    for (int c = 0; c < known.num_columns(); ++c) {
      const std::string path = known.Column(c)->path()->ToDotString();
      const int index = footer->schema()->ColumnIndex(path);
      if (index >= 0 && !path.starts_with("remove.")) read_column(*rows->Column(index), actions);
    }
    for (Json& action : actions) {
      if (!action.is_null()) all.push_back(std::move(action));
    }
  }
  return all;
}

Result<Snapshot> read_snapshot(std::string_view bytes, int64_t version) {
  Commit all;
  for (const Json& action : read_actions(bytes)) TRY(add_action(action, all));
  if (!all.change.metadata) throw parquet::ParquetException("it has no schema");
  Snapshot snapshot{.version = version - 1};
  apply(all, snapshot);
  snapshot.has_foreign_changes = false;  // A checkpoint has no token, whoever wrote it.
  return snapshot;
}

Error damaged(const std::exception& problem) {
  return data_error("damaged-checkpoint",
                    std::string("the checkpoint is damaged: ") + problem.what(),
                    "run `varve verify --repair`");
}

}  // namespace

Result<Checkpoint> make_checkpoint(const Snapshot& snapshot, const Tombstones& tombstones) try {
  const Change all{.metadata = snapshot.metadata,
                   .added = snapshot.files,
                   .counters = snapshot.counters,
                   .changes_data = false,
                   .locks_out_writers = snapshot.locks_out_writers};
  std::vector<Json> actions = actions_of({.change = all}, Snapshot());
  std::erase_if(actions, [](const Json& action) { return action.contains("commitInfo"); });

  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())->disable_dictionary()->disable_statistics();
  properties.enable_statistics(kTombstonePath);
  properties.set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  properties.enable_page_checksum()->compression(parquet::Compression::SNAPPY);
  const auto sink = parquet::CreateOutputStream(arrow::system_memory_pool());
  const auto file = parquet::ParquetFileWriter::Open(sink, schema(), properties.build());
  write_group(*file, [&](parquet::ColumnWriter& column, const Leaf& leaf) {
    for (const Json& action : actions) write_row(column, leaf, action);
  });
  // The tombstones have a row group of their own, which the count of NULLs lets readers skip.
  if (!tombstones.empty())
    write_group(*file, std::bind_front(write_tombstones, std::cref(tombstones)));
  file->Close();
  return Checkpoint{sink->Finish().ValueOrDie()->ToString(), actions.size() + tombstones.size()};
} catch (const std::exception& problem) {
  return fail(damaged(problem));
}

Result<Tombstones> parse_tombstones(std::string_view bytes) try {
  const auto file = open_checkpoint(bytes);
  const auto footer = file->metadata();
  const int paths = footer->schema()->ColumnIndex(kTombstonePath);
  const int times = footer->schema()->ColumnIndex("remove.deletionTimestamp");
  Tombstones tombstones;
  for (int g = 0; paths >= 0 && times >= 0 && g < footer->num_row_groups(); ++g) {
    const auto rows = file->RowGroup(g);
    std::vector<Instant> removed(rows->metadata()->num_rows());
    read_cells(*rows->Column(times), [&](size_t row, size_t, const Json& time) {
      if (!time.is_null()) removed.at(row) = time.get<int64_t>() * kMillisecond;
    });
    read_cells(*rows->Column(paths), [&](size_t row, size_t, const Json& path) {
      tombstones.emplace_hint(tombstones.end(), uri_decode(path.get<std::string>()),
                              removed.at(row));
    });
  }
  return tombstones;
} catch (const std::exception& problem) {
  return fail(damaged(problem));
}

Result<Snapshot> parse_checkpoint(std::string_view bytes, int64_t version) try {
  return read_snapshot(bytes, version);
} catch (const std::exception& problem) {
  return fail(damaged(problem));
}

}  // namespace varve::delta
