// What passes through Spark's shuffle, from the task that reads a piece of a file to the task of
// one range. To Spark a frame is only bytes.
#pragma once

#include <cstdint>

namespace varve::load {

// A frame starts with this. One of records goes on with each record's Chunk::Place, then each one's
// Chunk::Span, and then their bytes. Numbers and lines count from the start of the piece.
//
// Any other frame has a block of the file that was read to open it. With those blocks a range's
// task opens the file as well, whatever its format, and reads nothing from the lake.
struct FrameHeader {
  uint32_t piece;     // It is the piece's number among those of the whole load.
  uint32_t records;   // It is 0 for a block.
  uint64_t position;  // It is the first record's number, or the block's offset.
  uint64_t bytes;
  uint64_t stamp;  // It is a hash of the file's stamp, as the task found it.
};

}  // namespace varve::load
