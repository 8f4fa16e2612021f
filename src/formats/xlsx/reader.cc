// A sheet is rewritten, as it streams by, into delimited text with a line for each row. So its
// titles and its header are told as those of a CSV file are, and a message's line is the row's
// number.
#include "formats/xlsx/reader.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/csv/reader.h"
#include "formats/limits.h"
#include "formats/text/dialect.h"
#include "formats/text/encoding.h"
#include "formats/values/numbers.h"
#include "formats/xlsx/workbook.h"

namespace varve::formats {
namespace {

// These are Excel's own limits.
constexpr size_t kSheetColumns = 16'384;
constexpr int64_t kSheetRows = 1 << 20;

// Returns 1 for "A7", and 0 for a text that starts with no letter.
size_t column_of(std::string_view reference) {
  size_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c < 'A' || c > 'Z') break;
    column = column * 26 + (c - 'A' + 1);
  }
  return column;
}

void append_text(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == kSheetEscape || c == '\n' || c == '\r') out += kSheetEscape;
    out += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
  out += '"';
}

class SheetAsText final : public MadeStream, private XmlHandler {
 public:
  SheetAsText(Workbook book, std::unique_ptr<ByteStream> sheet, store::ObjectReader* whole)
      : book_(std::move(book)), parser_(std::move(sheet), *this), whole_(whole) {}

  [[nodiscard]] uint64_t stored_bytes() const override { return parser_.stream().stored_bytes(); }
  [[nodiscard]] std::string checksum() const override { return checksum_; }

 private:
  Result<Next> make(std::string& out) override {
    out_ = &out;
    Result<Next> more = parser_.feed();
    if (!more) more.error().line = row_;
    if (more == Next::End) checksum_ = TRY(store::checksum_of(*whole_));
    return more;
  }

  Status open(const XmlTag& tag) override {
    if (tag.name == "sheetData") is_in_data_ = true;
    if (!is_in_data_) return {};
    text_.open(tag.name);
    has_formula_ |= tag.name == "f";
    has_value_ |= tag.name == "v" || tag.name == "is";
    if (tag.name == "row") return start_row(parse_integer(tag.attribute("r")).value_or(row_ + 1));
    if (tag.name != "c") return {};
    reference_ = tag.attribute("r");
    const size_t column = reference_.empty() ? column_ + 1 : column_of(reference_);
    if (column <= std::exchange(column_, column) || column > kSheetColumns)
      return fail(bad_workbook("its cells are out of order"));
    type_ = tag.attribute("t");
    format_ = &book_.format(tag.attribute("s"));
    has_formula_ = has_value_ = false;
    return {};
  }

  Status start_row(int64_t row) {
    if (row <= row_ || row > kSheetRows) return fail(bad_workbook("its rows are out of order"));
    out_->append(row - std::max<int64_t>(row_, 1), '\n');
    row_ = row;
    column_ = 0;
    written_to_ = 1;
    return {};
  }

  Status text(std::string_view piece) override { return text_.add(piece); }

  Status close(std::string_view name) override {
    text_.close(name);
    if (name == "sheetData") is_in_data_ = false;
    if (!is_in_data_ || name != "c" || format_ == nullptr) return {};
    const std::string value = text_.take();
    if (has_formula_ && (!has_value_ || (value.empty() && type_ != "str"))) {
      return fail(
          data_error("no-cached-value",
                     fmt::format("the formula in {} was never worked out", in_quotes(reference_)),
                     "open the workbook in a spreadsheet program and save it, or have its writer "
                     "store values"));
    }
    const std::string_view text = type_ == "s" && !value.empty() ? TRY(book_.string(value)) : value;
    if (text.empty()) return {};
    out_->append(column_ - std::min(column_, written_to_), ',');
    written_to_ = column_;
    append_value(text);
    return {};
  }

  void append_value(std::string_view text) {
    const auto number = type_.empty() || type_ == "n" ? parse_double(trim(text)) : std::nullopt;
    if (number) {
      const std::string shown = format_->text_of(*number, book_.counts_from_1904());
      return format_->pads_with_zeros() && shown.starts_with('0') ? append_text(shown, *out_)
                                                                  : void(*out_ += shown);
    }
    if (type_ == "b") return void(*out_ += text == "0" || text == "false" ? "FALSE" : "TRUE");
    append_text(text, *out_);
  }

  Workbook book_;
  XmlParser parser_;
  store::ObjectReader* whole_;
  std::string checksum_;
  std::string* out_ = nullptr;

  bool is_in_data_ = false;
  int64_t row_ = 0;
  size_t column_ = 0;
  size_t written_to_ = 1;  // The text ends in the field of this column.
  std::string reference_;
  std::string type_;
  const NumberFormat* format_ = nullptr;
  bool has_formula_ = false;
  bool has_value_ = false;
  CellText text_;
};

struct ValueFinder final : XmlHandler {
  Status open(const XmlTag& tag) override {
    is_found |= tag.name == "v" || tag.name == "is";
    return {};
  }
  bool is_found = false;
};

Result<std::vector<Workbook::Sheet>> sheets_in_use(const Workbook& book) {
  std::vector<Workbook::Sheet> sheets;
  for (const Workbook::Sheet& sheet : book.sheets()) {
    if (sheet.is_hidden) continue;
    ValueFinder finder;
    XmlParser parser(TRY(book.read_part(sheet.part)), finder);
    while (!finder.is_found && TRY(parser.feed()) == Next::Ready) {
    }
    if (finder.is_found) sheets.push_back(sheet);
  }
  return sheets;
}

std::vector<std::string> names_of(std::span<const Workbook::Sheet> sheets) {
  return {std::from_range, sheets | std::views::transform(&Workbook::Sheet::name)};
}

Result<std::string> choose_sheet(const Workbook& book, const std::string& name) {
  const auto sheets = name.empty() ? TRY(sheets_in_use(book)) : book.sheets();
  if (sheets.empty()) return fail(empty_file());
  std::vector<std::string> matching;
  for (const Workbook::Sheet& sheet : sheets) {
    if (name.empty() || fold_case(sheet.name) == fold_case(name) ||
        fnmatch(name.c_str(), sheet.name.c_str(), FNM_CASEFOLD) == 0)
      matching.push_back(sheet.part);
  }
  if (matching.size() == 1) return matching.front();
  const std::string names = quoted_list(names_of(sheets));
  return fail(data_error(
      "no-sheet",
      name.empty()
          ? "the workbook has several sheets: " + names
          : fmt::format("{} of the sheets is named {}: {}",
                        matching.empty() ? "none" : "more than one", in_quotes(name), names),
      "set `sheet` to the name of the one with the rows, with * for a part that changes"));
}

}  // namespace

OpenedFile open_xlsx(StoredFile file, const ReadOptions& options) {
  const std::shared_ptr<store::ObjectReader> object = std::move(file.object);
  Workbook book =
      TRY(Workbook::open(TRY(seekable({share(object), file.compression, std::move(file.stream)}))));
  auto sheet = TRY(book.read_part(TRY(choose_sheet(book, options.sheet))));
  TRY(book.read_shared());

  ReadOptions as_text = options;
  as_text.encoding = kUtf8Name;
  as_text.delimiter = ",";
  as_text.quote = "\"";
  as_text.escape = kSheetEscape;
  as_text.widths.clear();
  return open_csv({share(object), Compression::None,
                   std::make_unique<SheetAsText>(std::move(book), std::move(sheet), object.get())},
                  as_text);
}

Result<std::vector<std::string>> list_sheets(StoredFile file) {
  return names_of(TRY(sheets_in_use(TRY(Workbook::open(TRY(seekable(std::move(file))))))));
}

}  // namespace varve::formats
