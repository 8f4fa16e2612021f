#include "formats/records.h"

#include <algorithm>

namespace varve::formats {

uint64_t Chunk::line_of(size_t i) const {
  if (first_line == 0) return 0;
  if (!places.empty()) return places[i].line;
  return first_line +
         std::count(bytes.data() + first_byte, bytes.data() + spans[i].begin, line_end);
}

Result<Next> RecordFile::next_wanted(Chunk& chunk, Hash128 salt, const Sieve& sieve) {
  if (TRY(next(chunk)) == Next::End) return Next::End;
  chunk.fingerprints.resize(chunk.spans.size());
  fingerprint_each(chunk.bytes.data(), chunk.spans, salt, chunk.fingerprints.data());
  if (!chunk.spans.empty()) sieve(chunk.fingerprints);
  return Next::Ready;
}

}  // namespace varve::formats
