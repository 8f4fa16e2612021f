#include "load/split/route.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <typeinfo>

#include "formats/format.h"
#include "load/decoder.h"
#include "load/split/frames.h"
#include "load/unpacker.h"

namespace varve::load {
namespace {

using formats::Chunk;

// Watches what a format's reader asks of a file. It keeps the blocks that opening the file takes,
// and hashes the piece's bytes as they pass. Only one thread may use it.
class PieceObject final : public store::ObjectReader {
 public:
  struct Seen {
    std::unique_ptr<store::ObjectReader> object;
    uint64_t hashed_to, end;
    bool is_opening = true;
    std::map<uint64_t, std::string> blocks;  // The keys are offsets.
    Checksum checksum;
  };

  explicit PieceObject(Seen& seen) : seen_(seen) {}

  [[nodiscard]] const store::ObjectInfo& info() const override { return seen_.object->info(); }
  [[nodiscard]] size_t read_size() const override {
    return seen_.is_opening ? Checksum::kBlock : seen_.object->read_size();
  }

  Status read(uint64_t offset, std::span<char> into) override {
    for (std::span<char> rest = into; !rest.empty();) {
      const uint64_t at = offset + (into.size() - rest.size()), start = at - at % Checksum::kBlock;
      if (!seen_.blocks.contains(start)) {
        if (!seen_.is_opening) {
          TRY(seen_.object->read(at, rest));
          break;
        }
        std::string block(std::min(Checksum::kBlock, info().size - start), '\0');
        TRY(seen_.object->read(start, block));
        seen_.blocks[start] = std::move(block);
      }
      rest = rest.subspan(seen_.blocks[start].copy(rest.data(), rest.size(), at - start));
    }
    const uint64_t end = std::min(offset + into.size(), seen_.end);
    if (offset > seen_.hashed_to || end <= seen_.hashed_to) return {};
    seen_.checksum.add({&into[seen_.hashed_to - offset], end - seen_.hashed_to});
    seen_.hashed_to = end;
    return {};
  }

  // Reads what the format's reader left out, for the checksum.
  Status read_rest() {
    for (Buffer<char> bytes; seen_.hashed_to < seen_.end;) {
      bytes.resize(std::min(read_size(), seen_.end - seen_.hashed_to));
      TRY(read(seen_.hashed_to, bytes));
    }
    return {};
  }

 private:
  Seen& seen_;
};

// Gathers each range's records into frames.
class Outbox {
 public:
  Outbox(const PieceRequest& request, const FrameSink& sink, PieceResult& result)
      : sink_(sink),
        result_(result),
        header_{.piece = request.number, .stamp = hash64(result.stamp)},
        frame_bytes_(std::clamp<size_t>((64 << 20) / request.ranges, 16 << 10, 256 << 10)),
        frames_(request.ranges) {
    result_.frames.assign(request.ranges, 0);
  }

  Status add(uint32_t range, std::string_view record, Chunk::Place place) {
    Chunk& frame = frames_[range];
    frame.places.push_back(place);
    frame.spans.push_back(
        {static_cast<uint32_t>(frame.bytes.size()), static_cast<uint32_t>(record.size())});
    frame.bytes.append(record);
    return frame.bytes.size() + frame.places.bytes().size() < frame_bytes_ ? Status()
                                                                           : flush(range);
  }

  Status flush(uint32_t range) {
    Chunk& frame = frames_[range];
    if (frame.spans.empty()) return {};
    TRY(send(range, frame.places[0].record, frame));
    frame.places.clear();
    frame.spans.clear();
    frame.bytes.clear();
    return {};
  }

  Status send(uint32_t range, uint64_t position, const Chunk& frame) {
    header_.records = static_cast<uint32_t>(frame.spans.size());
    header_.position = position;
    header_.bytes = frame.bytes.size();
    bytes_.clear();
    for (const auto part :
         {bytes_of(header_), frame.places.bytes(), frame.spans.bytes(), frame.bytes.bytes()})
      bytes_.append(part);
    ++result_.frames[range];
    return sink_(range, bytes_.bytes());
  }

 private:
  const FrameSink& sink_;
  PieceResult& result_;
  FrameHeader header_;
  size_t frame_bytes_;
  std::vector<Chunk> frames_;
  Buffer<char> bytes_;
};

class Router {
 public:
  Router(const ParseContext& parsing, formats::RecordFile& file, const FormerNames& former_names,
         uint32_t ranges, Outbox& outbox)
      : file_(file), ranges_(ranges), outbox_(outbox) {
    for (const bool decimal_comma : {false, true}) {
      for (const bool day_first : {false, true})
        decoders_.emplace_back(parsing, file, former_names,
                               formats::Conventions{decimal_comma, day_first}, KeyRange());
    }
  }

  Status run(PieceResult& result) {
    for (Chunk chunk; TRY(file_.next(chunk)) == Next::Ready;) {
      uint64_t line = chunk.first_line;
      const char* counted_to = chunk.bytes.data() + chunk.first_byte;
      const auto line_at = [&](const char* byte) {
        if (line != 0) line += std::count(std::exchange(counted_to, byte), byte, chunk.line_end);
        return line;
      };
      for (size_t i = 0; i < chunk.spans.size(); ++i) {
        const std::string_view record = chunk.record(i);
        TRY(route(record, {++result.records,
                           chunk.places.empty() ? line_at(record.data()) : chunk.places[i].line,
                           chunk.is_unended(i)}));
      }
      if (line != 0) result.lines = line_at(chunk.bytes.end() - chunk.added_bytes) - 1;
    }
    return {};
  }

 private:
  // A range's task drops a record that is not its own, so it does no harm to send one too many.
  Status route(std::string_view record, Chunk::Place place) {
    const Decoder::Key key = decoders_.front().key_of(record, place.record);
    targets_.assign(1, KeyRange::of(key.hash, ranges_));
    // Every range must find the same columns, and read keys by the same conventions.
    if (key.names_a_column || (key.evidence & ~shown_) != 0) {
      shown_ |= key.evidence;
      targets_.assign_range(std::views::iota(0U, ranges_));
    }
    // Until the whole file has been read, an unsure key could be that of several ranges.
    for (size_t i = 1; i < decoders_.size() && (key.evidence & formats::kUnsure) != 0; ++i) {
      const uint32_t range = KeyRange::of(decoders_[i].key_of(record, place.record).hash, ranges_);
      if (!std::ranges::contains(targets_, range)) targets_.push_back(range);
    }
    for (const uint32_t range : targets_) TRY(outbox_.add(range, record, place));
    return {};
  }

  formats::RecordFile& file_;
  uint32_t ranges_;
  Outbox& outbox_;
  std::deque<Decoder> decoders_;  // There is one for each set of conventions.
  formats::Evidence shown_ = 0;
  std::vector<uint32_t> targets_;
};

bool is_about_the_file(const Error& error) {
  return error.kind == ErrorKind::Data || error.kind == ErrorKind::Conflict ||
         error.kind == ErrorKind::NotFound;
}

Status read_piece(const ParseContext& parsing, const PieceRequest& request, PieceObject::Seen& seen,
                  Outbox& outbox, PieceResult& result) {
  const FormerNames names = TRY(former_names_in(*seen.object, request.part, parsing.former_names));
  const auto type =
      formats::file_type(TRY(lake::FileName::parse(request.part.file)).suffix, parsing.options);
  auto file = formats::open_records(std::make_unique<PieceObject>(seen), type.value(),
                                    parsing.options_for(names));
  seen.is_opening = false;
  for (const auto& [offset, bytes] : seen.blocks) {
    Chunk block;
    block.bytes.append(bytes);
    for (uint32_t range = 0; range < request.ranges && request.piece.begin == 0; ++range)
      TRY(outbox.send(range, offset, block));
  }
  // The ranges will meet the same fault, when they open the file from those blocks.
  if (!file) return is_about_the_file(file.error()) ? Status() : fail(file.error());
  result.reading = reading_of(**file);

  const formats::Cut cut = TRY((*file)->keep_to({request.piece.begin, seen.end}));
  if (cut == formats::Cut::Made || request.piece.begin == 0)
    TRY(Router(parsing, **file, names, request.ranges, outbox).run(result));
  TRY(PieceObject(seen).read_rest());
  result.blocks = seen.checksum.blocks();
  return {};
}

}  // namespace

std::string reading_of(const formats::RecordFile& file) {
  return hash128(typeid(file).name() + file.signature()).hex();
}

Result<PieceResult> route_piece(const table::Workspace& workspace, const config::Table& settings,
                                const PieceRequest& request, const FrameSink& sink) {
  const table::Table table = TRY(table::Table::find(workspace.history, settings));
  if (table.last_load() != request.last_load) return fail(changed_since_planned());
  ColumnRegistry registry(settings, table.schemas());
  registry.put_key_first();
  ParseContext parsing{settings, read_options(settings, table.schema_at(kForever)), registry};
  TRY(parsing.learn_former_names(table, TRY(table::read_ledger(table))));

  PieceResult result;
  auto object = open_part(*workspace.lake, request.part);
  if (!object)
    return is_about_the_file(object.error()) ? Result<PieceResult>(result) : fail(object.error());
  result.size = (*object)->info().size;
  result.stamp = (*object)->info().stamp;
  Outbox outbox(request, sink, result);
  // A piece of a file that has changed its size is cut again, as the driver sees by the result.
  if (request.piece.begin > 0 && result.size != request.part.size) return result;
  PieceObject::Seen seen{*std::move(object), request.piece.begin,
                         std::min(request.piece.end, result.size)};
  const Status read = read_piece(parsing, request, seen, outbox, result);
  if (!read && !is_about_the_file(read.error())) return fail(read.error());
  if (!read) result.damage = {read.error()};
  for (uint32_t range = 0; range < request.ranges; ++range) TRY(outbox.flush(range));
  result.bytes_read = workspace.lake->bytes_read();
  return result;
}

}  // namespace varve::load
