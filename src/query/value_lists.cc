#include "query/value_lists.h"

#include <fmt/format.h>

#include <ranges>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::query {

std::string ValueLists::add(const std::string& column, Type type) {
  const std::string list = duck::identifier(duck::type_name(type) + " values");
  columns_[list].push_back(column);
  std::string value = fmt::format("{}[{}]", list, columns_[list].size());
  unpacked_.push_back(value + " AS " + column);
  return value;
}

std::vector<std::string> ValueLists::names() const {
  return {std::from_range, std::views::keys(columns_)};
}

std::string ValueLists::packed_sql() const {
  std::vector<std::string> lists;
  for (const auto& [list, columns] : columns_)
    lists.push_back(fmt::format("[{}] AS {}", join(columns), list));
  return join(lists);
}

std::string ValueLists::unpacked_sql() const { return join(unpacked_); }

}  // namespace varve::query
