#include "duck/api.h"

#include <dlfcn.h>

#include "base/library.h"

namespace varve::duck {

void* Api::find(const char* name) {
  if (library_ == nullptr && failure_.empty()) library_ = open_library("libduckdb.so");
  void* found = library_ != nullptr ? dlsym(library_, name) : nullptr;
  if (found == nullptr && failure_.empty()) failure_ = dlerror();
  return found;
}

Status Api::status() const {
  if (failure_.empty()) return {};
  return fail(storage_error("no-duckdb", "cannot start DuckDB: " + failure_,
                            "install Varve's environment again"));
}

std::filesystem::path Api::folder() const {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(open_ext), &info) == 0) return {};
  return std::filesystem::path(info.dli_fname).parent_path();
}

const Api& api() {
  static const Api kApi;
  return kApi;
}

Status load_library() { return api().status(); }

}  // namespace varve::duck
