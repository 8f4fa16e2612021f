#include "config/read_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/origin.h"
#include "base/text.h"
#include "formats/limits.h"

namespace varve::config {
namespace {

Type read_type(Section& section, std::string_view key) {
  const std::string spelling = section.text(key, "text");
  const auto type = Type::parse(spelling);
  if (!type) {
    section.reject(
        key, in_quotes(spelling) + " is not a type",
        "the types are text, bigint, double, decimal(p,s) with p up to 38, boolean, "
        "date, timestamp and json; a table's other settings go above its .columns heading");
  }
  return type.value_or(Type{});
}

Result<Type> read_column(Section section, const std::string& name, Table& table) {
  const Type type = read_type(section, "type");
  const formats::Spelling spelling{section.text("format"), std::string(trim(section.text("unit")))};
  if (!spelling.format.empty() && !type.is_moment())
    section.reject("format", "only a date or a timestamp has a 'format'", R"(add type = "date")");
  if (!spelling.unit.empty() && !type.is_number())
    section.reject("unit", "only a number has a 'unit'",
                   R"x(add a type, such as "decimal(18,2)")x");
  if (!spelling.unit.empty() &&
      spelling.unit.find_first_not_of("0123456789+-.,()") == std::string::npos) {
    section.reject("unit", in_quotes(spelling.unit) + " could be a part of a number",
                   R"(give a sign such as "$", "%" or "EUR")");
  }
  if (!spelling.format.empty() || !spelling.unit.empty())
    table.reading.spellings[fold_name(name)] = spelling;
  if (section.has("from"))
    table.semantics.derived.emplace_back(name, section.required_text("from", "upper(code)"));
  TRY(section.finish());
  return type;
}

void read_layout(Section& section, formats::ReadOptions& options) {
  std::set<std::string> seen;
  for (const std::string& name : section.texts("header")) {
    options.header.emplace_back(trim(name));
    if (!trim(name).empty() && seen.insert(fold_name(name)).second) continue;
    section.reject("header", "a name in 'header' is empty or repeated",
                   "give each field a name of its own, and leave out unwanted ones with 'exclude'");
  }
  options.widths = section.sizes("widths", formats::kMaxRecordBytes);
  if (options.format == "fixed" && options.widths.empty())
    section.reject("format", "fixed-width files need 'widths'",
                   "add widths = [8, 30], in characters");
  if (options.widths.empty()) return;
  if (options.format.empty()) options.format = "fixed";
  if (!options.header.empty() && options.header.size() != options.widths.size()) {
    section.reject("widths",
                   fmt::format("there are {} for {}", counted(options.widths.size(), "width"),
                               counted(options.header.size(), "name")),
                   "give one width for each name in 'header'");
  }
}

}  // namespace

Status read_columns(Section section, Table& table) {
  std::set<std::string> seen;
  for (const std::string& key : section.keys()) {
    const std::string name = table.resolve_alias(trim(key));
    const Type type = section.find(key)->kind == Node::Table
                          ? TRY(read_column(section.section(key), name, table))
                          : read_type(section, key);
    if (fold_name(key) == origin::kTime && type != Type{Type::Timestamp})
      section.reject(key, in_quotes(key) + " is always a timestamp", "remove this line");
    if (!seen.insert(fold_name(key)).second) {
      section.reject(key, "column " + in_quotes(key) + " is declared twice",
                     "names match without case or outer spaces; remove one");
    }
    table.columns.emplace_back(name, type);
  }
  return section.finish();
}

void read_file_settings(Section& section, Table& table) {
  formats::ReadOptions& options = table.reading;
  options.format = ascii_lower(section.text("format"));
  read_layout(section, options);
  options.records = section.text("records");
  options.delimiter = section.text("delimiter");
  options.quote = section.text("quote", options.quote);
  options.escape = section.text("escape");
  options.encoding = section.text("encoding");
  options.decimal_mark = section.text("decimal_mark");
  options.date_format = section.text("date_format");
  options.time_zone = section.text("time_zone");
  options.null_values = section.texts("null_values");
  options.title_rows = section.count("title_rows", 0);
  options.footer_rows = section.integer("footer_rows", 0, formats::kMaxFooterRows, 0);
  options.keeps_quoted_empty = section.choice("quoted_empty", {"null", "text"}) == "text";
  options.may_be_empty = section.choice("empty_parts", {"refuse", "ignore"}) == "ignore";
  options.sheet = section.text("sheet");
  options.member = section.text("member");
  options.convert = section.texts("convert");
  options.convert_timeout = section.duration("convert_timeout").value_or(options.convert_timeout);
  if (section.has("convert") && (options.convert.empty() || !options.format.empty())) {
    section.reject("convert",
                   "'convert' needs a command, and does not go with 'format' or 'widths'",
                   R"(write convert = ["python3", "x.py"], and remove those)");
  }
}

}  // namespace varve::config
