// The parts of an .xlsx file that its sheets share: their list, the strings and the number formats.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/xlsx/number_format.h"
#include "formats/xml/parser.h"
#include "formats/zip/archive.h"

namespace varve::formats {

class Workbook {
 public:
  struct Sheet {
    std::string name;
    bool is_hidden;
    std::string part;  // It is the name of its file in the zip.
  };

  static Result<Workbook> open(std::shared_ptr<store::ObjectReader> object);

  // It lists only the sheets that have cells, and not those that are a chart.
  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }
  [[nodiscard]] bool counts_from_1904() const { return counts_from_1904_; }

  // Reads what the cells refer to. Call it before string() and format().
  Status read_shared();

  // These take the text of a cell's reference.
  [[nodiscard]] Result<std::string_view> string(std::string_view number) const;
  [[nodiscard]] const NumberFormat& format(std::string_view style) const;

  [[nodiscard]] Result<std::unique_ptr<ByteStream>> read_part(std::string_view name) const;

 private:
  struct Link {
    std::string id;
    std::string type;
    std::string part;
  };

  Status parse(std::string_view part, XmlHandler& handler) const;
  [[nodiscard]] Result<std::vector<Link>> links_of(const std::string& part) const;

  std::shared_ptr<ZipArchive> zip_;
  std::vector<Link> links_;
  std::vector<Sheet> sheets_;
  bool counts_from_1904_ = false;
  Buffer<char> strings_;
  Buffer<uint64_t> string_ends_;
  std::vector<NumberFormat> formats_;  // It has one for each style.
  NumberFormat general_;
};

// Gathers the text of a shared string or a cell, which may come in runs, with guides to its sound.
class CellText {
 public:
  void open(std::string_view name);
  void close(std::string_view name);
  Status add(std::string_view piece);

  // Returns the text, with escapes such as _x000D_ undone, and starts on the next.
  std::string take();

 private:
  std::string text_;
  bool is_inside_ = false;
  bool is_guide_ = false;
};

Error bad_workbook(std::string_view cause);

}  // namespace varve::formats
