#include "ingest/row.h"

#include <algorithm>

#include "base/base64.h"
#include "base/text.h"
#include "formats/json/compact.h"

namespace varve::ingest {
namespace {

using formats::Field;

bool same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a == b || fold_name(a) == fold_name(b));
}

// Takes the text of a Plain field: a number is JSON, and a date or a time is not.
bool is_json(std::string_view text) {
  const auto is_of_number = [](char c) { return is_digit(c) || c == '.'; };
  if (!text.empty() && std::ranges::all_of(text, is_of_number)) return true;
  std::string unused;
  return formats::append_compact_json(text, unused);
}

}  // namespace

void Row::clear() {
  text_ = "{}";
  members_.clear();
}

void Row::open(std::string_view name) {
  text_.pop_back();
  if (!members_.empty()) text_ += ',';
  append_json_string(name, text_);
  text_ += ':';
  members_.push_back({std::string(name), text_.size(), 0});
}

void Row::close() {
  members_.back().end = text_.size();
  text_ += '}';
}

void Row::add(std::string_view name, std::string_view json) {
  open(name);
  text_ += json;
  close();
}

void Row::add_text(std::string_view name, std::string_view text) {
  open(name);
  if (is_utf8(text)) {
    append_json_string(text, text_);
  } else {
    append_json_string(mend_utf8(text), text_);
  }
  close();
}

void Row::add_field(std::string_view name, const Field& field) {
  if (field.kind == Field::Null) {
    add(name, "null");
  } else if (field.kind == Field::Nested || (field.kind == Field::Plain && is_json(field.text))) {
    add(name, field.text);
  } else {
    open(name);
    append_json_string(field.text, text_);
    close();
  }
}

const Row::Member* Row::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(members_, [&](const Member& own) { return same_name(own.name, name); });
  return found == members_.end() ? nullptr : &*found;
}

void Row::merge(const Row& other) {
  for (const auto& [name, begin, end] : other.members_) {
    if (find(name) == nullptr) add(name, other.object().substr(begin, end - begin));
  }
}

std::string_view Row::value(std::string_view name) const {
  const Member* member = find(name);
  if (member == nullptr) return {};
  const std::string_view json = object().substr(member->begin, member->end - member->begin);
  if (json == "null") return {};
  return json.starts_with('"') ? json.substr(1, json.size() - 2) : json;
}

void add_bytes(Row& row, std::string_view name, std::string_view bytes) {
  if (is_utf8(bytes)) {
    row.add_text(name, bytes);
    return;
  }
  row.add_text(std::string(name) + "_base64", to_base64(bytes));
}

}  // namespace varve::ingest
