// Holds a Parquet file to the limit of expansion, before the memory for its values is taken.
#pragma once

#include <arrow/memory_pool.h>
#include <arrow/type_fwd.h>

#include <atomic>
#include <cstdint>

#include "base/error.h"

namespace varve::formats {

// It is safe to use from several threads. As a pool it bounds what the Parquet library holds at
// once, and must outlive all that was allocated from it.
class Expansion final : public arrow::ProxyMemoryPool {
 public:
  explicit Expansion(uint64_t stored)
      : ProxyMemoryPool(arrow::default_memory_pool()), stored_(stored) {}

  // These count bytes of values. They throw once there are too many.
  void add(uint64_t bytes);
  void add(const arrow::Array& array);

  // Returns the error that either kind of refusal stands for, once there has been one.
  [[nodiscard]] Status status() const;

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment,
                           uint8_t** block) override;

 private:
  arrow::Status admit(int64_t bytes);

  const uint64_t stored_;
  std::atomic<uint64_t> expanded_ = 0;
};

}  // namespace varve::formats
