#include "base/zone.h"

#include <unicode/basictz.h>
#include <unicode/strenum.h>

#include <algorithm>
#include <map>

#include "base/text.h"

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

std::string TimeZone::proper_name(std::string_view name) {
  static const auto kNames = [] {
    std::map<std::string, std::string> names;
    UErrorCode status = U_ZERO_ERROR;
    const std::unique_ptr<icu::StringEnumeration> all(icu::TimeZone::createEnumeration(status));
    while (const char* one = all ? all->next(nullptr, status) : nullptr)
      names.emplace(ascii_lower(one), one);
    return names;
  }();
  const auto found = kNames.find(ascii_lower(name));
  return found != kNames.end() ? found->second : std::string(name);
}

Duration TimeZone::offset_at(Instant time) const {
  const int64_t milliseconds = time / kMillisecond - (time % kMillisecond < 0 ? 1 : 0);
  int32_t standard = 0, summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<UDate>(milliseconds), 0, standard, summer, status);
  return (standard + summer) * kMillisecond;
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
