#include "base/error.h"

namespace varve {

Error Error::at(std::string place, uint64_t place_line) && {
  if (file.empty()) file = std::move(place);
  if (line == 0) line = place_line;
  return std::move(*this);
}

std::string Error::text() const {
  if (file.empty()) return message;
  return file + (line != 0 ? ":" + std::to_string(line) : "") + ": " + message;
}

int Error::exit_status() const {
  if (kind == ErrorKind::Data) return 1;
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

}  // namespace varve
