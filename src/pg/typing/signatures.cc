#include "pg/typing/signatures.h"

#include <map>

#include "base/text.h"

namespace varve::pg {
namespace {

// Each line is `names(parameters) result = SQL`, where the names mean the same. Types with bars
// between them make a signature for each in turn.
constexpr std::string_view kLines =
#include "pg/typing/signatures.txt"
    ;

using Signatures = std::map<std::string_view, std::vector<Signature>>;

Oid oid_of(std::string_view name) {
  if (name == "any" || name == "any[]" || name == "*")
    return name == "any" ? kAnyElement : name == "*" ? kAny : kAnyArray;
  return name.ends_with("[]") ? type_named(name.substr(0, name.size() - 2))->array
                              : type_named(name)->oid;
}

// `whole` is a numeric with no fraction. A record is written as `name:type` for each member, with
// commas between.
Signature with_result(std::string_view text) {
  constexpr std::string_view kSet = "setof ";
  Signature signature{.is_set = text.starts_with(kSet)};
  if (signature.is_set) text.remove_prefix(kSet.size());
  if (text == "digits" || text == "same" || text == "total") {
    signature.result = text == "digits" ? Signature::Digits
                       : text == "same" ? Signature::Same
                                        : Signature::Total;
  } else if (text.contains(':')) {
    auto members = std::make_shared<std::vector<Member>>();
    for (const std::string_view member : split(text, ','))
      members->push_back({std::string(split(member, ':')[0]), {oid_of(split(member, ':')[1])}});
    signature.type = {.oid = kRecord, .members = std::move(members)};
  } else {
    signature.type = text == "whole" ? Type{kNumeric, Type::kMostDigits, 0} : Type{oid_of(text)};
  }
  return signature;
}

void add_line(std::string_view line, Signatures& all) {
  const size_t open = line.find('('), close = line.find(") "), equals = line.find(" = ");
  const std::string_view list = line.substr(open + 1, close - open - 1);
  Signature signature = with_result(line.substr(close + 2, equals - close - 2));
  signature.sql = line.substr(equals + 3);
  const auto parameters = list.empty() ? std::vector<std::string_view>() : split(list, ',');
  size_t choices = 1;
  for (const std::string_view one : parameters) choices = std::max(choices, split(one, '|').size());
  for (size_t choice = 0; choice < choices; ++choice) {
    signature.parameters.clear();
    for (const std::string_view one : parameters)
      signature.parameters.push_back(oid_of(split(one, '|')[one.contains('|') ? choice : 0]));
    for (const std::string_view name : split(line.substr(0, open), ' '))
      all[name].push_back(signature);
  }
}

const Signatures& all_signatures() {
  static const Signatures kAll = [] {
    Signatures all;
    for (const std::string_view line : split(kLines, '\n')) {
      if (!line.empty() && !line.starts_with("--")) add_line(line, all);
    }
    return all;
  }();
  return kAll;
}

}  // namespace

std::span<const Signature> signatures_named(std::string_view name) {
  const auto found = all_signatures().find(name);
  return found != all_signatures().end() ? std::span(found->second) : std::span<const Signature>();
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, signatures] : all_signatures()) names.emplace_back(name);
  return names;
}

}  // namespace varve::pg
