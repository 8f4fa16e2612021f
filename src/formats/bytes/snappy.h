// Snappy's raw format, in which most Parquet files come. The library's packaged build makes two
// calls for each few bytes, and took over a third of the time of such a load.
#pragma once

#include <string_view>

#include "base/buffer.h"

namespace varve::formats {

// Appends the bytes that `packed` stands for. It returns false if `packed` is damaged.
[[nodiscard]] bool append_unsnapped(std::string_view packed, Buffer<char>& out);

}  // namespace varve::formats
