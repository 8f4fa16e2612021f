#include "ingest/streams/shards.h"

#include <algorithm>

#include "ingest/streams/wire.h"

namespace varve::ingest::streams {
namespace {

constexpr int64_t kVersion = 1;

constexpr std::pair<std::string_view, Instant Position::*> kTimes[] = {
    {"time", &Position::time},
    {"since", &Position::since},
    {"read", &Position::read},
    {"checked", &Position::checked},
    {"created", &Position::created}};

constexpr std::pair<std::string_view, bool Position::*> kFlags[] = {
    {"trimmed", &Position::trimmed}, {"orphan", &Position::orphan}, {"ended", &Position::ended}};

using Positions = std::map<std::string_view, Position>;

// Returns nothing while a parent has records to give.
std::optional<Position> after_parents(const Shard& shard, const Shards& listed,
                                      const Positions& positions, Position start) {
  bool has_parent = false;
  for (const std::string& parent : shard.parents) {
    const auto known = positions.find(parent);
    if (known == positions.end() && !listed.contains(parent)) continue;
    if (known == positions.end() || !known->second.ended) return {};
    start.time = std::max(start.time, known->second.time);
    has_parent = true;
  }
  start.orphan = !positions.empty() && !shard.parents.empty() && !has_parent;
  return start;
}

}  // namespace

std::optional<Position> Position::parse(std::string_view checkpoint) {
  const Document json(checkpoint);
  if (json["shard"].integer() != kVersion) return {};
  Position position{std::string(json["stream"].text()), std::string(json["sequence"].text())};
  for (const auto& [name, time] : kTimes) position.*time = json[name].integer().value_or(0);
  for (const auto& [name, flag] : kFlags) position.*flag = json[name].is_true();
  return position;
}

std::string Position::text() const {
  Object json;
  json.integer("shard", kVersion).text("stream", stream).text("sequence", sequence);
  for (const auto& [name, instant] : kTimes) {
    if (this->*instant != 0) json.integer(name, this->*instant);
  }
  for (const auto& [name, flag] : kFlags) json.json(name, this->*flag ? "true" : "");
  return json.str();
}

bool Position::is_older_than(Instant stream_created) const {
  if (stream_created == 0) return false;
  // A checkpoint of the first release has no such time, but cannot be older than its stream.
  constexpr Duration kClockError = 2 * kSecond;
  return created != 0 ? created != stream_created
                      : std::max(checked, read) + kClockError < stream_created;
}

bool sequence_before(std::string_view a, std::string_view b) {
  while (a.starts_with('0')) a.remove_prefix(1);
  while (b.starts_with('0')) b.remove_prefix(1);
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

Plan plan_shards(const Shards& listed, const tasks::Tasks& known, const Position& start,
                 bool reopen_open) {
  Plan plan;
  Positions positions;
  for (const tasks::Task& task : known) {
    const Position& position = positions[task.id] =
        Position::parse(task.checkpoint).value_or(start);
    if (task.state != tasks::State::Completed || position.ended) continue;
    const auto shard = listed.find(task.id);
    if (reopen_open || shard == listed.end() || shard->second.closed())
      plan.reopen.push_back(task.id);
  }
  for (const auto& [id, shard] : listed) {
    if (positions.contains(id)) continue;
    if (const auto position = after_parents(shard, listed, positions, start))
      plan.add.push_back({id, position->text()});
  }
  return plan;
}

}  // namespace varve::ingest::streams
