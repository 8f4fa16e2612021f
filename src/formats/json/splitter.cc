#include "formats/json/splitter.h"

#include <deque>

#include "base/text.h"
#include "formats/json/value.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"
#include "formats/text/scanner.h"
#include "formats/values/spaces.h"

namespace varve::formats {
namespace {

namespace od = simdjson::ondemand;
using simdjson::error_code;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

Error explain(error_code code) {
  if (code == simdjson::DEPTH_ERROR) return json_too_deep();
  if (code == simdjson::TRAILING_CONTENT) return bad_json("more follows the end of the record");
  if (code == simdjson::UNCLOSED_STRING) return bad_json("a string is not closed");
  if (code == simdjson::UNESCAPED_CHARS) return bad_json("a string holds a raw tab or line end");
  if (code == simdjson::STRING_ERROR) return bad_json("a string has a broken escape");
  return bad_json("a quote, comma or bracket is missing, or a value is misspelled");
}

class JsonSplitter final : public Splitter {
 public:
  JsonSplitter(JsonRecords& file, bool known_utf8, bool is_keyed)
      : file_(file), decoder_(known_utf8), is_keyed_(is_keyed) {}

  Status split(std::string_view record, Fields& out) override {
    out.fields.clear();
    out.evidence = 0;
    out.missing = 0;
    if (!nested_.empty()) nested_.clear();
    ++record_number_;
    if (!is_ascii(record)) record = TRY(decoder_.decode(record, out.evidence));
    if (record.starts_with(kByteOrderMark)) record.remove_prefix(kByteOrderMark.size());
    if (is_keyed_) record = with_name_inside(record);
    if (!trim(record).starts_with('{')) {
      return fail(data_error(
          "not-an-object", "the record " + in_quotes(trim(record)) + " is not a JSON object",
          R"(write each row as {"column": value, ...}; in JSON Lines, one to a line)"));
    }
    const error_code code = read_members(record, out.fields);
    if (problem_) return fail(*std::exchange(problem_, {}));
    return code == simdjson::SUCCESS ? Status() : fail(explain(code));
  }

 private:
  struct Member {
    std::string key;  // It is the key as written, with its closing quote.
    uint32_t column;
  };

  // Makes {"_member": "a", "v": 1} of "a": {"v": 1}, and leaves anything else as it is.
  std::string_view with_name_inside(std::string_view record) {
    size_t end = 1;
    while (end < record.size() && record[end] != '"') end += record[end] == '\\' ? 2 : 1;
    const std::string_view name = record.substr(0, end + 1),
                           rest = trim(record.substr(name.size()));
    if (!name.starts_with('"') || !rest.starts_with(':') || !trim(rest.substr(1)).starts_with('{'))
      return record.starts_with('{') ? "(an object with no name)" : record;
    const std::string_view members = trim(trim(rest.substr(1)).substr(1));
    keyed_.assign("{\"").append(kMemberColumn).append("\":").append(name);
    keyed_.append(members.starts_with('}') ? "" : ",").append(members).append(kPadding, '\0');
    return std::string_view(keyed_).substr(0, keyed_.size() - kPadding);
  }

  error_code read_members(std::string_view record, std::vector<Field>& fields) {
    od::document document;
    od::object object;
    TRY_JSON(parser_.iterate(record, record.size() + kPadding).get(document));
    TRY_JSON(document.get_object().get(object));
    for (auto result : object) {
      od::field member;
      Field field{};
      TRY_JSON(std::move(result).get(member));
      TRY_JSON(find_column(member, record.end(), fields.size(), field.column));
      if (std::exchange(last_record_[field.column], record_number_) == record_number_) {
        problem_ = repeated_column(file_.column_name(field.column));
        return simdjson::INCORRECT_TYPE;
      }
      TRY_JSON(read_value(member.value(), field));
      fields.push_back(field);
    }
    return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  // Records mostly have the members of the one before, in the same places.
  error_code find_column(od::field& member, const char* end, size_t place, uint32_t& column) {
    const std::string_view rest(member.key().raw(), end);
    if (place < expected_.size() && rest.starts_with(expected_[place].key)) [[likely]] {
      column = expected_[place].column;
      return simdjson::SUCCESS;
    }
    if (place == expected_.size()) expected_.push_back({"\"\"", 0});  // It matches no key.
    std::string key = std::string(member.escaped_key()) + '"';
    auto known = columns_.find(key);
    if (known == columns_.end()) {
      std::string_view name;
      TRY_JSON(member.unescaped_key().get(name));
      auto added = file_.column_for(name);
      if (!added) {
        problem_ = std::move(added).error();
        return simdjson::CAPACITY;
      }
      known = columns_.emplace(key, *added).first;
      last_record_.resize(std::max<size_t>(last_record_.size(), *added + 1));
    }
    column = known->second;
    expected_[place] = {std::move(key), column};
    return simdjson::SUCCESS;
  }

  error_code read_value(od::value& value, Field& field) {
    const char first = *value.raw_json_token().data();
    if (first == '"') {
      field.kind = Field::String;
      return value.get_string().get(field.text);
    }
    if (first == '{' || first == '[') {
      TRY_JSON(append_json_value(value, 1, nested_.emplace_back()));
      field.kind = Field::Nested;
      field.text = nested_.back();
      return simdjson::SUCCESS;
    }
    TRY_JSON(read_json_literal(value, field.text));
    field.kind = first == 'n' ? Field::Null : Field::Plain;
    if (field.kind == Field::Null) field.text = {};
    return simdjson::SUCCESS;
  }

  JsonRecords& file_;
  RecordDecoder decoder_;
  bool is_keyed_;
  std::string keyed_;
  od::parser parser_;
  std::optional<Error> problem_;  // It holds an error that did not come from simdjson.
  std::deque<std::string> nested_;
  std::vector<Member> expected_;
  // This cache of columns by key saves taking the file's lock.
  std::unordered_map<std::string, uint32_t> columns_;
  uint64_t record_number_ = 0;
  std::vector<uint64_t> last_record_;  // It holds the last record that had each column.
};

}  // namespace

Error bad_json(std::string_view cause) {
  return data_error("bad-json", "the JSON is not valid: " + std::string(cause),
                    "mend it and deliver the file as the next version");
}

std::unique_ptr<Splitter> JsonRecords::splitter() {
  return std::make_unique<JsonSplitter>(*this, known_utf8_, is_keyed_);
}

size_t JsonRecords::column_count() const {
  const std::scoped_lock lock(mutex_);
  return names_.size();
}

std::string JsonRecords::column_name(uint32_t column) const {
  const std::scoped_lock lock(mutex_);
  return names_[column];
}

std::string JsonRecords::signature() const {
  return std::string(is_keyed_ ? "keyed " : "") + (known_utf8_ ? "json 1 utf-8" : "json 1");
}

Result<uint32_t> JsonRecords::column_for(std::string_view member) {
  std::string_view name = trim_spaces(member);
  if (name.empty()) name = "unnamed";
  std::string folded = fold_name(name);
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_folded_name_.find(folded); known != by_folded_name_.end())
    return known->second;
  if (names_.size() == kMaxColumns) return fail(too_many_columns());
  names_.emplace_back(name);
  return by_folded_name_[std::move(folded)] = names_.size() - 1;
}

}  // namespace varve::formats
