// Highway compiles this file once for each instruction set, and picks one at the first call.
#include "formats/text/scanner.h"

#include <algorithm>
#include <bit>

#include "formats/text/dialect.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/scanner.cc"
#include <hwy/foreach_target.h>  // This must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace varve::formats::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWord = 64;  // Bytes are scanned in runs of this many, one for each bit of a word.

// Bit i tells whether byte i passes `test`.
template <class Test>
HWY_INLINE uint64_t bits_where(const char* bytes, const Test& test) {
  const hn::CappedTag<uint8_t, kWord> tag;
  uint64_t bits = 0;
  HWY_UNROLL(4)
  for (size_t i = 0; i < kWord; i += hn::Lanes(tag)) {
    const auto vector = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(bytes) + i);
    bits |= hn::BitsFromMask(tag, test(tag, vector)) << i;
  }
  return bits;
}

template <class... Chars>
HWY_INLINE uint64_t bits_equal(const char* bytes, char first, Chars... others) {
  return bits_where(bytes, [=](auto tag, auto vector) HWY_ATTR {
    auto equal = hn::Eq(vector, hn::Set(tag, static_cast<uint8_t>(first)));
    ((equal = hn::Or(equal, hn::Eq(vector, hn::Set(tag, static_cast<uint8_t>(others))))), ...);
    return equal;
  });
}

HWY_INLINE uint64_t bits_not_ascii(const char* bytes) {
  return bits_where(bytes, [](auto tag, auto vector)
                               HWY_ATTR { return hn::TestBit(vector, hn::Set(tag, 0x80)); });
}

// Bit i is the parity of bits 0 to i.
HWY_INLINE uint64_t prefix_parity(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, ~uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// ScanState, in the form that the bit arithmetic takes.
struct Quoting {
  uint64_t quoted;    // It is all ones or all zeros.
  uint64_t may_open;  // It is one or zero.

  // Returns the bytes of the next word that are inside quotes. Parity alone would take a bare quote
  // for an opening one, so each of those is struck out, leftmost first, and parity is taken again.
  HWY_INLINE uint64_t inside(const char* word, uint64_t quotes, uint64_t separators) {
    for (;;) {
      const uint64_t in = prefix_parity(quotes) ^ quoted;
      const uint64_t openers = quotes | separators;
      const uint64_t starts = openers << 1 | may_open;
      uint64_t bare = quotes & in & ~starts, opens_next = openers >> 63;
      if (HWY_UNLIKELY(bare != 0 || word[kWord - 1] == ' ')) {
        // A carry runs from a field's start through the spaces there.
        const uint64_t spaces = bits_equal(word, ' ') & ~separators;
        const uint64_t past_spaces = (starts & spaces) + spaces;
        bare &= ~past_spaces;
        opens_next |= past_spaces < spaces ? 1 : 0;
      }
      if (HWY_LIKELY(bare == 0)) {
        quoted = 0 - (in >> 63);
        may_open = opens_next;
        return in;
      }
      quotes ^= bare & (0 - bare);
    }
  }
};

// Writes in groups whatever the count, since a branch for each bit would be mispredicted. So `out`
// needs room for a whole word's offsets.
template <int kGroup>
HWY_INLINE uint32_t* write_offsets(uint32_t* out, size_t base, uint64_t bits) {
  uint32_t* const end = out + std::popcount(bits);
  do {
    HWY_UNROLL(8)
    for (int i = 0; i < kGroup; ++i, bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  } while (out < end);
  return end;
}

// Scans a run of whole words. Without kReturns, the run must have no CR, and LF must be its line
// end.
template <bool kReturns>
HWY_INLINE uint64_t scan_words(std::string_view bytes, size_t at, size_t stop, Syntax syntax,
                               Quoting& quoting, uint32_t*& out) {
  const uint64_t quoting_on = syntax.quoting ? ~uint64_t{0} : 0;
  uint64_t lines = 0;
  for (; at < stop; at += kWord) {
    const char* word = bytes.data() + at;
    const uint64_t breaks = kReturns ? bits_equal(word, '\n', '\r') : bits_equal(word, '\n');
    const uint64_t inside = quoting.inside(word, bits_equal(word, '"') & quoting_on,
                                           bits_equal(word, syntax.delimiter) | breaks);
    lines += std::popcount(kReturns ? bits_equal(word, syntax.line_end) : breaks);
    out = write_offsets<2>(out, at, breaks & ~inside);
  }
  return lines;
}

// `bytes` must be a whole number of words.
uint64_t scan_records(std::string_view bytes, Syntax syntax, ScanState& state,
                      Buffer<uint32_t>& ends) {
  constexpr size_t kStride = 64 * kWord;  // This many bytes are scanned between checks for room.
  Quoting quoting{state.quoted ? ~uint64_t{0} : 0, state.may_open ? 1U : 0U};
  uint64_t lines = 0;
  for (size_t at = 0; at < bytes.size(); at += kStride) {
    const size_t stop = std::min(at + kStride, bytes.size());
    uint32_t* out = ends.extend(kStride + 1);
    lines += syntax.line_end != '\n' || bytes.substr(at, kStride).contains('\r')
                 ? scan_words<true>(bytes, at, stop, syntax, quoting, out)
                 : scan_words<false>(bytes, at, stop, syntax, quoting, out);
    ends.resize(out - ends.data());
  }
  state = {quoting.quoted != 0, (quoting.quoted | quoting.may_open) != 0};
  return lines;
}

bool scan_fields(std::string_view record, char delimiter, Buffer<uint32_t>& ends) {
  Quoting quoting{0, 1};
  uint64_t not_ascii = 0;
  ends.clear();
  for (size_t at = 0; at < record.size(); at += kWord) {
    const char* word = record.data() + at;
    const uint64_t own = ~uint64_t{0} >> (kWord - std::min(kWord, record.size() - at));
    const uint64_t delimiters = bits_equal(word, delimiter) & own;
    const uint64_t inside = quoting.inside(word, bits_equal(word, '"') & own, delimiters);
    not_ascii |= bits_not_ascii(word) & own;
    const uint32_t* end = write_offsets<8>(ends.extend(kWord), at, delimiters & ~inside);
    ends.resize(end - ends.data());
  }
  ends.push_back(record.size());
  return not_ascii == 0;
}

}  // namespace
}  // namespace varve::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace varve::formats {

HWY_EXPORT(scan_records);
HWY_EXPORT(scan_fields);

uint64_t find_record_ends(std::string_view bytes, Syntax syntax, ScanState& state,
                          Buffer<uint32_t>& ends) {
  if (syntax.dialect != nullptr)
    return syntax.dialect->find_record_ends(bytes, syntax.line_end, state, ends);
  const size_t whole = bytes.size() / kPadding * kPadding;
  uint64_t lines = HWY_DYNAMIC_DISPATCH(scan_records)(bytes.substr(0, whole), syntax, state, ends);
  const size_t first_odd = ends.size();
  lines += scalar::find_record_ends(bytes.substr(whole), syntax, state, ends);
  for (size_t i = first_odd; i < ends.size(); ++i) ends[i] += whole;
  return lines;
}

bool find_field_ends(std::string_view record, char delimiter, Buffer<uint32_t>& ends) {
  return HWY_DYNAMIC_DISPATCH(scan_fields)(record, delimiter, ends);
}

}  // namespace varve::formats
#endif
