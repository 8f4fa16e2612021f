#include "delta/encode/dictionary.h"

#include "base/hash.h"
#include "base/row.h"

namespace varve::delta {
namespace {

// Texts of one size have different words if they are short.
[[gnu::always_inline]] inline uint64_t word_of(std::string_view text) {
  const size_t size = text.size();
  if (size > 8) return hash64(text);
  if (size >= 4)
    return cell_as<uint32_t>(text) | uint64_t{cell_as<uint32_t>({&text[size - 4], 4})} << 32;
  if (size == 0) return 0;
  const auto byte = [&](size_t i) { return uint64_t{static_cast<uint8_t>(text[i])}; };
  return byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16;
}

}  // namespace

template <bool kIsText>
[[gnu::always_inline]] inline uint16_t Dictionary::index_of(uint64_t word, std::string_view value) {
  size_t slot = (word ^ word >> 32) * 0x9E3779B97F4A7C15 >> (64 - kSlotBits);
  for (; slots_[slot] != 0; slot = (slot + 1) % kSlots) {
    const uint16_t index = slots_[slot] - 1;
    const Entry& entry = entries_[index];
    if (entry.word != word) continue;
    if (!kIsText || (entry.size == value.size() && (entry.size <= 8 || cell(index) == value)))
      return index;
  }
  const auto size = static_cast<uint32_t>(value.size());
  if (kIsText) page_.append(bytes_of(size));
  entries_.push_back({word, static_cast<uint32_t>(page_.size()), size});
  page_.append(value);
  slots_[slot] = static_cast<uint16_t>(entries_.size());
  return slots_[slot] - 1;
}

void Dictionary::add(std::span<const std::string_view> texts, Buffer<uint16_t>& indices) {
  if (slots_.empty()) slots_.assign(kSlots, 0);
  uint16_t* const out = indices.extend(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    // A long text is often the very one of the row before, as a file's name is.
    const bool is_repeated =
        i > 0 && texts[i].data() == texts[i - 1].data() && texts[i].size() == texts[i - 1].size();
    out[i] = is_repeated ? out[i - 1] : index_of<true>(word_of(texts[i]), texts[i]);
  }
}

void Dictionary::add(std::string_view cells, size_t width, Buffer<uint16_t>& indices) {
  if (slots_.empty()) slots_.assign(kSlots, 0);
  const size_t count = cells.size() / width;
  uint16_t* const out = indices.extend(count);
  const bool is_constant = count > 1 && cells.starts_with(cells.substr(width));
  for (size_t i = 0; i < (is_constant ? 1 : count); ++i) {
    const std::string_view cell(&cells[i * width], width);
    out[i] = index_of<false>(width == 8 ? cell_as<uint64_t>(cell) : cell_as<uint32_t>(cell), cell);
  }
  if (is_constant) std::fill_n(out + 1, count - 1, out[0]);
}

void Dictionary::clear() {
  slots_ = {};
  entries_.clear();
  page_.clear();
}

}  // namespace varve::delta
