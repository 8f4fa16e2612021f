#include "formats/convert/reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <mutex>

#include "base/call.h"
#include "base/process.h"
#include "base/text.h"
#include "formats/bytes/made_stream.h"
#include "formats/json/reader.h"
#include "formats/json/splitter.h"
#include "formats/limits.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

constexpr size_t kPiece = size_t{64} << 10;
constexpr size_t kShownErrors = 1000;  // A message has the last so many bytes of stderr.
constexpr int kPollMilliseconds = 20;

// One run of the command, with the file on its stdin and its stdout kept in a temporary file.
class Conversion {
 public:
  Conversion(store::ObjectReader& file, const ReadOptions& options)
      : file_(file), source_(open_stream(file, Compression::None)), options_(options) {}

  Result<std::unique_ptr<TemporaryObject>> run() {
    lines_ = TRY(TemporaryObject::create());
    const Process process = TRY(start());
    std::optional<std::string> ending;
    // Once it has ended, its pipes are emptied. A child of its own may keep them open.
    for (heard_ = steady_now();; ending = process.ending()) {
      TRY(check_not_stopped());
      if (TRY(transfer(ending ? 0 : kPollMilliseconds)) == Next::End && ending) break;
      if (steady_now() - heard_ < options_.convert_timeout) continue;
      return fail(failure("read and wrote nothing for " + format_duration(options_.convert_timeout),
                          "mend it, or raise `convert_timeout`"));
    }
    if (!ending->empty()) return fail(failure(*ending));
    int unread = 0;
    ioctl(input_.read.get(), FIONREAD, &unread);
    if (unread != 0 || !unsent_.empty() || source_->stored_bytes() < file_.info().size)
      return fail(failure("ended before it had read the whole file"));
    if (last_sign_ != '}')
      return fail(failure("ended in the middle of a record, or wrote no JSON Lines"));
    return std::move(lines_);
  }

  [[nodiscard]] std::string checksum() const { return source_->checksum(); }

 private:
  Result<Process> start() {
    std::vector<std::string> command = options_.convert;
    const auto program = find_program(command.front(), options_.folder);
    if (!program)
      return fail(failure("is not found", "install it, or give its path from varve.toml"));
    command.front() = *program;
    // The reading end stays open here, to show what the command has left unread.
    input_ = TRY(Pipe::open());
    Pipe output = TRY(Pipe::open()), errors = TRY(Pipe::open());
    fcntl(input_.write.get(), F_SETFL, O_NONBLOCK);
    output_ = std::move(output.read);
    errors_ = std::move(errors.read);
    return Process::start({std::move(command), options_.folder, input_.read.get(),
                           output.write.get(), errors.write.get()});
  }

  // Gives Next::End if nothing came from the command.
  Result<Next> transfer(int milliseconds) {
    if (unsent_.empty() && input_.write) {
      unsent_ = {to_send_.data(), TRY(source_->read(to_send_))};
      if (unsent_.empty()) input_.write = Descriptor();
    }
    std::array ends = {pollfd{input_.write.get(), POLLOUT}, pollfd{output_.get(), POLLIN},
                       pollfd{errors_.get(), POLLIN}};
    poll(ends.data(), ends.size(), milliseconds);
    const ssize_t sent =
        ends[0].revents != 0 ? write(ends[0].fd, unsent_.data(), unsent_.size()) : 0;
    unsent_.remove_prefix(std::max<ssize_t>(sent, 0));
    const std::string_view lines = ends[1].revents != 0 ? receive(output_) : "";
    if (sent > 0 || !lines.empty()) heard_ = steady_now();
    if (!trim(lines).empty()) last_sign_ = trim(lines).back();
    TRY(lines_->append(lines));
    TRY(check_expansion(lines_->info().size, file_.info().size));
    if (ends[2].revents != 0) said_ += receive(errors_);
    said_.erase(0, said_.size() - std::min(said_.size(), kShownErrors));
    return (ends[1].revents | ends[2].revents) != 0 ? Next::Ready : Next::End;
  }

  // Closes a pipe that has ended.
  std::string_view receive(Descriptor& pipe) {
    const ssize_t got = read(pipe.get(), received_.data(), received_.size());
    if (got == 0) pipe = Descriptor();
    return {received_.data(), static_cast<size_t>(std::max<ssize_t>(got, 0))};
  }

  [[nodiscard]] Error failure(
      const std::string& what,
      std::string hint = "mend the command, or deliver the next version") const {
    const std::string said = trim(said_).empty() ? "" : "; it said: " + printable(trim(said_));
    return data_error(
        "convert-failed",
        "the `convert` command " + in_quotes(join(options_.convert, " ")) + " " + what + said,
        std::move(hint));
  }

  store::ObjectReader& file_;
  std::unique_ptr<ByteStream> source_;
  const ReadOptions& options_;
  std::unique_ptr<TemporaryObject> lines_;
  Pipe input_;
  Descriptor output_, errors_;
  Buffer<char> to_send_{kPiece}, received_{kPiece};
  std::string_view unsent_;
  std::string said_;
  char last_sign_ = '}';
  Duration heard_ = 0;
};

class ConvertedFile final : public JsonRecords {
 public:
  ConvertedFile(std::unique_ptr<store::ObjectReader> object, ReadOptions options)
      : JsonRecords(/*known_utf8=*/true),
        object_(std::move(object)),
        options_(std::move(options)) {}

  Result<Next> next(Chunk& chunk) override {
    Status status;
    std::call_once(converted_, [&] { status = convert(); });
    TRY(std::move(status));
    const Result<Next> more = lines_ ? lines_->next(chunk) : Next::End;
    chunk.first_line = 0;  // The lines of the command's output are none of the file's.
    return more;
  }

  [[nodiscard]] std::string checksum() const override { return checksum_; }

 private:
  Status convert() {
    Conversion conversion(*object_, options_);
    lines_ = TRY(open_json_lines({TRY(conversion.run())}, {.encoding = std::string(kUtf8Name)}));
    checksum_ = conversion.checksum();
    return {};
  }

  std::unique_ptr<store::ObjectReader> object_;
  ReadOptions options_;
  std::once_flag converted_;
  std::unique_ptr<RecordFile> lines_;
  std::string checksum_;
};

}  // namespace

OpenedFile open_converted(StoredFile file, const ReadOptions& options) {
  return std::make_unique<ConvertedFile>(std::move(file.object), options);
}

}  // namespace varve::formats
