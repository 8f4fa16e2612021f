// A growable array for hot paths: new elements are not zeroed, and large arrays get huge pages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace varve {

class Memory;

// An allocation. A large one comes from the Memory of the current call, and goes back to it.
class Block {
 public:
  Block() = default;
  Block(const Block&) = delete;
  ~Block();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

  // Makes the block at least `wanted` bytes long. The first `used` bytes are kept.
  void grow(size_t wanted, size_t used);

  void swap(Block& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(memory_, other.memory_);
  }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
  std::shared_ptr<Memory> memory_;  // It is null for a small block, which malloc gave.
};

template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) { resize(size); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  auto* data(this auto& self) { return static_cast<Element<decltype(self)>*>(self.block_.data()); }
  auto* begin(this auto& self) { return self.data(); }
  auto* end(this auto& self) { return self.data() + self.size_; }
  auto& operator[](this auto& self, size_t i) { return self.data()[i]; }
  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(block_.data()), size_ * sizeof(T)};
  }

  void clear() { size_ = 0; }
  void truncate(size_t count) { size_ = count; }
  void reserve(size_t count) {
    if (count * sizeof(T) > block_.size()) [[unlikely]]
      block_.grow(std::max(count * sizeof(T), block_.size() * 3 / 2), size_ * sizeof(T));
  }
  void resize(size_t count) {
    reserve(count);
    size_ = count;
  }
  void assign(size_t count, T value) {
    clear();
    resize(count);
    std::fill_n(data(), count, value);
  }

  // Adds `count` elements for the caller to fill in.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }

  void swap(Buffer& other) noexcept {
    block_.swap(other.block_);
    std::swap(size_, other.size_);
  }

 private:
  template <class Self>
  using Element = std::conditional_t<std::is_const_v<std::remove_reference_t<Self>>, const T, T>;

  Block block_;
  size_t size_ = 0;
};

}  // namespace varve
