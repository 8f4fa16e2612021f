// Rows in a file with no name, which all of a user's workers map. It is held in memory unless it is
// large.
#pragma once

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "duck/table_function.h"
#include "worker/deadline.h"

namespace varve::worker {

inline constexpr const char* kRowsFunction = "varve_rows";

class SharedRows {
 public:
  static Result<std::shared_ptr<const SharedRows>> copy(duck::Rows& rows, const Deadline& deadline);

  SharedRows(const SharedRows&) = delete;

  // Empties the file, so that the rows are gone from the workers too.
  ~SharedRows();

  [[nodiscard]] int64_t id() const { return id_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }

  // Returns the query by which a worker reads them.
  [[nodiscard]] std::string sql() const;

  // These two are for the frame that hands the rows to a worker. The descriptor is read-only.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] Descriptor reopen() const;

  // This is the worker's side of that frame. It returns the rows' id too.
  static Result<std::pair<int64_t, std::shared_ptr<duck::BatchTable>>> map(
      std::string_view description, const Descriptor& file);

 private:
  explicit SharedRows(std::vector<duck::Field> fields);
  Status write(std::string_view bytes);

  int64_t id_;
  std::vector<duck::Field> fields_;
  Descriptor file_;
  uint64_t bytes_ = 0;
};

}  // namespace varve::worker
