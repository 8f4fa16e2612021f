// Building the JSON objects that land as rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json/object_splitter.h"

namespace varve::ingest {

using formats::ObjectSplitter;

// A JSON object, member by member.
class Row {
 public:
  void clear();
  void add(std::string_view name, std::string_view json);

  // Bytes that are not UTF-8 become U+FFFD.
  void add_text(std::string_view name, std::string_view text);
  void add_field(std::string_view name, const formats::Field& field);

  // Adds the members of `other` whose names this row lacks.
  void merge(const Row& other);

  // Returns a member's value as JSON, except that text has no quotes. It is empty if the member is
  // absent or null.
  [[nodiscard]] std::string_view value(std::string_view name) const;

  // The text is valid until the next change.
  [[nodiscard]] std::string_view object() const { return text_; }

 private:
  struct Member {
    std::string name;
    size_t begin;  // These two are the bounds of the value in `text_`.
    size_t end;
  };

  [[nodiscard]] const Member* find(std::string_view name) const;
  void open(std::string_view name);
  void close();

  std::string text_ = "{}";
  std::vector<Member> members_;
};

// Adds `"<name>":"<text>"` for text that is UTF-8, and `"<name>_base64":"..."` for other bytes.
void add_bytes(Row& row, std::string_view name, std::string_view bytes);

}  // namespace varve::ingest
