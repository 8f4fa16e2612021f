#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/text/encoding.h"
#include "ingest/files/source.h"

namespace varve::ingest {
namespace {

// A checkpoint is made after this many bytes of records, or after this long.
constexpr size_t kCheckpointBytes = size_t{1} << 20;
constexpr Duration kCheckpointInterval = 250 * kMillisecond;
constexpr uint64_t kRecordsPerLookAtClock = 16;

// An S3 task spends most of its time waiting for replies.
constexpr size_t kS3Threads = 16;

// How far a task has come, as "<records>:<offset>:<digest>:<files>".
struct Position {
  uint64_t records = 0;
  uint64_t offset = 0;
  uint64_t digest = 0;  // It is a digest of those records.
  uint64_t files = 0;   // It is the hash of the files' stamps.

  static Position parse(std::string_view text) {
    Position position;
    const char* at = text.data();
    const char* const end = at + text.size();
    for (const auto& [field, base] : {std::pair{&position.records, 10},
                                      {&position.offset, 10},
                                      {&position.digest, 16},
                                      {&position.files, 16}}) {
      at = std::from_chars(at, end, *field, base).ptr;
      if (at != end) ++at;
    }
    return position;
  }

  [[nodiscard]] std::string text() const {
    return fmt::format("{}:{}:{:x}:{:x}", records, offset, digest, files);
  }

  void pass(const Record& record) {
    ++records;
    offset = record.end;
    digest = hash64(record.text(), digest);
  }
};

class LineTask {
 public:
  LineTask(TaskRun& run, OpenLine line, std::shared_ptr<Speller> speller, size_t checkpoint_bytes)
      : run_(run),
        line_(std::move(line)),
        speller_(std::move(speller)),
        checkpoint_bytes_(checkpoint_bytes) {
    position_.files = hash64(line_.stamps);
    run.respell_with(speller_);
  }

  Result<Ending> read() {
    const formats::RecordFile* table = line_.parser->table();
    TRY(speller_->judge(table != nullptr && table->has_header()));
    TRY(resume(Position::parse(run_.task().checkpoint)));
    Result<Next> more = Next::Ready;
    while (!run_.stop().stop_requested() && (more = next()) == Next::Ready) {
      TRY(hand_over());
      if (is_checkpoint_due()) TRY(checkpoint());
    }
    // Nothing more is kept of a file that is being rewritten: the next attempt reads the new one.
    if (more || more.error().kind != ErrorKind::Conflict) TRY(checkpoint());
    return TRY(std::move(more)) == Next::Ready ? Ending::Stopped : Ending::Completed;
  }

 private:
  Result<Next> next() {
    Result<Next> more = line_.parser->next(record_);
    if (!more) return fail(place_in(std::move(more).error(), line_.urls.front()));
    if (*more == Next::Ready) position_.pass(record_);
    return more;
  }

  // A file that cannot be entered in the middle, or that has been replaced, is read up to the
  // checkpoint again. So a file that was cut off can be mended, and no other change goes unseen.
  Status resume(const Position& saved) {
    if (saved.records == 0) return {};
    if (saved.files == position_.files && line_.parser->seek(saved.offset)) position_ = saved;
    while (position_.records < saved.records && !run_.stop().stop_requested() &&
           TRY(next()) == Next::Ready) {
    }
    if (position_.records == saved.records && position_.digest == saved.digest) return {};
    return fail(data_error("source-changed",
                           "the file has changed within the " + counted(saved.records, "record") +
                               " that were read from it already",
                           "put the file back as it was and `varve redrive`, or list the new one "
                           "under another name")
                    .at(line_.urls.front()));
  }

  Status hand_over() {
    const fmt::format_int offset(record_.offset), end(record_.end);
    const Origin origin{.uri = line_.urls[record_.file],
                        .offset = {offset.data(), offset.size()},
                        .end = {end.data(), end.size()}};
    unsaved_bytes_ += record_.text().size();
    if (line_.plain) TRY(settle_encoding());
    if (record_.status) return run_.add(record_.text(), origin);
    if (TRY(speller_->drops(record_.row.object()))) {
      run_.skip(1);
      return {};
    }
    const Error& why = record_.status.error();
    if (why.code == formats::kUnclearHeader) return fail(place_in(why, line_.urls[record_.file]));
    return run_.reject(record_.text(), origin, why);
  }

  // A file may not mix encodings. JSON Lines come undecoded, and are decoded here.
  Status settle_encoding() {
    if (record_.is_windows_1252) return speller_->settle();
    if (record_.has_row || is_utf8(record_.raw) || !TRY(speller_->is_windows_1252())) return {};
    formats::Evidence unused = 0;
    if (const auto text = decoder_.decode(record_.raw, unused)) record_.raw = *text;
    return {};
  }

  [[nodiscard]] bool is_checkpoint_due() const {
    return unsaved_bytes_ >= checkpoint_bytes_ ||
           (position_.records % kRecordsPerLookAtClock == 0 &&
            steady_now() - saved_at_ >= kCheckpointInterval);
  }

  Status checkpoint() {
    const uint64_t stored = std::max(line_.parser->stored_bytes(), counted_bytes_);
    run_.count_bytes(stored - std::exchange(counted_bytes_, stored));
    TRY(run_.checkpoint(position_.text()));
    unsaved_bytes_ = 0;
    saved_at_ = steady_now();
    return {};
  }

  TaskRun& run_;
  OpenLine line_;
  std::shared_ptr<Speller> speller_;
  formats::RecordDecoder decoder_{/*known_utf8=*/false};
  size_t checkpoint_bytes_;
  Record record_;
  Position position_;
  uint64_t counted_bytes_ = run_.task().bytes;
  size_t unsaved_bytes_ = 0;
  Duration saved_at_ = steady_now();
};

class FileConnector final : public Connector {
 public:
  FileConnector(FileSource source, const Dataset& dataset)
      : source_(std::move(source)), dataset_(dataset) {}

  [[nodiscard]] Traits traits() const override {
    const size_t usual = source_.is_local() ? core_count() : std::max(core_count(), kS3Threads);
    return {.threads = dataset_.concurrency != 0 ? dataset_.concurrency : usual,
            .short_tasks = true,
            .url = source_.url("")};
  }

  Result<Plan> plan(const tasks::Tasks& known, bool /*first*/) override {
    return source_.plan(known);
  }

  Result<Ending> run(TaskRun& run) override {
    OpenLine line = TRY(source_.open_line(run.task().id));
    auto speller = source_.speller(run.task().id, line, run.stop());
    return LineTask(run, std::move(line), std::move(speller),
                    std::min<uint64_t>(kCheckpointBytes, dataset_.flush_bytes))
        .read();
  }

 private:
  FileSource source_;
  const Dataset& dataset_;
};

}  // namespace

std::unique_ptr<Connector> file_connector(FileSource source, const Dataset& dataset) {
  return std::make_unique<FileConnector>(std::move(source), dataset);
}

}  // namespace varve::ingest
