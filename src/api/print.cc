#include "api/print.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/text.h"

namespace varve::api {

Status write_bytes(std::FILE* file, std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0)
    return {};
  return fail(storage_error("cannot-write",
                            "cannot write the result: " + std::generic_category().message(errno),
                            "check where standard output goes"));
}

void Printer::operator()(std::string_view line) const {
  std::fwrite(line.data(), 1, line.size(), file_);
  std::fputc('\n', file_);
}

Status Printer::finish() const {
  if (std::fflush(file_) == 0 && std::ferror(file_) == 0) return {};
  return fail(storage_error("output", "cannot write the output", "check where it goes"));
}

std::vector<std::string> aligned(std::vector<std::vector<std::string>> rows) {
  std::vector<size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], display_width(row[i]));
    }
  }
  std::vector<std::string> lines;
  for (auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i)
      row[i].append(widths[i] - display_width(row[i]), ' ');
    lines.push_back(join(row, "  "));
  }
  return lines;
}

}  // namespace varve::api
