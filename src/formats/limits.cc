#include "formats/limits.h"

#include <algorithm>

#include "base/text.h"

namespace varve::formats {

Status check_expansion(uint64_t expanded, uint64_t stored) {
  if (expanded <= std::max(kFreeExpansionBytes, stored * kMaxExpansion)) return {};
  return fail(data_error("expands-too-far",
                         "the file expands to more than the limit of " +
                             std::to_string(kMaxExpansion) + " times its size",
                         "if that much data is meant, deliver it uncompressed"));
}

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

Error xml_too_deep() {
  return data_error(
      "xml-too-deep",
      "an element is nested deeper than the limit of " + std::to_string(kMaxJsonDepth),
      "flatten it, or see that each element is closed");
}

Error too_many_entries() {
  return data_error("too-many-members",
                    "the file holds more than the limit of " + counted(kMaxZipEntries, "file"),
                    "deliver them as several parts of the day");
}

Error too_many_strings() {
  return data_error("expands-too-far",
                    "the workbook's distinct texts take more than the limit of " +
                        std::to_string(kMaxSharedStringBytes >> 20) + " MiB",
                    "deliver the sheet as CSV");
}

Error empty_file() {
  return data_error("empty-file", "the file is empty",
                    "deliver the whole file as the next version, or withdraw the day; if the day's "
                    "other parts have its rows, set empty_parts = \"ignore\"");
}

Error cut_off(std::string_view where) {
  return data_error("cut-off", "the file ends " + std::string(where),
                    "it looks cut off: deliver the whole file as the next version");
}

Error repeated_column(std::string_view name) {
  return data_error("repeated-column", "two columns are named " + in_quotes(name),
                    "rename one of them, or leave both out with `exclude`; case and outer spaces "
                    "do not tell names apart");
}

}  // namespace varve::formats
