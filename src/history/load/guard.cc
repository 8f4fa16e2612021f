#include "history/load/guard.h"

#include <fmt/format.h>

#include "base/text.h"

namespace varve::history {

Tally& Tally::operator+=(const Tally& other) {
  before += other.before;
  delivered += other.delivered;
  gone += other.gone;
  return *this;
}

Status guard(const config::Table& settings, const Delivery& delivery, const Tally& tally) {
  constexpr uint64_t kDeletionsAlwaysAllowed = 10;
  if (delivery.accepted) return {};
  const auto refuse = [&](std::string code, std::string message) {
    const Part& part = delivery.parts.front();
    return fail(data_error(std::move(code), std::move(message),
                           fmt::format("if that is right, `varve run --accept {}@{}`; if not, "
                                       "deliver a new version",
                                       settings.name.text(), format_day(part.name.day)))
                    .at(part.file));
  };
  const double most = settings.max_deleted;
  if (most < 1 && tally.delivered == 0)
    return refuse("empty-snapshot", "the delivery holds no rows");
  if (tally.gone <= kDeletionsAlwaysAllowed ||
      static_cast<double>(tally.gone) <= most * static_cast<double>(tally.before)) {
    return {};
  }
  return refuse("too-many-deleted",
                fmt::format("the delivery would delete {} of {}, and max_deleted is {}",
                            format_count(tally.gone), counted(tally.before, "row"), most));
}

}  // namespace varve::history
