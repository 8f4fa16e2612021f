#include "formats/records.h"

#include <algorithm>

#include "formats/text/scanner.h"

namespace varve::formats {

uint64_t Chunk::line_of(size_t i) const {
  if (first_line == 0) return 0;
  if (!places.empty()) return places[i].line;
  return first_line +
         std::count(bytes.data() + first_byte, bytes.data() + spans[i].begin, line_end);
}

bool Chunk::is_unended(size_t i) const {
  return places.empty() ? spans[i].begin + spans[i].size + kPadding == bytes.size()
                        : places[i].is_unended;
}

void Chunk::fix_places(std::span<const uint32_t> wanted) {
  const bool last_is_unended = !spans.empty() && is_unended(spans.size() - 1);
  places.resize(spans.size());
  for (size_t i = 0; i < spans.size(); ++i)
    places[i] = {first_record + i, first_line, last_is_unended && i + 1 == spans.size()};
  uint64_t line = first_line;
  for (uint32_t counted_to = first_byte;
       const uint32_t i : first_line == 0 ? wanted.first(0) : wanted) {
    const char* const from = bytes.data() + std::exchange(counted_to, spans[i].begin);
    places[i].line = line += std::count(from, record(i).data(), line_end);
  }
}

Result<Next> RecordFile::next_wanted(Chunk& chunk, Hash128 salt, const Sieve& sieve) {
  if (TRY(next(chunk)) == Next::End) return Next::End;
  chunk.fingerprints.resize(chunk.spans.size());
  fingerprint_each(chunk.bytes.data(), chunk.spans, salt, chunk.fingerprints.data());
  if (!chunk.spans.empty()) sieve(chunk.fingerprints);
  return Next::Ready;
}

}  // namespace varve::formats
