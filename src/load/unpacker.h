// Opens the files of a load. One compressed file can keep only one core busy, so those that come
// next are decompressed beside it.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "formats/records.h"
#include "load/plan.h"

namespace varve::load {

// Opens a part where it is kept: in the lake, or in an archive.
Result<std::unique_ptr<store::ObjectReader>> open_part(store::ObjectStore& lake, const Part& part);

class Unpacker {
 public:
  struct Opened {
    std::unique_ptr<store::ObjectReader> object;
    // It is the file's text, if decompression has already begun.
    std::unique_ptr<formats::ByteStream> stream;
  };

  explicit Unpacker(store::ObjectStore& lake) : lake_(lake) {}

  // Announces the parts that will be opened, in order. They must outlive this object.
  void expect(std::span<const Delivery> deliveries, bool loaded_too);

  [[nodiscard]] store::ObjectStore& lake() const { return lake_; }

  // Any part may be opened, at any time.
  Result<Opened> open(const Part& part);

 private:
  store::ObjectStore& lake_;
  std::deque<const Part*> expected_;
  std::deque<Result<Opened>> started_;  // These are the first of `expected_`, opened early.
};

}  // namespace varve::load
