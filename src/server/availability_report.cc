// The account of how much of the time a server was up.
#include <fmt/format.h>

#include <cmath>

#include "api/print.h"
#include "api/state.h"
#include "base/json.h"
#include "base/text.h"
#include "server/availability.h"
#include "server/serve.h"

namespace varve::server {
namespace {

constexpr Duration kDefaultPeriod = 30 * kDay;

struct Report {
  Availability measured;
  double target;
  std::optional<double> storage;

  [[nodiscard]] double overall() const { return measured.share() * storage.value_or(1); }
  [[nodiscard]] Duration left() const { return measured.allowed(target) - measured.down(); }
};

double hours(Duration span) { return static_cast<double>(span) / kHour; }

// Shows two decimals, or as many more as it takes not to look like 100%.
std::string percentage(double share) {
  int decimals = 2;
  while (share < 1 && decimals < 8 && (1 - share) * std::pow(10, decimals + 2) < 0.999) ++decimals;
  return fmt::format("{:.{}f}%", share * 100, decimals);
}

std::string with_nines(double share) {
  const auto count = nines(share);
  return percentage(share) + (count ? fmt::format(" ({:.1f} nines)", *count) : "");
}

std::string span_text(Duration span) { return span == 0 ? "none" : format_duration(span); }
std::string time_text(Instant time) { return format_moment(time - time % kSecond); }

void print_text(const api::Printer& print, const Report& report) {
  const Availability& measured = report.measured;
  const auto line = [&](std::string_view label, const std::string& text) {
    print(fmt::format("{:<14}{}", label, text));
  };
  line("period", fmt::format("{} to {} ({:.1f} hours)", time_text(measured.from),
                             time_text(measured.to), hours(measured.period())));
  line("availability", with_nines(measured.share()));
  if (report.storage) {
    line("with storage", fmt::format("{}, the storage's own being {}", with_nines(report.overall()),
                                     percentage(*report.storage)));
  }
  line("planned", span_text(measured.down(true)));
  line("unplanned", span_text(measured.down(false)));
  line("target",
       fmt::format("{:.10g}% allows {}: {} {}", report.target * 100,
                   span_text(measured.allowed(report.target)), span_text(std::abs(report.left())),
                   report.left() < 0 ? "over" : "left"));
  for (const Outage& outage : measured.outages) {
    line("down",
         fmt::format("{} for {}, {}", time_text(outage.from), span_text(outage.to - outage.from),
                     outage.planned ? "planned" : "unplanned"));
  }
}

void print_json(const api::Printer& print, const Report& report) {
  const Availability& measured = report.measured;
  const auto or_null = [](std::optional<double> number) { return number ? Json(*number) : Json(); };
  Json outages = Json::array();
  for (const Outage& outage : measured.outages) {
    outages.push_back({{"from", format_instant(outage.from)},
                       {"to", format_instant(outage.to)},
                       {"planned", outage.planned}});
  }
  print(json_text({{"from", format_instant(measured.from)},
                   {"to", format_instant(measured.to)},
                   {"hours", hours(measured.period())},
                   {"hours_down", hours(measured.down())},
                   {"hours_planned", hours(measured.down(true))},
                   {"hours_unplanned", hours(measured.down(false))},
                   {"availability", measured.share()},
                   {"nines", or_null(nines(measured.share()))},
                   {"storage_availability", or_null(report.storage)},
                   {"overall_availability", report.overall()},
                   {"target", report.target},
                   {"hours_allowed", hours(measured.allowed(report.target))},
                   {"hours_left", hours(report.left())},
                   {"outages", outages}}));
}

Result<double> target_of(const std::optional<std::string>& text, const config::Serve& settings) {
  if (!text) return settings.availability_target;
  if (const auto share = config::parse_percentage(*text)) return *share;
  return fail(usage_error("usage", "--target cannot be " + in_quotes(*text),
                          "give a percentage, such as 99.95"));
}

Status print_availability(const table::Workspace& workspace, const AvailabilityRequest& request,
                          Printout out) {
  const config::Serve& settings = workspace.config.serve;
  const double target = TRY(target_of(request.target, settings));
  const Instant now = workspace.clock();
  const Instant to = request.to.value_or(now);
  const Instant from = request.from.value_or(to - kDefaultPeriod);

  const auto measured = measure(TRY(read_uptimes(*workspace.history)), from, to, now);
  if (!measured) {
    return fail(usage_error("no-heartbeat", "no server had started by the end of this period",
                            "run `varve serve`, or check --from and --to"));
  }
  const Report report{*measured, target, settings.storage_availability};
  const api::Printer print(out.file);
  out.json ? print_json(print, report) : print_text(print, report);
  return print.finish();
}

}  // namespace

Status explain_availability(const Project& project, const AvailabilityRequest& request,
                            Printout out) {
  const api::State& state = project.state();
  return state.call({}, [&] { return print_availability(state.workspace, request, out); });
}

}  // namespace varve::server
