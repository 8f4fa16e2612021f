// Time zones, by ICU's copy of the tz database. None depends on the host's settings.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace varve {

// It is safe to use from several threads.
class TimeZone {
 public:
  // Takes a name such as "Europe/Berlin". It returns nothing for an unknown name, and for one that
  // people use for several zones, such as "CST".
  static std::optional<TimeZone> find(std::string_view name);

  // Returns the instant at which the zone's clocks show `local`. As in PostgreSQL, a time that was
  // skipped has the offset from before the change, and one that was repeated has that from after.
  [[nodiscard]] Instant instant_at(Instant local) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace varve
