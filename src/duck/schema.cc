#include "duck/schema.h"

#include <arrow/c/abi.h>
#include <fmt/format.h>

#include "base/text.h"

namespace varve::duck {
namespace {

struct ArrowFormat {
  std::string_view mark;
  Kind kind;
  int width;
};

// An entry matches any format that starts with its text.
constexpr ArrowFormat kFormats[] = {
    {"n", Kind::Null, 0},       {"b", Kind::Boolean, 0},     {"c", Kind::Integer, 1},
    {"s", Kind::Integer, 2},    {"i", Kind::Integer, 4},     {"l", Kind::Integer, 8},
    {"C", Kind::Unsigned, 1},   {"S", Kind::Unsigned, 2},    {"I", Kind::Unsigned, 4},
    {"L", Kind::Unsigned, 8},   {"f", Kind::Real, 4},        {"g", Kind::Real, 8},
    {"d:", Kind::Decimal, 16},  {"u", Kind::Text, 4},        {"U", Kind::Text, 8},
    {"z", Kind::Blob, 4},       {"Z", Kind::Blob, 8},        {"w:", Kind::Blob, 0},
    {"tdD", Kind::Date, 4},     {"ttu", Kind::Time, 8},      {"ttn", Kind::Time, 8},
    {"ts", Kind::Timestamp, 8}, {"tin", Kind::Interval, 16}, {"+l", Kind::List, 4},
    {"+L", Kind::List, 8},      {"+w:", Kind::List, 0},      {"+s", Kind::Struct, 0},
    {"+m", Kind::Map, 4},       {"+us", Kind::Choice, 0},
};

struct Extension {
  std::string_view name;
  Kind kind;
  Kind stored_as;
  int width;  // It is 0 if the width varies.
};

// An entry matches if the field's metadata has its name.
constexpr Extension kExtensions[] = {
    {"arrow.bool8", Kind::Boolean, Kind::Integer, 1},
    {"arrow.json", Kind::Json, Kind::Text, 0},
    {"arrow.uuid", Kind::Uuid, Kind::Blob, 16},
    {"\"hugeint\"", Kind::Integer, Kind::Blob, 16},
    {"\"uhugeint\"", Kind::Unsigned, Kind::Blob, 16},
    {"\"time_tz\"", Kind::TimeTz, Kind::Blob, 8},
    {"\"bit\"", Kind::Bits, Kind::Blob, 0},
    {"\"bignum\"", Kind::Bignum, Kind::Blob, 0},
};

// Arrow's metadata is a count of pairs, and then each key and value after its size.
std::string metadata_of(const ArrowSchema& schema) {
  if (schema.metadata == nullptr) return "";
  const auto number = [](const char* at) { return cell_as<int32_t>({at, sizeof(int32_t)}); };
  const char* end = schema.metadata + sizeof(int32_t);
  for (int i = 0; i < 2 * number(schema.metadata); ++i) end += sizeof(int32_t) + number(end);
  return {schema.metadata, end};
}

// Returns one of the numbers after the colon, as in "d:12,4" or "w:16".
int format_number(std::string_view format, size_t position) {
  const auto numbers = split(format.substr(format.find(':') + 1), ',');
  if (position >= numbers.size()) return 0;
  return static_cast<int>(
      std::clamp<int64_t>(parse_integer(numbers[position]).value_or(0), 0, 1 << 20));
}

struct Children {
  std::vector<ArrowSchema> schemas;
  std::vector<ArrowSchema*> pointers;
};

void release(ArrowSchema* schema) {
  const std::unique_ptr<Children> children(static_cast<Children*>(schema->private_data));
  for (auto& child : children->schemas) {
    if (child.release != nullptr) child.release(&child);
  }
  schema->release = nullptr;
}

void describe_field(const Field& field, ArrowSchema& schema) {
  describe_fields(field.children, schema);
  schema.format = field.format.c_str();
  schema.name = field.name.c_str();
  schema.metadata = field.metadata.empty() ? nullptr : field.metadata.data();
  if (field.kind == Kind::Map) {
    // Arrow requires that a map's entries and their keys are never null.
    schema.children[0]->flags = 0;
    schema.children[0]->children[0]->flags = 0;
  }
  if (field.kind == Kind::Choice && !field.format.starts_with('+')) {
    schema.dictionary = schema.children[0];
    schema.n_children = 0;
  }
}

// DuckDB 1.5.1 describes a boolean inside a list, struct, map or union as a byte, as it does a
// column of them, but writes it as a bit (its issue 22444).
void mend_nested_booleans(Field& container) {
  for (Field& child : container.children) {
    if (child.kind == Kind::Boolean)
      child = {.name = child.name, .kind = child.kind, .format = "b"};
    mend_nested_booleans(child);
  }
}

Result<Field> read_field(const ArrowSchema& schema) {
  Field field{.name = schema.name != nullptr ? schema.name : "",
              .format = schema.format,
              .metadata = metadata_of(schema)};
  for (int64_t i = 0; i < schema.n_children; ++i) {
    field.children.push_back(TRY(read_field(*schema.children[i])));
  }
  if (schema.dictionary != nullptr) field.children.push_back(TRY(read_field(*schema.dictionary)));
  return completed(std::move(field));
}

bool has_its_children(const Field& field) {
  const size_t count = field.children.size();
  if (field.kind == Kind::Map)
    return count == 1 && field.children[0].kind == Kind::Struct &&
           field.children[0].children.size() == 2;
  if (field.kind == Kind::List) return count == 1;
  return (field.kind == Kind::Struct || field.kind == Kind::Choice) == (count > 0);
}

}  // namespace

Result<Field> completed(Field field) {
  const auto unknown = [&] {
    return fail(usage_error("unknown-type",
                            fmt::format("cannot show the type of column {}", in_quotes(field.name)),
                            "cast it to text"));
  };
  const std::string_view format = field.format;
  const auto* known = std::ranges::find_if(kFormats, [&](const ArrowFormat& one) {
    return one.mark.size() == 1 ? format == one.mark : format.starts_with(one.mark);
  });
  if (known == std::end(kFormats)) return unknown();
  field.kind = known->kind;
  const bool says_width = known->mark.ends_with("w:");
  field.width = says_width ? format_number(format, 0) : known->width;
  if (field.kind == Kind::Timestamp && !format.ends_with(':')) field.kind = Kind::TimestampTz;
  if (field.kind == Kind::Decimal) {
    field.precision = format_number(format, 0);
    field.scale = format_number(format, 1);
  }
  for (const auto& [name, kind, stored_as, width] : kExtensions) {
    const bool fits = known->kind == stored_as && (width == 0 ? !says_width : width == field.width);
    if (fits && field.metadata.contains(name)) field.kind = kind;
  }
  if (known->kind == Kind::Unsigned && field.children.size() == 1) field.kind = Kind::Choice;
  if (!has_its_children(field)) return unknown();
  return field;
}

Result<std::vector<Field>> read_fields(const ArrowSchema& schema) {
  std::vector<Field> columns = TRY(read_field(schema)).children;
  std::ranges::for_each(columns, mend_nested_booleans);
  return columns;
}

void describe_fields(std::span<const Field> fields, ArrowSchema& schema) {
  auto children = std::make_unique<Children>();
  children->schemas.resize(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    describe_field(fields[i], children->schemas[i]);
    children->pointers.push_back(&children->schemas[i]);
  }
  schema = {.format = "+s",
            .name = "",
            .flags = ARROW_FLAG_NULLABLE,
            .n_children = static_cast<int64_t>(fields.size()),
            .children = children->pointers.data(),
            .release = release,
            .private_data = children.release()};
}

}  // namespace varve::duck
