// Loading a shared library while the program runs.
#pragma once

#include <string>

namespace varve {

// Returns what dlopen() does, so dlerror() says why it is null. The library may use its own symbols
// and those of its dependencies, and none of this program's.
void* open_library(const std::string& path);

}  // namespace varve
