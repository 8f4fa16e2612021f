#include "formats/xlsx/workbook.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <map>

#include "base/text.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

// Excel has about 64,000 styles at most, and nothing else in these parts is more numerous.
constexpr size_t kMostTags = 1 << 20;

class EachTag final : public XmlHandler {
 public:
  explicit EachTag(std::function<void(const XmlTag&)> take) : take_(std::move(take)) {}

  Status open(const XmlTag& tag) override {
    if (++count_ > kMostTags) return fail(bad_workbook("it has too many styles, names or sheets"));
    take_(tag);
    return {};
  }

 private:
  std::function<void(const XmlTag&)> take_;
  size_t count_ = 0;
};

class SharedStrings final : public XmlHandler {
 public:
  SharedStrings(Buffer<char>& strings, Buffer<uint64_t>& ends) : strings_(strings), ends_(ends) {}

  Status open(const XmlTag& tag) override {
    text_.open(tag.name);
    return {};
  }
  Status text(std::string_view piece) override { return text_.add(piece); }
  Status close(std::string_view name) override {
    text_.close(name);
    if (name != "si") return {};
    strings_.append(text_.take());
    ends_.push_back(strings_.size());
    if (strings_.size() + ends_.bytes().size() <= kMaxSharedStringBytes) return {};
    return fail(too_many_strings());
  }

 private:
  Buffer<char>& strings_;
  Buffer<uint64_t>& ends_;
  CellText text_;
};

}  // namespace

Error bad_workbook(std::string_view cause) {
  return data_error("bad-workbook", "the workbook cannot be read: " + std::string(cause),
                    "save it again as .xlsx, with no password; `convert` reads other formats");
}

Result<Workbook> Workbook::open(std::shared_ptr<store::ObjectReader> object) {
  Workbook book;
  book.zip_ = TRY(ZipArchive::open(std::move(object)).transform_error([](const Error& error) {
    return error.code == "bad-compression" ? bad_workbook("it is cut off, locked, or not .xlsx")
                                           : error;
  }));
  const std::vector<Link> top = TRY(book.links_of(""));
  const auto main = std::ranges::find(top, "officeDocument", &Link::type);
  if (main == top.end() || !main->part.ends_with(".xml"))
    return fail(bad_workbook("it is not .xlsx"));
  book.links_ = TRY(book.links_of(main->part));
  std::ranges::sort(book.links_, {}, &Link::id);
  EachTag sheets([&](const XmlTag& tag) {
    const std::string_view from_1904 = tag.attribute("date1904"), state = tag.attribute("state");
    book.counts_from_1904_ |= tag.name == "workbookPr" && (from_1904 == "1" || from_1904 == "true");
    const auto links = std::ranges::equal_range(book.links_, tag.attribute("id"), {}, &Link::id);
    if (tag.name != "sheet" || links.empty() || links.front().type != "worksheet") return;
    book.sheets_.push_back({std::string(tag.attribute("name")),
                            !state.empty() && state != "visible", links.front().part});
  });
  TRY(book.parse(main->part, sheets));
  if (book.sheets_.empty()) return fail(bad_workbook("it has no sheet"));
  if (book.sheets_.size() > kMaxZipEntries) return fail(too_many_entries());
  return book;
}

Result<std::vector<Workbook::Link>> Workbook::links_of(const std::string& part) const {
  const std::filesystem::path path(part), folder = path.parent_path();
  std::vector<Link> links;
  EachTag each([&](const XmlTag& tag) {
    if (tag.name != "Relationship") return;
    const std::string_view type = tag.attribute("Type");
    links.push_back({std::string(tag.attribute("Id")),
                     std::string(type.substr(type.rfind('/') + 1)),
                     (folder / tag.attribute("Target")).lexically_normal().relative_path()});
  });
  TRY(parse((folder / "_rels" / path.filename()).native() + ".rels", each));
  return links;
}

Result<std::unique_ptr<ByteStream>> Workbook::read_part(std::string_view name) const {
  const auto entry = std::ranges::find(zip_->entries(), ascii_lower(name),
                                       [](const auto& one) { return ascii_lower(one.name); });
  if (entry == zip_->entries().end())
    return fail(bad_workbook("it has no part " + in_quotes(name)));
  return zip_->read(*entry);
}

// A line of one of these parts is no place that a person could find.
Status Workbook::parse(std::string_view part, XmlHandler& handler) const {
  Status status = XmlParser(TRY(read_part(part)), handler).feed_all();
  if (!status) status.error().line = 0;
  return status;
}

Status Workbook::read_shared() {
  std::map<int64_t, NumberFormat> own;
  std::string list;  // Both the cells' styles and the named ones are lists of `xf`.
  EachTag styles([&](const XmlTag& tag) {
    const int64_t id = parse_integer(tag.attribute("numFmtId")).value_or(0);
    if (tag.name.ends_with("Xfs") || tag.name == "numFmts" || tag.name == "dxfs") list = tag.name;
    if (tag.name == "numFmt" && list == "numFmts")
      own[id] = NumberFormat(tag.attribute("formatCode"));
    if (tag.name == "xf" && list == "cellXfs")
      formats_.push_back(own.contains(id) ? own[id] : NumberFormat::built_in(id));
  });
  SharedStrings strings(strings_, string_ends_);
  if (const auto link = std::ranges::find(links_, "styles", &Link::type); link != links_.end())
    TRY(parse(link->part, styles));
  const auto link = std::ranges::find(links_, "sharedStrings", &Link::type);
  return link != links_.end() ? parse(link->part, strings) : Status();
}

Result<std::string_view> Workbook::string(std::string_view number) const {
  const auto i = static_cast<size_t>(parse_integer(trim(number)).value_or(-1));
  if (i >= string_ends_.size()) return fail(bad_workbook("a cell's text is missing from it"));
  return strings_.bytes().substr(0, string_ends_[i]).substr(i == 0 ? 0 : string_ends_[i - 1]);
}

const NumberFormat& Workbook::format(std::string_view style) const {
  const auto i = static_cast<size_t>(parse_integer(style).value_or(0));
  return i < formats_.size() ? formats_[i] : general_;
}

void CellText::open(std::string_view name) {
  is_guide_ |= name == "rPh";
  is_inside_ = !is_guide_ && (name == "t" || name == "v");
}

void CellText::close(std::string_view name) {
  is_guide_ &= name != "rPh";
  is_inside_ = false;
}

Status CellText::add(std::string_view piece) {
  // Excel holds 32,767 characters in a cell.
  constexpr size_t kLongest = size_t{256} << 10;
  if (is_inside_) text_ += piece;
  return text_.size() > kLongest ? fail(bad_workbook("a cell has over 256 KiB of text")) : Status();
}

std::string CellText::take() {
  constexpr size_t kEscape = std::string_view("_x000D_").size();
  std::string text = std::exchange(text_, {});
  for (size_t at = 0; (at = text.find("_x", at)) != text.npos && at + kEscape <= text.size();
       ++at) {
    const char* const last = &text[at + kEscape - 1];
    uint16_t code = 0;
    if (std::from_chars(&text[at + 2], last, code, 16).ptr != last || *last != '_' ||
        U_IS_SURROGATE(code))
      continue;
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, code);
    text.replace(at, kEscape, bytes, size);
  }
  return text;
}

}  // namespace varve::formats
