#include "server/postgres/messages.h"

#include <fmt/format.h>

#include "base/text.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {
namespace {

constexpr uint32_t kCancelCode = 80'877'102;
constexpr uint32_t kTlsCode = 80'877'103;
constexpr uint32_t kGssCode = 80'877'104;
constexpr uint32_t kMajorVersion = 3;

class Fields : public Reader {
 public:
  using Reader::Reader;

  std::string_view text() {
    const std::string_view read = string();
    broken_text_ |= !is_utf8(read);
    return read;
  }

  template <class Read>
  auto list(const Read& read) {
    std::vector<decltype(read())> items;
    for (auto left = number<uint16_t>(); left > 0 && !overrun(); --left) items.push_back(read());
    return items;
  }

  Formats formats() {
    return {list([&] { return is_first_of(number<int16_t>(), 1, 0); })};
  }

  Target target() { return {is_first_of(number<char>(), 'P', 'S'), text()}; }

  template <class T>
  Result<T> finish(T parsed) const {
    if (unknown_code_ || !read_exactly()) return fail(bad_message("a message is malformed"));
    if (broken_text_) return fail(bad_encoding());
    return parsed;
  }

 private:
  bool is_first_of(int code, int first, int second) {
    unknown_code_ |= code != first && code != second;
    return code == first;
  }

  bool broken_text_ = false;
  bool unknown_code_ = false;
};

std::optional<Message> read_message(char type, Fields& in) {
  switch (type) {
    case 'Q':
      return Query{in.text()};
    case 'P':
      return Parse{in.text(), in.text(), in.list([&] { return in.number<Oid>(); })};
    case 'B':
      return Bind{in.text(), in.text(), in.formats(), in.list([&] { return in.value(); }),
                  in.formats()};
    case 'D':
      return Describe{in.target()};
    case 'C':
      return Close{in.target()};
    case 'E':
      return Execute{in.text(), static_cast<uint64_t>(std::max(0, in.number<int32_t>()))};
    case 'S':
      return Sync{};
    case 'H':
      return Flush{};
    case 'X':
      return Terminate{};
    default:
      return std::nullopt;
  }
}

}  // namespace

Error bad_message(std::string message) {
  return usage_error("bad-message", std::move(message),
                     "use a client that speaks version 3 of PostgreSQL's protocol");
}

Error bad_encoding() {
  return usage_error("bad-encoding", "the text is not UTF-8, or holds a zero byte",
                     "set the client's encoding to UTF8");
}

Result<Opening> parse_opening(std::string_view body) {
  Fields in(body);
  const auto code = in.number<uint32_t>();
  if (code == kTlsCode) return in.finish<Opening>(TlsRequest{});
  if (code == kGssCode) return in.finish<Opening>(GssRequest{});
  if (code == kCancelCode) {
    return in.finish<Opening>(CancelRequest{in.number<uint32_t>(), in.rest()});
  }
  if (code >> 16 != kMajorVersion) {
    return fail(bad_message(fmt::format("protocol {} is not supported", code >> 16)));
  }
  Startup startup{static_cast<uint16_t>(code)};
  for (auto name = in.text(); !name.empty(); name = in.text()) {
    startup.parameters.emplace_back(name, in.text());
  }
  return in.finish<Opening>(std::move(startup));
}

Result<Message> parse_message(char type, std::string_view body) {
  Fields in(body);
  auto message = read_message(type, in);
  if (message) return in.finish(*std::move(message));
  return fail(bad_message("messages of type " + in_quotes({&type, 1}) + " are not supported"));
}

}  // namespace varve::server::postgres
