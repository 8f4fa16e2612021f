// Time zones, by ICU's copy of the tz database. None depends on the host's settings.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace varve {

// It is safe to use from several threads.
class TimeZone {
 public:
  // Takes a name such as "Europe/Berlin". It returns nothing for an unknown name, and for one that
  // people use for several zones, such as "CST".
  static std::optional<TimeZone> find(std::string_view name);

  // Returns the database's spelling of a name that was typed in any case, or else the name.
  static std::string proper_name(std::string_view name);

  // Returns how far the zone's clocks are ahead of UTC at an instant.
  [[nodiscard]] Duration offset_at(Instant time) const;

  // Returns the instant at which the zone's clocks show `local`. As in PostgreSQL, a time that was
  // skipped has the offset from before the change, and one that was repeated has that from after.
  [[nodiscard]] Instant instant_at(Instant local) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace varve
