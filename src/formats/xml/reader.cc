// The rows are rewritten, as they stream by, into a JSON array in which each starts on the line
// that it has in the file. The JSON reader does the rest.
#include "formats/xml/reader.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/json/reader.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"
#include "formats/xml/parser.h"

namespace varve::formats {
namespace {

constexpr std::string_view kOwnText = "_text";

// These say how to read the document, and are none of its data.
bool is_markup(const XmlAttribute& attribute) {
  return attribute.prefix == "xmlns:" || (attribute.prefix.empty() && attribute.name == "xmlns") ||
         (attribute.prefix == "xml:" && attribute.name == "space") ||
         (!attribute.prefix.empty() &&
          (attribute.name == "nil" || attribute.name.ends_with("chemaLocation")));
}

std::string json_of(std::string_view text) {
  std::string json = trim(text).empty() ? "null" : "";
  if (json.empty()) append_json_string(text, json);
  return json;
}

// An element of a row, as the members of a JSON object. A name that comes again makes an array.
class Element {
 public:
  Status add(std::string name, std::string json) {
    const auto [place, is_new] = places_.try_emplace(name, members_.size());
    if (is_new) {
      members_.push_back({std::move(name), std::move(json)});
    } else {
      members_[place->second].json.append(",").append(json);
    }
    members_[place->second].is_array = !is_new;
    return members_.size() > kMaxColumns ? fail(too_many_columns()) : Status();
  }

  // A child that has only text keeps it as a plain value, so its attributes stand beside it.
  Status add_child(std::string_view name, Element child) {
    has_children_ = true;
    if (child.has_children_) return add(std::string(name), TRY(child.json()));
    TRY(add(std::string(name), json_of(child.text)));
    for (Member& attribute : child.members_)
      TRY(add(std::string(name) + "_" + attribute.name, attribute.value()));
    return {};
  }

  Result<std::string> json() {
    if (!trim(text).empty()) TRY(add(std::string(kOwnText), json_of(text)));
    std::string json = "{";
    for (Member& member : members_) {
      if (json.size() > 1) json += ',';
      append_json_string(member.name, json);
      json.append(":").append(member.value());
    }
    return json + "}";
  }

  [[nodiscard]] bool has_repeats() const {
    return std::ranges::any_of(members_, &Member::is_array);
  }

  std::string text;

 private:
  struct Member {
    std::string name;
    std::string json;
    bool is_array = false;

    std::string value() { return is_array ? "[" + json + "]" : std::move(json); }
  };

  std::vector<Member> members_;
  std::unordered_map<std::string, size_t> places_;
  bool has_children_ = false;
};

class XmlAsJson final : public MadeStream, private XmlHandler {
 public:
  XmlAsJson(std::unique_ptr<ByteStream> stream, const ReadOptions& options)
      : parser_(std::move(stream), *this, options.encoding) {
    for (const std::string_view name : split(options.records, '/')) {
      if (!name.empty()) wanted_.append("/").append(name.substr(name.rfind(':') + 1));
    }
  }

  [[nodiscard]] uint64_t stored_bytes() const override { return parser_.stream().stored_bytes(); }
  [[nodiscard]] std::string checksum() const override { return parser_.stream().checksum(); }

 private:
  Result<Next> make(std::string& out) override {
    out_ = &out;
    if (!std::exchange(has_begun_, true)) out += '[';
    if (TRY(parser_.feed()) == Next::Ready) return Next::Ready;
    if (rows_ == 0 && !first_child_.empty())
      return fail(no_rows("it has no element " + in_quotes(wanted_.substr(1))));
    if (wanted_.empty() && rows_ == 1 && has_repeats_)
      return fail(no_rows("its root has one element, with others repeated in it"));
    out += ']';
    return Next::End;
  }

  Status open(const XmlTag& tag) override {
    if (row_.empty()) {
      const bool is_child_of_root = std::ranges::count(path_, '/') == 1;
      path_.append("/").append(tag.name);
      if (is_child_of_root && first_child_.empty()) first_child_ = tag.name;
      if (wanted_.empty() ? !is_child_of_root : !path_.ends_with(wanted_)) return {};
      if (wanted_.empty() && tag.name != first_child_) {
        return fail(no_rows("its root has both " + in_quotes(first_child_) + " and " +
                            in_quotes(tag.name)));
      }
      row_line_ = tag.line;
      row_bytes_ = 0;
    }
    Element& element = row_.emplace_back();
    for (const XmlAttribute& attribute : tag.attributes) {
      if (is_markup(attribute)) continue;
      TRY(grow(tag.name.size() + attribute.name.size() + attribute.value.size()));
      TRY(element.add(std::string(attribute.name), json_of(attribute.value)));
    }
    return grow(tag.name.size());
  }

  Status text(std::string_view piece) override {
    if (row_.empty()) return {};
    row_.back().text += piece;
    return grow(piece.size());
  }

  Status close(std::string_view name) override {
    if (row_.size() <= 1) path_.erase(path_.rfind('/'));
    if (row_.empty()) return {};
    Element element = std::move(row_.back());
    row_.pop_back();
    has_repeats_ |= element.has_repeats();
    if (!row_.empty()) return row_.back().add_child(name, std::move(element));
    if (rows_++ > 0) *out_ += ',';
    out_->append(row_line_ - std::exchange(line_, row_line_), '\n');
    *out_ += TRY(element.json());
    return {};
  }

  Status grow(size_t bytes) {
    constexpr size_t kPunctuation = 8;
    row_bytes_ += bytes + kPunctuation;
    if (row_bytes_ + out_->size() <= kMaxRecordBytes) return {};
    Error error = record_too_large();
    error.hint = "set `records` to the name of the element that is one row";
    return fail(std::move(error).at({}, row_line_));
  }

  static Error no_rows(const std::string& cause) {
    return data_error("no-records", "the rows of the XML cannot be told, since " + cause,
                      "set `records` to the name of the element that is one row");
  }

  XmlParser parser_;
  std::string wanted_;  // A row's path ends so. If it is empty, the rows are the root's children.
  std::string path_;    // It has a slash before each name, and ends at the row.
  std::string first_child_;
  std::vector<Element> row_;  // It holds the open elements, from the row inwards.
  size_t row_bytes_ = 0;
  uint64_t row_line_ = 1;
  uint64_t line_ = 1;
  uint64_t rows_ = 0;
  bool has_begun_ = false;
  bool has_repeats_ = false;
  std::string* out_ = nullptr;
};

}  // namespace

OpenedFile open_xml(StoredFile file, const ReadOptions& options) {
  file.stream = std::make_unique<XmlAsJson>(file.take_stream(), options);
  return open_json(std::move(file), {.encoding = std::string(kUtf8Name)});
}

}  // namespace varve::formats
