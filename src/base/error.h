// Failures are values: a function that can fail returns Result<T> or Status.
#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <utility>

namespace varve {

// What a caller can do about a failure. Decide by kind, never by the text of a message.
enum class ErrorKind {
  Usage,      // Wrong arguments, configuration or query.
  Data,       // Bad input or damage; the rest of the work can go on.
  NotFound,   // The object is not there.
  Conflict,   // Someone else wrote first, or changed what was being read.
  Transient,  // A passing fault; the same call may work later.
  Storage,    // Storage or a service failed, and a retry will not help.
  Unknown,    // A write may or may not have happened. Read it back; delete nothing.
};

struct Error {
  ErrorKind kind = ErrorKind::Storage;
  std::string code;  // Stable, for programs, such as "repeated-key".
  std::string message;
  std::string hint;   // Names the mend.
  std::string file;   // Empty when the failure has no place.
  uint64_t line = 0;  // From 1; 0 when unknown.

  // The same error with a place, unless it already has one.
  [[nodiscard]] Error at(std::string place, uint64_t place_line = 0) &&;

  // "file:line: message", without the code and the hint.
  [[nodiscard]] std::string text() const;

  // 1 for bad data, 2 for wrong usage, 3 for storage and services.
  [[nodiscard]] int exit_status() const;
};

template <class T>
using Result = std::expected<T, Error>;
using Status = Result<void>;

Error usage_error(std::string code, std::string message, std::string hint);
Error data_error(std::string code, std::string message, std::string hint);
Error storage_error(std::string code, std::string message, std::string hint);

inline std::unexpected<Error> fail(Error error) { return std::unexpected(std::move(error)); }

// The value of a Result; or, if it holds an error, returns that from the enclosing function.
#define TRY(...)                                                          \
  ({                                                                      \
    auto&& try_result = (__VA_ARGS__);                                    \
    if (!try_result) return ::varve::fail(std::move(try_result).error()); \
    *std::move(try_result);                                               \
  })

}  // namespace varve
