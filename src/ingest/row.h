// Building the JSON objects that land as rows, and taking them apart.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/records.h"

namespace varve::ingest {

// A JSON object, member by member.
class Row {
 public:
  void clear();
  void add(std::string_view name, std::string_view json);

  // Bytes that are not UTF-8 become U+FFFD.
  void add_text(std::string_view name, std::string_view text);
  void add_field(std::string_view name, const formats::Field& field);

  // Takes the members whose names it lacks.
  void merge(const Row& other);

  // A member's value as JSON, but text without its quotes. Empty if it is absent or null.
  [[nodiscard]] std::string_view value(std::string_view name) const;

  // Valid until the next change.
  [[nodiscard]] std::string_view object() const { return text_; }

 private:
  struct Member {
    std::string name;
    size_t begin;  // Of its value.
    size_t end;
  };

  [[nodiscard]] const Member* find(std::string_view name) const;
  void open(std::string_view name);
  void close();

  std::string text_ = "{}";
  std::vector<Member> members_;
};

// Takes a JSON object apart exactly as the loader will. For one thread.
class ObjectSplitter {
 public:
  ObjectSplitter();

  // Valid until the next call. Fails for anything but one object in UTF-8 with no repeated member.
  Result<std::span<const formats::Field>> split(std::string_view text);

  // Of a field's column.
  [[nodiscard]] const std::string& name(uint32_t column) const { return names_[column]; }

 private:
  std::unique_ptr<formats::RecordFile> file_;
  std::unique_ptr<formats::Splitter> splitter_;
  std::vector<std::string> names_;
  std::string padded_;
  formats::Fields fields_;
};

// Adds `"<name>":"<text>"` for text that is UTF-8, and `"<name>_base64":"..."` for other bytes.
void add_bytes(Row& row, std::string_view name, std::string_view bytes);

}  // namespace varve::ingest
