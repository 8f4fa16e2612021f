#include "load/split/pieces.h"

#include <algorithm>

#include "formats/format.h"

namespace varve::load {
namespace {

// A task's start then costs little beside its work, and losing it costs little too.
constexpr uint64_t kUsualPiece = uint64_t{512} << 20;
constexpr uint64_t kWhole = ~uint64_t{0};

// Returns pieces of about `size` bytes, or the file as one.
std::vector<formats::Piece> pieces_of(const Part& part, const formats::ReadOptions& options,
                                      uint64_t size) {
  const formats::FileType type = formats::file_type(part.name.suffix, options).value();
  if (type.compression != formats::Compression::None || options.footer_rows > 0) size = kWhole;
  const uint64_t count =
      std::max<uint64_t>(part.size / std::max(size, type.format->least_piece), 1);
  const uint64_t step = part.size / count / Checksum::kBlock * Checksum::kBlock;
  std::vector<formats::Piece> pieces;
  for (uint64_t i = 0; i < count; ++i)
    pieces.push_back({i * step, i + 1 < count ? (i + 1) * step : kWhole});
  return pieces;
}

// Tells whether the pieces are sure to have given the records that one reading of the file gives.
// A piece that ends inside quotes shows that the next began at a wrong guess.
bool fit_together(const Part& part, std::span<const PieceResult> results) {
  const PieceResult& first = results.front();
  return results.size() == 1 || std::ranges::all_of(results, [&](const PieceResult& one) {
           return one.size == part.size && one.stamp == first.stamp &&
                  one.reading == first.reading && (one.damage.empty() || &one == &results.back());
         });
}

void add_file(const Part& part, uint32_t number, std::span<const PieceResult> results,
              Routed& routed) {
  const PieceResult& first = results.front();
  if (first.frames.empty()) return;
  RoutedFile& file = routed.files[part.file] = {first.size, first.stamp, first.reading};
  Checksum checksum;
  for (uint64_t lines = 0; const PieceResult& one : results) {
    file.pieces.push_back({number++, file.records, lines});
    file.records += one.records;
    file.damage = one.damage;
    for (Error& error : file.damage) error.line += error.line != 0 ? lines : 0;
    lines += one.lines;
    for (const Hash128 block : one.blocks) checksum.add_block(block);
    for (size_t range = 0; range < one.frames.size(); ++range)
      routed.frames[range] += one.frames[range];
  }
  file.checksum = checksum.hex();
}

}  // namespace

Result<Routed> route_parts(std::span<const Part> parts, const formats::ReadOptions& options,
                           const Split& split, Instant last_load) {
  uint64_t total = 0;
  for (const Part& part : parts) total += part.size;
  std::vector<uint64_t> sizes(parts.size(), std::min(total / split.ranges, kUsualPiece));
  Routed routed;
  // A file whose pieces do not fit is one piece the next time, so this ends.
  for (bool all_fit = false; !all_fit;) {
    all_fit = true;
    std::vector<std::string> requests;
    std::vector<uint32_t> starts = {0};
    for (size_t i = 0; i < parts.size(); ++i) {
      for (const formats::Piece piece : pieces_of(parts[i], options, sizes[i])) {
        const auto number = static_cast<uint32_t>(requests.size());
        requests.push_back(
            PieceRequest{parts[i], piece, number, split.ranges, last_load}.to_json());
      }
      starts.push_back(static_cast<uint32_t>(requests.size()));
    }
    routed.files.clear();
    routed.frames.assign(split.ranges, 0);
    std::vector<PieceResult> results;
    for (const std::string& text : TRY(split.route(requests)))
      routed.bytes_read += results.emplace_back(TRY(PieceResult::from_json(text))).bytes_read;
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto own = std::span(results).subspan(starts[i], starts[i + 1] - starts[i]);
      if (fit_together(parts[i], own)) {
        add_file(parts[i], starts[i], own, routed);
      } else {
        sizes[i] = kWhole;
        all_fit = false;
      }
    }
  }
  return routed;
}

}  // namespace varve::load
