#include "duck/table_function.h"

#include <bit>
#include <ranges>

#include "duck/api.h"
#include "duck/errors.h"

namespace varve::duck {
namespace {

using Table = std::shared_ptr<const BatchTable>;

Owned type_of(const Field& field) {
  constexpr TypeId kIntegers[] = {TypeId::Tinyint, TypeId::Smallint, TypeId::Integer,
                                  TypeId::Bigint};
  switch (field.kind) {
    case Kind::Boolean:
      return logical_type(TypeId::Boolean);
    case Kind::Integer:
      return logical_type(kIntegers[std::countr_zero(static_cast<unsigned>(field.width)) % 4]);
    case Kind::Real:
      return logical_type(field.width == 4 ? TypeId::Float : TypeId::Double);
    case Kind::Decimal:
      return logical_type(api().create_decimal_type(field.precision, field.scale));
    case Kind::Date:
      return logical_type(TypeId::Date);
    case Kind::TimestampTz:
      return logical_type(TypeId::TimestampTz);
    case Kind::List:
      return logical_type(api().create_list_type(type_of(field.children[0]).get()));
    default:
      Owned text = logical_type(TypeId::Varchar);
      if (field.kind == Kind::Json) api().logical_type_set_alias(text.get(), "JSON");
      return text;
  }
}

bool can_scan(const Field& field) {
  if (field.kind == Kind::List) return field.width > 0 && can_scan(field.children[0]);
  constexpr Kind kKinds[] = {Kind::Boolean, Kind::Real, Kind::Decimal,    Kind::Text,
                             Kind::Json,    Kind::Date, Kind::TimestampTz};
  return std::ranges::contains(kKinds, field.kind) ||
         (field.kind == Kind::Integer && field.width <= 8);
}

bool bit_at(const void* bits, size_t i) {
  return (static_cast<const uint8_t*>(bits)[i / 8] >> (i % 8) & 1) != 0;
}

RawText raw_text(const char* start, uint32_t size) {
  RawText text{.size = size, .whole = start};
  std::memcpy(text.start, start, sizeof text.start);
  if (size > RawText::kMostInPlace) return text;
  // What follows a short text must be zeros.
  uint32_t head = 0;
  uint64_t tail = 0;
  std::memcpy(&head, start, sizeof head);
  std::memcpy(&tail, start + sizeof head, sizeof tail);
  head &= size >= 4 ? ~0U : (1U << 8 * size) - 1;
  tail &= size <= 4 ? 0 : ~uint64_t{0} >> 8 * (RawText::kMostInPlace - size);
  std::memcpy(text.start, &head, sizeof head);
  std::memcpy(static_cast<void*>(&text.whole), &tail, sizeof tail);
  return text;
}

// Copies some rows of an array into a vector, from the vector's row `first` on.
template <class Positions>
class Filler {
 public:
  Filler(const ArrowArray& array, const Positions& rows, Handle vector, size_t first)
      : array_(array), rows_(rows), vector_(vector), first_(first) {}

  void fill(const Field& field) const {
    for (size_t i = 0; array_.buffers[0] != nullptr && i < rows_.size(); ++i) {
      if (!bit_at(array_.buffers[0], rows_[i])) set_null(vector_, first_ + i);
    }
    if (field.kind == Kind::List)
      return field.width == 8 ? lists<int64_t>(field) : lists<int32_t>(field);
    if (field.kind == Kind::Text || field.kind == Kind::Json)
      return field.width == 8 ? texts<int64_t>() : texts<int32_t>();
    if (field.format == "b")
      return each<bool>([bits = array_.buffers[1]](size_t row) { return bit_at(bits, row); });
    // DuckDB keeps a decimal in the fewest bytes that its precision allows.
    const int digits = field.precision;
    if (field.kind == Kind::Decimal && digits <= 4) return numbers<Int128, int16_t>();
    if (field.kind == Kind::Decimal && digits <= 9) return numbers<Int128, int32_t>();
    if (field.kind == Kind::Decimal && digits <= 18) return numbers<Int128, int64_t>();
    if (field.width == 16) return numbers<Int128>();
    if (field.width == 8) return numbers<int64_t>();
    if (field.width == 4) return numbers<int32_t>();
    return field.width == 2 ? numbers<int16_t>() : numbers<int8_t>();
  }

 private:
  template <class T>
  void each(const auto& value_at) const {
    char* __restrict const out = static_cast<char*>(api().vector_get_data(vector_));
    const Positions rows = rows_;
    for (size_t i = 0, first = first_; i < rows.size(); ++i) {
      const T value = value_at(rows[i]);
      std::memcpy(out + (first + i) * sizeof value, &value, sizeof value);
    }
  }

  template <class From, class To = From>
  void numbers() const {
    const auto* values = static_cast<const From*>(array_.buffers[1]);
    each<To>([values](size_t row) { return static_cast<To>(values[row]); });
  }

  template <class Offset>
  void texts() const {
    const auto* at = static_cast<const Offset*>(array_.buffers[1]);
    const auto* bytes = static_cast<const char*>(array_.buffers[2]);
    each<RawText>([=](size_t row) { return raw_text(bytes + at[row], at[row + 1] - at[row]); });
  }

  template <class Offset>
  void lists(const Field& field) const {
    const auto* at = static_cast<const Offset*>(array_.buffers[1]);
    each<RawList>([&](size_t row) {
      const auto items = std::views::iota(size_t(at[row]), size_t(at[row + 1]));
      const RawList list{api().list_vector_get_size(vector_), items.size()};
      api().list_vector_reserve(vector_, list.first + list.size);
      api().list_vector_set_size(vector_, list.first + list.size);
      Filler<std::remove_const_t<decltype(items)>>(*array_.children[0], items,
                                                   api().list_vector_get_child(vector_), list.first)
          .fill(field.children[0]);
      return list;
    });
  }

  const ArrowArray& array_;
  Positions rows_;
  Handle vector_;
  size_t first_;
};

struct Scan {
  Table table;
  std::vector<Index> columns;
  std::optional<std::vector<uint32_t>> picked;
  // It counts the batches that were handed out or, in a scan of picked rows, those rows.
  std::atomic<size_t> done = 0;

  void emit(const Batch& batch, const auto& rows, Handle chunk) const {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] >= table->fields.size()) continue;  // The query only counts rows.
      Filler(*batch.array().children[columns[i]], rows, api().data_chunk_get_vector(chunk, i), 0)
          .fill(table->fields[columns[i]]);
    }
    api().data_chunk_set_size(chunk, rows.size());
  }

  void next(Handle chunk) {
    if (!picked) {
      if (const size_t i = done++; i < table->batches.size())
        emit(table->batches[i], std::views::iota(size_t{0}, table->batches[i].size()), chunk);
    } else if (done < picked->size()) {
      const size_t batch = (*picked)[done] / kBatchRows;
      std::vector<uint32_t> rows;
      for (; done < picked->size() && (*picked)[done] / kBatchRows == batch; ++done)
        rows.push_back((*picked)[done] % kBatchRows);
      emit(table->batches[batch], std::span<const uint32_t>(rows), chunk);
    }
  }
};

void bind_table(Handle info) {
  const Owned id(api().destroy_value, api().bind_get_parameter(info, 0));
  const Table table =
      (*static_cast<FindTable*>(api().bind_get_extra_info(info)))(api().get_int64(id.get()));
  if (!table || !std::ranges::all_of(table->fields, can_scan))
    return api().bind_set_error(info, "these rows cannot be read");
  for (const Field& field : table->fields)
    api().bind_add_result_column(info, field.name.c_str(), type_of(field).get());
  size_t rows = 0;
  for (const Batch& batch : table->batches) rows += batch.size();
  api().bind_set_cardinality(info, rows, false);
  api().bind_set_bind_data(info, new Table(table), delete_as<Table>);
}

void start_scan(Handle info) {
  constexpr size_t kBatchesForAThread = 32;
  const Table& table = *static_cast<Table*>(api().init_get_bind_data(info));
  auto* scan = new Scan{.table = table, .picked = table->picked};
  for (Index i = 0; i < api().init_get_column_count(info); ++i)
    scan->columns.push_back(api().init_get_column_index(info, i));
  api().init_set_max_threads(info,
                             scan->picked ? 1 : 1 + table->batches.size() / kBatchesForAThread);
  api().init_set_init_data(info, scan, delete_as<Scan>);
}

}  // namespace

Status define_table_function(const Connection& connection, const char* name, FindTable find) {
  const Owned function(api().destroy_table_function, api().create_table_function());
  const Handle it = function.get();
  api().table_function_set_name(it, name);
  api().table_function_add_parameter(it, logical_type(TypeId::Bigint).get());
  api().table_function_set_extra_info(it, new FindTable(std::move(find)), delete_as<FindTable>);
  api().table_function_supports_projection_pushdown(it, true);
  api().table_function_set_bind(it, bind_table);
  api().table_function_set_init(it, start_scan);
  api().table_function_set_function(it, [](Handle info, Handle chunk) {
    static_cast<Scan*>(api().function_get_init_data(info))->next(chunk);
  });
  if (api().register_table_function(connection.state().connection.get(), it) == kWorked) return {};
  return fail(query_error(sqlstate::kInternal, std::string("cannot define ") + name));
}

}  // namespace varve::duck
