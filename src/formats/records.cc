#include "formats/records.h"

#include <algorithm>

namespace varve::formats {

uint64_t Chunk::line_of(size_t i) const {
  if (first_line == 0) return 0;
  return first_line +
         std::count(bytes.data() + first_byte, bytes.data() + spans[i].begin, line_end);
}

}  // namespace varve::formats
