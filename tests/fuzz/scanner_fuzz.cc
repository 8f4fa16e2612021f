// The vector scanner agrees with the scalar one on any bytes, cut anywhere.
//
// fuzz-sources: base/memory.cc base/descriptor.cc formats/text/scanner*.cc
// fuzz-sources: formats/text/dialect.cc
// fuzz-libraries: hwy::hwy
#include <algorithm>
#include <string>

#include "formats/text/scanner.h"
#include "fuzz.h"

void varve::fuzz(std::string_view input) {
  using namespace formats;
  const Syntax syntax{.quoting = take_byte(input) != 0};
  const size_t asked = take_byte(input), cut = std::min(asked, input.size());

  ScanState state, wanted_state;
  Buffer<uint32_t> ends, wanted;
  for (const std::string_view piece : {input.substr(0, cut), input.substr(cut)}) {
    require(find_record_ends(piece, syntax, state, ends) ==
            scalar::find_record_ends(piece, syntax, wanted_state, wanted));
    require(ends.bytes() == wanted.bytes() && state == wanted_state);
  }

  ends.clear();
  find_record_ends(input, {}, state = {}, ends);
  const std::string padded = std::string(input) + std::string(kPadding, ',');
  const std::string_view record(padded.data(), ends.empty() ? input.size() : ends[0]);
  find_field_ends(record, ',', ends);
  scalar::find_field_ends(record, ',', wanted);
  require(ends.bytes() == wanted.bytes());
}
