// JSON objects to fields, for JSON and JSON Lines alike.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

inline constexpr std::string_view kMemberColumn = "_member";

// The base of both JSON readers, which does everything but find where records start and end.
// Columns are numbered as they are met.
class JsonRecords : public RecordFile {
 public:
  // A keyed record is a name, a colon and an object. The name is the column `_member`.
  explicit JsonRecords(bool known_utf8, bool is_keyed = false)
      : known_utf8_(known_utf8), is_keyed_(is_keyed) {}

  std::unique_ptr<Splitter> splitter() final;
  [[nodiscard]] bool has_header() const final { return false; }
  [[nodiscard]] size_t column_count() const final;
  [[nodiscard]] std::string column_name(uint32_t column) const final;
  [[nodiscard]] std::string signature() const final;
  [[nodiscard]] Evidence evidence() const override { return 0; }

  // Returns the number of a member's column, and adds the column if it is new.
  Result<uint32_t> column_for(std::string_view member);

 private:
  bool known_utf8_;
  bool is_keyed_;
  mutable std::mutex mutex_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, uint32_t> by_folded_name_;
};

Error bad_json(std::string_view cause);

}  // namespace varve::formats
