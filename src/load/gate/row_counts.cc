#include "load/gate/row_counts.h"

#include <fmt/format.h>

#include "base/text.h"

namespace varve::load {

RowCounts& RowCounts::operator+=(const RowCounts& other) {
  before += other.before;
  delivered += other.delivered;
  gone += other.gone;
  return *this;
}

Status check_row_counts(const config::Table& settings, const Delivery& delivery,
                        const RowCounts& row_counts) {
  constexpr uint64_t kDeletionsAlwaysAllowed = 10;
  const auto refuse = [&](std::string code, std::string message) -> Status {
    delivery.needed_accepting = true;
    if (delivery.accepted) return {};
    const Part& part = delivery.parts.front();
    return fail(data_error(std::move(code), std::move(message),
                           fmt::format("if that is right, `varve run --accept {}@{}`; if not, "
                                       "deliver a new version",
                                       settings.name.text(), format_day(part.name.day)))
                    .at(part.file));
  };
  const double most = settings.max_deleted;
  if (most < 1 && row_counts.delivered == 0)
    return refuse("empty-snapshot", "the delivery holds no rows");
  if (row_counts.gone <= kDeletionsAlwaysAllowed ||
      static_cast<double>(row_counts.gone) <= most * static_cast<double>(row_counts.before)) {
    return {};
  }
  return refuse(
      "too-many-deleted",
      fmt::format("the delivery would delete {} of {}, and max_deleted is {}",
                  format_count(row_counts.gone), counted(row_counts.before, "row"), most));
}

}  // namespace varve::load
