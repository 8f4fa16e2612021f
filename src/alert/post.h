// Posting JSON to a URL.
#pragma once

#include <string>

#include "base/error.h"
#include "base/time.h"

namespace varve::alert {

// Succeeds if the answer is 2xx. The message of a failure is only its cause, and never has the URL,
// which may hold a secret. `token` is a bearer token, or empty.
Status post_json(const std::string& url, const std::string& json, Duration timeout,
                 const std::string& token = "");

}  // namespace varve::alert
