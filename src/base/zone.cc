#include "base/zone.h"

#include <unicode/basictz.h>

#include <algorithm>

namespace varve {

struct TimeZone::Rules {
  std::unique_ptr<icu::TimeZone> zone;
};

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  // ICU also knows Java's abbreviations, by which BST is in Bangladesh, and reads GMT+2 with the
  // opposite sign to PostgreSQL's.
  constexpr std::string_view kPlainNames[] = {"UTC", "GMT", "WET", "CET", "EET"};
  if (!name.contains('/') && !std::ranges::contains(kPlainNames, name)) return {};
  std::unique_ptr<icu::TimeZone> zone(
      icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(name)));
  if (*zone == icu::TimeZone::getUnknown()) return {};
  TimeZone found;
  found.rules_ = std::make_shared<const Rules>(std::move(zone));
  return found;
}

Instant TimeZone::instant_at(Instant local) const {
  const Instant midnight = start_of(day_of(local));
  const int64_t milliseconds = midnight / kMillisecond + (local - midnight) / kMillisecond;
  int32_t standard = 0, summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  static_cast<const icu::BasicTimeZone&>(*rules_->zone)
      .getOffsetFromLocal(static_cast<UDate>(milliseconds), UCAL_TZ_LOCAL_FORMER,
                          UCAL_TZ_LOCAL_LATTER, standard, summer, status);
  return local - (standard + summer) * kMillisecond;
}

}  // namespace varve
