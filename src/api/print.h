// Writing to a file that the caller gave.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace varve::api {

// Writes and flushes. It fails if the bytes cannot be written, as on a full disk.
Status write_bytes(std::FILE* file, std::string_view bytes);

// Writes lines as they are given, so pass users' text through printable() first.
class Printer {
 public:
  explicit Printer(std::FILE* file) : file_(file) {}

  void operator()(std::string_view line) const;

  // Flushes, and fails if any line was lost.
  [[nodiscard]] Status finish() const;

 private:
  std::FILE* file_;
};

// Makes printable lines of rows of cells, with each column as wide as its widest cell.
std::vector<std::string> aligned(std::vector<std::vector<std::string>> rows);

}  // namespace varve::api
