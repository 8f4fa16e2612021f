// The JSON that goes to and comes from the services, without simdjson's costly header.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"

namespace varve::ingest::streams {

// A value in a Document, valid while that lives. One that is absent, null or of another type reads
// as empty, so a path can be followed with no check on the way.
class Value {
 public:
  Value() = default;

  [[nodiscard]] bool exists() const { return element_[0] != 0; }
  [[nodiscard]] Value operator[](std::string_view member) const;

  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] bool is_true() const;
  // Reads a number, or a string that holds one.
  [[nodiscard]] std::optional<int64_t> integer() const;
  [[nodiscard]] std::optional<Instant> instant() const;  // Reads seconds since 1970, or ISO 8601.
  [[nodiscard]] std::vector<Value> items() const;
  [[nodiscard]] std::vector<std::pair<std::string_view, Value>> members() const;
  [[nodiscard]] std::string json() const;

 private:
  friend struct Elements;
  std::array<uintptr_t, 2> element_{};
};

class Document {
 public:
  // Text that is not JSON gives a document whose root does not exist.
  explicit Document(std::string_view text = {});

  [[nodiscard]] Value root() const { return root_; }
  [[nodiscard]] Value operator[](std::string_view member) const { return root_[member]; }

 private:
  std::shared_ptr<const void> memory_;
  Value root_;
};

// Writes a JSON object. A member whose text or JSON is empty is left out.
class Object {
 public:
  Object& text(std::string_view name, std::string_view value);
  Object& integer(std::string_view name, int64_t value);
  Object& json(std::string_view name, std::string_view value);

  [[nodiscard]] const std::string& members() const { return members_; }
  [[nodiscard]] std::string str() const { return "{" + members_ + "}"; }

 private:
  void open(std::string_view name);

  std::string members_;
};

}  // namespace varve::ingest::streams
