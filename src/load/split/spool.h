// The second stage's files: the frames that the shuffle brought to one range, in a local file.
#pragma once

#include <map>
#include <vector>

#include "base/descriptor.h"
#include "load/file_pass.h"
#include "load/split/frames.h"
#include "load/split/messages.h"

namespace varve::load {

class Spool {
 public:
  struct Frame {
    FrameHeader header;
    uint64_t offset;  // What follows the header starts here.
  };

  // The file has the RoundRequest, and then the frames in any order. This fails unless
  // they are all there.
  static Result<std::unique_ptr<Spool>> open(Descriptor file, const RangeRequest& request);

  [[nodiscard]] const RoundRequest& round() const { return round_; }
  [[nodiscard]] bool has(const Part& part) const { return round_.files.contains(part.file); }

  // Returns the part as an object that goes to the lake only for what opening it did not take.
  [[nodiscard]] std::unique_ptr<store::ObjectReader> object_of(const Part& part,
                                                               store::ObjectStore& lake) const;

  // Makes a file that was opened from that object give only the records that were sent here.
  void take_routed(const Part& part, OpenFile& file) const;

  Status read(uint64_t offset, std::span<char> into) const;

 private:
  Descriptor file_;
  RoundRequest round_;
  std::map<uint32_t, std::vector<Frame>> records_, blocks_;  // The keys are pieces' numbers.
};

}  // namespace varve::load
