// Thrift's compact protocol, as far as Parquet's page headers and footer need it.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/buffer.h"

namespace varve::delta {

inline void append_varint(uint64_t number, Buffer<char>& out) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

inline void append_zigzag(int64_t number, Buffer<char>& out) {
  append_varint(static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63), out);
}

// Appends one struct, which ends when this object does. Its fields must come in order of id, and
// the ids of two neighbours may differ by at most 15.
class ThriftStruct {
 public:
  enum Kind : uint8_t {
    True = 1,
    False = 2,
    Int32 = 5,
    Int64 = 6,
    Binary = 8,
    List = 9,
    Struct = 12
  };

  explicit ThriftStruct(Buffer<char>& out) : out_(out) {}
  ThriftStruct(const ThriftStruct&) = delete;
  ~ThriftStruct() { out_.push_back(0); }

  void set_true(int id) { begin(id, True); }
  void int32(int id, int64_t value) {
    append_zigzag(static_cast<int32_t>(value), begin(id, Int32));
  }
  void int64(int id, int64_t value) { append_zigzag(value, begin(id, Int64)); }
  void binary(int id, std::string_view bytes) { append_binary(bytes, begin(id, Binary)); }
  ThriftStruct nested(int id) { return ThriftStruct(begin(id, Struct)); }

  // Starts a list. The caller appends its items to the buffer that this returns.
  Buffer<char>& list(int id, Kind items, size_t count) {
    begin(id, List).push_back(static_cast<char>(std::min<size_t>(count, 15) << 4 | items));
    if (count >= 15) append_varint(count, out_);
    return out_;
  }

  static void append_binary(std::string_view bytes, Buffer<char>& out) {
    append_varint(bytes.size(), out);
    out.append(bytes);
  }

 private:
  Buffer<char>& begin(int id, Kind kind) {
    out_.push_back(static_cast<char>((id - std::exchange(last_id_, id)) << 4 | kind));
    return out_;
  }

  Buffer<char>& out_;
  int last_id_ = 0;
};

}  // namespace varve::delta
