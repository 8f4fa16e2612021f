#include "store/object_store.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/call.h"
#include "base/hash.h"

namespace varve::store {
namespace {

Result<std::string> read_through(ObjectReader& object, ObjectWriter* copy) {
  Checksum checksum;
  Buffer<char> piece;
  for (uint64_t offset = 0; offset < object.info().size; offset += piece.size()) {
    TRY(check_not_stopped());
    piece.resize(std::min<uint64_t>(object.read_size(), object.info().size - offset));
    TRY(object.read(offset, piece));
    checksum.add(piece.bytes());
    if (copy != nullptr) TRY(copy->write(piece.bytes()));
    Call::current().report(Progress::Unit::Bytes, offset + piece.size(), object.info().size);
  }
  return checksum.hex();
}

}  // namespace

Result<std::string> ObjectStore::get(std::string_view key) {
  const auto object = TRY(open(key));
  std::string bytes(object->info().size, '\0');
  TRY(object->read(0, bytes));
  return bytes;
}

Result<std::optional<std::string>> ObjectStore::get_if_present(std::string_view key) {
  Result<std::string> bytes = get(key);
  if (!bytes && bytes.error().kind == ErrorKind::NotFound) return std::nullopt;
  return bytes;
}

Status ObjectStore::put(std::string_view key, std::string_view bytes, WriteMode mode) {
  const auto object = TRY(write(key, mode));
  TRY(object->write(bytes));
  return object->finish();
}

Error file_changed(std::string url) {
  return {ErrorKind::Conflict, "file-changed", "the file changed while it was being read",
          "run again once it is complete", std::move(url)};
}

Result<std::string> checksum_of(ObjectReader& object) { return read_through(object, nullptr); }

Result<std::string> copy_bytes(ObjectReader& object, ObjectWriter& copy) {
  return read_through(object, &copy);
}

}  // namespace varve::store
