#include "alert/book.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"

namespace varve::alert {
namespace {

constexpr std::string_view kFolder = "_alerts/";
constexpr std::string_view kEpisode = "trouble/";
constexpr std::string_view kMark = "seen/";

// A receiver goes by where it is, so one that moves is told again of what is not over.
std::string name_of(const config::Alert& receiver) {
  return hash128(json_text({receiver.webhook, receiver.command})).hex();
}

}  // namespace

// One trouble, from its start until everyone has been told of its end.
struct Book::Episode {
  Trouble trouble;
  std::string id;
  Instant since = 0;
  Instant until = kForever;
  std::map<std::string, int> told;  // It has the last stage that each receiver was told.

  // A restatement is over as soon as it is made, and its end is not told.
  [[nodiscard]] int last_stage() const {
    return until == kForever || trouble.event == config::event::kRestated ? 1 : 2;
  }

  // Returns 0 if nothing is owed.
  [[nodiscard]] int stage_owed(const config::Alert& receiver) const {
    if (!receiver.wants(trouble.event, trouble.table)) return 0;
    const auto last = told.find(name_of(receiver));
    const int next = last == told.end() ? 1 : last->second + 1;
    return next <= last_stage() ? next : 0;
  }

  // A later day can end the wait for one that never comes.
  [[nodiscard]] std::string ending() const {
    return trouble.event == config::event::kOverdue ? trouble.table + " is no longer overdue"
                                                    : trouble.text;
  }

  [[nodiscard]] std::string alert(int stage) const {
    const bool starts = stage == 1;
    return json_text(
        {{"id", fmt::format("{}-{}", id, stage)},
         {"trouble", id},
         {"event", trouble.event},
         {"state", starts ? "firing" : "resolved"},
         {"table", trouble.table.empty() ? Json() : Json(trouble.table)},
         {"delivery", trouble.delivery ? Json(format_moment(*trouble.delivery)) : Json()},
         {"code", trouble.code},
         {"time", format_instant(starts ? since : until)},
         {"text", starts ? trouble.text : "Resolved: " + ending()}});
  }

  [[nodiscard]] std::string to_json() const {
    return json_text({{"id", id},
                      {"event", trouble.event},
                      {"table", trouble.table},
                      {"subject", trouble.subject},
                      {"delivery", trouble.delivery ? Json(*trouble.delivery) : Json()},
                      {"code", trouble.code},
                      {"text", trouble.text},
                      {"since", since},
                      {"until", until},
                      {"told", told}});
  }

  static Episode from_json(const Json& json) {
    Trouble trouble{json.at("event"), json.at("table"), json.at("subject"), {},
                    json.at("code"),  json.at("text")};
    if (!json.at("delivery").is_null()) trouble.delivery = json.at("delivery").get<Instant>();
    return {std::move(trouble), json.at("id"), json.at("since"), json.at("until"), json.at("told")};
  }
};

Status Book::refresh() {
  if (ledger_) return ledger_->refresh();
  ledger_.emplace(TRY(tasks::Ledger::open_folder(history_, std::string(kFolder))));
  return {};
}

Result<Book::Episodes> Book::episodes() const {
  Episodes all;
  for (const auto& [name, text] : ledger_->notes()) {
    if (name.starts_with(kEpisode)) all[name] = TRY(read_json(text, Episode::from_json));
  }
  return all;
}

// Returns nothing for an episode that is over and told.
std::string Book::text_to_keep(const Episode& episode) const {
  const auto is_owed = [&](const config::Alert& receiver) {
    return episode.stage_owed(receiver) != 0;
  };
  return episode.until == kForever || std::ranges::any_of(receivers_, is_owed) ? episode.to_json()
                                                                               : "";
}

Status Book::change(const std::function<void(Episodes&, tasks::Notes&)>& edit) {
  const std::lock_guard lock(mutex_);
  TRY(refresh());
  return ledger_->commit([&]() -> Result<tasks::Change> {
    Episodes all = TRY(episodes());
    tasks::Change change;
    edit(all, change.notes);
    for (const auto& [name, episode] : all) change.notes[name] = text_to_keep(episode);
    std::erase_if(change.notes,
                  [&](const auto& note) { return ledger_->note(note.first) == note.second; });
    return change;
  });
}

Result<std::map<std::string, Instant>> Book::marks() {
  const std::lock_guard lock(mutex_);
  TRY(refresh());
  std::map<std::string, Instant> marks;
  for (const auto& [name, text] : ledger_->notes()) {
    if (name.starts_with(kMark)) marks[name.substr(kMark.size())] = parse_integer(text).value_or(0);
  }
  return marks;
}

Status Book::record(std::span<const Finding> findings, const std::map<std::string, Instant>& marks,
                    Instant now) {
  return change([&](Episodes& all, tasks::Notes& notes) {
    std::map<std::pair<std::string, std::string>, std::map<std::string, Episode*>> open;
    for (auto& [name, episode] : all) {
      const Trouble& trouble = episode.trouble;
      if (episode.until == kForever)
        open[{trouble.event, trouble.table}][trouble.subject] = &episode;
    }
    const auto start = [&](const Trouble& trouble, Instant until) {
      all[fmt::format("{}{:020}-{:08}", kEpisode, ledger_->position(), all.size())] = {
          trouble, random_uuid(), now, until};
    };
    const auto mark_of = [&](const std::string& table) {
      return parse_integer(ledger_->note(std::string(kMark) + table)).value_or(kBeginning);
    };
    for (const Finding& finding : findings) {
      const auto listens = [&](const auto& one) { return one.wants(finding.event, finding.table); };
      if (std::ranges::none_of(receivers_, listens)) continue;
      std::map<std::string, Episode*>& left = open[{finding.event, finding.table}];
      // Another process may have written these down since they were found.
      const bool are_news =
          marks.contains(finding.table) && mark_of(finding.table) < marks.at(finding.table);
      for (const Trouble& trouble : finding.passed) {
        if (are_news && !left.contains(trouble.subject)) start(trouble, now);
      }
      for (const Trouble& trouble : finding.standing) {
        if (left.erase(trouble.subject) == 0) start(trouble, kForever);
      }
      for (const auto& [subject, episode] : left) {
        if (finding.covers && finding.covers(subject)) episode->until = now;
      }
    }
    for (const auto& [table, time] : marks)
      notes[std::string(kMark) + table] = std::to_string(std::max(time, mark_of(table)));
  });
}

Status Book::keep_to(std::span<const config::Table> tables, Instant now) {
  return change([&](Episodes& all, tasks::Notes& /*notes*/) {
    for (auto& [name, episode] : all) {
      const auto table = config::TableName::parse(episode.trouble.table);
      if (table && !std::ranges::contains(tables, *table, &config::Table::name))
        episode.until = std::min(episode.until, now);
    }
  });
}

Result<std::vector<Standing>> Book::standing() {
  const std::lock_guard lock(mutex_);
  TRY(refresh());
  std::vector<Standing> all;
  for (const auto& [name, episode] : TRY(episodes())) {
    const auto is_owed = [&](const config::Alert& one) { return episode.stage_owed(one) != 0; };
    all.emplace_back(episode.trouble, episode.since, episode.until,
                     std::ranges::count_if(receivers_, is_owed));
  }
  return all;
}

Result<std::optional<Letter>> Book::next_for(const config::Alert& receiver) {
  const std::lock_guard lock(mutex_);
  TRY(refresh());
  for (const auto& [name, text] : ledger_->notes()) {
    if (!name.starts_with(kEpisode)) continue;
    const Episode episode = TRY(read_json(text, Episode::from_json));
    if (const int stage = episode.stage_owed(receiver); stage != 0)
      return Letter{name, stage, episode.alert(stage)};
  }
  return std::nullopt;
}

Status Book::mark_told(const config::Alert& receiver, const Letter& letter) {
  const std::lock_guard lock(mutex_);
  TRY(refresh());
  return ledger_->commit([&]() -> Result<tasks::Change> {
    const std::string text = ledger_->note(letter.note);
    if (text.empty()) return tasks::Change();
    Episode episode = TRY(read_json(text, Episode::from_json));
    int& told = episode.told[name_of(receiver)];
    told = std::max(told, letter.stage);
    return tasks::Change{.notes = {{letter.note, text_to_keep(episode)}}};
  });
}

}  // namespace varve::alert
