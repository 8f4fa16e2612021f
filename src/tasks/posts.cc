#include "tasks/posts.h"

#include <fmt/format.h>

#include <ranges>

#include "base/text.h"

namespace varve::tasks {
namespace {

constexpr std::string_view kPosts = "post/";
constexpr std::string_view kLanded = "landed/";
constexpr std::ptrdiff_t kMostLanded = 64;

// The oldest is first.
auto notes_of(const Ledger& ledger, std::string_view kind) {
  const Notes& notes = ledger.notes();
  return std::ranges::subrange(notes.lower_bound(kind), notes.lower_bound(std::string(kind) + '~'));
}

std::string note_at(std::string_view kind, uint64_t position) {
  return fmt::format("{}{:020}", kind, position);
}

}  // namespace

std::string next_note(const Ledger& ledger, std::string_view kind) {
  return note_at(kind, ledger.position() + 1);
}

void note_landing(const Ledger& ledger, const std::string& file, Change& change) {
  const auto landed = notes_of(ledger, kLanded);
  if (std::ranges::distance(landed) >= kMostLanded) change.notes[landed.front().first] = "";
  change.notes[next_note(ledger, kLanded)] = file;
}

std::set<std::string> recent_files(const Ledger& ledger) {
  std::set<std::string> files;
  for (const std::string_view kind : {kLanded, kPostedRows}) {
    for (const auto& [name, value] : notes_of(ledger, kind)) files.emplace(split(value, '\n')[0]);
  }
  return files;
}

bool remembers_all_since(const Ledger& ledger, uint64_t position) {
  const auto landed = notes_of(ledger, kLanded);
  return std::ranges::distance(landed) < kMostLanded ||
         landed.front().first <= note_at(kLanded, position);
}

std::set<std::string> staged_files(const Ledger& ledger) {
  std::set<std::string> files;
  for (const auto& [name, value] : notes_of(ledger, kPosts)) {
    for (const std::string_view file : split(value, '\n') | std::views::drop(1))
      files.emplace(file);
  }
  return files;
}

}  // namespace varve::tasks
