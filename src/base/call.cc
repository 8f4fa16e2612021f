#include "base/call.h"

#include <utility>

namespace varve {

constinit CallOfThread call_of_thread = []() -> const Call*& {
  thread_local const Call* call = nullptr;
  return call;
};

const Call& Call::current() {
  static const Call kNone;
  const Call* call = call_of_thread();
  return call != nullptr ? *call : kNone;
}

CallScope::CallScope(Call call)
    : call_(std::move(call)), outer_(std::exchange(call_of_thread(), &call_)) {}

CallScope::~CallScope() { call_of_thread() = outer_; }

Status check_not_stopped() {
  if (!Call::current().is_stopped()) return {};
  return fail({ErrorKind::Stopped, "stopped", "the work was stopped", "run it again to go on"});
}

}  // namespace varve
