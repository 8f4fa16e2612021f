// The functions that ask about the connection, and about the objects that its user can see.
#include "duck/sql.h"
#include "pg/syntax/lexer.h"
#include "pg/typing/translator.h"
#include "pg/values/faults.h"
#include "pg/values/input.h"
#include "pg/values/texts.h"

namespace varve::pg {
namespace {

using duck::literal;

// The catalogue does not list its own tables, but queries name these by their ids.
constexpr std::pair<std::string_view, Oid> kCatalogIds[] = {
    {"pg_type", 1247},     {"pg_attribute", 1249},  {"pg_proc", 1255},  {"pg_class", 1259},
    {"pg_database", 1262}, {"pg_constraint", 2606}, {"pg_index", 2610}, {"pg_namespace", 2615}};

// No value has these types, but queries about functions name them.
constexpr std::pair<std::string_view, Oid> kPseudoTypes[] = {
    {"void", 2278}, {"trigger", 2279}, {"event_trigger", 3838}};

Names parts_of(std::string_view dotted) {
  Names parts;
  for (const Token& token : tokenise(dotted).value_or(std::vector<Token>())) {
    if (token.kind != Token::End && token.text != ".") parts.push_back(token.text);
  }
  return parts;
}

std::optional<Oid> type_oid(Names parts) {
  std::erase(parts, "pg_catalog");
  for (const auto& [name, oid] : kPseudoTypes) {
    if (join(parts) == name) return oid;
  }
  const bool is_array = !parts.empty() && parts.back() == "]";
  parts.erase(std::ranges::find_if(parts, [](auto& part) { return part == "(" || part == "["; }),
              parts.end());
  const KnownType* type = type_named(join(parts, " "));
  return type == nullptr ? std::nullopt : std::optional(is_array ? type->array : type->oid);
}

std::string key_text(const Object& key) {
  Names names;
  for (const std::string& name : key.key) names.push_back(quote_ident(name));
  return join(names);
}

}  // namespace

std::string Object::index_definition() const {
  return fmt::format("CREATE UNIQUE INDEX {} ON {}.{} USING btree ({})", quote_ident(name),
                     quote_ident(schema), quote_ident(table), key_text(*this));
}

std::optional<std::string> Translator::text_argument(const Values& arguments, size_t i) {
  if (!arguments[i].is_constant) refuse("an argument here that is not a constant");
  cast(arguments[i], {kText});  // This gives a parameter its type.
  return arguments[i].text;
}

std::optional<Value> Translator::session_call(const std::string& name, const Values& arguments) {
  const auto text = [&](std::optional<std::string> given, Oid type) {
    return constant({.text = std::move(given)}, {type});
  };
  const size_t count = arguments.size();
  const Names& path = context_.search_path;
  if (count == 0) {
    if (name == "current_user" || name == "session_user" || name == "current_role" ||
        name == "user")
      return text(context_.user, kName);
    if (name == "current_database" || name == "current_catalog")
      return text(context_.database, kName);
    if (name == "current_schema")
      return text(path.empty() ? std::nullopt : std::optional(path[0]), kName);
    if (name == "pg_backend_pid") return text(fmt::to_string(context_.process), kInt4);
    if (name == "version") return text(fmt::format("PostgreSQL {} (Varve)", kServerVersion), kText);
  }
  const auto is_true = [&](size_t i) {
    if (!coerce(arguments[i], {kBool}).is_constant)
      refuse("an argument here that is not a constant");
    return arguments[i].text.and_then(read_truth).value_or(false);
  };
  if (name == "current_schemas" && count == 1) {
    Texts schemas(path.begin(), path.end());
    if (is_true(0)) schemas.insert(schemas.begin(), "pg_catalog");
    return text(array_text(schemas), Type{kName}.array().oid);
  }
  const bool sets = name == "set_config" && count == 3;
  if (!sets && (name != "current_setting" || count == 0 || count > 2)) return std::nullopt;
  const std::optional<std::string> setting = text_argument(arguments, 0);
  if (sets) {
    if (!may_set_) return refuse("set_config() in a query with FROM or WHERE");
    const std::optional<std::string> wanted = text_argument(arguments, 1);
    const bool is_local = is_true(2);
    if (!setting || !wanted) return text(std::nullopt, kText);
    if (const Status set = context_.set(*setting, *wanted, is_local); !set)
      return stop(set.error());
  }
  const bool may_be_missing = count == 2 && is_true(1);
  const Result<std::string> found = context_.setting(setting.value_or(""));
  if (!found && setting && !may_be_missing) return stop(found.error());
  return text(found ? std::optional(*found) : std::nullopt, kText);
}

std::optional<Value> Translator::catalog_call(const std::string& name, const Values& arguments) {
  if (arguments.empty()) return std::nullopt;
  if (const KnownType* kind = name.starts_with("to_reg") ? type_named(name.substr(3)) : nullptr;
      kind != nullptr && kind->category == 'O')
    return object_named(coerce(arguments[0], {kText}), kind->oid);
  const auto of_key = [&](const std::function<std::string(const Object&)>& sql) {
    return typed(
        look_up(arguments[0], [&](const Object& one) { return one.key.empty() ? "" : sql(one); }),
        {kText});
  };
  if (name == "pg_get_constraintdef")
    return of_key([](const Object& key) { return literal("PRIMARY KEY (" + key_text(key) + ")"); });
  if (name == "pg_get_indexdef") {
    const std::string position = arguments.size() > 1 ? coerce(arguments[1], {kInt4}).sql : "0";
    const Value texts = of_key([](const Object& key) {
      Texts all = {key.index_definition()};
      for (const std::string& column : key.key) all.emplace_back(quote_ident(column));
      return literal(array_text(all));
    });
    return Value{fmt::format("pg_array_items({})[{} + 1]", texts.sql, position), {kText}};
  }
  if (name != "pg_table_is_visible") return std::nullopt;
  // While the search path finds nothing, everything counts as visible, so that \dt lists it.
  const auto is_on_path = [&](const Object& one) {
    return std::ranges::contains(context_.search_path, one.schema);
  };
  const bool shows_all = std::ranges::none_of(objects(), is_on_path);
  return typed(
      look_up(arguments[0],
              [&](const Object& one) { return fmt::to_string(shows_all || is_on_path(one)); }),
      {kBool});
}

const std::vector<Object>& Translator::objects() {
  if (!objects_) objects_ = unless_failed(context_.objects());
  return *objects_;
}

// Returns an object's name as a regclass or a regnamespace shows it.
std::string Translator::name_of(const Object& object) const {
  if (object.name.empty()) return quote_ident(object.schema);
  const bool is_on_path = std::ranges::contains(context_.search_path, object.schema);
  return (is_on_path ? "" : quote_ident(object.schema) + ".") + quote_ident(object.name);
}

std::optional<Oid> Translator::oid_named(Oid kind, std::string_view text) {
  if (const std::optional<int64_t> number = parse_integer(text)) return static_cast<Oid>(*number);
  const Names parts = parts_of(text);
  if (kind == kRegtype || parts.empty()) return type_oid(parts);
  if (kind == kRegclass && parts.back().starts_with("pg_") &&
      (parts.size() == 1 || parts[0] == "pg_catalog")) {
    const auto* known =
        std::ranges::find(kCatalogIds, parts.back(), [](auto& one) { return one.first; });
    return known != std::end(kCatalogIds) ? known->second : 0;
  }
  const Names schemas = kind == kRegnamespace ? Names{parts.back()}
                        : parts.size() > 1    ? Names{parts[parts.size() - 2]}
                                              : context_.search_path;
  for (const std::string& schema : schemas) {
    for (const Object& one : objects()) {
      if (ascii_lower(one.schema) == ascii_lower(schema) &&
          ascii_lower(one.name) == (kind == kRegnamespace ? "" : ascii_lower(parts.back())))
        return one.oid;
    }
  }
  return std::nullopt;
}

// It gives NULL if there is no such object.
Value Translator::object_named(const Value& text, Oid kind) {
  if (text.is_constant) {
    const auto oid =
        text.text.and_then([&](const std::string& name) { return oid_named(kind, name); });
    return typed(oid ? fmt::to_string(*oid) : "NULL", {kind});
  }
  std::string sql = fmt::format("CASE replace({}, '\"', '') WHEN '' THEN NULL", text.sql);
  const auto add = [&](std::string_view name, Oid oid) {
    sql += fmt::format(" WHEN {} THEN {}", literal(name), oid);
  };
  for (const KnownType& type : kind == kRegtype ? all_types() : std::span<const KnownType>()) {
    add(type.name, type.oid);
    add(type.sql_name, type.oid);
  }
  for (size_t i = 0; kind != kRegtype && i < objects().size(); ++i) {
    const Object& one = objects()[i];
    if (one.name.empty() != (kind == kRegnamespace)) continue;
    add(one.name.empty() ? one.schema : one.schema + "." + one.name, one.oid);
    add(name_of(one), one.oid);
  }
  return typed(sql + " END", {kind});
}

// Returns SQL for what `sql_of` gives for the object with this id. Where that is empty, it is NULL.
std::string Translator::look_up(const Value& oid,
                                const std::function<std::string(const Object&)>& sql_of) {
  Names ids, answers;
  for (const Object& one : objects()) {
    if (answers.push_back(sql_of(one)); answers.back().empty()) {
      answers.pop_back();
    } else {
      ids.push_back(fmt::to_string(one.oid));
    }
  }
  const std::string id = coerce(oid, {kOid}).sql;
  return ids.empty() ? "NULL"
                     : fmt::format("[{}][list_position([{}], {})]", join(answers), join(ids), id);
}

}  // namespace varve::pg
