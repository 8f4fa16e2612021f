#include "load/split/spool.h"

#include <algorithm>
#include <atomic>

#include "base/parallel.h"
#include "formats/text/scanner.h"
#include "formats/wrapper.h"
#include "load/split/route.h"
#include "load/unpacker.h"

namespace varve::load {
namespace {

using formats::Chunk;
using Frame = Spool::Frame;

Error lost_frames() {
  return storage_error("spark-failed", "a task did not get all its records from the shuffle",
                       "see that the lake's files stay as they are, and run again");
}

template <class T>
std::span<char> bytes_in(Buffer<T>& items, size_t count) {
  items.resize(count);
  return {reinterpret_cast<char*>(items.data()), count * sizeof(T)};
}

class ReplayedObject final : public store::ObjectReader {
 public:
  ReplayedObject(const Spool& spool, std::span<const Frame> blocks, store::ObjectInfo info,
                 const Part& part, store::ObjectStore& lake)
      : spool_(spool), blocks_(blocks), info_(std::move(info)), part_(part), lake_(lake) {}

  [[nodiscard]] const store::ObjectInfo& info() const override { return info_; }

  Status read(uint64_t offset, std::span<char> into) override {
    for (const Frame& block : blocks_) {
      const uint64_t within = offset - block.header.position;
      if (offset < block.header.position || within >= block.header.bytes) continue;
      const size_t size = std::min(into.size(), block.header.bytes - within);
      TRY(spool_.read(block.offset + within, into.first(size)));
      offset += size;
      into = into.subspan(size);
    }
    if (into.empty()) return {};
    std::call_once(opened_, [&] { object_ = open_part(lake_, part_); });
    if (!object_) return fail(object_.error());
    if ((*object_)->info().stamp != info_.stamp) return fail(store::file_changed(part_.file));
    return (*object_)->read(offset, into);
  }

 private:
  const Spool& spool_;
  std::span<const Frame> blocks_;
  store::ObjectInfo info_;
  const Part& part_;
  store::ObjectStore& lake_;
  std::once_flag opened_;
  Result<std::unique_ptr<store::ObjectReader>> object_;
};

// Gives a file's frames as its chunks. All else is left to the file itself.
class RoutedRecords final : public formats::RecordFileWrapper {
 public:
  using Frames = std::vector<std::pair<Frame, const RoutedPiece*>>;

  RoutedRecords(std::unique_ptr<RecordFile> file, const Spool& spool, const RoutedFile& routed,
                Frames frames)
      : RecordFileWrapper(std::move(file)),
        spool_(spool),
        routed_(routed),
        frames_(std::move(frames)) {}

  Result<Next> next(Chunk& chunk) override {
    const size_t number = next_++;
    if (number == frames_.size() && !routed_.damage.empty()) return fail(routed_.damage.front());
    if (number >= frames_.size()) return Next::End;
    const auto& [frame, piece] = frames_[number];
    const size_t count = frame.header.records;
    uint64_t offset = frame.offset;
    chunk.bytes.reserve(frame.header.bytes + formats::kPadding);
    for (const std::span<char> part : {bytes_in(chunk.places, count), bytes_in(chunk.spans, count),
                                       bytes_in(chunk.bytes, frame.header.bytes)})
      TRY(spool_.read(std::exchange(offset, offset + part.size()), part));
    std::fill_n(chunk.bytes.extend(formats::kPadding), formats::kPadding, '\0');
    for (Chunk::Place& place : chunk.places) {
      place.record += piece->records_before;
      place.line += piece->lines_before;
    }
    chunk.first_line = chunk.places[0].line;
    return Next::Ready;
  }

  [[nodiscard]] std::string checksum() const override { return routed_.checksum; }

 private:
  const Spool& spool_;
  const RoutedFile& routed_;
  Frames frames_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

Result<std::unique_ptr<Spool>> Spool::open(Descriptor file, const RangeRequest& request) {
  auto spool = std::make_unique<Spool>();
  spool->file_ = std::move(file);
  std::string round(request.round_bytes, '\0');
  TRY(spool->read(0, round));
  spool->round_ = TRY(RoundRequest::from_json(round));

  std::map<uint32_t, uint64_t> stamps;
  for (const auto& [name, routed] : spool->round_.files) {
    for (const RoutedPiece& piece : routed.pieces) stamps[piece.number] = hash64(routed.stamp);
  }
  uint64_t count = 0;
  FrameHeader header{};
  const std::span<char> into(reinterpret_cast<char*>(&header), sizeof header);
  for (uint64_t offset = round.size(); spool->file_.read_at(offset, into) == std::ssize(into);
       offset += header.records * (sizeof(Chunk::Place) + sizeof(Chunk::Span)) + header.bytes) {
    offset += sizeof header;
    // A piece's task that was run again may have met another file, or have failed.
    if (!stamps.contains(header.piece) || stamps[header.piece] != header.stamp) continue;
    (header.records == 0 ? spool->blocks_ : spool->records_)[header.piece].push_back(
        {header, offset});
    ++count;
  }
  if (count != request.frames) return fail(lost_frames());
  for (auto* pieces : {&spool->blocks_, &spool->records_}) {
    for (auto& [number, frames] : *pieces)
      std::ranges::sort(frames, {}, [](const Frame& frame) { return frame.header.position; });
  }
  return spool;
}

Status Spool::read(uint64_t offset, std::span<char> into) const {
  return file_.read_at(offset, into) == std::ssize(into) ? Status() : fail(lost_frames());
}

std::unique_ptr<store::ObjectReader> Spool::object_of(const Part& part,
                                                      store::ObjectStore& lake) const {
  const RoutedFile& routed = round_.files.at(part.file);
  const auto blocks = blocks_.find(routed.pieces.front().number);
  return std::make_unique<ReplayedObject>(
      *this, blocks != blocks_.end() ? blocks->second : std::span<const Frame>(),
      store::ObjectInfo{part.file, routed.size, routed.stamp}, part, lake);
}

void Spool::take_routed(const Part& part, OpenFile& file) const {
  const RoutedFile& routed = round_.files.at(part.file);
  // The columns that an earlier delivery of this load brought can show another row to be the
  // header. Then the routed records are of no use, and the range reads the file itself.
  if (reading_of(*file.records) != routed.reading) return;
  RoutedRecords::Frames frames;
  for (const RoutedPiece& piece : routed.pieces) {
    const auto own = records_.find(piece.number);
    if (own == records_.end()) continue;
    for (const Frame& frame : own->second) frames.emplace_back(frame, &piece);
  }
  file.threads = std::clamp<size_t>(frames.size(), 1, core_count());
  file.all_records = routed.records;
  file.records =
      std::make_unique<RoutedRecords>(std::move(file.records), *this, routed, std::move(frames));
}

}  // namespace varve::load
