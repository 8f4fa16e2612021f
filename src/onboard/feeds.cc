#include "onboard/feeds.h"

#include <algorithm>
#include <set>

#include "base/debezium.h"
#include "base/text.h"

namespace varve::onboard {

Operation::Kind Operation::kind_of(std::string_view value) {
  // The rows of a full load have no mark.
  if (value.empty() || value == "I" || value == "c" || value == debezium::kRead) return Insert;
  if (value == "U" || value == debezium::kUpdate) return Update;
  return value == "D" || value == debezium::kDelete ? Delete : Other;
}

bool Operation::describes_change(const std::string& column) const {
  return !folded.empty() &&
         (column == folded || (folded == debezium::kOp && column.starts_with(debezium::kPrefix)));
}

Operation debezium_operation(std::span<const TextTable> tables) {
  size_t good = 0, bad = 0;
  for (const TextTable& table : tables) {
    for (const TextRow& row : table.rows) ++(row.is_bad ? bad : good);
  }
  if (good <= bad) return {};
  return {std::string(debezium::kOp), std::string(debezium::kOp)};
}

Operation dms_operation(std::span<const TextTable> tables) {
  Operation found;
  std::set<std::string> marks;
  for (const TextTable& table : tables) {
    const auto named = std::ranges::find(table.names, "op", fold_name);
    const bool is_nameless = !table.names.empty() && table.names.front() == "column1";
    if (named == table.names.end() && !is_nameless) continue;
    const size_t column = named == table.names.end() ? 0 : named - table.names.begin();
    found = {fold_name(table.names[column]), table.names[column]};
    for (const TextRow& row : table.rows) marks.insert(row.cells[column]);
  }
  marks.erase("");
  const bool are_marks = std::ranges::includes(std::set<std::string>{"D", "I", "U"}, marks);
  return are_marks && marks.size() >= (found.folded == "op" ? 1 : 2) ? found : Operation();
}

bool is_commit_time(const std::string& folded) {
  constexpr std::string_view kWords[] = {"dms", "cdc", "commit", "transact", "ar_h_timestamp"};
  return folded == "timestamp" ||
         std::ranges::any_of(kWords, [&](std::string_view word) { return folded.contains(word); });
}

}  // namespace varve::onboard
