#include "ingest/streams/item.h"

#include <algorithm>
#include <charconv>

#include "base/origin.h"
#include "base/text.h"
#include "formats/json/compact.h"
#include "load/columns.h"

namespace varve::ingest::streams {
namespace {

using Members = std::vector<std::pair<std::string_view, Value>>;

// Keeps every digit, and mends only what JSON does not allow: "+1", "007", ".5" and "5.".
void append_text(std::string_view text, std::string& out) { append_json_string(text, out); }

void append_number(std::string_view text, std::string& out) {
  const std::string_view given = text;
  const auto take = [&](std::string_view any) {
    const bool found = !text.empty() && any.contains(text.front());
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto digits = [&] {
    const std::string_view run(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(run.size());
    return run;
  };
  take("+-");
  std::string_view whole = digits();
  const std::string_view fraction = take(".") ? digits() : "", exponent = text;
  bool valid = !whole.empty() || !fraction.empty();
  if (take("eE")) {
    take("+-");
    valid &= !digits().empty();
  }
  if (!valid || !text.empty()) return append_json_string(given, out);

  while (whole.starts_with('0')) whole.remove_prefix(1);
  out.append(given.starts_with('-') ? "-" : "").append(whole.empty() ? "0" : whole);
  out.append(fraction.empty() ? "" : ".").append(fraction).append(exponent);
}

// The result may be rounded, so it is only used for sorting.
double magnitude(std::string_view number) {
  double value = 0;
  std::from_chars(number.begin(), number.end(), value);
  return value;
}

void append_list(const auto& items, std::string& out, const auto& append) {
  out += '[';
  for (const auto& item : items) {
    if (&item != items.data()) out += ',';
    append(item, out);
  }
  out += ']';
}

void append_set(Value set, bool of_numbers, std::string& out) {
  std::vector<std::string_view> items;
  for (const Value item : set.items()) items.push_back(item.text());
  std::ranges::sort(items);
  if (of_numbers) std::ranges::stable_sort(items, {}, magnitude);
  append_list(items, out, of_numbers ? append_number : append_text);
}

void append_attribute(Value attribute, std::string& out);

void append_member(std::string_view name, Value attribute, std::string& out) {
  if (out.back() != '{') out += ',';
  append_json_string(name, out);
  out += ':';
  append_attribute(attribute, out);
}

Members sorted_members(Value map) {
  Members members = map.members();
  std::ranges::sort(members, {}, &Members::value_type::first);
  return members;
}

void append_attribute(Value attribute, std::string& out) {
  const Members typed = attribute.members();
  const auto [type, value] = typed.empty() ? Members::value_type("NULL", {}) : typed.front();
  if (type == "S" || type == "B") {
    append_json_string(value.text(), out);
  } else if (type == "N") {
    append_number(value.text(), out);
  } else if (type == "BOOL") {
    out += value.is_true() ? "true" : "false";
  } else if (type == "NULL") {
    out += "null";
  } else if (type == "SS" || type == "BS" || type == "NS") {
    append_set(value, type == "NS", out);
  } else if (type == "L") {
    append_list(value.items(), out, append_attribute);
  } else if (type == "M") {
    out += '{';
    for (const auto& [name, member] : sorted_members(value)) append_member(name, member, out);
    out += '}';
  } else {
    out += attribute.json();
  }
}

}  // namespace

std::string item_to_row(Value item, const config::Table& table) {
  // The key goes first, so that it keeps its name when another differs from it only in case.
  Members members = sorted_members(item);
  std::ranges::stable_partition(members, [&](const auto& member) {
    return std::ranges::contains(table.semantics.key, member.first);
  });
  std::vector<std::string> own_names, taken;
  for (const auto& [name, attribute] : members) own_names.push_back(fold_name(name));

  std::string row = "{";
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [name, attribute] = members[i];
    const std::string& own = own_names[i];
    const bool reserved = origin::is_column(own) || load::is_reserved(own, table);
    if (!reserved && !std::ranges::contains(taken, own)) {
      append_member(name, attribute, row);
      taken.push_back(own);
      continue;
    }
    const std::string stem = (reserved ? "source" : "") + std::string(trim(name));
    std::string other = stem;
    for (int n = 2; std::ranges::contains(own_names, fold_name(other)) ||
                    std::ranges::contains(taken, fold_name(other));
         ++n) {
      other = stem + "_" + std::to_string(n);
    }
    append_member(other, attribute, row);
    taken.push_back(fold_name(other));
  }
  return row + '}';
}

Status add_item(std::string_view row, Value item, const config::Table& table, const Origin& origin,
                TaskRun& run) {
  const auto is_there = [&](const std::string& column) {
    return item[column].exists() && !item[column]["NULL"].exists();
  };
  const config::TableSemantics& semantics = table.semantics;
  const bool is_sound = table.aliases.empty() && std::ranges::all_of(semantics.key, is_there) &&
                        std::ranges::all_of(table.vital_columns(), is_there);
  return is_sound ? run.add_object(row, origin) : run.add(row, origin);
}

}  // namespace varve::ingest::streams
