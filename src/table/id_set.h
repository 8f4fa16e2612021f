// A set of row ids. They count up from 0, so each takes one bit.
#pragma once

#include <cstdint>
#include <vector>

namespace varve::table {

class IdSet {
 public:
  // Returns false if the id was already in the set.
  bool insert(int64_t id) {
    if (contains(id)) return false;
    if (id >= bound()) bits_.resize(id + id / 2 + 1);
    bits_[id] = true;
    ++size_;
    return true;
  }

  [[nodiscard]] bool contains(int64_t id) const { return id < bound() && bits_[id]; }
  [[nodiscard]] uint64_t size() const { return size_; }

  // Returns a number above every id in the set.
  [[nodiscard]] int64_t bound() const { return std::ssize(bits_); }

 private:
  std::vector<bool> bits_;
  uint64_t size_ = 0;
};

}  // namespace varve::table
