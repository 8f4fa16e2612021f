#include "server/heartbeat.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/parallel.h"

namespace varve::server {
namespace {

constexpr std::string_view kFolder = "_serve/heartbeats/";
constexpr int kFormat = 1;

std::string text_of(const Uptime& uptime) {
  return json_text({{"format", kFormat},
                    {"from", format_instant(uptime.from)},
                    {"to", format_instant(uptime.to)},
                    {"interval_ms", uptime.interval / kMillisecond},
                    {"stopped", uptime.stopped}}) +
         "\n";
}

Result<Uptime> parse_uptime(std::string_view text) {
  return TRY(read_json(text, [](const Json& json) -> Result<Uptime> {
    if (json.at("format").get<int>() > kFormat) {
      return fail(data_error("newer-format", "a later Varve wrote this", "upgrade Varve"));
    }
    const auto from = parse_instant(json.at("from").get<std::string>());
    const auto to = parse_instant(json.at("to").get<std::string>());
    if (!from || !to) {
      return fail(data_error("bad-heartbeat", "its times cannot be read", "remove the file"));
    }
    return Uptime{*from, *to, json.at("interval_ms").get<Duration>() * kMillisecond,
                  json.at("stopped").get<bool>()};
  }));
}

}  // namespace

Result<std::vector<Uptime>> read_uptimes(store::ObjectStore& history) {
  auto objects = TRY(history.list(kFolder, ""));
  std::erase_if(objects, [](const auto& object) { return !object.key.ends_with(".json"); });
  std::vector<Uptime> uptimes(objects.size());
  const auto read = [&](size_t i) -> Status {
    const std::string& key = objects[i].key;
    auto text = history.get(key);
    // Its server replaced it in the meantime, and will not again for an interval.
    if (!text && text.error().kind == ErrorKind::Conflict) text = history.get(key);
    auto uptime = parse_uptime(TRY(text));
    if (!uptime) return fail(std::move(uptime).error().at(history.url(key)));
    uptimes[i] = *uptime;
    return {};
  };
  TRY(parallel_io(objects.size(), read, history.concurrency()));
  return uptimes;
}

Status Heartbeat::record(bool stopped) {
  const Instant now = clock_();
  const bool goes_on = !key_.empty() && recorded_.lives_at(now);
  std::string key = goes_on ? key_ : fmt::format("{}{}-{}.json", kFolder, now, random_uuid());
  const Uptime uptime{goes_on ? recorded_.from : now, std::max(now, recorded_.to), interval_,
                      stopped};
  TRY(history_->put(key, text_of(uptime), store::WriteMode::Replace));
  key_ = std::move(key);
  recorded_ = uptime;
  return {};
}

}  // namespace varve::server
