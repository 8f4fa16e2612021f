// How the caller of a long call watches it and stops it.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string_view>

#pragma GCC visibility push(default)
namespace varve {

struct Progress {
  enum class Unit { Bytes, Items };

  std::string_view subject;  // This names the table or dataset, and lasts only for the callback.
  Unit unit = Unit::Items;
  uint64_t done = 0;
  uint64_t total = 0;  // It is 0 when it is not known.
};

struct Control {
  // A stop makes the work fail with ErrorKind::Stopped at its next step. What was committed before
  // then stands, nothing is left half committed, and the same call goes on from there.
  std::stop_token stop;

  // This is called from any thread, and from several at once. It may be empty. A load counts bytes,
  // an ingest counts tasks, a call on many tables counts them, and an answer counts the rows that
  // have been read from it. Other calls work in passes, and count the bytes or steps of each from
  // 0.
  std::function<void(const Progress&)> progress;
};

}  // namespace varve
#pragma GCC visibility pop
