// Loading a shared library while the program runs.
#pragma once

#include <string>

namespace varve {

// Returns what dlopen() does, so dlerror() says why it is null. The library must not rely on this
// program's symbols, since its own and those of its dependencies come first.
void* open_library(const std::string& path);

}  // namespace varve
