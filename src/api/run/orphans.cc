#include "api/run/orphans.h"

#include <fmt/format.h>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::api {
namespace {

constexpr int kMaxListed = 20;

enum : uint8_t { kColumn, kValue, kParent, kFrom, kTo, kFile, kRecord, kTotal };

std::string listing_sql(std::span<const std::string> quoted_tables) {
  return fmt::format(
      "SELECT column_name, value, parent_table, valid_from, valid_to, file, record, count(*) OVER "
      "() "
      "FROM varve.orphans WHERE table_name IN ({}) QUALIFY row_number() OVER "
      "(PARTITION BY table_name, column_name ORDER BY valid_from, file, record) <= {} "
      "ORDER BY table_name, column_name, valid_from, file, record",
      join(quoted_tables), kMaxListed);
}

Error orphan_at(const duck::Batch& batch, size_t row) {
  const auto cell = [&](size_t column) { return batch.at(row, column); };
  const std::string from = format_moment(cell(kFrom).integer()), parent = cell(kParent).text();
  const std::string period = cell(kTo).is_null()
                                 ? "as of " + from
                                 : "from " + from + " until " + format_moment(cell(kTo).integer());
  return data_error(
             "orphan",
             fmt::format("record {} has {} = {}, which is not in {} {}", cell(kRecord).text(),
                         cell(kColumn).text(), in_quotes(cell(kValue).text()), parent, period),
             "correct this table or " + parent + "; varve.orphans lists them all")
      .at(cell(kFile).text());
}

}  // namespace

Result<Orphans> find_orphans(const State& project, std::span<const std::string> tables) {
  std::vector<std::string> referring;
  for (const config::Table* table : TRY(project.workspace.config.chosen_tables(tables))) {
    if (!table->references.empty()) referring.push_back(duck::literal(table->name.text()));
  }
  Orphans orphans;
  if (referring.empty()) return orphans;
  const query::Session* session = TRY(project.session());
  const query::Answer answer = TRY(session->run(listing_sql(referring), {}));
  TRY(answer.rows->for_each([&](const duck::Batch& batch, size_t row) {
    orphans.count = batch.at(row, kTotal).integer();
    orphans.first.push_back(orphan_at(batch, row));
    return Status();
  }));
  return orphans;
}

}  // namespace varve::api
