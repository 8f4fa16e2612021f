// A JSON object that comes from no file of the lake, taken apart as one of its records would be.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

// Only one thread may use an ObjectSplitter.
class ObjectSplitter {
 public:
  // Without `known_utf8`, an object that is not UTF-8 is read as Windows-1252.
  explicit ObjectSplitter(bool known_utf8 = true);

  // Returns the object's fields, which are valid until the next call. It fails unless the text is
  // one object with no repeated member.
  Result<std::span<const Field>> split(std::string_view text);

  // Returns the name that belongs to a Field's `column`.
  [[nodiscard]] const std::string& name(uint32_t column) const { return names_[column]; }

 private:
  std::unique_ptr<RecordFile> file_;
  std::unique_ptr<Splitter> splitter_;
  std::vector<std::string> names_;
  std::string padded_;
  Fields fields_;
};

}  // namespace varve::formats
