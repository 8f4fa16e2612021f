#include "base/base64.h"

#include <openssl/evp.h>

namespace varve {
namespace {

int convert(decltype(EVP_EncodeBlock) how, std::string_view from, std::string& to) {
  return how(reinterpret_cast<unsigned char*>(to.data()),
             reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(convert(EVP_EncodeBlock, bytes, text));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  // OpenSSL counts the padding as zero bytes, and takes spellings that it would never write.
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  const int size = convert(EVP_DecodeBlock, text, bytes) - padding;
  if (size < 0) return std::nullopt;
  bytes.resize(size);
  if (to_base64(bytes) != text) return std::nullopt;
  return bytes;
}

}  // namespace varve
