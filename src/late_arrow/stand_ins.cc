// What the engine has in place of each function of calls.h: a call to the one in varve-arrow.so.
#include <dlfcn.h>

#include <filesystem>
#include <mutex>
#include <tuple>

#include "base/library.h"
#include "base/process.h"
#include "calls.h"

namespace varve {
namespace {

const ArrowCalls* loaded = nullptr;

Error cannot_load(const std::string& cause) {
  return storage_error("no-engine", "cannot load Arrow: " + cause,
                       "start the command again; if that fails too, install Varve again");
}

Result<const ArrowCalls*> calls() {
  static std::mutex loading;
  const std::lock_guard lock(loading);
  if (loaded != nullptr) return loaded;
  // The module of another build would not agree with this program on its types.
  std::error_code unreadable;
  if (std::filesystem::read_symlink("/proc/self/exe", unreadable).string().ends_with(" (deleted)"))
    return fail(cannot_load("Varve was replaced after this command started"));
  void* module = open_library(own_program("varve-arrow.so"));
  const void* found = module != nullptr ? dlsym(module, "varve_arrow_calls") : nullptr;
  if (found == nullptr) return fail(cannot_load(dlerror()));
  loaded = static_cast<const ArrowCalls*>(found);
  *loaded->call_of_thread = call_of_thread;
  return loaded;
}

// A reader can exist only once the module has been loaded.
const ArrowCalls& known() { return *loaded; }

}  // namespace

namespace formats {

OpenedFile open_parquet(StoredFile file, const ReadOptions& options) {
  return TRY(calls())->open_parquet(std::move(file), options);
}

}  // namespace formats

namespace delta {

Result<Checkpoint> make_checkpoint(const Snapshot& snapshot, const Tombstones& tombstones) {
  return TRY(calls())->make_checkpoint(snapshot, tombstones);
}

Result<Snapshot> parse_checkpoint(std::string_view bytes, int64_t version) {
  return TRY(calls())->parse_checkpoint(bytes, version);
}

Result<Tombstones> parse_tombstones(std::string_view bytes) {
  return TRY(calls())->parse_tombstones(bytes);
}

// A failure is told by the next call that needs the module.
void ParquetReader::prepare() { std::ignore = calls(); }

Result<ParquetReader> ParquetReader::open(std::unique_ptr<store::ObjectReader> object) {
  return TRY(calls())->open_reader(std::move(object));
}

size_t ParquetReader::group_count() const { return (this->*known().group_count)(); }

size_t ParquetReader::group_rows(size_t group) const { return (this->*known().group_rows)(group); }

bool ParquetReader::may_reach(size_t group, const std::string& column, int64_t least) const {
  return (this->*known().may_reach)(group, column, least);
}

Status ParquetReader::read(size_t group, const ParquetColumn& column, Vector& out,
                           std::span<const uint32_t> picked) const {
  return (this->*known().read)(group, column, out, picked);
}

}  // namespace delta

namespace pull {

Status ResultFile::add(const PGresult& rows) { return (this->*TRY(calls())->add_result)(rows); }

Result<Fetched> ResultFile::finish() { return (this->*TRY(calls())->finish_result)(); }

}  // namespace pull

namespace api {

Status export_stream(std::shared_ptr<duck::Rows> rows, ArrowArrayStream* stream) {
  return TRY(calls())->export_stream(std::move(rows), stream);
}

Status write_arrow(std::shared_ptr<duck::Rows> rows, std::FILE* file) {
  return TRY(calls())->write_arrow(std::move(rows), file);
}

}  // namespace api
}  // namespace varve
