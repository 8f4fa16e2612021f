#include "ingest/streams/aggregate.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <cstdint>

namespace varve::ingest::streams {
namespace {

constexpr std::string_view kMagic = "\xF3\x89\x9A\xC2";
constexpr size_t kDigestSize = 16;

// These are the Protocol Buffers field numbers of the aggregate, and then of each record in it.
constexpr uint64_t kPartitionKeys = 1, kHashKeys = 2, kRecords = 3;
constexpr uint64_t kPartitionKeyIndex = 1, kHashKeyIndex = 2, kData = 3;

struct Field {
  uint64_t number = 0;
  uint64_t integer = 0;
  std::string_view bytes;
};

bool take_varint(std::string_view& in, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

std::optional<Field> take_field(std::string_view& in) {
  enum Wire { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };
  uint64_t tag = 0;
  if (!take_varint(in, tag)) return {};
  Field field{.number = tag >> 3};
  const uint64_t wire = tag & 7;
  uint64_t size = wire == Fixed64 ? 8 : wire == Fixed32 ? 4 : 0;
  if (size == 0 && wire != Varint && wire != Sized) return {};
  if (size == 0 && !take_varint(in, wire == Varint ? field.integer : size)) return {};
  if (size > in.size()) return {};
  field.bytes = in.substr(0, size);
  in.remove_prefix(size);
  return field;
}

std::string md5(std::string_view bytes) {
  std::string digest(kDigestSize, '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr,
             EVP_md5(), nullptr);
  return digest;
}

}  // namespace

std::string UserRecord::hash_key() const {
  if (!explicit_hash_key.empty()) return std::string(explicit_hash_key);
  __uint128_t number = 0;
  for (const char byte : md5(partition_key)) number = number << 8 | static_cast<uint8_t>(byte);
  return fmt::to_string(number);
}

std::optional<std::vector<UserRecord>> unpack_aggregate(std::string_view data) {
  if (!data.starts_with(kMagic) || data.size() < kMagic.size() + kDigestSize) return {};
  std::string_view message = data.substr(kMagic.size(), data.size() - kMagic.size() - kDigestSize);
  if (md5(message) != data.substr(data.size() - kDigestSize)) return {};

  std::vector<std::string_view> keys, hash_keys, packed;
  while (!message.empty()) {
    const auto field = take_field(message);
    if (!field) return {};
    if (field->number == kPartitionKeys) keys.push_back(field->bytes);
    if (field->number == kHashKeys) hash_keys.push_back(field->bytes);
    if (field->number == kRecords) packed.push_back(field->bytes);
  }
  std::vector<UserRecord> records;
  for (std::string_view bytes : packed) {
    UserRecord& record = records.emplace_back();
    while (!bytes.empty()) {
      const auto field = take_field(bytes);
      if (!field) return {};
      if (field->number == kData) record.data = field->bytes;
      if (field->number == kHashKeyIndex && field->integer < hash_keys.size())
        record.explicit_hash_key = hash_keys[field->integer];
      if (field->number != kPartitionKeyIndex) continue;
      if (field->integer >= keys.size()) return {};
      record.partition_key = keys[field->integer];
    }
  }
  return records;
}

}  // namespace varve::ingest::streams
