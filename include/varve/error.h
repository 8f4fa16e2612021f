// Failures are values: a call that can fail returns Result<T> or Status, and throws nothing.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <utility>

#pragma GCC visibility push(default)
namespace varve {

// What a caller can do about a failure. Decide by kind or code, never by the text of a message.
enum class ErrorKind {
  Usage,      // Wrong arguments, configuration or query.
  Data,       // Bad input or damage; the rest of the work can go on.
  NotFound,   // The object is not there.
  Conflict,   // Someone else wrote first, or changed what was being read.
  Transient,  // A passing fault; the same call may work later.
  Storage,    // Storage or a service failed, and a retry will not help.
  Unknown,    // A write may or may not have happened. Read it back; delete nothing.
  Stopped,    // The caller asked for a stop. What was committed before it stands.
};

struct Error {
  ErrorKind kind = ErrorKind::Storage;
  std::string code;  // It is stable, for programs, such as "repeated-key".
  std::string message;
  std::string hint;   // It says how to mend the cause.
  std::string file;   // It is empty when the failure has no place.
  uint64_t line = 0;  // It counts from 1, and is 0 when it is not known.
  // A fault of a query has SQL's code for its kind, such as "42703" for an unknown column.
  std::string sqlstate;
  // A service that is throttling has asked for a pause of at least this many microseconds.
  std::optional<int64_t> retry_after;
  // A fault of a query may have a place in its line. It counts characters from 1, or is 0.
  uint64_t column = 0;

  // Returns the same error with a place, unless it already has one.
  [[nodiscard]] Error at(std::string place, uint64_t place_line = 0) &&;

  // Returns "file:line:column: message", without the code and the hint.
  [[nodiscard]] std::string text() const;

  // Returns the object that `--json` prints for an error.
  [[nodiscard]] std::string json() const;

  // Returns 1 for bad data or a stop, 2 for wrong usage, and 3 for storage and services.
  [[nodiscard]] int exit_status() const;
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

Error usage_error(std::string code, std::string message, std::string hint);
Error data_error(std::string code, std::string message, std::string hint);
Error storage_error(std::string code, std::string message, std::string hint);

// Describes the exception that is being handled, as `out-of-memory` or `internal`.
Error current_exception_as_error();

inline std::unexpected<Error> fail(Error error) { return std::unexpected(std::move(error)); }

// Gives the value of a Result. If that holds an error, the enclosing function returns the error.
#define VARVE_TRY(...)                                                    \
  ({                                                                      \
    auto&& try_result = (__VA_ARGS__);                                    \
    if (!try_result) return ::varve::fail(std::move(try_result).error()); \
    *std::move(try_result);                                               \
  })

}  // namespace varve
#pragma GCC visibility pop
