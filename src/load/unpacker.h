// Opens the files of a load. One compressed file can keep only one core busy, so those that come
// next are decompressed beside it.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "formats/records.h"
#include "load/plan.h"

namespace varve::load {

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

  // Any part may be opened, at any time.
  Result<Opened> open(const Part& part);

 private:
  Result<std::unique_ptr<store::ObjectReader>> open_object(const Part& part);

  store::ObjectStore& lake_;
  std::deque<const Part*> expected_;
  std::deque<Result<Opened>> started_;  // These are the first of `expected_`, opened early.
};

}  // namespace varve::load
