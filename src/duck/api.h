// As much of DuckDB's C API as Varve calls, since the library's package has no header. Only duck/
// may include this.
#pragma once

#include <arrow/c/abi.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>

#include "duck/database.h"
#include "duck/spill_folder.h"

namespace varve::duck {

using Handle = void*;  // It stands for each of the API's opaque pointers.
using Index = uint64_t;
enum Outcome : int { kWorked = 0 };

struct RawResult {
  void* members[6];
};

enum class TypeId : int {
  Invalid = 0,
  Boolean = 1,
  Tinyint = 2,
  Smallint = 3,
  Integer = 4,
  Bigint = 5,
  Float = 10,
  Double = 11,
  Date = 13,
  Interval = 15,
  Varchar = 17,
  TimestampTz = 31,
  Null = 36,
};

// A value of a VARCHAR vector. A short text is held in place, and a long one by a pointer.
struct RawText {
  static constexpr size_t kMostInPlace = 12;

  uint32_t size;
  char start[4];
  const char* whole;

  [[nodiscard]] std::string_view view() const {
    return {size <= kMostInPlace ? reinterpret_cast<const char*>(this) + sizeof size : whole, size};
  }
};

// A value of a LIST vector.
struct RawList {
  Index first;
  Index size;
};

class Api {
  void* find(const char* name);

  void* library_ = nullptr;
  std::string failure_;

 public:
  [[nodiscard]] Status status() const;
  [[nodiscard]] std::filesystem::path folder() const;

  using Callback = void (*)(Handle);

#define DUCKDB(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = reinterpret_cast<decltype(name)>(find("duckdb_" #name))
  DUCKDB(free, void(void*));
  DUCKDB(create_config, Outcome(Handle*));
  DUCKDB(set_config, Outcome(Handle, const char*, const char*));
  DUCKDB(destroy_config, void(Handle*));
  DUCKDB(open_ext, Outcome(const char*, Handle*, Handle, char**));
  DUCKDB(close, void(Handle*));
  DUCKDB(connect, Outcome(Handle, Handle*));
  DUCKDB(disconnect, void(Handle*));
  DUCKDB(interrupt, void(Handle));
  DUCKDB(error_data_message, const char*(Handle));
  DUCKDB(destroy_error_data, void(Handle*));

  DUCKDB(extract_statements, Index(Handle, const char*, Handle*));
  DUCKDB(extract_statements_error, const char*(Handle));
  DUCKDB(destroy_extracted, void(Handle*));
  DUCKDB(prepare_extracted_statement, Outcome(Handle, Handle, Index, Handle*));
  DUCKDB(prepare_error, const char*(Handle));
  DUCKDB(destroy_prepare, void(Handle*));
  DUCKDB(nparams, Index(Handle));
  DUCKDB(parameter_name, char*(Handle, Index));
  DUCKDB(param_type, TypeId(Handle, Index));
  DUCKDB(param_logical_type, Handle(Handle, Index));
  DUCKDB(clear_bindings, Outcome(Handle));
  DUCKDB(bind_null, Outcome(Handle, Index));
  DUCKDB(bind_int32, Outcome(Handle, Index, int32_t));
  DUCKDB(bind_int64, Outcome(Handle, Index, int64_t));
  DUCKDB(bind_varchar_length, Outcome(Handle, Index, const char*, Index));
  DUCKDB(execute_prepared, Outcome(Handle, RawResult*));
  DUCKDB(execute_prepared_streaming, Outcome(Handle, RawResult*));
  DUCKDB(result_error, const char*(RawResult*));
  DUCKDB(column_count, Index(RawResult*));
  DUCKDB(column_name, const char*(RawResult*, Index));
  DUCKDB(column_logical_type, Handle(RawResult*, Index));
  DUCKDB(fetch_chunk, Handle(RawResult));
  DUCKDB(destroy_result, void(RawResult*));

  DUCKDB(connection_get_arrow_options, void(Handle, Handle*));
  DUCKDB(destroy_arrow_options, void(Handle*));
  DUCKDB(to_arrow_schema, Handle(Handle, Handle*, const char**, Index, ArrowSchema*));
  DUCKDB(data_chunk_to_arrow, Handle(Handle, Handle, ArrowArray*));
  DUCKDB(schema_from_arrow, Handle(Handle, ArrowSchema*, Handle*));
  DUCKDB(destroy_arrow_converted_schema, void(Handle*));
  DUCKDB(data_chunk_from_arrow, Handle(Handle, ArrowArray*, Handle, Handle*));
  DUCKDB(appender_create_ext, Outcome(Handle, const char*, const char*, const char*, Handle*));
  DUCKDB(append_data_chunk, Outcome(Handle, Handle));
  DUCKDB(appender_close, Outcome(Handle));
  DUCKDB(appender_error, const char*(Handle));
  DUCKDB(appender_destroy, void(Handle*));

  DUCKDB(create_logical_type, Handle(TypeId));
  DUCKDB(create_decimal_type, Handle(uint8_t, uint8_t));
  DUCKDB(create_list_type, Handle(Handle));
  DUCKDB(logical_type_set_alias, void(Handle, const char*));
  DUCKDB(destroy_logical_type, void(Handle*));
  DUCKDB(get_int64, int64_t(Handle));
  DUCKDB(destroy_value, void(Handle*));

  DUCKDB(data_chunk_get_size, Index(Handle));
  DUCKDB(data_chunk_set_size, void(Handle, Index));
  DUCKDB(data_chunk_get_vector, Handle(Handle, Index));
  DUCKDB(destroy_data_chunk, void(Handle*));
  DUCKDB(vector_get_data, void*(Handle));
  DUCKDB(vector_get_validity, uint64_t*(Handle));
  DUCKDB(vector_ensure_validity_writable, void(Handle));
  DUCKDB(vector_assign_string_element_len, void(Handle, Index, const char*, Index));
  DUCKDB(list_vector_get_child, Handle(Handle));
  DUCKDB(list_vector_get_size, Index(Handle));
  DUCKDB(list_vector_set_size, Outcome(Handle, Index));
  DUCKDB(list_vector_reserve, Outcome(Handle, Index));

  DUCKDB(create_scalar_function, Handle());
  DUCKDB(scalar_function_set_name, void(Handle, const char*));
  DUCKDB(scalar_function_add_parameter, void(Handle, Handle));
  DUCKDB(scalar_function_set_return_type, void(Handle, Handle));
  DUCKDB(scalar_function_set_special_handling, void(Handle));
  DUCKDB(scalar_function_set_extra_info, void(Handle, void*, Callback));
  DUCKDB(scalar_function_get_extra_info, void*(Handle));
  DUCKDB(scalar_function_set_function, void(Handle, void (*)(Handle, Handle, Handle)));
  DUCKDB(scalar_function_set_error, void(Handle, const char*));
  DUCKDB(register_scalar_function, Outcome(Handle, Handle));
  DUCKDB(destroy_scalar_function, void(Handle*));

  DUCKDB(create_table_function, Handle());
  DUCKDB(table_function_set_name, void(Handle, const char*));
  DUCKDB(table_function_add_parameter, void(Handle, Handle));
  DUCKDB(table_function_set_extra_info, void(Handle, void*, Callback));
  DUCKDB(table_function_set_bind, void(Handle, Callback));
  DUCKDB(table_function_set_init, void(Handle, Callback));
  DUCKDB(table_function_set_function, void(Handle, void (*)(Handle, Handle)));
  DUCKDB(table_function_supports_projection_pushdown, void(Handle, bool));
  DUCKDB(register_table_function, Outcome(Handle, Handle));
  DUCKDB(destroy_table_function, void(Handle*));
  DUCKDB(bind_get_extra_info, void*(Handle));
  DUCKDB(bind_get_parameter, Handle(Handle, Index));
  DUCKDB(bind_add_result_column, void(Handle, const char*, Handle));
  DUCKDB(bind_set_cardinality, void(Handle, Index, bool));
  DUCKDB(bind_set_bind_data, void(Handle, void*, Callback));
  DUCKDB(bind_set_error, void(Handle, const char*));
  DUCKDB(init_get_bind_data, void*(Handle));
  DUCKDB(init_get_column_count, Index(Handle));
  DUCKDB(init_get_column_index, Index(Handle, Index));
  DUCKDB(init_set_init_data, void(Handle, void*, Callback));
  DUCKDB(init_set_max_threads, void(Handle, Index));
  DUCKDB(function_get_init_data, void*(Handle));
#undef DUCKDB
};

// Loads the library at the first call. Check status() once before any other use.
const Api& api();

// Destroys a handle when it goes.
class Owned {
 public:
  explicit Owned(void (*destroy)(Handle*), Handle handle = nullptr)
      : destroy_(destroy), handle_(handle) {}
  Owned(Owned&& other) noexcept
      : destroy_(other.destroy_), handle_(std::exchange(other.handle_, nullptr)) {}
  ~Owned() {
    if (handle_ != nullptr) destroy_(&handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }
  Handle* out() { return &handle_; }

 private:
  void (*destroy_)(Handle*);
  Handle handle_;
};

inline Owned logical_type(Handle type) { return Owned(api().destroy_logical_type, type); }
inline Owned logical_type(TypeId id) { return logical_type(api().create_logical_type(id)); }

template <class T>
void delete_as(Handle object) {
  delete static_cast<T*>(object);
}

inline bool is_valid(const uint64_t* validity, Index row) {
  return validity == nullptr || (validity[row / 64] >> (row % 64) & 1) != 0;
}

inline void set_null(Handle vector, Index row) {
  api().vector_ensure_validity_writable(vector);
  api().vector_get_validity(vector)[row / 64] &= ~(uint64_t{1} << (row % 64));
}

struct Database::State {
  std::optional<SpillFolder> spill_folder;
  Owned database{api().close};
  std::string folder;
  std::atomic<uint64_t> catalogs = 0;
  std::mutex mutex;
  bool has_relay = false;
};

struct Connection::State {
  std::shared_ptr<Database::State> database;
  Owned connection{api().disconnect};
  std::map<std::string, std::shared_ptr<const Owned>> plans;  // They go by their SQL.
  std::atomic<bool> interrupted = false;  // It is set once interrupt() has been called.
};

}  // namespace varve::duck
