#include "cli/entity_key.h"

#include "base/text.h"

namespace varve::cli {

Result<config::Named<std::string>> entity_key(const Arguments& arguments) {
  config::Named<std::string> key;
  for (const std::string& pair : arguments.values("--key")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail(
          usage_error("bad-key", in_quotes(pair) + " has no `=`", "give --key COLUMN=VALUE"));
    }
    key.emplace_back(pair.substr(0, equals), pair.substr(equals + 1));
  }
  return key;
}

}  // namespace varve::cli
