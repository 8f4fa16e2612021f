#include "duck/sql.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"

namespace varve::duck {
namespace {

// SQL travels as a C string, so a zero byte needs a stand-in.
std::string quote(std::string_view text, char mark, std::string_view zero) {
  std::string quoted(1, mark);
  for (const char c : text) {
    if (c == '\0') {
      quoted += zero;
    } else {
      quoted.append(c == mark ? 2 : 1, c);
    }
  }
  return quoted + mark;
}

}  // namespace

std::string identifier(std::string_view name) { return quote(name, '"', "\uFFFD"); }

std::string literal(std::string_view text) {
  const std::string quoted = quote(text, '\'', "' || chr(0) || '");
  return text.contains('\0') ? "(" + quoted + ")" : quoted;
}

std::string timestamp(Instant time) {
  if (time == kBeginning) return "'-infinity'::TIMESTAMPTZ";
  if (time == kForever) return "'infinity'::TIMESTAMPTZ";
  return fmt::format("make_timestamptz({}::BIGINT)", time);
}

std::string type_name(Type type) {
  if (type.kind == Type::Text) return "VARCHAR";
  if (type.kind == Type::Timestamp) return "TIMESTAMPTZ";
  return type.name();
}

std::vector<std::string> distinct_names(std::span<const std::string> names,
                                        std::span<const std::string> reserved) {
  std::set<std::string> taken;
  for (const auto& name : reserved) taken.insert(ascii_lower(name));
  const auto take = [&](const std::string& name) {
    return !name.empty() && taken.insert(ascii_lower(name)).second;
  };

  // Every name that can stay is taken before any is made up.
  std::vector<std::string> distinct;
  for (const auto& name : names) distinct.push_back(take(name) ? name : "");
  for (size_t i = 0; i < names.size(); ++i) {
    for (int number = 1; distinct[i].empty(); ++number) {
      auto numbered = fmt::format("{}_{}", names[i].empty() ? "column" : names[i], number);
      if (take(numbered)) distinct[i] = std::move(numbered);
    }
  }
  return distinct;
}

}  // namespace varve::duck
