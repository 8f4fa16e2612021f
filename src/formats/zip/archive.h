// The files in a zip, read by libarchive. Their names are only ever text: nothing is unpacked to a
// path.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "formats/bytes/stream.h"

namespace varve::formats {

class ZipArchive : public std::enable_shared_from_this<ZipArchive> {
 public:
  struct Entry {
    std::string name;
    uint64_t size;  // It is what the archive claims that the file unpacks to.
    size_t position;
  };

  static Result<std::shared_ptr<ZipArchive>> open(std::shared_ptr<store::ObjectReader> object);

  // Lists the regular files, in the archive's order.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  // Returns a stream of a file's bytes, which has no checksum. The limit on expansion holds for all
  // the archive's streams together.
  Result<std::unique_ptr<ByteStream>> read(const Entry& entry);

 private:
  class Cursor;

  std::shared_ptr<store::ObjectReader> object_;
  std::vector<Entry> entries_;
  std::atomic<uint64_t> unpacked_ = 0;
};

}  // namespace varve::formats
