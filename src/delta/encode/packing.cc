#include "delta/encode/packing.h"

#include <algorithm>
#include <array>
#include <bit>

#include "delta/encode/thrift.h"

namespace varve::delta {
namespace {

// Packs a multiple of 8 numbers, lowest bits first.
template <class T>
void pack_bits(std::span<const T> numbers, int width, Buffer<char>& out) {
  if (width == 0) return;
  const size_t end = out.size() + numbers.size() / 8 * width;
  char* at = out.extend(end - out.size() + sizeof(uint64_t));
  uint64_t held = 0;
  unsigned filled = 0;
  // A whole word is stored each time, so that no branch depends on where a number ends.
  const auto put = [&](uint64_t bits, unsigned count) {
    held |= bits << filled;
    std::memcpy(at, &held, sizeof held);
    filled += count;
    at += filled / 8;
    held >>= filled & ~7U;
    filled %= 8;
  };
  for (size_t i = 0; i < numbers.size(); i += 2) {
    const uint64_t first = numbers[i], second = numbers[i + 1];
    if (width <= 28) {
      put(first | second << width, 2 * width);
      continue;
    }
    for (const uint64_t number : {first, second}) {
      put(number & 0xFFFF, 16);
      put(number >> 16, width - 16);
    }
  }
  out.truncate(end);
}

// Writes each block of numbers as a run if they are all the same, and otherwise through `pack`.
template <class T, class Pack>
void pack_blocks(std::span<const T> numbers, int width, Buffer<char>& out, const Pack& pack) {
  constexpr size_t kBlock = 504;  // It is the longest packed run that has a header of one byte.
  const auto is_run = [&](size_t from, size_t to, T value) {
    return numbers[from] == value &&
           std::memcmp(&numbers[from], &numbers[from] + 1, (to - from - 1) * sizeof(T)) == 0;
  };
  for (size_t begin = 0, end = 0; begin < numbers.size(); begin = end) {
    const T first = numbers[begin];
    const auto next_end = [&] { return std::min(end + kBlock, numbers.size()); };
    while (end < numbers.size() && is_run(end, next_end(), first)) end = next_end();
    if (end > begin) {
      append_varint((end - begin) << 1, out);
      out.append({reinterpret_cast<const char*>(&first), static_cast<size_t>(width + 7) / 8});
      continue;
    }
    end = next_end();
    append_varint((end - begin + 7) / 8 << 1 | 1, out);
    pack(numbers.subspan(begin, end - begin));
  }
}

template <class T>
void pack_deltas_of(std::span<const T> numbers, Buffer<char>& out) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr size_t kBlock = 256, kParts = 4, kPart = kBlock / kParts;
  for (const size_t count : {kBlock, kParts, numbers.size()}) append_varint(count, out);
  append_zigzag(numbers.empty() ? 0 : numbers[0], out);

  std::array<Unsigned, kBlock> deltas{};
  for (size_t first = 1; first < numbers.size(); first += kBlock) {
    const size_t count = std::min(kBlock, numbers.size() - first);
    T least = std::numeric_limits<T>::max();
    for (size_t i = 0; i < count; ++i) {
      deltas[i] = static_cast<Unsigned>(numbers[first + i]) - numbers[first + i - 1];
      least = std::min(least, static_cast<T>(deltas[i]));
    }
    std::fill(deltas.begin() + count, deltas.end(), least);
    append_zigzag(least, out);
    const size_t widths = out.size();
    out.extend(kParts);
    for (size_t part = 0; part < kParts; ++part) {
      const auto own = std::span(deltas).subspan(part * kPart, kPart);
      Unsigned bits = 0;
      for (Unsigned& delta : own) bits |= delta -= least;
      out[widths + part] = static_cast<char>(std::bit_width(bits));
      pack_bits<Unsigned>(own, std::bit_width(bits), out);
    }
  }
}

}  // namespace

void pack_flags(std::span<const uint8_t> flags, Buffer<char>& out) {
  char* at = out.extend((flags.size() + 7) / 8);
  for (size_t i = 0; i < flags.size(); i += 8) {
    uint64_t eight = 0;
    if (i + 8 <= flags.size()) {
      std::memcpy(&eight, &flags[i], 8);
    } else {
      std::memcpy(&eight, &flags[i], flags.size() - i);
    }
    *at++ = static_cast<char>(eight * 0x0102040810204080 >> 56);
  }
}

void pack_runs(std::span<const uint8_t> flags, Buffer<char>& out) {
  pack_blocks(flags, 1, out, [&](auto block) { pack_flags(block, out); });
}

void pack_runs(std::span<const uint16_t> numbers, int width, Buffer<char>& out) {
  pack_blocks(numbers, width, out, [&](std::span<const uint16_t> block) {
    pack_bits(block.first(block.size() / 8 * 8), width, out);
    if (block.size() % 8 == 0) return;
    std::array<uint16_t, 8> padded{};
    std::ranges::copy(block.last(block.size() % 8), padded.begin());
    pack_bits<uint16_t>(padded, width, out);
  });
}

void pack_deltas(std::span<const int32_t> numbers, Buffer<char>& out) {
  pack_deltas_of(numbers, out);
}

void pack_deltas(std::span<const int64_t> numbers, Buffer<char>& out) {
  pack_deltas_of(numbers, out);
}

}  // namespace varve::delta
