#include "load/timeline.h"

#include <algorithm>

namespace varve::load {
namespace {

// Adds `source`'s values over a period, merging them with the last version if that is adjacent and
// equal.
void extend(std::vector<Version>& versions, Version source, Instant from, Instant to) {
  if (from >= to) return;
  if (!versions.empty() && versions.back().to == from && versions.back().value == source.value) {
    versions.back().to = to;
    return;
  }
  source.from = from;
  source.to = to;
  versions.push_back(source);
}

const Version* version_at(std::span<const Version> versions, Instant time) {
  const auto found = std::ranges::upper_bound(versions, time, {}, &Version::to);
  return found != versions.end() && found->from <= time ? &*found : nullptr;
}

bool is_in(std::span<const Span> spans, Instant time) {
  const auto span = std::ranges::upper_bound(spans, time, {}, &Span::to);
  return span != spans.end() && span->from <= time;
}

const Version* version_before(std::span<const Version> versions, Instant time) {
  return time == kBeginning ? nullptr : version_at(versions, time - 1);
}

void keep_believed(std::span<const Version> believed, Instant from, Instant to,
                   std::vector<Version>& versions) {
  for (auto belief = std::ranges::upper_bound(believed, from, {}, &Version::to);
       belief != believed.end() && belief->from < to; ++belief) {
    extend(versions, *belief, std::max(belief->from, from), std::min(belief->to, to));
  }
}

// Calls `visit` once for each time at which a version starts or ends.
template <class Visit>
void for_each_change(std::span<const Version> versions, const Visit& visit) {
  for (size_t i = 0; i < versions.size(); ++i) {
    if (i == 0 || versions[i - 1].to != versions[i].from) visit(versions[i].from);
    if (versions[i].to != kForever) visit(versions[i].to);
  }
}

}  // namespace

void retime(std::span<const Version> believed, std::span<const Transition> transitions,
            std::span<const Span> spans, std::vector<Version>& versions) {
  versions.clear();
  auto next = transitions.begin();
  Instant done = kBeginning;
  for (const Span& span : spans) {
    keep_believed(believed, done, span.from, versions);
    std::optional<Version> current;
    if (const Version* before = version_before(believed, span.from)) current = *before;
    for (done = span.from; next != transitions.end() && next->at < span.to; ++next) {
      if (current) extend(versions, *current, done, next->at);
      done = next->at;
      current.reset();
      if (next->parsed_row != nullptr)
        current = Version{.value = next->value, .parsed_row = next->parsed_row};
    }
    if (current) extend(versions, *current, done, span.to);
    done = span.to;
  }
  keep_believed(believed, done, kForever, versions);
}

bool changes_within(std::span<const Version> versions, std::span<const Span> spans) {
  return std::ranges::any_of(versions, [&](const Version& version) {
    return is_in(spans, version.from) || is_in(spans, version.to);
  });
}

bool differ_at(std::span<const Version> a, std::span<const Version> b, Instant time) {
  const Version *x = version_at(a, time), *y = version_at(b, time);
  return x == nullptr || y == nullptr ? x != y : x->value != y->value;
}

Counts& Counts::operator+=(const Counts& other) {
  inserted += other.inserted;
  updated += other.updated;
  deleted += other.deleted;
  return *this;
}

Counts count_changes(std::span<const Version> believed, std::span<const Version> versions,
                     std::span<const Span> spans) {
  Counts counts;
  const auto count = [&](Instant time, const Version* was) {
    if (!is_in(spans, time) || time == kBeginning) return;
    const Version* now = version_at(versions, time);
    if (was == nullptr || now == nullptr) {
      if (was != now) ++(was == nullptr ? counts.inserted : counts.deleted);
    } else if (was->value != now->value) {
      ++counts.updated;
    }
  };
  for_each_change(believed, [&](Instant time) { count(time, version_at(believed, time)); });
  for_each_change(versions, [&](Instant time) {
    const bool was_believed = version_before(believed, time) != version_at(believed, time);
    if (!was_believed) count(time, version_before(versions, time));
  });
  return counts;
}

}  // namespace varve::load
