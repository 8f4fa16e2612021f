// Numbers, texts, fields and batches as bytes, for another process on this machine. What is
// unpacked may come from a process that is at fault, so nothing in it is trusted.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "duck/rows.h"

namespace varve::duck {

class Packer {
 public:
  static constexpr size_t kAlignment = 16;

  void number(uint64_t value) { bytes += bytes_of(value); }
  void text(std::string_view value);
  void fields(const std::vector<Field>& all);

  // Its buffers are aligned, counting from the start of `bytes`.
  void batch(const Batch& rows);

  // Packs the number of items, and then calls `pack` for each.
  void list(const auto& items, const auto& pack) {
    number(items.size());
    for (const auto& item : items) pack(item);
  }
  void texts(const auto& all) {
    list(all, [this](std::string_view one) { text(one); });
  }

  std::string bytes;

 private:
  void buffer(const void* start, size_t size);
  void array(const Field& field, const ArrowArray& values);
};

// What does not fit is remembered, so a reader checks once, when it is done.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : all_(bytes) {}

  [[nodiscard]] bool is_sound() const { return is_sound_; }
  [[nodiscard]] bool at_end() const { return at_ == all_.size(); }

  uint64_t number();
  std::string text() { return std::string(take(number())); }
  std::vector<Field> fields(int depth = 0);

  // The batch points into the bytes, and keeps `owner` alive. Use it only if all is sound.
  Batch batch(const std::vector<Field>& fields, std::shared_ptr<const void> owner);

  template <class Unpack>
  auto list(const Unpack& unpack) {
    std::vector<std::invoke_result_t<Unpack>> items;
    for (uint64_t left = number(); left > 0 && is_sound_; --left) items.push_back(unpack());
    return items;
  }
  std::vector<std::string> texts() {
    return list([this] { return text(); });
  }

 private:
  struct Node;

  std::string_view take(uint64_t size);
  std::string_view buffer();
  void array(const Field& field, Node& node);
  void require(bool holds) { is_sound_ = is_sound_ && holds; }

  std::string_view all_;
  size_t at_ = 0;
  bool is_sound_ = true;
};

}  // namespace varve::duck
