#include "query/lineage/input.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace varve::query::lineage {
namespace {

constexpr std::array<std::string_view, 10> kKinds = {
    "identity", "transformation", "aggregation", "join",     "filter",
    "grouping", "window",         "sort",        "constant", "unknown"};

Kind combined(Kind outer, Kind inner) {
  if (inner == Kind::Unknown || carries_values(outer)) return std::max(outer, inner);
  return outer;
}

}  // namespace

std::string_view kind_name(Kind kind) { return kKinds[std::to_underlying(kind)]; }

std::string Input::transformation() const { return join(steps, " <- "); }

void add(Inputs& inputs, std::span<const Input> more, Kind kind,
         std::span<const std::string> steps) {
  for (const Input& input : more) {
    if (input.kind == Kind::Constant && !carries_values(kind)) continue;
    const Kind seen_as = combined(kind, input.kind);
    auto same = std::ranges::find_if(inputs, [&](const Input& other) {
      return other.kind == seen_as && other.source == input.source;
    });
    if (same == inputs.end()) same = inputs.insert(same, {input.source, seen_as});
    for (const auto part : {steps, std::span(input.steps)}) {
      for (const std::string& step : part) {
        if (!std::ranges::contains(same->steps, step)) same->steps.push_back(step);
      }
    }
  }
}

Input unknown(std::string cause) { return {{}, Kind::Unknown, {std::move(cause)}}; }

}  // namespace varve::query::lineage
