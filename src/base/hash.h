// XXH3 hashes, file checksums and random tokens.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace varve {

struct Hash128 {
  uint64_t high;
  uint64_t low;

  [[nodiscard]] std::string hex() const;
  auto operator<=>(const Hash128&) const = default;

  struct Hasher {
    size_t operator()(const Hash128& hash) const { return hash.low; }
  };
};

uint64_t hash64(std::string_view bytes, uint64_t seed = 0);
Hash128 hash128(std::string_view bytes, uint64_t seed = 0);

// A file's checksum is the hash of the hashes of its blocks, so that cores can share the work.
class Checksum {
 public:
  static constexpr size_t kBlock = size_t{256} << 10;

  // Takes the file's next bytes, in pieces of any size.
  void add(std::string_view bytes);

  // Takes the hash128 of the file's next block, as an alternative to add(). Only the last block may
  // be short.
  void add_block(Hash128 block) { blocks_.push_back(block); }

  // Returns the hash of each block so far.
  [[nodiscard]] std::vector<Hash128> blocks() const;

  [[nodiscard]] std::string hex() const;

 private:
  std::vector<Hash128> blocks_;
  std::string partial_;
};

// Returns a random version 4 UUID.
std::string random_uuid();

}  // namespace varve
