#include "base/error.h"

#include <exception>
#include <new>

namespace varve {

Error Error::at(std::string place, uint64_t place_line) && {
  if (file.empty()) file = std::move(place);
  if (line == 0) line = place_line;
  return std::move(*this);
}

std::string Error::text() const {
  if (file.empty()) return message;
  return file + (line != 0 ? ":" + std::to_string(line) : "") + ": " + message +
         (column != 0 ? " (at column " + std::to_string(column) + ")" : "");
}

int Error::exit_status() const {
  if (kind == ErrorKind::Data || kind == ErrorKind::Stopped) return 1;
  return kind == ErrorKind::Usage ? 2 : 3;
}

Error usage_error(std::string code, std::string message, std::string hint) {
  return {ErrorKind::Usage, std::move(code), std::move(message), std::move(hint)};
}

Error data_error(std::string code, std::string message, std::string hint) {
  return {ErrorKind::Data, std::move(code), std::move(message), std::move(hint)};
}

Error storage_error(std::string code, std::string message, std::string hint) {
  return {ErrorKind::Storage, std::move(code), std::move(message), std::move(hint)};
}

Error current_exception_as_error() {
  Error error = storage_error("internal", "the program failed", "please report this");
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    return storage_error("out-of-memory", "there is not enough memory, or room in $TMPDIR",
                         "give --memory-limit, and set TMPDIR to a disk with room");
  } catch (const std::exception& problem) {
    error.message += std::string(": ") + problem.what();
  } catch (...) {
    error.message += ": an exception of an unknown type";
  }
  return error;
}

}  // namespace varve
