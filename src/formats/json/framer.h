// Finds the rows of a JSON document of any size, a piece at a time, without parsing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/records.h"

namespace varve::formats {

class JsonFramer {
 public:
  // The rows are the document itself if it is an array, or else the array at `path`: a member's
  // name, or names joined by dots. If the last is `*`, they are the members of an object, each with
  // its name.
  explicit JsonFramer(std::string path) : path_(std::move(path)) {}

  // The rows are objects that follow one another, with nothing around them.
  static JsonFramer back_to_back();

  [[nodiscard]] bool is_keyed() const { return path_ == "*" || path_.ends_with(".*"); }

  // Takes the text from `from` on, and adds a span for each row that ends there. Returns where the
  // unfinished row starts: the text of the next call must start with that much of this one's.
  Result<size_t> feed(std::string_view text, size_t from, Buffer<Chunk::Span>& rows);

  // Fails if the part of the document outside the rows is not valid.
  [[nodiscard]] Status finish() const;

  // Returns the paths of the arrays of objects that were passed over.
  [[nodiscard]] const std::vector<std::string>& other_paths() const { return other_paths_; }

 private:
  bool in_string(char c);
  Status take_outer(char c);
  Status open(char bracket);
  Result<size_t> feed_back_to_back(std::string_view text, size_t from, Buffer<Chunk::Span>& rows);
  size_t find_row_end(std::string_view text, size_t at);
  [[nodiscard]] std::string current_path() const;
  [[nodiscard]] Error no_rows() const;

  std::string path_;
  bool is_back_to_back_ = false;
  bool has_unfinished_ = false;  // A row of those has begun.
  bool quoted_ = false;
  bool escaped_ = false;

  bool in_rows_ = false;
  bool found_rows_ = false;
  size_t row_depth_ = 0;

  std::string outer_;  // It holds the document without its rows.
  size_t last_string_ = 0;
  // It holds the member's name at each depth, or `[` for an array.
  std::vector<std::string> members_;
  std::vector<std::string> other_paths_;
};

}  // namespace varve::formats
