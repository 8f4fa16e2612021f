// The protocol's primitives: big-endian numbers, strings that end in a zero, and sized frames.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace varve::server::postgres {

template <std::integral T>
constexpr T network_order(T number) {
  return std::endian::native == std::endian::big ? number : std::byteswap(number);
}

// Reading past the end gives zeros and is remembered, so a parser checks once, when it is done.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(size_t count) {
    overrun_ |= count > rest_.size();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <std::integral T>
  T number() {
    const std::string_view taken = bytes(sizeof(T));
    T value = 0;
    if (taken.size() == sizeof(T)) std::memcpy(&value, taken.data(), sizeof(T));
    return network_order(value);
  }

  std::string_view string() {
    const std::string_view text = bytes(rest_.find('\0'));
    bytes(1);
    return text;
  }

  // Reads a count and then that many bytes. A count of -1 means NULL.
  std::optional<std::string_view> value() {
    const auto size = number<int32_t>();
    if (size == -1) return std::nullopt;
    return bytes(static_cast<uint32_t>(size));
  }

  std::string_view rest() { return bytes(rest_.size()); }

  [[nodiscard]] bool overrun() const { return overrun_; }
  [[nodiscard]] bool read_exactly() const { return !overrun_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool overrun_ = false;
};

class Writer {
 public:
  // Puts a count in front of all that is written while it lives.
  class Sized {
   public:
    Sized(Writer& writer, bool counts_itself)
        : bytes_(writer.bytes_), at_(bytes_.size()), uncounted_(counts_itself ? 0 : 4) {
      writer.int32(0);
    }
    Sized(const Sized&) = delete;
    ~Sized() {
      const auto size = network_order(static_cast<int32_t>(bytes_.size() - at_ - uncounted_));
      std::memcpy(&bytes_[at_], &size, sizeof size);
    }

   private:
    std::string& bytes_;
    size_t at_;
    size_t uncounted_;
  };

  [[nodiscard]] Sized message(char type) { return {byte(type), true}; }
  [[nodiscard]] Sized value() { return {*this, false}; }
  void empty_message(char type) { byte(type).int32(4); }

  Writer& byte(char c) {
    bytes_ += c;
    return *this;
  }
  Writer& bytes(std::string_view some) {
    bytes_ += some;
    return *this;
  }

  // The text is cut at any zero byte, which would otherwise end it early and shift all that
  // follows.
  Writer& string(std::string_view text) { return bytes(text.substr(0, text.find('\0'))).byte(0); }

  Writer& int16(std::integral auto number) { return put(static_cast<int16_t>(number)); }
  Writer& int32(std::integral auto number) { return put(static_cast<int32_t>(number)); }
  Writer& int64(std::integral auto number) { return put(static_cast<int64_t>(number)); }

  [[nodiscard]] size_t size() const { return bytes_.size(); }
  std::string take() { return std::exchange(bytes_, {}); }

 private:
  Writer& put(std::integral auto number) {
    number = network_order(number);
    return bytes({reinterpret_cast<const char*>(&number), sizeof number});
  }

  std::string bytes_;
};

}  // namespace varve::server::postgres
