#include "base/call.h"

#include <utility>

namespace varve {
namespace {

thread_local const Call* current_call = nullptr;

}  // namespace

const Call& Call::current() {
  static const Call kNone;
  return current_call != nullptr ? *current_call : kNone;
}

CallScope::CallScope(Call call)
    : call_(std::move(call)), outer_(std::exchange(current_call, &call_)) {}

CallScope::~CallScope() { current_call = outer_; }

Status check_not_stopped() {
  if (!Call::current().is_stopped()) return {};
  return fail({ErrorKind::Stopped, "stopped", "the work was stopped", "run it again to go on"});
}

}  // namespace varve
