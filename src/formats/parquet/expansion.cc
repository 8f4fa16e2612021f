#include "formats/parquet/expansion.h"

#include <arrow/array.h>
#include <parquet/exception.h>

#include "formats/limits.h"

namespace varve::formats {
namespace {

// A dictionary's value counts each time that it is used, and NULLs count for next to nothing.
uint64_t plain_bytes(const std::shared_ptr<arrow::ArrayData>& data) {
  uint64_t bytes = 0;
  if (data->type->id() == arrow::Type::DICTIONARY) {
    const arrow::DictionaryArray coded(data);
    if (!arrow::is_binary_like(coded.dictionary()->type_id())) return coded.length();
    const auto& values = static_cast<const arrow::BinaryArray&>(*coded.dictionary());
    for (int64_t i = 0; i < coded.length(); ++i)
      bytes += coded.IsNull(i) ? 0 : values.value_length(coded.GetValueIndex(i));
    return bytes;
  }
  const int64_t width = std::max(data->type->byte_width(), 1);
  bytes = (data->length - data->GetNullCount()) * width;
  for (size_t i = 2; i < data->buffers.size(); ++i)
    bytes += data->buffers[i] ? data->buffers[i]->size() : 0;
  for (const auto& child : data->child_data) bytes += plain_bytes(child);
  return bytes;
}

}  // namespace

void Expansion::add(uint64_t bytes) {
  expanded_ += bytes;
  if (!check_expansion(expanded_, stored_))
    throw parquet::ParquetException("the file expands too far");
}

void Expansion::add(const arrow::Array& array) { add(plain_bytes(array.data())); }

Status Expansion::status() const {
  return check_expansion(expanded_, stored_).transform_error([](Error error) {
    error.hint =
        "if that much data is meant, deliver it as several parts of the day, or write it with no "
        "compression and with plain encoding";
    return error;
  });
}

// Arrow's builders double their room, so they may hold twice what the values need.
arrow::Status Expansion::admit(int64_t bytes) {
  const auto held = static_cast<uint64_t>(bytes_allocated() + bytes);
  if (check_expansion(held / 2, stored_)) return arrow::Status::OK();
  expanded_ += held;
  return arrow::Status::Invalid("the file expands too far");
}

arrow::Status Expansion::Allocate(int64_t size, int64_t alignment, uint8_t** out) {
  ARROW_RETURN_NOT_OK(admit(size));
  return ProxyMemoryPool::Allocate(size, alignment, out);
}

arrow::Status Expansion::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                                    uint8_t** block) {
  ARROW_RETURN_NOT_OK(admit(new_size - old_size));
  return ProxyMemoryPool::Reallocate(old_size, new_size, alignment, block);
}

}  // namespace varve::formats
