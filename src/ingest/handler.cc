#include "ingest/handler.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/limits.h"

namespace varve::ingest {
namespace {

// A command gets this long to end by itself, or to answer once a stop is requested.
constexpr Duration kGrace = 2 * kSecond;
constexpr int kPollMilliseconds = 100;

Error bad_answer(std::string message) {
  return data_error("handler-answer", std::move(message),
                    R"(answer each line with one line: {"document": {...}}, {"skip": true} or )"
                    R"({"error": "why"}; write anything else to stderr)");
}

Error crashed(const std::string& ending) {
  return data_error(
      "handler-crashed",
      "the handler " + (ending.empty() ? "ended" : ending) + " before it had answered every record",
      "mend the handler, then `varve redrive`");
}

}  // namespace

Handler::~Handler() {
  input_.write = Descriptor();
  if (process_) std::ignore = process_->ending(kGrace);
}

Status Handler::start() {
  input_ = TRY(Pipe::open());
  Pipe output = TRY(Pipe::open());
  std::vector<std::string> command = dataset_.handler.command;
  command.front() = dataset_.handler.program;
  process_.emplace(TRY(Process::start(
      {std::move(command), dataset_.folder, input_.read.get(), output.write.get()})));
  fcntl(input_.write.get(), F_SETFL, O_NONBLOCK);
  output_ = std::move(output.read);
  return {};
}

void Handler::add_question(std::string_view record, const Origin& origin, std::string& lines) {
  Row question, place;
  if (trim(record).starts_with('{') && splitter_.split(record)) {
    // JSON can have line ends only outside strings, where they are just white space.
    std::string line(trim(record));
    std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    question.add("record", line);
  } else {
    add_bytes(question, "record", record);
  }
  origin.describe(place);
  question.add("origin", place.object());
  lines.append(question.object()).push_back('\n');
}

Result<std::vector<Answer>> Handler::ask(std::string_view lines, size_t count) {
  if (!process_ || process_->ending()) TRY(start());
  auto answers = exchange(lines, count);
  if (!answers) process_.reset();
  return answers;
}

Result<std::vector<Answer>> Handler::exchange(std::string_view lines, size_t count) {
  std::vector<Answer> answers;
  std::string received;
  for (Duration heard = steady_now(); answers.size() < count;) {
    size_t begin = 0;
    const size_t searched = received.size();
    TRY(transfer(lines, received));
    for (size_t end = searched; (end = received.find('\n', end)) != received.npos; begin = ++end) {
      answers.push_back(TRY(parse(std::string_view(received).substr(begin, end - begin))));
      if (!stop_.stop_requested()) heard = steady_now();
    }
    received.erase(0, begin);
    if (received.size() > formats::kMaxRecordBytes) return fail(formats::record_too_large());

    const Duration patience = stop_.stop_requested() ? kGrace : dataset_.handler.timeout;
    if (answers.size() >= count || steady_now() - heard < patience) continue;
    return fail(data_error("handler-timeout",
                           "the handler gave no answer for " + format_duration(patience),
                           "flush stdout after each answer, or raise \"handlerTimeout\""));
  }
  if (answers.size() == count && received.empty() && lines.empty()) return answers;
  return fail(bad_answer("the handler gave more answers than there were records"));
}

// Writes and reads together, since the command may be waiting for either.
Status Handler::transfer(std::string_view& unsent, std::string& received) {
  std::array<pollfd, 2> ends = {pollfd{output_.get(), POLLIN},
                                pollfd{unsent.empty() ? -1 : input_.write.get(), POLLOUT}};
  if (poll(ends.data(), ends.size(), kPollMilliseconds) <= 0) {
    // A child of the command may hold its output open after it has ended.
    const auto ending = process_->ending();
    return ending && poll(ends.data(), 1, 0) == 0 ? fail(crashed(*ending)) : Status();
  }
  if (ends[1].revents != 0)
    unsent.remove_prefix(std::max<ssize_t>(write(ends[1].fd, unsent.data(), unsent.size()), 0));
  if (ends[0].revents == 0) return {};
  std::array<char, size_t{64} << 10> block;
  const ssize_t got = read(ends[0].fd, block.data(), block.size());
  if (got == 0) return fail(crashed(process_->ending(kGrace).value_or("closed its output")));
  received.append(block.data(), std::max<ssize_t>(got, 0));
  return {};
}

Result<Answer> Handler::parse(std::string_view line) {
  for (const formats::Field& field :
       splitter_.split(line).value_or(std::span<const formats::Field>())) {
    const std::string& name = splitter_.name(field.column);
    if (field.kind == formats::Field::Null || field.text == "false") continue;
    if (name == "skip") return Answer{Answer::Skip};
    if (name == "error") return Answer{Answer::Error, std::string(field.text)};
    if (name == "document") return Answer{Answer::Document, std::string(field.text)};
  }
  return fail(bad_answer("the handler answered " + in_quotes(line)));
}

}  // namespace varve::ingest
