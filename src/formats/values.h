// Fields to typed cells (base/row.h).
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/type.h"
#include "formats/evidence.h"
#include "formats/options.h"
#include "formats/records.h"

namespace varve::formats {

struct Value {
  enum State : uint8_t { Null, Good, Bad };

  std::string_view cell;  // When Good. Valid until the next parse, and while the field is.
  State state;
};

// One for each thread.
class ValueParser {
 public:
  ValueParser(const ReadOptions& options, Conventions conventions);

  // Adds to `evidence` what the spelling shows, unless an option has settled that already. An unsure
  // spelling adds its bit even when it is Bad under these conventions.
  Value parse(Type type, const Field& field, Evidence& evidence);

  // Why the field is Bad, with a hint, and no place.
  [[nodiscard]] Error explain(std::string_view column, Type type, const Field& field) const;

 private:
  const ReadOptions& options_;
  Conventions conventions_;
  std::string scratch_;
};

}  // namespace varve::formats
