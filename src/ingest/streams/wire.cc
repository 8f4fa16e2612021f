#include "ingest/streams/wire.h"

#include <simdjson.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "formats/json/compact.h"

namespace varve::ingest::streams {

namespace dom = simdjson::dom;

struct Elements {
  static Value wrap(dom::element element) {
    Value value;
    if (!element.is_null()) value.element_ = std::bit_cast<decltype(value.element_)>(element);
    return value;
  }

  static dom::element unwrap(const Value& value) {
    return std::bit_cast<dom::element>(value.element_);
  }

  template <class T>
  static std::optional<T> as(const Value& value) {
    T typed{};
    if (!value.exists() || unwrap(value).get(typed) != simdjson::SUCCESS) return {};
    return typed;
  }
};

Value Value::operator[](std::string_view member) const {
  const auto object = Elements::as<dom::object>(*this);
  dom::element found;
  if (!object || object->at_key(member).get(found) != simdjson::SUCCESS) return {};
  return Elements::wrap(found);
}

std::string_view Value::text() const { return Elements::as<std::string_view>(*this).value_or(""); }

bool Value::is_true() const { return Elements::as<bool>(*this).value_or(false); }

std::optional<int64_t> Value::integer() const {
  return Elements::as<int64_t>(*this).or_else([&] { return parse_integer(text()); });
}

std::optional<Instant> Value::instant() const {
  const auto number = Elements::as<double>(*this);
  if (!number) return parse_instant(text());
  // No date has twelve digits of seconds: some compatible servers count milliseconds.
  constexpr double kMostSeconds = 1e11;
  if (*number < 0 || *number >= kMostSeconds * 1000) return {};
  return std::llround(*number *
                      static_cast<double>(*number < kMostSeconds ? kSecond : kMillisecond));
}

std::vector<Value> Value::items() const {
  std::vector<Value> items;
  if (const auto array = Elements::as<dom::array>(*this)) {
    items.reserve(array->size());
    for (const dom::element item : *array) items.push_back(Elements::wrap(item));
  }
  return items;
}

std::vector<std::pair<std::string_view, Value>> Value::members() const {
  std::vector<std::pair<std::string_view, Value>> members;
  if (const auto object = Elements::as<dom::object>(*this)) {
    members.reserve(object->size());
    for (const auto [name, value] : *object) members.emplace_back(name, Elements::wrap(value));
  }
  return members;
}

std::string Value::json() const {
  return exists() ? simdjson::minify(Elements::unwrap(*this)) : "";
}

Document::Document(std::string_view text) {
  if (text.empty()) return;
  const auto parser = std::make_shared<dom::parser>();
  dom::element root;
  if (parser->parse(text.data(), text.size()).get(root) != simdjson::SUCCESS) return;
  root_ = Elements::wrap(root);
  memory_ = parser;
}

void Object::open(std::string_view name) {
  if (!members_.empty()) members_ += ',';
  append_json_string(name, members_);
  members_ += ':';
}

Object& Object::text(std::string_view name, std::string_view value) {
  if (value.empty()) return *this;
  open(name);
  append_json_string(value, members_);
  return *this;
}

Object& Object::integer(std::string_view name, int64_t value) {
  return json(name, std::to_string(value));
}

Object& Object::json(std::string_view name, std::string_view value) {
  if (value.empty()) return *this;
  open(name);
  members_ += value;
  return *this;
}

}  // namespace varve::ingest::streams
