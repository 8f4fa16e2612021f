// C++ functions that SQL can call, a row at a time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "duck/database.h"

namespace varve::duck {

using Texts = std::vector<std::optional<std::string>>;

// Its alternatives are NULL, BOOLEAN, BIGINT, DOUBLE, VARCHAR, INTERVAL and VARCHAR[].
using Datum = std::variant<std::monostate, bool, int64_t, double, std::string, Interval, Texts>;

// It gives NULL, without a call, if any argument is NULL. It is called from several threads.
struct ScalarFunction {
  std::string name;
  std::vector<Datum> parameters;  // These only show the types.
  Datum result;
  std::function<Result<Datum>(std::span<const Datum>)> call;
};

// Defines the function in the connection's database.
Status define_function(const Connection& connection, ScalarFunction function);

namespace detail {

// This gives the alternative of Datum that carries a parameter or a result.
template <class T>
struct Carrier : std::type_identity<T> {};
template <>
struct Carrier<std::string_view> : std::type_identity<std::string> {};
template <class T>
struct Carrier<const T&> : Carrier<T> {};
template <class T>
struct Carrier<std::optional<T>> : Carrier<T> {};
template <class T>
struct Carrier<Result<T>> : Carrier<T> {};

template <class T>
Result<Datum> to_datum(T value) {
  return Datum(std::move(value));
}
template <class T>
Result<Datum> to_datum(std::optional<T> value) {
  return value ? Datum(*std::move(value)) : Datum();
}
template <class T>
Result<Datum> to_datum(Result<T> value) {
  return to_datum(TRY(std::move(value)));
}

}  // namespace detail

// The result may be in a std::optional, for NULL, and that in a Result.
template <class Returned, class... Parameters>
ScalarFunction make_function(std::string name, Returned (*function)(Parameters...)) {
  using detail::Carrier;
  const auto call = [function](std::span<const Datum> arguments) {
    return [&]<size_t... kAt>(std::index_sequence<kAt...>) {
      return detail::to_datum(
          function(*std::get_if<typename Carrier<Parameters>::type>(&arguments[kAt])...));
    }(std::index_sequence_for<Parameters...>());
  };
  return {std::move(name),
          {typename Carrier<Parameters>::type()...},
          typename Carrier<Returned>::type(),
          call};
}

}  // namespace varve::duck
