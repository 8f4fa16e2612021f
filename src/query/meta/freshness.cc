// varve.freshness: when each table was last delivered, how often it is, and whether it is late.
#include "query/meta/standing.h"

namespace varve::query {
namespace {

std::optional<double> in_days(std::optional<Duration> span) {
  return span.transform([](Duration known) { return static_cast<double>(known) / kDay; });
}

Status add_table(Scope& scope, const table::Table& table, const explain::Freshness& one,
                 duck::InMemoryTable& in_memory) {
  std::optional<Instant> last_change;
  if (scope.may_read("last_change"))
    last_change = TRY(explain::last_change_of(table, scope.workspace().clock()));
  in_memory.add({one.table.source, one.table.text(), one.deliveries, one.first_delivery,
                 one.last_delivery, last_change, one.last_commit, in_days(one.mean_interval),
                 in_days(one.longest_interval), one.missing_days.size(),
                 one.count(explain::CalendarEntry::Refused), in_days(one.expect_every), one.due,
                 in_days(one.lateness), one.overdue, one.count(explain::CalendarEntry::Waiting),
                 one.count(explain::CalendarEntry::Pending), one.warned.size()});
  return {};
}

}  // namespace

std::vector<Relation> freshness_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "freshness",
           .headings = {{"source"},
                        {"table_name"},
                        {"deliveries", Type::Bigint},
                        {"first_delivery", Type::Timestamp},
                        {"last_delivery", Type::Timestamp},
                        {"last_change", Type::Timestamp},
                        {"last_commit", Type::Timestamp},
                        {"mean_interval_days", Type::Double},
                        {"longest_interval_days", Type::Double},
                        {"missing_days", Type::Bigint},
                        {"refused", Type::Bigint},
                        {"expect_every_days", Type::Double},
                        {"due", Type::Timestamp},
                        {"lateness_days", Type::Double},
                        {"overdue", Type::Boolean},
                        {"waiting", Type::Bigint},
                        {"pending", Type::Bigint},
                        {"warned", Type::Bigint}},
           .fill = [](Scope& scope, duck::InMemoryTable& in_memory) {
             return for_each_standing(scope,
                                      [&](const auto&, const auto& table, const auto& standing) {
                                        return add_table(scope, table, standing, in_memory);
                                      });
           }}};
}

}  // namespace varve::query
