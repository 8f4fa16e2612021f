// Opens the files of a load. One compressed file can keep only one core busy, so those that come
// next are decompressed beside it.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "formats/records.h"
#include "history/load/plan.h"

namespace varve::history {

class Unpacker {
 public:
  struct Opened {
    std::unique_ptr<store::ObjectReader> object;
    std::unique_ptr<formats::ByteStream> stream;  // Of its text, if that is under way.
  };

  explicit Unpacker(store::ObjectStore& lake) : lake_(lake) {}

  // The parts that will be opened, in order. They must outlive this.
  void expect(std::span<const Delivery> deliveries, bool loaded_too);

  // Any part may be opened, at any time.
  Result<Opened> open(const Part& part);

 private:
  Result<std::unique_ptr<store::ObjectReader>> open_object(const Part& part);

  store::ObjectStore& lake_;
  std::deque<const Part*> expected_;
  std::deque<Result<Opened>> started_;  // The first of those.
};

}  // namespace varve::history
