// What a file may not exceed, far above real use, and the errors that several readers share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace varve::formats {

inline constexpr size_t kMaxRecordBytes = size_t{64} << 20;
inline constexpr size_t kMaxColumns = 10'000;
inline constexpr size_t kMaxJsonDepth = 512;  // It holds for XML too.
inline constexpr size_t kMaxFooterRows = 1000;
inline constexpr size_t kMaxZipEntries = 10'000;
inline constexpr size_t kMaxSharedStringBytes = size_t{256} << 20;

// A compressed file may grow to the greater of a size and a multiple of its stored bytes.
inline constexpr uint64_t kFreeExpansionBytes = uint64_t{256} << 20;
inline constexpr uint64_t kMaxExpansion = 500;

// Fails if `stored` bytes may not grow to `expanded`.
Status check_expansion(uint64_t expanded, uint64_t stored);

Error record_too_large();
Error too_many_columns();
Error json_too_deep();
Error xml_too_deep();
Error too_many_entries();
Error too_many_strings();
Error empty_file();
Error cut_off(std::string_view where);  // Its message is "the file ends <where>".
Error repeated_column(std::string_view name);

}  // namespace varve::formats
