#include "duck/referenced_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/packing.h"
#include "duck/parse.h"
#include "duck/sql.h"

namespace varve::duck {
namespace {

struct Sign {
  std::string_view type;
  std::string_view sign;
  std::string_view mirrored;  // It applies if the constant comes first.
};

constexpr Sign kSigns[] = {{"COMPARE_EQUAL", "=", "="},
                           {"COMPARE_LESSTHAN", "<", ">"},
                           {"COMPARE_GREATERTHAN", ">", "<"},
                           {"COMPARE_LESSTHANOREQUALTO", "<=", ">="},
                           {"COMPARE_GREATERTHANOREQUALTO", ">=", "<="}};

constexpr size_t kMostConstants = 1000;

// Tells whether a node reads columns without naming them. Some table functions take a query or a
// table's name as text, and some list the catalogue.
bool reads_unnamed(const Json& node) {
  const std::string type = text_of(node, "type");
  if (type == "TABLE_FUNCTION" || type == "BASE_TABLE") {
    const std::string name =
        ascii_lower(type == "BASE_TABLE" ? text_of(node, "table_name")
                                         : text_of(node["function"], "function_name"));
    const bool takes_sql =
        type != "BASE_TABLE" && (name.starts_with("query") || name.starts_with("json_execute") ||
                                 name.starts_with("histogram"));
    if (takes_sql || ascii_lower(text_of(node, "catalog_name")) == "system") return true;
    for (const char* catalogue : {"duckdb_", "pragma_", "sqlite_", "pg_"}) {
      if (name.starts_with(catalogue)) return true;
    }
  }
  return type == "STAR" || type == "POSITIONAL_REFERENCE" || type == "PIVOT" ||
         text_of(node, "ref_type") == "NATURAL" ||
         (type == "BASE_TABLE" && node.contains("column_name_alias"));
}

std::optional<Comparison::Constant> read_constant(const Json& node) {
  using Constant = Comparison::Constant;
  const auto is_whole = [](std::string_view id) {
    return id == "SMALLINT" || id == "INTEGER" || id == "BIGINT";
  };
  const std::string kind = text_of(node, "class");
  if (kind == "PARAMETER") {
    const size_t number = placeholder_number(text_of(node, "identifier"));
    return number != 0 ? std::optional(Constant{.placeholder = number}) : std::nullopt;
  }
  if (kind == "CAST") {
    std::optional<Constant> inner = read_constant(node["child"]);
    const std::string type = text_of(node["cast_type"], "id");
    if (!inner) return {};
    const bool is_text = inner->type == Constant::Untyped || inner->type == Constant::Text;
    if (is_whole(type) && inner->type != Constant::Time) {
      inner->type = Constant::Whole;
    } else if (type == "VARCHAR" && is_text) {
      inner->type = Constant::Text;
    } else if (type == "TIMESTAMP WITH TIME ZONE" && inner->type != Constant::Whole) {
      inner->type = Constant::Time;
    } else {
      return {};
    }
    return inner;
  }
  if (kind != "CONSTANT") return {};
  const std::string type = text_of(node["value"]["type"], "id");
  const Json value = node["value"].value("value", Json());
  if (type == "VARCHAR" && value.is_string()) return Constant{.text = value.get<std::string>()};
  if (is_whole(type) && value.is_number_integer()) return Constant{Constant::Whole, value.dump()};
  return {};
}

void add_comparison(const Json& column, std::string_view sign, std::span<const Json> constants,
                    const std::string& table, std::vector<Comparison>& comparisons) {
  if (text_of(column, "class") != "COLUMN_REF" || constants.size() > kMostConstants) return;
  const auto parts = column["column_names"].get<std::vector<std::string>>();
  const bool is_member = parts.size() > 2 || (parts.size() == 2 && ascii_lower(parts[0]) != table);
  if (is_member) return;  // It reads a member of a JSON column.
  Comparison comparison{parts.back(), std::string(sign)};
  for (const Json& node : constants) {
    std::optional<Comparison::Constant> constant = read_constant(node);
    if (!constant) return;
    comparison.constants.push_back(*std::move(constant));
  }
  comparisons.push_back(std::move(comparison));
}

void add_comparisons(const Json& condition, const std::string& table,
                     std::vector<Comparison>& comparisons) {
  const auto add = [&](const Json& column, std::string_view sign, const Json& constant) {
    add_comparison(column, sign, {&constant, 1}, table, comparisons);
  };
  const std::string type = text_of(condition, "type");
  const auto* sign = std::ranges::find(kSigns, type, &Sign::type);
  if (type == "CONJUNCTION_AND") {
    for (const Json& part : condition["children"]) add_comparisons(part, table, comparisons);
  } else if (type == "COMPARE_IN") {
    const std::span parts(condition["children"].get_ref<const Json::array_t&>());
    add_comparison(parts[0], "=", parts.subspan(1), table, comparisons);
  } else if (sign != std::end(kSigns) && text_of(condition, "class") == "COMPARISON") {
    add(condition["left"], sign->sign, condition["right"]);
    add(condition["right"], sign->mirrored, condition["left"]);
  }
}

// Tells whether an ISO 8601 timestamp means the same in every time zone.
bool names_offset(std::string_view time) {
  constexpr size_t kDate = 10;
  return time.find_first_of("Z+-", kDate) != std::string_view::npos;
}

bool is_plain_scan(const Json& tree) {
  if (text_of(tree, "type") != "SELECT_NODE" || !tree.contains("where_clause")) return false;
  const Json& from = tree["from_table"];
  return text_of(from, "type") == "BASE_TABLE" && !from.contains("column_name_alias") &&
         !from.contains("sample") && !tree.contains("sample");
}

}  // namespace

std::vector<std::string> Comparison::spelled(Type::Kind column, Values values,
                                             bool is_in_utc) const {
  std::vector<std::string> all;
  for (const auto& [type, own, placeholder] : constants) {
    if (placeholder > values.size() || (placeholder != 0 && !values[placeholder - 1])) return {};
    const std::string& text = placeholder != 0 ? *values[placeholder - 1] : own;
    const auto is = [&](Type::Kind kind, Constant::Type like) {
      return column == kind && (type == Constant::Untyped || type == like);
    };
    std::optional<std::string> value;
    if (is(Type::Text, Constant::Text)) value = text;
    if (is(Type::Bigint, Constant::Whole))
      value = parse_integer(text).transform([](int64_t number) { return fmt::to_string(number); });
    if (is(Type::Timestamp, Constant::Time) && (is_in_utc || names_offset(text)))
      value = parse_instant(text).transform(timestamp);
    if (!value) return {};
    all.push_back(*std::move(value));
  }
  return all;
}

void ReferencedColumns::add(const ReferencedColumns& other) {
  everything_ |= other.everything_;
  names_.insert_range(other.names_);
  if (trees_ == 0) comparisons_ = other.comparisons_;
  trees_ += other.trees_;
}

void ReferencedColumns::pack(Packer& out) const {
  out.number(everything_ ? 1 : 0);
  out.texts(names_);
  out.number(trees_);
  out.list(comparisons_, [&](const Comparison& one) {
    out.text(one.column);
    out.number(std::ranges::find(kSigns, one.sign, &Sign::sign) - kSigns);
    out.list(one.constants, [&](const Comparison::Constant& constant) {
      out.number(constant.type);
      out.text(constant.text);
      out.number(constant.placeholder);
    });
  });
}

ReferencedColumns ReferencedColumns::unpack(Unpacker& in) {
  using Constant = Comparison::Constant;
  ReferencedColumns read;
  read.everything_ = in.number() != 0;
  read.names_.insert_range(in.texts());
  read.trees_ = in.number();
  read.comparisons_ = in.list([&] {
    return Comparison{
        in.text(), std::string(kSigns[in.number() % std::size(kSigns)].sign), in.list([&] {
          return Constant{static_cast<Constant::Type>(in.number()), in.text(), in.number()};
        })};
  });
  return read;
}

void ReferencedColumns::add(const Json& tree) {
  size_t tables = 0;
  std::set<std::string> table_names;
  std::set<std::string> last_names;
  std::ignore = walk(tree, [&](const Json& node) -> Status {
    everything_ |= reads_unnamed(node);
    if (text_of(node, "type") == "BASE_TABLE") {
      ++tables;
      table_names.insert(
          ascii_lower(text_of(node, node.contains("alias") ? "alias" : "table_name")));
    }
    for (const char* list : {"column_names", "using_columns"}) {
      if (!node.contains(list)) continue;
      for (const Json& name : node[list]) names_.insert(ascii_lower(name.get<std::string>()));
      last_names.insert(ascii_lower(node[list].back().get<std::string>()));
    }
    // In x.lower(), the parser takes the column for a schema.
    for (const char* part : {"schema", "catalog"}) {
      if (!node.contains("function_name") || !node.contains(part)) continue;
      names_.insert(ascii_lower(text_of(node, part)));
      if (std::string_view(part) == "schema") last_names.insert(ascii_lower(text_of(node, part)));
    }
    return {};
  });
  // A table's name alone is its whole row.
  for (const auto& name : table_names) everything_ |= last_names.contains(name);
  if (++trees_ == 1 && tables == 1 && is_plain_scan(tree)) {
    add_comparisons(tree["where_clause"], *table_names.begin(), comparisons_);
  }
}

bool ReferencedColumns::may_read(std::string_view column) const {
  return everything_ || names(column);
}

bool ReferencedColumns::names(std::string_view column) const {
  return names_.contains(ascii_lower(column));
}

std::vector<Comparison> ReferencedColumns::comparisons() const {
  return trees_ == 1 ? comparisons_ : std::vector<Comparison>();
}

}  // namespace varve::duck
