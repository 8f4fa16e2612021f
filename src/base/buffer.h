// A growable array for hot paths: new elements are not zeroed, and large arrays get huge pages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace varve {

// Moves an allocation of `held` bytes (null if none) to one of at least `wanted`, which is updated
// to what was given. The first `used` bytes are kept.
void* grow_block(void* block, size_t held, size_t used, size_t& wanted);
void free_block(void* block, size_t held);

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
  ~Buffer() { free_block(data_, held_); }

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  auto* data(this auto& self) { return static_cast<Element<decltype(self)>*>(self.data_); }
  auto* begin(this auto& self) { return self.data(); }
  auto* end(this auto& self) { return self.data() + self.size_; }
  auto& operator[](this auto& self, size_t i) { return self.data()[i]; }
  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(data_), size_ * sizeof(T)};
  }

  void clear() { size_ = 0; }
  void truncate(size_t count) { size_ = count; }
  void reserve(size_t count) {
    if (count * sizeof(T) <= held_) [[likely]]
      return;
    size_t wanted = std::max(count * sizeof(T), held_ + held_ / 2);
    data_ = grow_block(data_, held_, size_ * sizeof(T), wanted);
    held_ = wanted;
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
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(held_, other.held_);
  }

 private:
  template <class Self>
  using Element = std::conditional_t<std::is_const_v<std::remove_reference_t<Self>>, const T, T>;

  void* data_ = nullptr;
  size_t size_ = 0;
  size_t held_ = 0;  // This is the size of the allocation, in bytes.
};

}  // namespace varve
