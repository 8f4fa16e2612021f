#include "duck/scalar_function.h"

#include "duck/api.h"
#include "duck/errors.h"

namespace varve::duck {
namespace {

Owned type_of(const Datum& datum) {
  constexpr TypeId kIds[] = {TypeId::Null,   TypeId::Boolean, TypeId::Bigint,
                             TypeId::Double, TypeId::Varchar, TypeId::Interval};
  if (!std::holds_alternative<Texts>(datum)) return logical_type(kIds[datum.index()]);
  return logical_type(api().create_list_type(logical_type(TypeId::Varchar).get()));
}

template <class T>
T& value_at(Handle vector, Index row) {
  return static_cast<T*>(api().vector_get_data(vector))[row];
}

template <class T>
void read(Handle vector, Index row, T& into) {
  into = value_at<T>(vector, row);
}

void read(Handle vector, Index row, std::string& into) {
  into = value_at<RawText>(vector, row).view();
}

void read(Handle vector, Index row, Texts& into) {
  const auto [first, size] = value_at<RawList>(vector, row);
  const Handle items = api().list_vector_get_child(vector);
  into.assign(size, std::nullopt);
  for (Index i = 0; i < size; ++i) {
    if (is_valid(api().vector_get_validity(items), first + i))
      read(items, first + i, into[i].emplace());
  }
}

template <class T>
void write(Handle vector, Index row, const T& value) {
  value_at<T>(vector, row) = value;
}

void write(Handle vector, Index row, std::monostate) { set_null(vector, row); }

void write(Handle vector, Index row, const std::string& text) {
  api().vector_assign_string_element_len(vector, row, text.data(), text.size());
}

void write(Handle vector, Index row, const Texts& texts) {
  const RawList list{api().list_vector_get_size(vector), texts.size()};
  api().list_vector_reserve(vector, list.first + list.size);
  api().list_vector_set_size(vector, list.first + list.size);
  value_at<RawList>(vector, row) = list;
  const Handle items = api().list_vector_get_child(vector);
  for (Index at = list.first; const auto& text : texts)
    text ? write(items, at++, *text) : set_null(items, at++);
}

Status call_for_rows(const ScalarFunction& function, Handle chunk, Handle out) {
  std::vector<Datum> arguments = function.parameters;
  std::vector<Handle> vectors;
  for (Index i = 0; i < arguments.size(); ++i)
    vectors.push_back(api().data_chunk_get_vector(chunk, i));
  for (Index row = 0, rows = api().data_chunk_get_size(chunk); row < rows; ++row) {
    const auto has_value = [&](Handle one) {
      return is_valid(api().vector_get_validity(one), row);
    };
    if (!std::ranges::all_of(vectors, has_value)) {
      set_null(out, row);
      continue;
    }
    for (size_t i = 0; i < vectors.size(); ++i)
      std::visit([&](auto& into) { read(vectors[i], row, into); }, arguments[i]);
    std::visit([&](const auto& value) { write(out, row, value); }, TRY(function.call(arguments)));
  }
  return {};
}

void call_for_chunk(Handle info, Handle chunk, Handle out) {
  const auto& function = *static_cast<ScalarFunction*>(api().scalar_function_get_extra_info(info));
  const Status called = call_for_rows(function, chunk, out);
  if (called) return;
  const Error& error = called.error();
  api().scalar_function_set_error(info, message_for_duckdb(error.sqlstate, error.message).c_str());
}

}  // namespace

Status define_function(const Connection& connection, ScalarFunction function) {
  const std::string name = function.name;
  const Owned made(api().destroy_scalar_function, api().create_scalar_function());
  const Handle it = made.get();
  api().scalar_function_set_name(it, name.c_str());
  for (const Datum& one : function.parameters)
    api().scalar_function_add_parameter(it, type_of(one).get());
  api().scalar_function_set_return_type(it, type_of(function.result).get());
  api().scalar_function_set_special_handling(it);  // It may give NULL for any arguments.
  api().scalar_function_set_extra_info(it, new ScalarFunction(std::move(function)),
                                       delete_as<ScalarFunction>);
  api().scalar_function_set_function(it, call_for_chunk);
  if (api().register_scalar_function(connection.state().connection.get(), it) == kWorked) return {};
  return fail(query_error(sqlstate::kInternal, "cannot define " + name));
}

}  // namespace varve::duck
