#include "table/rows.h"

#include <algorithm>

#include "base/parallel.h"

namespace varve::table {
namespace {

using delta::ParquetColumn;
using delta::Vector;

// A column of the format's own, and the member of StoredRow that it holds.
struct Member {
  ParquetColumn column;
  void (*write)(std::span<const StoredRow>, Vector&);
  void (*read)(const Vector&, size_t first, std::span<StoredRow>);
};

// `Access` maps a row to a reference into it. Only the end of a period can be NULL.
template <class Access>
Member member(ParquetColumn column, Access) {
  using Value = std::remove_cvref_t<decltype(Access{}(std::declval<StoredRow&>()))>;
  constexpr bool kIsText = std::is_same_v<Value, std::string_view>;
  constexpr bool kIsTime = std::is_same_v<Value, Instant>;
  const auto write = [](std::span<const StoredRow> rows, Vector& out) {
    out.present.assign(rows.size(), 1);
    if constexpr (kIsText) {
      for (const StoredRow& row : rows) out.texts.push_back(Access{}(row));
    } else {
      auto* values = reinterpret_cast<Value*>(out.fixed.extend(rows.size() * sizeof(Value)));
      for (size_t i = 0; i < rows.size(); ++i) {
        values[i] = Access{}(rows[i]);
        if constexpr (kIsTime) out.present[i] = values[i] != kForever;
      }
    }
  };
  const auto read = [](const Vector& in, size_t first, std::span<StoredRow> rows) {
    const int16_t* const present = &in.present[first];
    const Value* values = nullptr;
    if constexpr (kIsText) {
      values = &in.texts[first];
    } else {
      values = reinterpret_cast<const Value*>(in.fixed.data()) + first;
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      if (present[i] != 0) Access{}(rows[i]) = values[i];
    }
  };
  column.required = !column.name.ends_with("_to");
  return {std::move(column), write, read};
}

#define MEMBER(name, kind, pattern, place) \
  member({name, {Type::kind}, ParquetColumn::pattern}, [](auto& row) -> auto& { return row.place; })

// Returns the members that hold ids, times and hashes. Callers rely on the id being first.
std::vector<Member> narrow_members(Content content) {
  std::vector<Member> members = {MEMBER("id", Bigint, Counting, id),
                                 MEMBER("system_from", Timestamp, Unknown, system_from)};
  if (content == Content::Past)
    members.push_back(MEMBER("system_to", Timestamp, Unknown, system_to));
  if (content != Content::Open && content != Content::Events) {
    members.push_back(MEMBER("valid_to", Timestamp, Unknown, valid_to));
  }
  if (content == Content::Amendments) return members;
  members.push_back(MEMBER("valid_from", Timestamp, Unknown, valid_from));
  members.push_back(MEMBER("key_high", Bigint, Random, key.high));
  members.push_back(MEMBER("key_low", Bigint, Random, key.low));
  members.push_back(MEMBER("value_hash", Bigint, Random, value_hash));
  return members;
}

// Returns the members that say where a row came from. Callers rely on `file` being first.
std::vector<Member> lineage_members(Content content) {
  if (content == Content::Amendments) return {};
  std::vector<Member> members = {MEMBER("file", Text, Unknown, file),
                                 MEMBER("record", Bigint, Counting, record)};
  if (content == Content::Events) members.push_back(MEMBER("deleted", Boolean, Unknown, deleted));
  return members;
}

#undef MEMBER

std::vector<Column> with_detail(std::span<const Column> columns, Content content) {
  std::vector<Column> all(columns.begin(), columns.end());
  if (content == Content::Events) all.push_back({.id = kEventDetail});
  return all;
}

std::vector<ParquetColumn> value_columns(std::span<const Column> columns) {
  std::vector<ParquetColumn> stored;
  for (const Column& column : columns) stored.push_back({stored_name(column.id), column.type});
  return stored;
}

// Moves the cells of one column from the fronts of rows into a vector, from its row `first` on. No
// branch depends on which are NULL.
template <size_t kWidth>
void take_cells(std::span<std::string_view> rests, ColumnId id, Vector& vector, size_t first) {
  static constexpr char kNoCell[2 + 16] = {};
  int16_t* __restrict const present = &vector.present[first];
  char* __restrict const fixed = kWidth == 0 ? nullptr : &vector.fixed[first * kWidth];
  std::string_view* __restrict const texts = kWidth == 0 ? &vector.texts[first] : nullptr;
  for (size_t row = 0; row < rests.size(); ++row) {
    const std::string_view rest = rests[row];
    const char* const choices[] = {kNoCell, rest.data()};
    Cells cell({choices[rest.empty() ? 0 : 1], sizeof kNoCell});
    cell.next();
    const size_t found = cell.id == id ? 1 : 0;
    const char* const values[] = {kNoCell, cell.bytes.data()};
    present[row] = static_cast<int16_t>(found);
    if constexpr (kWidth == 0) {
      texts[row] = {values[found], cell.bytes.size() * found};
    } else {
      std::memcpy(fixed + row * kWidth, values[found], kWidth);
    }
    rests[row].remove_prefix((cell.bytes.end() - choices[rest.empty() ? 0 : 1]) * found);
  }
}

// Reads one row group. The rows point into this object.
class GroupReader {
 public:
  GroupReader(const delta::ParquetReader& file, size_t group) : file_(file), group_(group) {}

  // Reads these members of every row, and keeps the rows that the scan wants, or their keys.
  Status pick(std::span<const Member> members, const Scan& scan) {
    constexpr size_t kPiece = 128;
    std::vector<Vector> vectors;
    for (const Member& member : members)
      TRY(file_.read(group_, member.column, vectors.emplace_back(member.column.type)));
    std::vector<StoredRow> piece;
    const bool keys_only = scan.take_columns != nullptr;
    keys_only ? keys.reserve(file_.group_rows(group_)) : rows.reserve(file_.group_rows(group_));
    for (size_t first = 0, count = file_.group_rows(group_); first < count; first += kPiece) {
      piece.assign(std::min(kPiece, count - first), {});
      for (size_t i = 0; i < members.size(); ++i) members[i].read(vectors[i], first, piece);
      for (size_t i = 0; i < piece.size(); ++i) {
        if (scan.keep && !scan.keep(piece[i])) continue;
        keys_only ? keys.push_back(piece[i].key) : rows.push_back(piece[i]);
        picked_.push_back(first + i);
      }
    }
    if (picked_.size() == file_.group_rows(group_)) picked_.clear();
    for (Vector& vector : vectors) texts_.push_back(std::move(vector.storage));
    return {};
  }

  Status read(std::span<const Member> members) {
    for (const Member& member : members) {
      Vector vector(member.column.type);
      TRY(file_.read(group_, member.column, vector, picked_));
      member.read(vector, 0, rows);
      texts_.push_back(std::move(vector.storage));
    }
    return {};
  }

  Status read_columns(std::span<const Column> columns) {
    const std::vector<ParquetColumn> stored = value_columns(columns);
    batch = delta::vectors_for(stored);
    for (size_t i = 0; i < stored.size(); ++i)
      TRY(file_.read(group_, stored[i], batch[i], picked_));
    return {};
  }

  Status read_values(std::span<const Column> columns) {
    TRY(read_columns(columns));
    Buffer<char>& bytes = texts_.emplace_back();
    std::vector<size_t> ends(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t i = 0; i < batch.size(); ++i) {
        if (!batch[i].is_null(row)) append_cell(bytes, columns[i].id, batch[i].cell(row));
      }
      ends[row] = bytes.size();
    }
    for (size_t row = 0, begin = 0; row < rows.size(); begin = ends[row++]) {
      rows[row].values = bytes.bytes().substr(begin, ends[row] - begin);
    }
    batch.clear();
    return {};
  }

  [[nodiscard]] bool has_none() const { return rows.empty() && keys.empty(); }

  Buffer<StoredRow> rows;
  Buffer<Hash128> keys;
  std::vector<Vector> batch;

 private:
  const delta::ParquetReader& file_;
  size_t group_;
  Buffer<uint32_t> picked_;  // It holds each row's position in the group, unless all are kept.
  std::vector<Buffer<char>> texts_;
};

Status read_group(GroupReader& group, Content content, const Scan& scan,
                  std::span<const Column> columns) {
  std::vector<Member> members = narrow_members(content);
  const size_t narrow = members.size();
  members.append_range(lineage_members(content));
  const size_t early = scan.keep_needs == Scan::Id       ? 1
                       : scan.keep_needs == Scan::Narrow ? narrow
                                                         : std::min(narrow + 1, members.size());
  const size_t wanted = scan.whole_rows ? members.size() : std::max(narrow, early);
  TRY(group.pick(std::span(members).first(early), scan));
  if (group.has_none()) return {};
  if (scan.take_columns) return group.read_columns(scan.columns.value_or(std::vector<Column>()));
  TRY(group.read(std::span(members).first(wanted).subspan(early)));
  if (!scan.whole_rows || content == Content::Amendments) return {};
  return group.read_values(scan.columns ? *scan.columns : with_detail(columns, content));
}

}  // namespace

struct RowWriter::State {
  const Table& table;
  delta::DataFile file;
  std::vector<Member> members;
  std::vector<ColumnId> ids;
  std::vector<ParquetColumn> columns;  // The members' columns come first, and then the values'.
  std::vector<Vector> batch;
  std::optional<delta::ParquetWriter> writer;

  Status transpose(std::span<const StoredRow> rows) {
    for (Vector& vector : batch) vector.clear();
    for (size_t i = 0; i < members.size(); ++i) members[i].write(rows, batch[i]);
    Vector* const values = batch.data() + members.size();
    for (size_t i = 0; i < ids.size(); ++i) values[i].resize(rows.size());
    constexpr size_t kNear = 64;  // So many rows stay in the nearest cache for all their columns.
    for (size_t first = 0; first < rows.size(); first += kNear) {
      std::array<std::string_view, kNear> room;
      const auto rests = std::span(room).first(std::min(kNear, rows.size() - first));
      for (size_t row = 0; row < rests.size(); ++row) rests[row] = rows[first + row].values;
      for (size_t i = 0; i < ids.size(); ++i) {
        const size_t width = columns[members.size() + i].type.width();
        const auto take = width == 0   ? take_cells<0>
                          : width == 1 ? take_cells<1>
                          : width == 4 ? take_cells<4>
                          : width == 8 ? take_cells<8>
                                       : take_cells<16>;
        take(rests, ids[i], values[i], first);
      }
      if (!ids.empty() && !std::ranges::all_of(rests, &std::string_view::empty)) {
        return fail(storage_error("internal", "a row has a value of a column that its table lacks",
                                  "nothing was committed; please report this"));
      }
    }
    return {};
  }
};

RowWriter::RowWriter(const Table& table, Content content, std::span<const Column> own_columns)
    : state_(new State{table, new_data_file(content), narrow_members(content)}) {
  if (content == Content::Amendments) own_columns = {};
  const std::vector<Column> columns = with_detail(own_columns, content);
  state_->members.append_range(lineage_members(content));
  for (const Member& member : state_->members) state_->columns.push_back(member.column);
  state_->columns.append_range(value_columns(columns));
  for (const Column& column : columns) state_->ids.push_back(column.id);
  state_->batch = delta::vectors_for(state_->columns);
}

RowWriter::RowWriter(RowWriter&&) noexcept = default;
RowWriter::~RowWriter() = default;

Status RowWriter::write(std::span<const StoredRow> rows) {
  constexpr size_t kPiece = 2048;  // A piece's columns stay in cache between the two steps.
  State& state = *state_;
  for (size_t done = 0; done < rows.size(); done += kPiece) {
    if (!state.writer) {
      const bool snappy = state.table.uses_snappy();
      if (snappy) state.file.tags[kCodecTag] = "snappy";
      state.writer.emplace(TRY(state.table.create(state.file)), state.columns,
                           snappy ? delta::Codec::Snappy : delta::Codec::Lz4);
    }
    TRY(state.transpose(rows.subspan(done, std::min(kPiece, rows.size() - done))));
    TRY(state.writer->write(state.batch));
  }
  return {};
}

bool RowWriter::is_empty() const { return !state_->writer; }

Status RowWriter::finish(std::vector<delta::DataFile>& written) {
  if (state_->writer) written.push_back(completed(state_->file, TRY(state_->writer->finish())));
  return {};
}

Status scan_rows(const Table& table, const Scan& scan) {
  std::vector<delta::ParquetReader> files(scan.files.size());
  const auto open = [&](size_t i) -> Status {
    auto object = TRY(table.store().open(table.key(scan.files[i].path)));
    files[i] = TRY(delta::ParquetReader::open(std::move(object)));
    return {};
  };
  TRY(parallel_io(files.size(), open, core_count()));

  std::vector<std::pair<size_t, size_t>> groups;
  for (size_t i = 0; i < files.size(); ++i) {
    for (size_t group = 0; group < files[i].group_count(); ++group) {
      if (files[i].may_reach(group, "valid_from", scan.from)) groups.emplace_back(i, group);
    }
  }

  const std::vector<Column> columns = stored_columns(table.schemas());
  Turns turns;
  return parallel_for(groups.size(), [&](size_t i) {
    const Turns::Turn turn(turns, i);
    const auto [file, group] = groups[i];
    GroupReader reader(files[file], group);
    const Status read = read_group(reader, content_of(scan.files[file]), scan, columns);
    turn.wait();
    if (!read || reader.has_none()) return read;
    return scan.take_columns ? scan.take_columns(reader.keys, reader.batch)
                             : scan.take(reader.rows);
  });
}

}  // namespace varve::table
