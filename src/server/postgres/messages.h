// What a client sends, in version 3 of the protocol. This code does no I/O. Each message is a view
// of its bytes, and its names and SQL are UTF-8.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.h"
#include "pg/types.h"

namespace varve::server::postgres {

using pg::Oid;

// The first packet, which has no type byte, is one of these.
struct TlsRequest {};
struct GssRequest {};
struct CancelRequest {
  uint32_t process;
  std::string_view secret;
};
struct Startup {
  uint16_t minor_version;
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
};
using Opening = std::variant<TlsRequest, GssRequest, CancelRequest, Startup>;

// Says whether each of a list of values is binary. A single format applies to all of them, and with
// no format they are all text.
struct Formats {
  std::vector<bool> binary;

  [[nodiscard]] bool suit(size_t count) const {
    return binary.size() <= 1 || binary.size() == count;
  }
  [[nodiscard]] bool is_binary(size_t i) const {
    return !binary.empty() && binary[binary.size() == 1 ? 0 : i];
  }
};

struct Query {
  std::string_view sql;
};
struct Parse {
  std::string_view statement;
  std::string_view sql;
  std::vector<Oid> types;
};
struct Bind {
  std::string_view portal;
  std::string_view statement;
  Formats formats;
  std::vector<std::optional<std::string_view>> values;
  Formats result_formats;
};
struct Target {
  bool is_portal;
  std::string_view name;
};
struct Describe : Target {};
struct Close : Target {};
struct Execute {
  std::string_view portal;
  uint64_t most_rows;  // 0 means all.
};
struct Sync {};
struct Flush {};
struct Terminate {};
using Message = std::variant<Query, Parse, Bind, Describe, Close, Execute, Sync, Flush, Terminate>;

// `body` is what follows the length. They fail with bad-message, or with bad-encoding.
Result<Opening> parse_opening(std::string_view body);
Result<Message> parse_message(char type, std::string_view body);

Error bad_message(std::string message);
Error bad_encoding();

}  // namespace varve::server::postgres
