#include "formats/limits.h"

#include "base/text.h"

namespace varve::formats {

Error record_too_large() {
  return data_error(
      "record-too-large",
      "a record is longer than the limit of " + std::to_string(kMaxRecordBytes >> 20) + " MiB",
      "look for a quote or bracket that is opened here and never closed");
}

Error too_many_columns() {
  return data_error("too-many-columns",
                    "the file has more than the limit of " + format_count(kMaxColumns) + " columns",
                    "check that the file has line ends, and that its column names are not data");
}

Error json_too_deep() {
  return data_error("json-too-deep",
                    "a value is nested deeper than the limit of " + std::to_string(kMaxJsonDepth),
                    "flatten it, or deliver it as a string");
}

Error empty_file() {
  return data_error("empty-file", "the file is empty",
                    "deliver the whole file as the next version, or withdraw the day");
}

Error cut_off(std::string_view where) {
  return data_error("cut-off", "the file ends " + std::string(where),
                    "it looks cut off: deliver the whole file as the next version");
}

Error repeated_column(std::string_view name) {
  return data_error("repeated-column", "two columns are named " + in_quotes(name),
                    "rename one of them; case and outer spaces do not tell names apart");
}

}  // namespace varve::formats
