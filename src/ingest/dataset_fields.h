// One object of a dataset file, read field by field. Every error names its field.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace varve::ingest {

// Copies share one record of the fields that were asked for. A null field counts as absent.
class DatasetFields {
 public:
  static Result<DatasetFields> parse(std::string_view text, std::string file);

  [[nodiscard]] bool has(std::string_view field) const;
  [[nodiscard]] std::vector<std::string> fields() const;

  // Each fails if the field has another type, or is absent and there is no `otherwise`.
  [[nodiscard]] Result<std::string> text(std::string_view field,
                                         std::optional<std::string_view> otherwise = {}) const;
  [[nodiscard]] Result<int64_t> integer(std::string_view field, int64_t least, int64_t most,
                                        std::optional<int64_t> otherwise = {}) const;
  [[nodiscard]] Result<bool> flag(std::string_view field, bool otherwise) const;

  // Accepts text such as "250ms", or a number of seconds.
  [[nodiscard]] Result<Duration> duration(std::string_view field, Duration otherwise) const;

  // Returns one of `choices`, spelled as it is there. Case, spaces, `_` and `-` do not matter.
  [[nodiscard]] Result<std::string> choice(std::string_view field,
                                           const std::vector<std::string>& choices,
                                           std::optional<std::string_view> otherwise = {}) const;

  // These return an empty value if the field is absent.
  [[nodiscard]] Result<DatasetFields> section(std::string_view field) const;
  [[nodiscard]] Result<std::vector<DatasetFields>> sections(std::string_view field) const;
  [[nodiscard]] Result<std::vector<std::string>> texts(std::string_view field) const;
  [[nodiscard]] std::string json(std::string_view field) const;  // Returns any value, as JSON text.

  // Returns a usage error that reads "<path of the field> <problem>".
  [[nodiscard]] Error error(std::string_view field, std::string_view problem,
                            std::string hint) const;

  // Call this once the whole file has been read. It fails for a field that nothing asked for if
  // that looks like a slip or names a Java or Python handler, and returns a warning for each other
  // such field.
  [[nodiscard]] Result<std::vector<Error>> check_unread() const;

 private:
  struct Node;
  std::shared_ptr<Node> node_;
};

}  // namespace varve::ingest
