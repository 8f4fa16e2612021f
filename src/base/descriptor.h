// An owned POSIX file descriptor.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace varve {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  // Fills `into`, unless the file ends first. Returns the bytes read, or -1 with errno set.
  [[nodiscard]] ssize_t read_at(uint64_t offset, std::span<char> into) const;

  // Writes all of `bytes`. It returns false, with errno set, if that fails.
  [[nodiscard]] bool write_all(std::string_view bytes) const;

 private:
  int number_;
};

}  // namespace varve
